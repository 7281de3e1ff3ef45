"""The model of ratings: its default specification, its predictors, and its fit."""

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.errors import InputError
from shelfwise.posterior.draws import Posterior
from shelfwise.ratings.options import RatingsOptions
from shelfwise.regression.coding import Coding
from shelfwise.regression.defaults import NEAR_FLAT, DefaultTerms
from shelfwise.regression.design import SPREAD, Design
from shelfwise.regression.estimation import Outcome, estimate
from shelfwise.regression.features import Features
from shelfwise.regression.specification import (
    Curve,
    HalfNormal,
    ItemEffect,
    Normal,
    Ordered,
    OrderedLogit,
    OrderedProbit,
    Specification,
)
from shelfwise.sampling.latent.ordinal import OrdinalOutcome

_PROBITS_A_LOGIT = 0.6
# Of the most rated item: below the first, chance hides all widths; from the second, none.
_FEW_VOTES, _MANY_VOTES = 30, 3_000
_CHEAP_EFFECTS = 10_000
_AFFORDABLE_DENSE_BLOCK = 1_500  # effects


def starts_with_widths(options: RatingsOptions, levels: int, votes: Floats | Ints) -> bool:
    """Widths are slow, so a large fit gets them only if its items' `votes` call for them."""
    cheap = len(votes) * levels <= (_AFFORDABLE_DENSE_BLOCK if options.rater else _CHEAP_EFFECTS)
    return bool(votes.max() >= (_FEW_VOTES if cheap else _MANY_VOTES))


def specify(
    features: Features, options: RatingsOptions, levels: int, most_votes: float, widths: bool
) -> tuple[Specification, list[str]]:
    """The model that the options ask for, with notes on what it leaves out."""
    if options.specification is not None:
        given = options.specification.likelihood
        if not isinstance(given, Ordered):
            raise InputError("A specification for ratings needs OrderedLogit or OrderedProbit.")
        if levels == 2 and (given.spread or given.widths):
            raise InputError(
                "On a scale of two levels there is no spread, and there are no widths."
            )
        return options.specification, []

    probit = options.link == "probit"
    price = [f"log({options.price})"] if options.price else []
    raters = [options.rater] if options.rater else []
    defaults = DefaultTerms(features, _PROBITS_A_LOGIT if probit else 1.0, price, raters)
    terms, has_items = defaults.lines(), bool(options.counts) or options.id is not None
    if not options.linear:
        terms += defaults.bends()
        if defaults.time:
            terms.append(Curve(column=defaults.time, step=defaults.scale(0.25)))
    if has_items:
        terms.append(ItemEffect(sd=defaults.group_sd))

    has_spread = has_items and not options.linear and levels > 2 and most_votes > 1
    has_widths = has_spread and levels > 3 and widths
    likelihood = (OrderedProbit if probit else OrderedLogit)(
        cutpoints=Normal(sd=defaults.unit * (NEAR_FLAT if options.linear else NEAR_FLAT / 2)),
        spread=(ItemEffect(sd=HalfNormal(sd=0.5)),) if has_spread else (),
        widths=HalfNormal(sd=0.3) if has_widths else None,
    )
    return Specification(terms=tuple(terms), likelihood=likelihood), defaults.notes


def predictors_of(
    specification: Specification, coding: Coding, features: Features, levels: int
) -> list[Design]:
    """The quality, then the spread and the width of each inner level if the model has them."""
    likelihood, parts = specification.likelihood, [Design.of(specification.terms, coding, features)]
    assert isinstance(likelihood, Ordered)
    if likelihood.spread or likelihood.widths:
        parts.append(Design.of(likelihood.spread, coding, features, SPREAD))
    if likelihood.widths:
        terms = [ItemEffect(sd=likelihood.widths)]
        parts += [Design.of(terms, coding, features, f"width[{at}]:") for at in range(2, levels)]
    return parts


def outcome_of(
    specification: Specification, parts: list[Design], counts: Floats, items: Ints
) -> OrdinalOutcome:
    likelihood = specification.likelihood
    assert isinstance(likelihood, Ordered)
    return OrdinalOutcome.of(
        counts,
        likelihood.cutpoints.mean,
        likelihood.cutpoints.sd,
        parts=len(parts),
        probit=isinstance(likelihood, OrderedProbit),
        items=items,
    )


def estimate_ratings(
    parts: list[Design], outcome: OrdinalOutcome, options: RatingsOptions
) -> Posterior:
    names = [f"cutpoint[{level}]" for level in range(1, len(outcome.counts))]
    reported = Outcome(
        outcome,
        names,
        lambda origin, cutpoints: cutpoints - origin,
        observations=int(np.sum(outcome.counts)),
    )
    return estimate(parts, reported, options)
