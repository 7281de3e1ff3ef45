"""The models to calibrate. They are small and lopsided, where approximations are at their worst.

To add one, write a function from a random generator to a `Trial`, and decorate it with `case`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import shelfwise as sw
from validation.panels import NONE, TRAIT, choice_trial
from validation.regressions import price_trial, ratings_trial
from validation.terms import ID, TIME, Table
from validation.trial import Trial


@dataclass(frozen=True)
class Case:
    name: str
    description: str
    simulate: Callable[[np.random.Generator], Trial]
    forcing: dict[str, Any]
    share: float  # of the replications


CASES: dict[str, Case] = {}


def case(forcing: dict[str, Any] | None = None, share: float = 1) -> Callable:
    """`forcing` sets constants by their dotted paths, to reach code meant for large data."""

    def register(simulate: Callable[[np.random.Generator], Trial]) -> Callable:
        name = simulate.__name__.replace("_", "-")
        description = str(simulate.__doc__).rstrip(".")
        CASES[name] = Case(name, description, simulate, forcing or {}, share)
        return simulate

    return register


def catalogue(rng: np.random.Generator, **sizes: list[int]) -> Table:
    """Each keyword is a group, and the rows in each of its levels. The groups are crossed."""
    table = {
        group: rng.permutation(np.repeat([f"{group}-{at}" for at in range(len(rows))], rows))
        for group, rows in sizes.items()
    }
    rows = len(next(iter(table.values())))
    return {
        ID: np.array([f"item-{row}" for row in range(rows)]),
        TIME: 2010 + rng.permutation(rows) % 6,
        "x": rng.gamma(2, 3, rows),
        "grade": 1.0 + rng.permutation(rows) % 4,
    } | table


def half(sd: float) -> sw.HalfNormal:
    return sw.HalfNormal(sd=sd)


def model(likelihood, *terms) -> sw.Specification:
    return sw.Specification(terms=terms, likelihood=likelihood)


INTERCEPT = sw.Intercept(prior=sw.Normal(mean=3, sd=1))
SLOPE = sw.Slope(column="x", prior=sw.Normal(mean=0.2, sd=0.5))
BRAND = sw.GroupEffect(group="brand", sd=half(0.7))
ITEM = sw.ItemEffect(sd=half(1))
CUTPOINTS = sw.Normal(mean=-0.3, sd=1.5)
CUT_LINKS = {"shelfwise.sampling.latent.crowding.is_crowded": lambda links, _: links.shape[0] > 9}


@case()
def normal_lines(rng):
    """Normal errors, 8 rows: a slope with a blank, a category, a prior on the mean price."""
    table = catalogue(rng, box=[4, 3, 1])
    table["x"][0] = np.nan
    errors = sw.NormalErrors(sd=half(1), intercept_prior_on="mean")
    box = sw.Category(column="box", sd=0.5)
    return price_trial(model(errors, INTERCEPT, SLOPE, box), table, rng)


@case()
def normal_groups(rng):
    """Normal errors, 16 rows: crossed groups and their slopes, group means, a blank level."""
    table = catalogue(rng, brand=[11, 4, 1], line=[6, 4, 3, 2, 1])
    table["line"][table["line"] == "line-1"] = ""
    terms = [
        sw.GroupEffect(group="brand", slope="x", sd=half(0.3), centre_on=["x"]),
        sw.GroupEffect(group="line", sd=half(0.5), blank="fixed", centre_on=["x"]),
    ]
    errors = sw.NormalErrors(sd=half(0.5))
    return price_trial(model(errors, INTERCEPT, SLOPE, BRAND, *terms), table, rng)


@case()
def normal_curves(rng):
    """Normal errors, 19 rows: a walk, a spline, and bends in a level, by group and in a slope."""
    terms = [
        sw.Walk(step=half(0.3)),
        sw.Curve(column="x", functions=5, step=half(0.4)),
        sw.Bend(column="grade", step=half(0.3)),
        sw.Bend(column=TIME, group="brand", knots=4, step=half(0.3)),
        sw.Bend(column=TIME, slope="x", knots=3, step=half(0.2)),
    ]
    errors = sw.NormalErrors(sd=half(0.4))
    return price_trial(model(errors, INTERCEPT, *terms), catalogue(rng, brand=[11, 5, 3]), rng)


@case()
def normal_rivals(rng):
    """Normal errors, 24 rows: groups that nearly coincide, so that their sds trade off."""
    table = catalogue(rng, brand=[2] * 12)
    table["maker"] = np.where(table["brand"] == "brand-0", "brand-1", table["brand"])
    maker, errors = sw.GroupEffect(group="maker", sd=half(0.7)), sw.NormalErrors(sd=half(0.2))
    return price_trial(model(errors, INTERCEPT, BRAND, maker), table, rng)


@case(forcing=CUT_LINKS)
def normal_cut(rng):
    """Normal errors, 30 rows: crossed groups whose links are cut, as in large crossed fits."""
    table = catalogue(rng, brand=[10, 7, 5, 4, 3, 1], line=[9, 8, 6, 4, 2, 1])
    line, errors = sw.GroupEffect(group="line", sd=half(0.5)), sw.NormalErrors(sd=half(1))
    return price_trial(model(errors, INTERCEPT, SLOPE, BRAND, line), table, rng)


@case()
def student(rng):
    """Student-t errors, 12 rows: a slope, three groups, a walk with fixed steps."""
    errors, table = sw.StudentErrors(sd=half(0.5)), catalogue(rng, brand=[8, 3, 1])
    return price_trial(model(errors, INTERCEPT, SLOPE, BRAND, sw.Walk(step=0.1)), table, rng)


@case()
def student_spread(rng):
    """Student-t errors, 24 rows: group slopes, a bend, and a spread with a bend and groups."""
    spread = [
        sw.Bend(column="grade", step=0.3),
        sw.GroupEffect(group="brand", sd=half(0.5), from_commonest=True),
    ]
    terms = [
        sw.GroupEffect(group="brand", slope="x", sd=half(0.25)),
        sw.Bend(column="grade", step=half(0.2)),
    ]
    errors = sw.StudentErrors(sd=half(0.5), spread=spread)
    table = catalogue(rng, brand=[13, 6, 4, 1])
    return price_trial(model(errors, INTERCEPT, SLOPE, BRAND, *terms), table, rng)


@case()
def logit_items(rng):
    """Ordered logit, 5 levels, 10 items of about 4 votes: a slope, a spline, groups, items."""
    terms = SLOPE, sw.Curve(column=TIME, functions=4, step=half(0.4)), BRAND, ITEM
    specification = model(sw.OrderedLogit(cutpoints=CUTPOINTS), *terms)
    table = catalogue(rng, brand=[6, 3, 1])
    return ratings_trial(specification, table, rng, levels=5, votes=rng.geometric(1 / 4, 10))


@case(share=0.4)
def logit_sparse(rng):
    """Logit, 2 levels, 60 items of 2 votes. It mixes slowly, so it gets 40% of the replications."""
    specification = model(sw.OrderedLogit(cutpoints=sw.Normal(sd=1)), sw.ItemEffect(sd=half(2)))
    table = catalogue(rng, brand=[60])
    return ratings_trial(specification, table, rng, levels=2, votes=np.full(60, 2))


@case()
def probit_two_levels(rng):
    """Probit, 2 levels, 8 items of about 4 votes: a category, a walk, items."""
    terms = sw.Category(column="box", sd=0.5), sw.Walk(step=half(0.3)), ITEM
    specification = model(sw.OrderedProbit(cutpoints=sw.Normal(sd=1)), *terms)
    table = catalogue(rng, box=[5, 3])
    return ratings_trial(specification, table, rng, levels=2, votes=rng.geometric(1 / 4, 8))


@case()
def probit_spread(rng):
    """Ordered probit, 4 levels, 8 items of about 8 votes: a slope, items, each item's spread."""
    link = sw.OrderedProbit(cutpoints=sw.Normal(sd=1), spread=[sw.ItemEffect(sd=half(0.5))])
    table, votes = catalogue(rng, brand=[8]), rng.geometric(1 / 8, 8)
    return ratings_trial(model(link, SLOPE, ITEM), table, rng, levels=4, votes=votes)


