"""The default model of log prices."""

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.errors import InputError
from shelfwise.regression.coding import varies
from shelfwise.regression.defaults import DefaultTerms
from shelfwise.regression.features import Features
from shelfwise.regression.specification import (
    HalfNormal,
    Intercept,
    Normal,
    NormalErrors,
    Specification,
    Walk,
)

_LEAST_DISTINCT = 20  # with fewer prices, a real attribute could put them in order by chance


def specify(features: Features, log_price: Floats) -> tuple[Specification, list[str]]:
    """The model that the options ask for, with notes on what it leaves out."""
    options = features.options
    if not varies(log_price):
        raise InputError(f"Every price in {features.table.name} is the same; none is unusual.")
    if options.specification is not None:
        if not isinstance(options.specification.likelihood, NormalErrors):
            raise InputError("A specification for prices needs NormalErrors as its likelihood.")
        return options.specification, []

    _refuse_copies(features)
    unit = float(log_price.std())
    defaults = DefaultTerms(features, unit)
    terms = [
        Intercept(prior=Normal(mean=log_price.mean(), sd=defaults.coefficient_sd)),
        *defaults.coefficients(),
        *defaults.groups(options.groups, slope=None if options.linear else defaults.size),
    ]
    if defaults.time and not options.linear:
        terms.append(Walk(step=HalfNormal(sd=unit / 4)))
    likelihood = NormalErrors(sd=defaults.group_sd)
    return Specification(terms=terms, likelihood=likelihood), defaults.notes


def _refuse_copies(features: Features) -> None:
    """A column that is the price in another guise would call every price fair."""
    prices = features.table.numbers(str(features.price))
    for column in filter(None, [features.size, *features.options.attributes]):
        copies = features.is_column(column, features.price)
        if not copies and features.is_numeric(column):
            values = features.numbers(column)
            known = ~np.isnan(values)
            ranks = [np.unique(side[known], return_inverse=True)[1] for side in (prices, values)]
            enough = all(len(side) and side.max() >= _LEAST_DISTINCT for side in ranks)
            copies = enough and abs(np.corrcoef(ranks)[0, 1]) > 0.9999
        if copies:
            raise InputError(
                f"{column!r} copies the price, so every price would look fair. Leave it out."
            )
