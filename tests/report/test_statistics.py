"""The statistics that only a report asks for."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import shelfwise as sw
from shelfwise.choice import replicas
from shelfwise.choice.panel import read_panel
from shelfwise.posterior import binning, mixing
from shelfwise.price import checks
from shelfwise.ratings.replicas import replicate


def held(table, observed="count", low="low", high="high"):
    return table.select(pl.col(observed).is_between(low, high).mean()).item()


def test_ranks_agree_with_scipy_and_expose_a_stray_chain():
    draws = np.random.default_rng(1).normal(size=(4, 500)).round(1) + np.c_[[0, 0, 0, 2]]
    ranks = (stats.rankdata(draws).reshape(4, -1) - 0.5) / draws.size
    shares = mixing.rank_shares(draws)["share"].to_numpy().reshape(4, -1)
    assert shares[:, -1] == pytest.approx((ranks >= 0.9).mean(axis=1))
    assert shares[3, -1] > 0.3 > 0.03 > shares[0, -1]


@pytest.mark.parametrize("memory", [0, 0.9])
def test_bfmi_of_an_autoregression_is_twice_what_it_forgets(memory):
    from scipy.signal import lfilter

    energy = lfilter([1], [1, -memory], np.random.default_rng(2).normal(size=(4, 20_000)))
    assert mixing.bfmi(energy) == pytest.approx(2 * (1 - memory), rel=0.12)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(
    "values", [[3.0], [2.5, 2.5], [1, 2, 3], [1, 1, 7, 500], np.arange(1980, 2022), [1e-9, 1e9]]
)
def test_bins_hold_every_value(values, log):
    values = np.array(values, float)
    bins = binning.histogram(values, log)
    assert bins["count"].sum() == len(values)
    assert bins["start"][0] <= values.min() <= values.max() <= bins["end"][-1]
    assert (bins["end"] > bins["start"]).all()


def test_running_medians_hold_the_truth_nine_times_in_ten():
    rng = np.random.default_rng(3)
    bands = pl.concat(
        binning.running_median(rng.random(3000), rng.exponential(size=3000)) for _ in range(50)
    )
    inside = held(bands.with_columns(truth=np.log(2)), "truth")
    assert inside == pytest.approx(0.91, abs=3.5 * np.sqrt(0.09 / bands.height))


def test_price_checks_pass_a_true_model_and_fail_a_false_one(priced):
    fit = priced[1]
    tenths = checks.calibration(fit)
    assert tenths["low", "high"].row(0) == pytest.approx(
        stats.binom(236, 0.1).ppf([0.05, 0.95]) / 236
    )
    assert held(tenths, "share") >= 0.7
    assert held(checks.replicated_prices(fit)) >= 0.75

    two_peaks = np.exp(np.random.default_rng(4).normal(np.arange(400) % 2 * 3, 0.2))
    wrong = sw.fit_prices(pl.DataFrame({"price": two_peaks}), price="price", linear=True)
    assert held(checks.calibration(wrong), "share") <= 0.4
    assert held(checks.replicated_prices(wrong)) <= 0.4


def test_rating_checks_pass_a_true_model_and_fail_a_false_one():
    votes = sw.simulate_ratings(200, 6, 3, votes=60)
    right = replicate(sw.fit_ratings(votes.data, **votes.options | {"linear": True}))
    assert held(right.means) >= 0.75
    assert abs(right.residuals["residual"].mean()) < 3.5 / np.sqrt(200)

    split = np.array([[30, 1, 1, 1, 30], [1, 1, 59, 1, 1]] * 50)  # the same mean, either way
    data = pl.DataFrame(split, votes.options["counts"], orient="row")
    wrong = replicate(sw.fit_ratings(data, counts=votes.options["counts"], linear=True))
    assert held(wrong.spreads) <= 0.6


def test_choice_checks_notice_loyalty_that_the_model_lacks(chosen):
    data, fit = chosen
    table = replicas.replicate(read_panel(data, fit.options), fit.posterior)
    assert held(table, "observed", "fitted_low", "fitted_high") >= 0.8
    repeats = data.select((pl.col("choice") == pl.col("choice").shift().over("household")).mean())
    assert table.row(-1, named=True)["observed"] == pytest.approx(repeats.item())

    bare = sw.fit_choices(data, household="household", choice="choice", pooled=True, loyalty=False)
    last = replicas.replicate(read_panel(data, bare.options), bare.posterior).row(-1, named=True)
    assert last["observed"] > last["fitted_high"]