@case()
def logit_widths(rng):
    """Ordered logit, 4 levels, 6 items of about 30 votes: each item's spread and widths."""
    spread = [sw.ItemEffect(sd=half(0.5))]
    link = sw.OrderedLogit(cutpoints=CUTPOINTS, spread=spread, widths=half(0.3))
    table, votes = catalogue(rng, brand=[6]), rng.geometric(1 / 30, 6)
    return ratings_trial(model(link, ITEM), table, rng, levels=4, votes=votes)


def _with_raters(rng, link, items: list[int], raters: list[int]) -> Trial:
    table = catalogue(rng, id=items, rater=raters)
    table = {column: table[column] for column in (ID, "rater")}
    rater = sw.GroupEffect(group="rater", sd=half(1))
    return ratings_trial(model(link, ITEM, rater), table, rng, levels=3)


@case()
def logit_raters(rng):
    """Ordered logit, 3 levels, 24 single ratings: 6 items crossed with 5 raters."""
    link = sw.OrderedLogit(cutpoints=CUTPOINTS)
    return _with_raters(rng, link, [9, 6, 4, 2, 2, 1], [10, 7, 4, 2, 1])


@case(forcing=CUT_LINKS)
def logit_cut(rng):
    """The same with spreads, and with the links between groups cut, as in large crossed fits."""
    link = sw.OrderedLogit(cutpoints=CUTPOINTS, spread=[sw.ItemEffect(sd=half(0.5))])
    return _with_raters(rng, link, [9, 6, 4, 2, 2, 1], [10, 7, 4, 2, 1])


