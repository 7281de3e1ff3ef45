"""A fit's model in words."""

from collections.abc import Iterator

from shelfwise.choice.fit import ChoiceFit
from shelfwise.posterior.fit import Fit
from shelfwise.regression import specification as spec
from shelfwise.regression.fit import RegressionFit
from shelfwise.report.story import Listing, Part
from shelfwise.report.wording import counted, joined, number


def model_of(fit: Fit) -> Iterator[Part]:
    if isinstance(fit, RegressionFit):
        yield from _regression(fit.specification)
    elif isinstance(fit, ChoiceFit):
        yield _choices(fit)


def _regression(specification: spec.Specification) -> Iterator[Part]:
    likelihood = specification.likelihood
    if isinstance(likelihood, spec.Ordered):
        opening = f"Votes follow an {likelihood.kind} model, in which an item’s quality"
        errors, of = "", "quality"
    else:
        opening, of = "In this Bayesian regression, the logarithm of an item’s price", "log price"
        errors = f", plus {'a Student-t' if likelihood.kind == 'student' else 'a normal'} error"
    pooled = any(isinstance(term, spec.GroupEffect) for term in specification.terms)
    yield f"{opening} is the sum of the terms below{errors}." + pooled * (
        " Pooled effects are drawn towards the rest, the more so the less data a level has."
    )
    cells = [[_described(term), of, _prior(term)] for term in specification.terms]
    cells += [
        [_described(term), "spread", _prior(term)] for term in getattr(likelihood, "spread", ())
    ]
    note = "Priors are for one standard deviation of a numeric column."
    yield Listing("Terms of the model", ["Term", "Acts on", "Prior"], cells, 3, note)


def _described(term: spec.Term) -> str:
    match term:
        case spec.Intercept():
            return "An intercept"
        case spec.Slope():
            return f"A straight line in {term.column}"
        case spec.Category():
            return f"An effect for each {term.column}"
        case spec.Curve():
            return f"A smooth curve in {term.column}"
        case spec.Bend():
            bent = f"The slope on {term.slope} bends with" if term.slope else "Bends in"
            return f"{bent} {term.column}" + (f", for each {term.group}" if term.group else "")
        case spec.Walk():
            return "A step in each period"
        case spec.GroupEffect():
            effect = f"slope on {term.slope}" if term.slope else "effect"
            return f"A pooled {effect} for each {term.group}"
        case spec.ItemEffect():
            return "A pooled effect for each item"


def _prior(term: spec.Term) -> str:
    if isinstance(term, spec.Intercept | spec.Slope):
        return f"Normal({number(term.prior.mean, 2)}, {number(term.prior.sd, 2)})"
    scale = term.step if isinstance(term, spec.Curve | spec.Bend | spec.Walk) else term.sd
    if isinstance(scale, spec.HalfNormal):
        return f"sd ~ HalfNormal({number(scale.sd, 2)})"
    return f"sd = {number(scale, 2)}"


def _choices(fit: ChoiceFit) -> str:
    options = fit.options
    causes = [
        *["its own appeal"] * options.intercepts,
        f"its price (a {options.price_response} response)",
        *(attribute.name for attribute in fit.attributes),
        *["whether it was bought last time"] * ("loyalty" in fit.posterior.names),
    ]
    tastes = (
        "All households share one set of tastes."
        if fit.pooled
        else f"Each of the {counted(fit.households.height, 'household')} has its own tastes, "
        "drawn from a population that is learnt with them."
    )
    return (
        "Purchases follow a multinomial logit model, in which the chance of buying a product "
        f"depends on {joined(causes)}. {tastes}"
    )
