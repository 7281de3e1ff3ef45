"""Simulated fits that should, and should not, be warned of leaning on their priors."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import shelfwise as sw
from shelfwise.price.sensitivity import leaning_prices
from shelfwise.ratings.sensitivity import leaning_ratings

DEAL = sw.Promotion(own=("Birch",), margins={"Birch": "40%"}, cut={"Birch": "15%"}, volume=50_000)


class Scenario(NamedTuple):
    description: str
    warnings: Callable[[int], list[str] | None]  # from a seed; None if there is no verdict anyway
    least: float = 0  # the share of fits with a verdict that must be warned
    most: float = 1


def prices(seed: int, items: int, slope_sd: float | None = None) -> list[str] | None:
    catalogue = sw.simulate_prices(items, brands=max(items // 15, 2), years=3, seed=seed)
    options = catalogue.options
    if slope_sd:
        terms = [
            sw.Intercept(prior=sw.Normal(mean=3, sd=2)),
            sw.Slope(column="log(size)", prior=sw.Normal(sd=slope_sd)),
        ]
        errors = sw.NormalErrors(sd=sw.HalfNormal(sd=1))
        options = {
            "price": "price",
            "specification": sw.Specification(terms=terms, likelihood=errors),
        }
    fit = sw.fit_prices(catalogue.data, **options)
    return leaning_prices(fit) if fit.converged else None


def ratings(seed: int, items: int, votes: int, item_sd: float | None = None) -> list[str] | None:
    catalogue = sw.simulate_ratings(items, brands=2, votes=votes, seed=seed)
    options = {"counts": catalogue.options["counts"], "id": "id"}
    if item_sd:
        options["specification"] = sw.Specification(
            terms=[sw.ItemEffect(sd=sw.HalfNormal(sd=item_sd))],
            likelihood=sw.OrderedLogit(cutpoints=sw.Normal(sd=5)),
        )
    fit = sw.fit_ratings(catalogue.data, **options)
    return leaning_ratings(fit) if fit.converged else None


def promotion(seed: int, households: int, price_sd: float | None = None) -> list[str] | None:
    panel, priors = sw.simulate_choices(households, trips=6, seed=seed), None
    if price_sd:
        price = sw.PriceTaste(mean=2, sd=price_sd, spread=1, lognormal=True)
        priors = sw.ChoiceSpecification(price=price)
    fit = sw.fit_choices(panel.data, **panel.options, specification=priors)
    result = sw.evaluate(DEAL, fit)
    return result.verdict and [note for note in result.warnings if " prior " in note]


def _scenario(description: str, run: Callable, least: float = 0, most: float = 1, **sizes):
    return Scenario(description, partial(run, **sizes), least, most)


SCENARIOS = [
    _scenario("150 prices", prices, most=0.1, items=150),
    _scenario("6 prices", prices, items=6),
    _scenario(
        "150 prices; a slope of 0.8 has prior sd 0.02", prices, 0.9, items=150, slope_sd=0.02
    ),
    _scenario("The same with sd 0.002", prices, 0.9, items=150, slope_sd=0.002),
    _scenario("40 items of about 10 votes", ratings, most=0.1, items=40, votes=10),
    _scenario("5 items of about 1 vote", ratings, 0.5, items=5, votes=1),
    _scenario(
        "40 items; their sd of 0.7 has prior scale 0.05",
        ratings,
        0.9,
        items=40,
        votes=10,
        item_sd=0.05,
    ),
    _scenario("100 households", promotion, most=0.1, households=100),
    _scenario("5 households", promotion, households=5),
    _scenario(
        "100 households; price's prior is 3 times the truth, ± 10%",
        promotion,
        0.9,
        households=100,
        price_sd=0.1,
    ),
]


def count_warned(scenario: Scenario, fits: int) -> tuple[int, int]:
    """How many fits are warned, and how many have a verdict."""
    results = []
    for seed in range(101, 101 + fits):
        try:
            results.append(scenario.warnings(seed))
        except sw.InputError:
            results.append(None)
    return sum(map(bool, results)), fits - results.count(None)
