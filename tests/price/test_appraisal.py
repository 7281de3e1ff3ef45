import numpy as np
import polars as pl
import pytest
from scipy import stats

import shelfwise as sw


@pytest.fixture(scope="module")
def catalogue():
    return sw.simulate_prices(2_400, brands=12, years=6, seed=4)


@pytest.fixture(scope="module")
def fit(catalogue):
    return sw.fit_prices(catalogue.data.head(400), **catalogue.options)


@pytest.fixture
def item(catalogue):
    return catalogue.data.tail(1).with_columns(size=150)


def width(appraisal):
    return np.log(appraisal["fair_price_high"] / appraisal["fair_price_low"]).item()


def test_the_default_model_finds_the_truth(fit, catalogue):
    assert fit.converged
    for name in ("log(size)", "premium", "sd(brand)", "sd(brand:log(size))", "sd(walk(year))"):
        draws = fit.posterior[name]
        assert abs(draws.mean() - catalogue.truth[name]) < 3.5 * draws.std(), name


def test_percentiles_of_new_items_are_uniform(fit, catalogue):
    percentiles = fit.appraise(catalogue.data.tail(2000))["percentile"].to_numpy()
    # The error in a share of 2,000, and that from estimating the spread on 400.
    error = np.hypot(np.sqrt(0.09 / 2000), 2 * 1.645 * stats.norm.pdf(1.645) / np.sqrt(800))
    assert np.mean(np.abs(percentiles - 0.5) < 0.45) == pytest.approx(0.9, abs=3 * error)
    assert np.mean(percentiles < 0.5) == pytest.approx(0.5, abs=3 * np.hypot(0.011, 0.02))


def test_verdicts_follow_the_percentile(fit, item):
    offers = pl.concat([item] * 200).with_columns(price=np.geomspace(5, 300, 200))
    table = fit.appraise(offers)
    bands = table.group_by("verdict", maintain_order=True).agg(pl.col("percentile").min())
    assert bands["verdict"].to_list() == [
        "bargain",
        "below market",
        "fair",
        "above market",
        "overpriced",
    ]
    np.testing.assert_allclose(bands["percentile"], [0, 0.05, 0.25, 0.75, 0.95], atol=0.05)
    assert (bands["percentile"].to_numpy() >= [0, 0.05, 0.25, 0.75, 0.95]).all()
    assert ((table["price"] < table["fair_price_low"]) == (table["verdict"] == "bargain")).all()


@pytest.mark.parametrize(
    ("change", "note", "outside"),
    [
        ({"brand": pl.lit("Brand X")}, "new to the fit", False),
        ({"premium": None}, "is blank", False),
        ({"size": None}, "is blank", False),
        ({"year": 2040}, "outside the range", True),
        ({"size": 1e6}, "outside the range", True),
    ],
)
def test_the_unknown_widens_the_interval(fit, item, change, note, outside):
    answer = fit.answer(item.with_columns(**change))
    assert width(answer.values["appraisals"]) > 1.03 * width(fit.appraise(item))
    assert answer.values["appraisals"]["outside_range"].item() is outside
    assert any(note in warning for warning in answer.warnings)


def test_an_item_with_no_price_has_a_fair_price_and_no_verdict(fit, item):
    for unpriced in (item.drop("price"), item.with_columns(price=None)):
        row = fit.answer(unpriced).to_dict()["appraisals"][0]
        assert (row["price"], row["percentile"], row["verdict"]) == (None, None, None)
        assert row["fair_price"]["median"] == fit.appraise(item)["fair_price"].item()


def test_a_plain_regression_gives_the_textbook_t():
    rng = np.random.default_rng(1)
    x, new = rng.normal(size=12), np.array([1, 1.5])
    y = 0.5 * x + rng.normal(0, 0.1, 12)
    fit = sw.fit_prices(
        pl.DataFrame({"p": np.exp(y), "x": x}), price="p", attributes="x", linear=True, draws=4000
    )
    design = np.column_stack([np.ones(12), x])
    coefficients, (squares,), *_ = np.linalg.lstsq(design, y)
    df = 12 - 2 - 1  # a flat prior on the sd costs one
    scale = np.sqrt(squares / df * (1 + new @ np.linalg.inv(design.T @ design) @ new))
    found = np.log(fit.appraise(pl.DataFrame({"x": [1.5]})).select("^fair_price.*$").row(0))
    exact = stats.t.ppf([0.5, 0.05, 0.95], df, new @ coefficients, scale)
    np.testing.assert_allclose(found, exact, atol=0.08 * scale)


