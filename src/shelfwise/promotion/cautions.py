"""What the user must know before trusting a figure, and what the model leaves out."""

import math
from collections.abc import Iterator

import numpy as np

from shelfwise.choice.fit import ChoiceFit
from shelfwise.choice.offers import extrapolations
from shelfwise.choice.shelf import listing
from shelfwise.promotion.evidence import unseen_support
from shelfwise.promotion.terms import Terms

_FORGOTTEN = 0.05  # of the dip in a reference price
_UNEVEN = 0.5  # coefficient of variation of the households' trips


def cautions(terms: Terms, fit: ChoiceFit) -> Iterator[str]:
    promotion, options = terms.promotion, fit.options
    if fit.pooled:
        yield (
            "A pooled model can give the opposite verdict with full confidence. Decide on the fit "
            "without --pooled."
        )
    if terms.sold.all() and ((terms.cuts < 0) | terms.off_shelf).any():
        yield (
            "In this panel nobody can buy nothing, so those who would stop buying are not counted, "
            "which flatters the profit. Fit such trips with --none."
        )
    elif terms.own.all():
        yield "Every product in the panel is your own, so the cut has no rival to win sales from."
    failed = fit.companions.failed if fit.companions else {}
    has_reference = fit.companions and "reference prices" not in failed
    later = promotion.carry_over
    if (fit.remembered is not None or has_reference) and options.memory**later > _FORGOTTEN:
        needed = math.ceil(math.log(_FORGOTTEN) / math.log(options.memory)) if options.memory else 1
        yield (
            f"With reference prices, the cut is still remembered after {later} later trips, so "
            f"part of its cost is not counted. Use --carry-over {needed} or more."
        )
    if promotion.support and not promotion.fixed_cost:
        yield "The support is counted as free. Give its cost with --fixed-cost."
    yield from unseen_support(terms, fit)
    offer = terms.offer
    if promotion.support and all(
        np.array_equal(cells, terms.attributes[term]) for term, cells in offer.attributes.items()
    ):
        yield "The support changes nothing: the promoted products have it on the regular shelf too."
    if terms.cuts.any() and (rivals := terms.named(terms.off_shelf & ~terms.own)):
        yield (
            f"The profit includes what you gain from the absence of {listing(rivals)}, which needs "
            "no cut. The depth curve shows that gain alone, at a depth of 0."
        )
    if promotion.weigh_by_trips and options.weight:
        yield f"Each household counts by its trips times its {options.weight!r}."
    for name, reason in failed.items():
        yield f"The verdict could not be checked against the model {name!r}. {reason}"
    notes = extrapolations(fit.shelf, offer.prices) + extrapolations(fit.shelf, terms.prices)
    yield from dict.fromkeys(notes)


def outside_model(terms: Terms, fit: ChoiceFit) -> dict[str, str]:
    """By topic: only what this fit and these terms do leave out."""
    promotion, options, gaps = terms.promotion, fit.options, {}
    if terms.sold.all():
        gaps["category growth"] = (
            "The panel holds only purchases, so the category cannot grow or shrink. A cut may "
            "bring new buyers, and a rise lose some. --none fits trips that buy nothing."
        )
    gaps["stockpiling"] = (
        "Each purchase counts as one unit, bought when it would have been anyway. Buyers who stock "
        "up on a deal take more of the discount and buy less afterwards."
    )
    if fit.remembered is None:
        gaps["memory of past deals"] = (
            "Buyers forget a deal once it ends. If it makes the regular price look dear, later "
            "sales fall; --price-response reference allows for that."
        )
    if not options.loyalty:
        gaps["loyalty"] = "The fit has no loyalty, so a buyer who is won is no likelier to return."
    if not fit.attributes:
        gaps["feature and display"] = (
            "The fit has no feature or display. If the panel's deals came with them, their pull is "
            "credited to the price, and a bare cut will sell less than this says."
        )
    gaps["advertising"] = "A deal may make the brand better known, or cheapen it. Neither counts."
    if terms.matched.any():
        gaps["rivals' later moves"] = (
            f"Only {listing(terms.named(terms.matched > 0))} responds, and only while it lasts."
        )
    elif (terms.sold & ~terms.own).any():
        gaps["rivals' reactions"] = "Rivals hold their prices. --rival-match lets one follow."
    if promotion.pass_through == 1:
        gaps["the retailer's reaction"] = (
            "The whole change reaches the shelf, and the retailer buys no stock ahead. "
            "--pass-through lets it keep a part."
        )
    trips = fit.households["trips"].to_numpy()
    if not (promotion.weigh_by_trips or options.weight) and trips.std() > _UNEVEN * trips.mean():
        gaps["how often households buy"] = (
            f"Each household counts once, though they made from {trips.min():,} to {trips.max():,} "
            "trips. --weigh-by-trips counts them by that."
        )
    gaps["why prices moved"] = (
        "Past prices are taken as given. If they were cut when demand was high anyway, the "
        "response to a cut is overstated."
    )
    return gaps
