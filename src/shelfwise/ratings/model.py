"""The default model of ratings."""

from shelfwise.errors import InputError
from shelfwise.ratings.options import RatingsOptions
from shelfwise.regression.defaults import NEAR_FLAT, DefaultTerms
from shelfwise.regression.features import Features
from shelfwise.regression.specification import (
    Curve,
    ItemEffect,
    Normal,
    OrderedLogit,
    Specification,
)


def specify(features: Features, options: RatingsOptions) -> tuple[Specification, list[str]]:
    """The model that the options ask for, with notes on what it leaves out."""
    if options.specification is not None:
        if not isinstance(options.specification.likelihood, OrderedLogit):
            raise InputError("A specification for ratings needs OrderedLogit as its likelihood.")
        return options.specification, []

    price = [f"log({options.price})"] if options.price else []
    raters = [options.rater] if options.rater else []
    defaults = DefaultTerms(features, 1.0, price, raters)  # logits have no units to scale by
    terms = defaults.lines()
    if defaults.time and not options.linear:
        terms.append(Curve(column=defaults.time, step=defaults.scale(0.25)))
    if options.counts or options.id is not None:
        terms.append(ItemEffect(sd=defaults.group_sd))
    cutpoints = Normal(sd=NEAR_FLAT if options.linear else NEAR_FLAT / 2)
    return Specification(
        terms=tuple(terms), likelihood=OrderedLogit(cutpoints=cutpoints)
    ), defaults.notes