@pytest.mark.parametrize("linear", [True, False])
def test_left_out_items_match_real_refits(linear):
    catalogue = sw.simulate_prices(120, brands=25, years=3, seed=2)
    data = catalogue.data.with_columns(price=pl.col("price") * np.where(np.arange(120) == 0, 3, 1))
    options = catalogue.options | {"linear": linear}
    fit = sw.fit_prices(data, **options)
    lone = data.select(pl.len().over("brand").arg_min()).item()
    for row in (0, 1, lone):
        refit = sw.fit_prices(data.filter(np.arange(120) != row), **options).appraise(data[row])
        for column in ("fair_price", "fair_price_low", "fair_price_high"):
            gap = np.log(fit.appraisals[column][row] / refit[column].item())
            assert abs(gap) < 0.05 * width(refit), (row, column)


def test_no_row_with_an_items_id_vouches_for_it():
    catalogue = sw.simulate_prices(200, brands=10, years=1, seed=3)
    options = catalogue.options | {"linear": True}
    dear = catalogue.data[0].with_columns(pl.col("price") * 2.5, brand=pl.lit("Own label"))
    fit = sw.fit_prices(pl.concat([dear] * 6 + [catalogue.data[1:]]), **options)
    others = sw.fit_prices(catalogue.data[1:], **options).appraise(dear)["fair_price"].item()
    assert fit.appraisals["fair_price"][0] == pytest.approx(others, rel=0.03)
    assert fit.appraise(dear)["fair_price"].item() == pytest.approx(fit.appraisals["fair_price"][0])
    stranger = fit.appraise(dear.with_columns(id=pl.lit("another")))["fair_price"].item()
    assert stranger == pytest.approx(dear["price"].item(), rel=0.15)


def test_steps_multiply_out_to_the_fair_price(fit, catalogue):
    new = catalogue.data.tail(3)
    for steps, appraisals in (
        (fit.explain(new), fit.appraise(new)),
        (fit.explain(ids=["item-1", "item-2"]), fit.appraisals.head(2)),
    ):
        products = steps.group_by("item", maintain_order=True).agg(pl.col("factor").product())
        np.testing.assert_allclose(products["factor"], appraisals["fair_price"], rtol=1e-12)
    names = fit.explain(ids="item-1")["step"].to_list()
    assert names == ["typical price", "size", "premium", "brand", "year"]


def test_a_step_is_credited_to_its_own_column(fit, item):
    plain, premium = (fit.explain(item.with_columns(premium=flag)) for flag in (0, 1))
    moved = np.log(premium["factor"] / plain["factor"]).to_numpy()
    np.testing.assert_allclose(moved, [0, 0, fit.posterior["premium"].mean(), 0, 0], atol=0.005)


def test_comparables_are_the_nearest_other_items(fit, catalogue):
    twin = catalogue.data[0].with_columns(id=pl.lit("twin"))
    found = fit.comparables(twin)
    assert (found["comparable"][0], found["distance"][0]) == ("item-1", 0)
    assert (
        fit.comparables(ids="item-1")["comparable"].to_list()[:4]
        == found["comparable"].to_list()[1:]
    )


@pytest.mark.parametrize("factor", [100, 1e-3])
def test_the_unit_of_money_changes_no_verdict(fit, catalogue, factor):
    data = catalogue.data.head(400).with_columns(pl.col("price") * factor)
    rescaled = sw.fit_prices(data, **catalogue.options).appraisals
    assert rescaled["verdict"].equals(fit.appraisals["verdict"])
    np.testing.assert_allclose(
        rescaled["fair_price"] / factor, fit.appraisals["fair_price"], rtol=1e-4
    )
