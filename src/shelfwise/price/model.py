"""The model of log prices: its default specification, and its fit."""

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.errors import InputError
from shelfwise.posterior.draws import Posterior
from shelfwise.regression.coding import Coding, varies
from shelfwise.regression.defaults import DefaultTerms
from shelfwise.regression.design import SPREAD, Design
from shelfwise.regression.estimation import RESIDUAL, Outcome, estimate
from shelfwise.regression.features import Features
from shelfwise.regression.specification import (
    Bend,
    GroupEffect,
    Intercept,
    Normal,
    NormalErrors,
    Specification,
    StudentErrors,
    Term,
    Walk,
)
from shelfwise.sampling.latent.model import NormalOutcome
from shelfwise.sampling.latent.student import StudentOutcome

DF = "df(residual)"
_ROWS_FOR_SPREAD = 200


def log_prices(features: Features) -> Floats:
    """In the deflator's reference money."""
    return features.numbers(f"log({features.options.price})")


def specify(features: Features) -> tuple[Specification, list[str]]:
    """The model that the options ask for, with notes on what it leaves out."""
    options, log_price = features.options, log_prices(features)
    if not varies(log_price):
        raise InputError("Every price is the same, so none can be called high or low.")
    if options.specification is not None:
        if not isinstance(options.specification.likelihood, NormalErrors | StudentErrors):
            raise InputError("A specification for prices needs NormalErrors or StudentErrors.")
        return options.specification, []

    defaults = DefaultTerms(features, unit=float(log_price.std()))
    intercept = Intercept(prior=Normal(mean=log_price.mean(), sd=defaults.coefficient_sd))
    terms = [intercept, *defaults.lines()]
    if options.linear:
        likelihood = NormalErrors(sd=defaults.group_sd)
        return Specification(terms=tuple(terms), likelihood=likelihood), defaults.notes
    terms += [*defaults.bends(), *defaults.size_interactions()]
    if defaults.time:
        terms += [Walk(step=defaults.scale(0.1)), *defaults.drifting_slopes()]
        terms += defaults.drifts(defaults.large_groups(), with_size=True)
    errors = StudentErrors(sd=defaults.group_sd, spread=_spread(defaults))
    return Specification(terms=tuple(terms), likelihood=errors), defaults.notes


def _spread(defaults: DefaultTerms) -> tuple[Term, ...]:
    """Its scales are fixed: estimating them predicts no better, and mixes far worse."""
    if len(defaults.features) < _ROWS_FOR_SPREAD:
        return ()
    large = defaults.large_groups()
    outer = [g for g in large if not any(g.startswith(f"{other}/") for other in large)]
    return (
        *(Bend(column=c, knots=6, step=0.15) for c in defaults.bendable([defaults.size])),
        *(Bend(column=c, knots=4, step=0.15) for c in defaults.numbers),
        *(
            GroupEffect(group=g, sd=0.3, from_commonest=True)
            for g in [*outer, *defaults.categories]
        ),
    )


def spread_design(specification: Specification, coding: Coding, features: Features) -> Design:
    likelihood = specification.likelihood
    terms = likelihood.spread if isinstance(likelihood, StudentErrors) else ()
    return Design.of(terms, coding, features, SPREAD)


def estimate_prices(specification: Specification, coding: Coding, features: Features) -> Posterior:
    likelihood, values = specification.likelihood, log_prices(features).copy()
    centre = Design.of(specification.terms, coding, features)
    coding.item_codes(features)  # so that these items are known again
    if isinstance(likelihood, StudentErrors):
        student = StudentOutcome(values, likelihood.sd.sd)
        outcome = Outcome(student, ["intercept", RESIDUAL, DF], lambda *both: np.hstack(both))
        spread = spread_design(specification, coding, features)
        return estimate([centre, spread], outcome, features.options)

    assert isinstance(likelihood, NormalErrors)
    shift: Floats = np.zeros(centre.size)
    for block, span in centre.spans():
        if block.name == "intercept" and likelihood.intercept_prior_on == "mean":
            shift[span] = -0.5
    outcome = Outcome(
        NormalOutcome(values, shift), ["intercept"], lambda origin, _: origin, likelihood.sd
    )
    return estimate([centre], outcome, features.options)
