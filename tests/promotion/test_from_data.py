"""Companion models, and sampling more on a near tie."""

import numpy as np
import polars as pl
import pytest

import shelfwise as sw
from shelfwise.choice import companions
from shelfwise.promotion import from_data
from shelfwise.report.promotion import tell

DEAL = sw.Promotion(own="Alder", margins="Alder=1", cut="Alder=15%", volume=1e4)
COLUMNS = {"household": "household", "choice": "choice"}


def test_a_saved_fit_answers_new_scenarios_with_its_companions(full_fit, shelfwise, tmp_path):
    full_fit.save(tmp_path / "fit.nc")
    terms = "--own Birch --margin Birch=1 --cut Birch=10% --volume 1000 --support display"
    more = "--retailer-funding 20% --rival-match Elm --promoted-trips 2 --json"
    result = shelfwise("promo", tmp_path / "fit.nc", *terms.split(), *more.split())
    deal = sw.Promotion(
        own="Birch", margins="Birch=1", cut="Birch=10%", volume=1000, support="display"
    ).replace(retailer_funding=0.2, rival_match="Elm", promoted_trips=2)
    assert result == sw.evaluate(deal, full_fit).answer().to_dict()
    models = ["main", "pooled", "no loyalty", "log price", "deal effect", "reference prices"]
    assert [row["model"] for row in result["models"]] == models


@pytest.mark.parametrize(
    ("name", "change"),
    [("pooled", {"pooled": True}), ("reference prices", {"price_response": "reference"})],
)
def test_a_companion_gives_the_profit_of_a_full_fit(full_fit, panel, name, change):
    data = panel.filter(pl.col("trip") <= 4 + pl.col("household") % 5)
    options = full_fit.options.replace(companions=False, **change)
    full = sw.evaluate(DEAL, sw.fit_choices(data, **dict(options)))
    row = sw.evaluate(DEAL, full_fit).robustness.models.filter(model=name).row(0, named=True)
    error = 1.25 * full.profit_draws.std() * np.sqrt(1 / 150 + 1 / full.effective_draws)
    assert row["profit"] == pytest.approx(full.profit.median, abs=4 * error)


@pytest.fixture(scope="module")
def remembering():
    """Buyers resent the regular price after a deal, which the default model cannot see."""
    panel = sw.simulate_choices(160, 12, 2, loyalty=0, bends={"gain": 0, "loss": -4})
    deal = DEAL.replace(margins="Alder=2", cut="Alder=10%")
    return panel.data, deal, sw.fit_and_evaluate(deal, panel.data, **COLUMNS, loyalty=False)


def test_the_headline_says_when_the_verdict_does_not_hold(remembering):
    *_, result = remembering
    assert (result.verdict, result.robustness.dissent[-1]) == ("run", "reference prices")
    assert "The verdict does not hold under" in tell(result.answer()).headline
    assert "reference prices" in result.best.fails_under
    assert "hold" not in tell(result.answer(brief=True)).headline


def test_companions_of_a_large_panel_see_a_sample(remembering, monkeypatch):
    data, deal, whole = remembering
    monkeypatch.setattr(companions, "SAMPLE", 100)
    result = sw.fit_and_evaluate(deal, data, **COLUMNS, loyalty=False)
    assert result.answer().values["models_sample"] == 100
    for ours, theirs in zip(
        *(one.robustness.models.to_dicts() for one in (result, whole)), strict=True
    ):
        assert ours["profit_low"] < theirs["profit"] < ours["profit_high"], ours["model"]
    assert "reference prices" in result.robustness.dissent


def test_a_companion_that_cannot_be_fitted_is_named(panel):
    free = pl.when(pl.int_range(pl.len()) > 0).then("price_Elm").otherwise(0)
    data = panel.filter(pl.col("household") <= 40).with_columns(price_Elm=free)
    fit = sw.fit_choices(data, **COLUMNS, pooled=True, loyalty=False, companions=True)
    result = sw.evaluate(DEAL, fit)
    assert "individual tastes" in result.robustness.models["model"]
    assert any("'log price'" in note and "no logarithm" in note for note in result.notes)


def test_a_near_tie_is_sampled_further(panel):
    def run(deal):
        return sw.fit_and_evaluate(deal, panel, **COLUMNS, pooled=True, companions=False)

    clear = run(DEAL.replace(margins="Alder=0.2"))
    draws = len(clear.profit_draws)
    assert (clear.verdict, clear.fit.companions) == ("do not run", None)
    assert draws == clear.fit.posterior.kept_draws

    deal = DEAL.replace(retailer_funding=1)
    fee = float(np.quantile(sw.evaluate(deal, clear.fit).profit_draws, 0.2))
    tie = deal.replace(fixed_cost=fee)
    saved, further = sw.evaluate(tie, clear.fit), run(tie)
    assert saved.verdict == "too close to call"
    assert len(np.unique(further.profit_draws)) > 1.9 * draws
    assert further.effective_draws > 1.5 * saved.effective_draws
    assert further.verdict != "too close to call" or len(further.profit_draws) == 4 * draws

    # A bar that the fit alone cannot tell from the chance, and that more draws can.
    gap = 1.8 * np.sqrt(0.16 / saved.effective_draws)
    lower = tie.replace(confidence=0.8 - gap)
    assert sw.evaluate(lower, clear.fit).verdict == "too close to call"
    assert run(lower).verdict == "run"


def test_a_slip_in_the_terms_is_refused_before_any_sampling(panel, monkeypatch):
    monkeypatch.delattr(from_data, "fit_panel")
    with pytest.raises(sw.InputError, match="Did you mean 'Alder'"):
        sw.fit_and_evaluate(DEAL.replace(own="Aldr"), panel, **COLUMNS)
