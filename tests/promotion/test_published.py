"""The margarine exercise, "Should Parkay run a promotion?", on Allenby and Rossi's (1991) panel."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

from shelfwise.examples import margarine
from shelfwise.promotion.evaluate import evaluate

DEAL = margarine.DEAL.replace(equal_weights=True)
TARGETS = {
    (True, False): {
        "price": (-6.41, 0.05),
        "share_gain": (0.180, 0.003),
        "cannibalised": (0.076, 0.003),
    },
    (True, True): {
        "loyalty": (1.79, 0.02),
        "share_gain": (0.155, 0.005),
        "carry_over": (0.14, 0.01),
        "profit": (1355, 150),
        "break_even_margin": (0.228, 0.006),
    },
    (False, False): {
        "price": (-9.16, 0.2),
        "sd(price)": (0.39, 0.03),
        "profit": (-4194, 150),
        "break_even_margin": (0.367, 0.006),
    },
    (False, True): {
        "sd(price)": (0.39, 0.03),
        "loyalty": (0.36, 0.03),
        "share_gain": (0.18, 0.01),
        "cannibalised": (0.07, 0.015),
        "carry_over": (0.02, 0.006),
        "profit": (-3299, 150),
        "break_even_margin": (0.331, 0.006),
    },
}


@pytest.fixture(scope="module")
def published(real_data):
    @cache
    def fit(pooled, loyalty):
        model = "pooled" if pooled else "hierarchical"
        return margarine.fit_published(model + " + loyalty" * loyalty)

    return fit


def row(table, name):
    return table.filter(name=name).row(0, named=True)


@pytest.mark.parametrize(("pooled", "loyalty"), TARGETS)
def test_targets(published, pooled, loyalty):
    fit = published(pooled, loyalty)
    assert fit.converged
    assert (fit.rows_read, fit.rows_used, fit.scores().height) == (4470, 3498, 456)
    assert (fit.households.height, fit.specification.base) == (516, "Pk_Stk")
    result = evaluate(DEAL, fit).answer().to_dict()
    for name, (target, tolerance) in TARGETS[pooled, loyalty].items():
        value = result[name]["median"] if name in result else fit.posterior[name].mean()
        assert value == approx(target, abs=tolerance), name


@pytest.mark.parametrize(
    ("pooled", "loyalty", "interval", "chance", "verdict"),
    [
        (True, True, (758, 2043), 1, "run"),
        (False, False, (-4673, -3702), 0, "do not run"),
        (False, True, (-3924, -2708), 0, "do not run"),
    ],
)
def test_verdicts(published, pooled, loyalty, interval, chance, verdict):
    result = evaluate(DEAL, published(pooled, loyalty))
    assert (result.profit.low, result.profit.high) == approx(interval, abs=150)
    assert result.probability_pays == approx(chance, abs=0.005)
    assert result.verdict == verdict


def test_pooled_share_and_elasticity(published):
    sticks = row(published(True, False).products, "Pk_Stk")
    assert sticks["regular_price"] == 0.58
    assert sticks["share"] == approx(0.337, abs=0.003)
    assert sticks["elasticity"] == approx(-2.5, abs=0.06)


def test_held_out_scores(published):
    def score(pooled, loyalty):
        return published(pooled, loyalty).scores()["log_density"].sum()

    assert score(False, False) - score(True, False) == approx(260, abs=8)
    assert score(False, True) - score(False, False) == approx(-1.4, abs=2 * 2.4)


def test_correlations_with_price_sensitivity(published):
    posterior = published(False, False).posterior
    for product in "Fl_Stk", "Fl_Tub", "Imp_Stk":
        assert -0.45 < posterior[f"corr(intercept[{product}], price)"].mean() < -0.25
    assert posterior["corr(intercept[SS_Tub], price)"].mean() == approx(0.3, abs=0.06)


def test_lifts_and_growth_needed(published):
    result = evaluate(DEAL, published(False, True))
    assert row(result.switching, "BB_Stk")["lift"] == approx(1.4, abs=0.06)
    assert row(result.switching, "Pk_Tub")["lift"] == approx(0.9, abs=0.06)
    assert max(row(result.switching, name)["lift"] for name in ("Fl_Stk", "Fl_Tub")) < 0.5
    assert result.growth_needed.median == approx(0.12, abs=0.01)


def test_the_depth_curve(published):
    curve = evaluate(DEAL, published(False, True)).depth_curve.filter(product="Pk_Stk")
    at = {row["depth"]: row for row in curve.to_dicts()}
    assert at[0.05]["profit"] == approx(-100, abs=40)
    assert at[0.05]["probability_pays"] == approx(0.2, abs=0.07)
    assert at[0.2]["profit"] == approx(-3299, abs=150)
    assert max(row["probability_pays"] for depth, row in at.items() if depth >= 0.1) < 0.01
    pooled = evaluate(DEAL, published(True, True)).depth_curve.filter(product="Pk_Stk")
    assert set(pooled.filter(pl.col("depth").is_between(0.05, 0.25))["verdict"]) == {"run"}


def test_the_raw_prices_and_shares(published):
    values = evaluate(DEAL, published(True, False)).answer().values
    assert row(values["price_support"], "Pk_Stk")["trips_near"] == 17
    house = row(values["regular_prices"], "Hse_Stk")
    assert (house["median"], house["most_common"], house["differs"]) == (0.45, 0.57, True)
    bands, trips = values["price_bands"], pl.col("trips")
    share = (pl.col("share") * trips).sum() / trips.sum()
    for side, raw in (
        (pl.col("highest_price") <= 0.47, 0.711),
        (pl.col("lowest_price") >= 0.55, 0.261),
    ):
        assert bands.filter(side).select(share).item() == approx(raw, abs=0.001)


def test_the_raw_shares_errors_are_those_of_resampled_households(published):
    band = published(True, False).price_bands.filter(name="Pk_Stk", lowest_price=0.58)
    trips = margarine.read_panel().filter(price_Pk_Stk=0.58)
    homes = trips.group_by("hhid", maintain_order=True).agg(
        (pl.col("choice") == "Pk_Stk").sum(), pl.len()
    )
    totals = (
        np.random.default_rng(0).choice(homes[:, 1:].to_numpy(), (2000, len(homes))).sum(axis=1)
    )
    shares = totals[:, 0] / totals[:, 1]
    assert band["se"].item() == approx(shares.std(), rel=4 / np.sqrt(2 * 2000))
    assert band["share_low", "share_high"].row(0) == approx(
        np.quantile(shares, [0.05, 0.95]), abs=0.004
    )


def test_a_sample_of_the_market_is_less_sure_than_all_of_it(published):
    whole = evaluate(DEAL, published(False, True)).profit
    sample = evaluate(DEAL.replace(equal_weights=False), published(False, True)).profit
    assert sample.median == approx(whole.median, abs=80)
    assert 1.1 < (sample.high - sample.low) / (whole.high - whole.low) < 1.5
