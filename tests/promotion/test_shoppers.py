"""The exact calculation, against shoppers who are simulated one choice at a time."""

import numpy as np
import pytest

from shelfwise.promotion.evaluate import evaluate
from shelfwise.promotion.options import Promotion

DEAL = Promotion(
    own=["Alder", "Cedar"],
    margins={"Alder": 1.2, "Cedar": 0.7},
    cut={"Alder": 0.4},
    volume=1e4,
    carry_over=3,
    equal_weights=True,
)
MARGINS = np.array([1.2, 0, 0.7, 0])
NAMES = ["Alder", "Birch", "Cedar", "Elm"]


def shop(fit, shelves, weights):
    """Purchases a household as (draw, trip, product). Every call meets the same luck."""
    effects, rng = fit.posterior.effects["tastes"], np.random.default_rng(0)
    tastes = dict(zip(effects.labels["taste"], np.moveaxis(effects.flat, 2, 0), strict=True))
    liking = np.stack([tastes.get(f"intercept[{name}]", 0 * tastes["price"]) for name in NAMES], 2)
    last = dict(fit.latest.iter_rows())
    latest = np.eye(4)[[NAMES.index(last[home]) for home in effects.labels["household"]]]
    loyalty, purchases = fit.posterior.at_kept("loyalty")[:, None, None], []
    for prices, display in shelves:
        utility = liking + tastes["price"][..., None] * prices + loyalty * latest
        utility += tastes["display"][..., None] * display + rng.gumbel(size=liking.shape)
        latest = np.eye(4)[np.nanargmax(utility, axis=2)]
        purchases.append(np.average(latest, axis=1, weights=weights))
    return np.stack(purchases, axis=1)


# Each has its options, then what they come to: the shelf's cuts, our costs, and anything else.
CASES = {
    "cut": ({}, [0.4, 0, 0, 0], [0.4, 0, 0, 0], {}),
    "trips": ({"promoted_trips": 3, "fixed_cost": 500}, [0.4, 0, 0, 0], [0.4, 0, 0, 0], {}),
    "retailer": (
        {"retailer_funding": "25%", "pass_through": "50%"},
        [0.2, 0, 0, 0],
        [0.3, 0, 0, 0],
        {},
    ),
    "rise": (
        {"rise": "Cedar=0.3", "retailer_funding": 0.5},
        [0.4, 0, -0.3, 0],
        [0.2, 0, -0.3, 0],
        {},
    ),
    "rivals": (
        {
            "regular_prices": {"Alder": 2, "Birch": 3, "Elm": 2.5},
            "rival_match": ["Birch", "Elm=50%"],
        },
        [0.4, 0.6, 0, 0.25],
        [0.4, 0, 0, 0],
        {},
    ),
    "off the shelf": ({"cut": {}, "off_shelf": "Cedar"}, [0, 0, np.nan, 0], [0, 0, 0, 0], {}),
    "support": ({"support": "display"}, [0.4, 0, 0, 0], [0.4, 0, 0, 0], {"display": 1}),
    "frequency": ({"weigh_by_trips": True}, [0.4, 0, 0, 0], [0.4, 0, 0, 0], {"by trips": True}),
}


@pytest.mark.parametrize(("changes", "cuts", "costs", "more"), CASES.values(), ids=CASES)
def test_profit_agrees_with_simulated_shoppers(full_fit, changes, cuts, costs, more):
    deal = DEAL.replace(**changes)
    medians = full_fit.shelf.select("name", "regular_price").iter_rows()
    prices = np.array([float(deal.regular_prices.get(name, median)) for name, median in medians])
    ids = np.array(full_fit.households["household"].cast(int))
    weights = 4 + ids % 5 if "by trips" in more else None
    usual, during = (prices, np.zeros(4)), deal.promoted_trips
    promoted = prices - cuts, np.array([more.get("display", 0), 0, 0, 0])
    without = shop(full_fit, [usual] * (during + 3), weights)
    with_deal = shop(full_fit, [promoted] * during + [usual] * 3, weights)
    earned = (with_deal - without).sum(axis=1) @ MARGINS - with_deal[:, :during].sum(axis=1) @ costs

    result = evaluate(deal, full_fit)
    gap = 1e4 * earned / during - deal.fixed_cost - result.profit_draws
    error = gap.std() / np.sqrt(len(gap))  # each draw has its own luck
    assert abs(gap.mean()) < 4 * error
    assert error < 25  # a fortieth of what the cut gives away
    later = (with_deal - without)[:, during:] @ (MARGINS > 0)
    exact = result.accounts.response.later @ (MARGINS > 0)
    errors = (later - exact).std(axis=0) / np.sqrt(len(later))
    assert (abs((later - exact).mean(axis=0)) < 4 * errors).all()

    assert sum(result.accounts.parts().values()) == pytest.approx(result.profit_draws, abs=1e-8)
    assert result.breakdown["expected"].sum() == pytest.approx(result.expected_profit)


def test_weights_by_trips_are_the_households_trips(full_fit):
    market = evaluate(DEAL.replace(weigh_by_trips=True), full_fit).market
    trips = 4 + np.array(full_fit.households["household"].cast(int)) % 5
    assert market.drawn_weights[0] == pytest.approx(trips / trips.sum())


def test_a_cut_of_0_gives_exactly_0_on_any_terms(full_fit):
    terms = {
        "promoted_trips": 3,
        "retailer_funding": 0.3,
        "pass_through": 0.7,
        "rival_match": "Elm",
    }
    result = evaluate(DEAL.replace(cut="Alder=0", equal_weights=False, **terms), full_fit)
    assert not result.profit_draws.any()
    assert not result.robustness.models.select("^profit.*$").to_numpy().any()