def _priors(**priors) -> sw.ChoiceSpecification:
    return sw.ChoiceSpecification(base="A", **priors)


@case()
def choice_pooled(rng):
    """Pooled logit, 6 households: loyalty, reference prices, an attribute, buying nothing."""
    priors = _priors(
        intercepts=sw.Taste(sd=1),
        price=sw.PriceTaste(mean=-0.5, sd=1),
        bends={"gain": sw.Taste(sd=1), "loss": sw.Taste(mean=-0.5, sd=1)},
        attributes={"display": sw.Taste(sd=1)},
        loyalty=sw.Taste(mean=0.5, sd=1),
    )
    options = {"pooled": True, "none": NONE, "price_response": "reference"}
    return choice_trial(rng.integers(3, 8, 6), rng, specification=priors, **options)


@case()
def choice_tastes(rng):
    """12 households: correlated tastes, a log-normal price, loyalty, first purchases."""
    priors = _priors(
        intercepts=sw.Taste(sd=1, spread=1.5),
        price=sw.PriceTaste(mean=0.3, sd=0.5, spread=0.7, lognormal=True),
        loyalty=sw.Taste(mean=0.5, sd=1),
        first_purchase_sd=1,
    )
    return choice_trial(rng.integers(2, 10, 12), rng, specification=priors)


@case()
def choice_independent(rng):
    """10 households: independent tastes, a normal price, deals, an attribute."""
    priors = _priors(
        intercepts=sw.Taste(sd=1, spread=1),
        price=sw.PriceTaste(mean=-1, sd=1, spread=1),
        bends={"deal": sw.Taste(sd=2)},
        attributes={"display": sw.Taste(sd=1, spread=0.5)},
    )
    options = {"independent": True, "loyalty": False, "price_response": "deal"}
    return choice_trial(rng.integers(1, 9, 10), rng, specification=priors, **options)


@case()
def choice_traits(rng):
    """10 households: a trait that shifts correlated intercepts and a shared log price."""
    priors = _priors(
        intercepts=sw.Taste(sd=1, spread=1.5),
        price=sw.PriceTaste(mean=0.5, sd=0.5, lognormal=True),
        trait_sd=0.7,
        lkj=1,
    )
    options = {"traits": [TRAIT], "loyalty": False, "price_response": "log"}
    return choice_trial(rng.integers(1, 9, 10), rng, specification=priors, **options)
