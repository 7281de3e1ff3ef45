"""Each piece of advice is checked by taking it, and evaluating the promotion that results."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from shelfwise.errors import InputError
from shelfwise.promotion.evaluate import compare_promotions, evaluate
from shelfwise.promotion.options import Promotion
from shelfwise.promotion.response import household_profits
from shelfwise.promotion.targeting import target

DEAL = Promotion(own=["Alder", "Cedar"], margins="*r=0.9", cut="Alder=15%", volume=1e4)


def lever(result, name):
    return result.what_it_takes.filter(lever=name).row(0, named=True)


@pytest.mark.parametrize(
    ("deal", "name", "direction"),
    [
        (DEAL, "margin", "at least"),
        (DEAL.replace(retailer_funding=0.1, fixed_cost=50), "retailer_funding", "at least"),
        (DEAL.replace(retailer_funding=1), "fixed_cost", "at most"),
        (DEAL.replace(cut={}, rise="Alder=5%"), "margin", "at most"),
        (DEAL.replace(cut="*r=10%"), "margin", "at least"),
    ],
)
def test_each_lever_breaks_even_and_clears_the_bar(full_fit, deal, name, direction):
    result = evaluate(deal, full_fit)
    row = lever(result, name)
    assert (row["direction"], row["possible"]) == (direction, True)
    for key, chance in ("break_even", 0.5), ("clears_bar", 0.8):
        margins = deal.margins | dict.fromkeys(result.promoted, row[key])
        changed = deal.replace(**{"margins": margins} if name == "margin" else {name: row[key]})
        assert evaluate(changed, full_fit).probability_pays == approx(chance, abs=0.003)


def test_the_growth_that_clears_the_bar(full_fit):
    result = evaluate(DEAL, full_fit)
    new_sales = 1e4 * lever(result, "category_growth")["clears_bar"]
    gained = new_sales * (0.9 - result.terms["cut"][0])
    assert np.mean(result.profit_draws + gained > 0) == approx(0.8, abs=0.003)
    under_cost = evaluate(DEAL.replace(margins="*r=0.1"), full_fit)
    gone = evaluate(DEAL.replace(cut={}, off_shelf="*r"), full_fit)
    assert gone.growth_needed is None
    assert not lever(under_cost, "category_growth")["possible"]


def test_the_parts_are_what_they_say(full_fit):
    result = evaluate(DEAL.replace(fixed_cost=70), full_fit)
    parts = {(row[0], row[1]): row[3] for row in result.breakdown.iter_rows()}
    cut, change = result.terms["cut"][0], dict(result.switching[:, [0, 2]].iter_rows())
    assert parts["given away", None] == approx(-1e4 * cut * full_fit.products["share"][0])
    assert parts["won from rival", "Elm"] == approx(-1e4 * (0.9 - cut) * change["Elm"])
    assert parts["lost on own", "Cedar"] == approx(1e4 * 0.9 * change["Cedar"])
    assert parts["carry-over", None] == approx(1e4 * 0.9 * result.carry_over.median)
    assert (parts["fixed cost", None], parts["new category sales", None]) == (-70, 0)


def test_the_depth_curve_is_each_depth_evaluated_within_the_prices_seen(full_fit, panel):
    deal = DEAL.replace(fixed_cost=30, pass_through=0.8, rival_match="Elm=50%")
    curve = evaluate(deal, full_fit).depth_curve
    for name in "Alder", "Cedar":
        edge = curve.filter(product=name).row(-1, named=True)
        prices = panel[f"price_{name}"]
        assert edge["on_edge"]
        assert prices.min() <= edge["price"] <= prices.quantile(0.03)
        alone = evaluate(deal.replace(cut={name: f"{100 * edge['depth']}%"}), full_fit)
        assert edge["profit_low"] == approx(alone.profit.low)
    assert curve["on_edge"].sum() == 2


def test_the_best_action(full_fit):
    assert evaluate(DEAL.replace(margins="*r=0.2"), full_fit).best.products == ()
    free = evaluate(DEAL.replace(retailer_funding=1), full_fit).best
    assert (free.on_edge, free.as_proposed, free.fails_under) == (True, False, ())

    deal = DEAL.replace(margins={"Alder": 0.5, "Cedar": 1.4})
    result = evaluate(deal, full_fit)
    best = result.best
    assert (best.products, best.on_edge) == (("Cedar",), False)
    assert best.expected_profit == result.depth_curve.filter(verdict="run")["expected_profit"].max()
    taken = evaluate(deal.replace(cut={"Cedar": f"{100 * best.depth}%"}), full_fit)
    assert (taken.verdict, taken.best.as_proposed) == ("run", True)
    assert taken.best.expected_profit == approx(best.expected_profit)
    fee = float(np.quantile(taken.profit_draws, 0.4))  # a gain on average, but under the bar
    assert evaluate(deal.replace(fixed_cost=fee), full_fit).best.products == ()


def test_share_for_cost_is_what_a_rival_would_find(full_fit):
    row = evaluate(DEAL, full_fit).share_for_cost.filter(name="Elm").row(0, named=True)
    theirs = DEAL.replace(own="Elm", margins="Elm=0", cut="Elm=15%")
    result = evaluate(theirs, full_fit)
    assert row["share_gain"] == approx(result.share_gain.median)
    assert row["cost"] == approx(-result.profit.median)


def test_a_coupon_is_worth_a_cut_for_its_households_alone(full_fit):
    result = evaluate(DEAL.replace(equal_weights=True, fixed_cost=20), full_fit)
    rules, segments, households = result.targeting
    valued = slice(len(result.profit_draws) // 2, None)
    assert rules["profit"][0] == approx(np.median(result.profit_draws[valued]))

    chosen = households["chosen"].to_numpy()
    alone = full_fit.model_copy(
        update={"households": full_fit.households.with_columns(weight=1.0 * chosen)}
    )
    draws = evaluate(DEAL.replace(equal_weights=True), alone).profit_draws[valued]
    assert 0 < chosen.mean() < 1
    assert rules["expected_profit"][1] == approx(chosen.mean() * draws.mean() - 20)
    assert rules["by"].to_list()[2:] == ["last purchase", "income", "region"]
    assert segments.filter(trait="income")["segment"].to_list() == [
        "0 to 16",
        "17 to 33",
        "34 to 49",
    ]
    assert segments.filter(trait="region")["households"].to_list() == [50, 50]


def test_a_coupon_is_not_flattered_by_luck(full_fit):
    """With tastes dealt out afresh in each draw, no household is a better target than another."""
    result = evaluate(DEAL.replace(margins="*r=0.8", carry_over=0, equal_weights=True), full_fit)
    rng, terms, real = np.random.default_rng(0), result.accounts.terms, result.market
    terms = replace(terms, margins=terms.margins + 0.4 * terms.promoted)
    shared = {name: draws[:40] for name, draws in real.coefficients.population.items()}
    ours, in_sample = [], []  # what choosing gains over taking as many households at random
    for _ in range(20):
        tastes = np.array([rng.permutation(draw) for draw in real.coefficients.tastes[:40]])
        coefficients = replace(real.coefficients, tastes=tastes, population=shared)
        market = replace(real, coefficients=coefficients, latest=0 * real.latest)
        worth = 1e4 * household_profits(market, terms)[0][20:].mean(axis=0)
        rule = target(terms, full_fit, market).rules.row(1, named=True)
        ours.append(rule["expected_profit"] - rule["reach"] * worth.mean())
        in_sample.append(worth.clip(min=0).mean() - (worth > 0).mean() * worth.mean())
    error = np.std(ours, ddof=1) / np.sqrt(len(ours))
    assert abs(np.mean(ours)) < 4 * error < np.mean(in_sample)


def test_display_is_off_at_baseline_though_it_is_usually_on(full_fit, panel):
    assert panel["display_Alder"].median() == 1
    assert not full_fit.offer().attributes["display"].any()


def test_support_that_the_panel_has_not_seen(full_fit):
    with pytest.raises(InputError, match="runs from 0 to 1"):
        evaluate(DEAL.replace(support="display=50"), full_fit)
    percentages = full_fit.attributes_seen.with_columns(pl.col("highest") * 100)
    with pytest.raises(InputError, match="display=100"):
        evaluate(
            DEAL.replace(support="Display"),
            full_fit.model_copy(update={"attributes_seen": percentages}),
        )
    deal = DEAL.replace(own="*", margins="*=1", support="display")
    assert "borrowed" in " ".join(evaluate(deal.replace(cut="Elm=0"), full_fit).notes)
    assert "borrowed" not in " ".join(evaluate(deal, full_fit).notes)


def test_what_lies_outside_follows_the_fit_and_the_terms(full_fit):
    def topics(deal):
        return set(evaluate(deal, full_fit).answer().values["outside_model"])

    plain = topics(DEAL)
    assert "feature and display" not in plain
    assert plain - topics(DEAL.replace(pass_through=0.5, rival_match="Elm")) == {
        "rivals' reactions",
        "the retailer's reaction",
    }


def test_supplied_regular_prices_are_used_throughout(full_fit):
    result = evaluate(DEAL.replace(regular_prices="Birch=2.2"), full_fit).answer().to_dict()
    assert result["products"][1]["regular_price"] == 2.2
    assert result["products"][1]["share"]["median"] == approx(
        full_fit.shares("Birch=2.2")["share"][1]
    )
    assert [row["supplied"] for row in result["regular_prices"]] == [False, True, False, False]


def test_promotions_side_by_side(full_fit):
    table = compare_promotions({"a": DEAL, "b": DEAL.replace(retailer_funding=1)}, full_fit)
    assert table["verdict"].to_list() == ["do not run", "run"]
    assert table["profit"][0] == evaluate(DEAL, full_fit).profit.median
    with pytest.raises(InputError, match="at least one"):
        compare_promotions({}, full_fit)
