"""Profit under each option of the model, against every path that a household could take."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from shelfwise.choice.fit import fit_choices
from shelfwise.choice.simulate import simulate_choices
from shelfwise.promotion.evaluate import evaluate
from shelfwise.promotion.options import Promotion

NAMES = ["Alder", "Birch", "Cedar"]
DEAL = Promotion(
    own="*r", margins="*r=1", cut={"Alder": 0.4}, volume=1000, carry_over=3, equal_weights=True
)
HOMES = pl.DataFrame({"household": range(1, 41)}).with_columns(
    size=pl.col("household") % 3, weight=pl.col("household") % 5
)


def purchases(fit, data, household, cut):
    """(draw, product) on the promoted trip, and on all trips together."""
    form, names = fit.options.price_response, fit.shelf["name"].to_list()
    regular = np.median(data.select("^price_.*$").to_numpy(), axis=0)
    effects = fit.posterior.effects["tastes"]
    draws = effects.flat[:, effects.labels["household"].index(str(household))].astype(float)
    tastes = dict(zip(effects.labels["taste"], draws.T[:, :, None], strict=True))
    tastes = {name: fit.posterior.at_kept(name)[:, None] for name in fit.posterior.names} | tastes
    zero = np.zeros((len(draws), 1))
    liking = np.hstack([tastes.get(f"intercept[{name}]", zero) for name in names])

    history = data.filter(household=household)
    remembered = regular
    for _, trip in history.group_by("trip", maintain_order=True):
        remembered = 0.6 * remembered + 0.4 * np.array(trip.select("^price_.*$").row(0))
    bought = history.filter(pl.col("choice").is_in(NAMES))
    latest = bought.filter(trip=pl.col("trip").max())["choice"].to_list()

    def walk(prices, remembered, latest, trips):
        utility = liking.copy()
        if form == "log":
            utility[:, :3] += tastes["log(price)"] * np.log(prices / np.median(regular))
        else:
            utility[:, :3] += tastes["price"] * prices
        utility[:, :3] += (
            tastes["loyalty"] * np.isin(NAMES, latest)
            + tastes.get("deal", 0) * (1 - prices / regular).clip(0)
            + tastes.get("gain", 0) * (remembered - prices).clip(0)
            + tastes.get("loss", 0) * (prices - remembered).clip(0)
        )
        total = chances = softmax(utility, axis=1)
        for place, name in enumerate(names if trips else []):
            state = [name] if name in NAMES else latest
            later = walk(regular, 0.6 * remembered + 0.4 * prices, state, trips - 1)[1]
            total = total + chances[:, [place]] * later
        return chances, total

    return walk(regular - [cut, 0, 0], remembered, latest, DEAL.carry_over)


@pytest.mark.parametrize(
    ("form", "none"),
    [("linear", 1.0), ("log", 1.0), ("deal", None), ("reference", None), ("reference", 1.0)],
)
def test_profit_agrees_with_every_path(form, none):
    panel = simulate_choices(40, 8, 3, loyalty=1.0, none=none, bends={"gain": 1, "loss": -1})
    # One household's last trip has two purchases.
    rows = panel.data.filter(household=1, trip=8)
    pair = [rows.with_columns(choice=pl.lit(name)) for name in NAMES[:2]]
    data = pl.concat([panel.data.remove(household=1, trip=8), *pair])
    options = panel.options | {"price_response": form, "demographics": HOMES, "weight": "weight"}
    fit = fit_choices(data, **options)

    regular, promoted = (
        np.average(
            [purchases(fit, data, household, cut) for household in HOMES["household"]],
            axis=0,
            weights=HOMES["weight"],
        )
        for cut in (0, 0.4)
    )
    category = regular[0][:, :3].sum(axis=1)
    extra = (promoted[1] - regular[1])[:, [0, 2]].sum(axis=1)
    result = evaluate(DEAL, fit)
    expected = 1000 * (extra - 0.4 * promoted[0][:, 0]) / category
    assert_allclose(result.profit_draws, expected, atol=1e-8)
    assert_allclose(sum(result.accounts.parts().values()), expected, atol=1e-8)
    new_sales = 1000 * 0.6 * (promoted[0][:, :3].sum(axis=1) / category - 1)
    assert_allclose(result.accounts.parts()["new category sales", None], new_sales, atol=1e-8)
    if none is None:
        assert result.category_growth is None
    else:
        growth = promoted[0][:, :3].sum(axis=1) / category - 1
        assert result.category_growth.median == pytest.approx(np.median(growth))
    assert ("--carry-over 6" in " ".join(result.warnings)) == (form == "reference")
    assert not evaluate(DEAL.replace(cut={"Alder": 0}), fit).profit_draws.any()
