from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from shelfwise.choice.fit import fit_choices
from shelfwise.choice.simulate import simulate_choices
from shelfwise.errors import InputError
from shelfwise.promotion.evaluate import evaluate
from shelfwise.promotion.options import Promotion

PANEL = simulate_choices(100, 8, loyalty=0.8)
DEAL = Promotion(
    own=["Alder", "Cedar"], margins={"Alder": 1.2, "Cedar": "30%"}, cut={"Alder": "15%"}, volume=1e4
)


@pytest.fixture(scope="module")
def fit():
    return fit_choices(PANEL.data, **PANEL.options)


def with_full_matrices(fit, cuts, trips):
    """Purchases a household by draw and product: with the cut, extra now, and extra in all."""
    names, prices = fit.shelf["name"].to_list(), fit.shelf["regular_price"].to_numpy()
    effects = fit.posterior.effects["tastes"]
    tastes = dict(zip(effects.labels["taste"], effects.flat.astype(float).T, strict=True))
    slope = tastes["price"].T[:, :, None, None]
    liking = np.stack([tastes.get(f"intercept[{name}]", 0 * tastes["price"]) for name in names]).T
    pull = fit.posterior.at_kept("loyalty")[:, None, None, None] * np.eye(len(names))

    def transitions(shelf):
        return softmax(liking[:, :, None, :] + slope * shelf + pull, axis=-1)

    last = PANEL.data.group_by("household").agg(pl.col("choice").last())
    last = {str(household): names.index(choice) for household, choice in last.iter_rows()}
    start = np.eye(len(names))[[last[household] for household in effects.labels["household"]]]
    usual = transitions(prices)
    cut, regular = np.vecmat(start, transitions(prices - cuts)), np.vecmat(start, usual)
    share, gain = cut.mean(axis=1), (cut - regular).mean(axis=1)
    extra = gain.copy()
    for _ in range(trips):
        cut, regular = np.vecmat(cut, usual), np.vecmat(regular, usual)
        extra += (cut - regular).mean(axis=1)
    return share, gain, extra


@pytest.mark.parametrize(("cedar_cut", "trips"), [(None, 6), (None, 0), (0.2, 3)])
def test_agrees_with_full_transition_matrices(fit, cedar_cut, trips):
    cut = DEAL.cut | ({"Cedar": cedar_cut} if cedar_cut else {})
    result = evaluate(DEAL.replace(cut=cut, carry_over=trips, equal_weights=True), fit)
    prices = fit.shelf["regular_price"].to_numpy()
    cuts = np.array([0.15 * prices[0], 0, cedar_cut or 0, 0])
    margins = np.array([1.2, 0, 0.3 * prices[2], 0])
    share, gain, extra = with_full_matrices(fit, cuts, trips)

    assert_allclose(result.profit_draws, 1e4 * (extra @ margins - share @ cuts), atol=1e-8)
    assert result.share_gain.median == pytest.approx(np.median(gain @ (cuts > 0)))
    assert result.carry_over.median == pytest.approx(np.median((extra - gain) @ (margins > 0)))
    lost = 0 if cedar_cut else np.median(-gain[:, 2] / gain[:, 0])
    assert result.cannibalised.median == pytest.approx(lost)


def test_the_break_even_margin_breaks_even(fit):
    margin = evaluate(DEAL, fit).break_even_margin.median
    result = evaluate(DEAL.replace(margins=DEAL.margins | {"Alder": margin}), fit)
    assert result.probability_pays == pytest.approx(0.5, abs=0.002)


def test_no_cut_gives_exactly_nothing(fit):
    result = evaluate(DEAL.replace(cut={"Alder": 0}), fit)
    assert not result.profit_draws.any()
    answer = result.answer().to_dict()
    assert answer["verdict"] == "do not run"
    assert answer["break_even_margin"] is None
    assert answer["cannibalised"] is None


def test_the_verdict_follows_the_users_bar(fit):
    margin = evaluate(DEAL, fit).break_even_margin.high
    deal = DEAL.replace(margins=DEAL.margins | {"Alder": margin})  # 95% sure to pay
    verdicts = [evaluate(deal.replace(confidence=bar), fit).verdict for bar in (0.8, "95%", 0.99)]
    assert verdicts == ["run", "too close to call", "do not run"]


def test_the_answer_echoes_terms_in_money_and_as_shares(fit):
    answer = evaluate(DEAL, fit).answer()
    result = answer.to_dict()
    alder, cedar = result["terms"]
    assert result["own"] == ["Alder", "Cedar"]
    assert alder["cut"] == pytest.approx(0.15 * alder["regular_price"])
    assert alder["margin_share"] == pytest.approx(1.2 / alder["regular_price"])
    assert (cedar["cut"], cedar["margin_share"]) == pytest.approx((0, 0.3))
    assert np.median(answer.evidence["profit_draws"]) == result["profit"]["median"]
    assert result["warnings"] == []
    assert result == evaluate(DEAL, fit).answer().to_dict()


def test_cents_give_the_same_answer_as_dollars(fit):
    cents = fit_choices(PANEL.data.with_columns(pl.col("^price_.*$") * 100), **PANEL.options)
    in_cents = evaluate(DEAL.replace(margins={"Alder": 120, "Cedar": "30%"}), cents)
    in_dollars = evaluate(DEAL, fit)
    error = in_dollars.profit_draws.std() * np.sqrt(2 / 400)
    assert in_cents.profit.median / 100 == pytest.approx(in_dollars.profit.median, abs=4 * error)
    with pytest.raises(InputError, match="mix of cents and dollars"):
        evaluate(DEAL, cents)


def test_no_verdict_without_convergence(fit):
    checks = replace(fit.posterior.convergence, rhat=fit.posterior.convergence.rhat + 0.1)
    unsettled = fit.model_copy(update={"posterior": replace(fit.posterior, convergence=checks)})
    assert evaluate(DEAL, fit).verdict is not None
    assert evaluate(DEAL, unsettled).verdict is None


@pytest.mark.parametrize(
    ("prices", "reason"),
    [
        (-pl.col("^price_.*$") + 5, "higher prices sell more"),
        (pl.col("^price_.*$").shuffle(1), "do not show clearly"),
    ],
)
def test_no_verdict_unless_lower_prices_sell_more(prices, reason):
    fit = fit_choices(PANEL.data.with_columns(prices), **PANEL.options)
    result = evaluate(DEAL, fit).answer().to_dict()
    assert fit.converged
    assert (result["verdict"], result["probability_pays"]) == (None, None)
    assert result["products"][0]["elasticity"] is None
    assert reason in result["warnings"][0]


def test_warnings(fit):
    assert "extrapolation" in evaluate(DEAL.replace(cut=["Alder=50%"]), fit).warnings[0]
    assert "no rival" in evaluate(DEAL.replace(own="*", margins="*=30%"), fit).warnings[0]
    pooled = fit_choices(PANEL.data, **PANEL.options, pooled=True, loyalty=False)
    assert "pooled model" in evaluate(DEAL, pooled).warnings[0]
