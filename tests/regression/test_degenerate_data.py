"""Data that cannot support a term get a sound answer without it, or a clear refusal."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import psutil
import pytest

import shelfwise as sw

CATALOGUE = sw.simulate_prices(80, brands=5, years=3)
OPTIONS = CATALOGUE.options | {"linear": True}


@pytest.mark.parametrize(
    ("column", "role", "because"),
    [
        (pl.lit("one"), "groups", "never varies"),
        (pl.col("brand") + "!", "groups", "just as brand does"),
        (pl.col("id"), "groups", "no two rows share"),
        (pl.lit(3.5), "attributes", "never varies"),
        (pl.lit(None, pl.Float64), "attributes", "never varies"),
        (2 - 5 * pl.col("premium"), "attributes", "repeats premium"),
        (pl.col("brand"), "attributes", "just as brand does"),
    ],
)
def test_a_useless_column_is_left_out_and_named(column, role, because):
    data = CATALOGUE.data.with_columns(extra=column)
    fit = sw.fit_prices(data, **OPTIONS | {role: [*OPTIONS[role], "extra"]})
    assert fit.appraisals.equals(sw.fit_prices(data, **OPTIONS).appraisals)
    assert any(note.startswith("extra") and because in note for note in fit.warnings)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"x": pl.col("price") * 1.2}, {"attributes": "x"}, "copies the price"),
        ({"x": pl.col("price").round(1)}, {"attributes": "log(x)"}, "copies the price"),
        ({}, {"size": "price"}, "copies the price"),
        (
            {"x": (pl.col("price") / pl.col("size")).round(3)},
            {"attributes": "x"},
            "follows exactly",
        ),
        ({"price": pl.col("brand").rank("dense")}, {}, "reproduce the outcome"),
        ({"price": 5}, {}, "Every price is the same"),
        (
            {"x": np.arange(80).clip(1)},
            {"attributes": "category(x)"},
            "coefficients and only 80 rows",
        ),
        ({}, {"where": "size < 0"}, "0 usable rows.*80 excluded by --where"),
        ({"price": pl.col("price") * np.sign(np.arange(80))}, {}, "row 1, column 'price'.*above 0"),
        (
            {"year": pl.col("year") * np.where(np.arange(80), 1, 10)},
            {"linear": False},
            "mistyped time",
        ),
        ({}, {"period": "week", "linear": False}, "needs dates"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(sw.InputError, match=message):
        sw.fit_prices(CATALOGUE.data.with_columns(**change), **OPTIONS | options)


def test_only_a_missing_price_or_size_drops_a_row():
    row = pl.int_range(80)
    holes = {
        name: pl.when(row // 3 != place).then(name)
        for place, name in enumerate(CATALOGUE.data.columns)
    }
    fit = sw.fit_prices(CATALOGUE.data.with_columns(**holes), **CATALOGUE.options)
    assert fit.converged
    assert fit.dropped == {"no size": 3, "no price": 3}
    assert {"missing(premium)", "missing(year)"} <= set(fit.posterior.names)
    assert "(blank)" in fit.premiums["level"]


def test_list_prices_shared_by_whole_groups_still_converge():
    data = CATALOGUE.data.with_columns(
        pl.when(pl.int_range(80) < 60)
        .then(pl.col("price").first().over("brand"))
        .otherwise("price")
    )
    fit = sw.fit_prices(data, price="price", groups="brand")
    assert fit.converged
    assert set(fit.appraisals["verdict"].head(60)) == {"fair"}


def test_three_rows_and_nothing_else():
    fit = sw.fit_prices(pl.DataFrame({"price": [10.0, 12.0, 15.0]}), price="price")
    assert fit.converged
    assert fit.appraisals["id"].to_list() == ["1", "2", "3"]
    assert fit.answer().to_dict()["mispriced"]["bargains"] == 0


def test_a_columns_exact_name_wins_over_the_forms():
    data = CATALOGUE.data.rename({"brand": "make/model", "premium": "log(x)"})
    fit = sw.fit_prices(
        data,
        price="price",
        groups=["make/model", "make/model/year"],
        attributes="log(x)",
        linear=True,
    )
    assert len(fit.coding.levels["make/model"]) == 5
    assert "Brand 1 / 2010" in fit.coding.levels["make/model/year"]
    assert fit.coding.numbers["log(x)"].high == 1


def test_groups_too_densely_crossed_to_factorise_still_find_the_truth():
    rng, sds = np.random.default_rng(0), {"sd(a)": 0.4, "sd(b)": 0.3, "sd(residual)": 0.2}
    a, b = rng.integers(4_000, size=(2, 30_000))
    effects = rng.normal(0, 0.4, 4_000)[a] + rng.normal(0, 0.3, 4_000)[b]
    data = pl.DataFrame({"a": a, "b": b, "price": rng.lognormal(effects, 0.2)})
    fit = sw.fit_prices(data, price="price", groups=["a", "b"], linear=True, draws=250)
    assert fit.converged
    for name, truth in sds.items():
        assert abs(fit.posterior[name].mean() - truth) < 4 * fit.posterior[name].std()
    coverage = fit.answer().values["accuracy"]["coverage"]
    assert coverage == pytest.approx(0.9, abs=4 * np.sqrt(0.09 / len(data)))


def test_a_job_larger_than_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=1e5))
    with pytest.raises(sw.InputError, match="GB of memory"):
        sw.fit_prices(CATALOGUE.data, **OPTIONS)


@pytest.mark.parametrize("linear", [True, False])
def test_a_column_may_have_several_roles(linear):
    roles = {"groups": ["brand", "year"], "attributes": ["year", "size"], "linear": linear}
    fit = sw.fit_prices(CATALOGUE.data, **OPTIONS | roles)
    assert fit.converged
    assert fit.premiums.filter(group="year").height == 3


def test_a_column_named_like_a_parameter_is_refused():
    with pytest.raises(sw.InputError, match="Two parameters"):
        sw.fit_prices(
            CATALOGUE.data.rename({"brand": "residual"}), price="price", groups="residual"
        )


def test_dates_are_numbers_and_scattered_labels_are_pooled():
    days = (pl.int_range(80) * 30).cast(pl.Date).cast(pl.String)
    data = CATALOGUE.data.with_columns(
        made=days, shop="s" + (pl.int_range(80) // 2).cast(pl.String)
    )
    fit = sw.fit_prices(data, price="price", attributes=["made", "shop"])
    assert {"made", "sd(shop)"} <= set(fit.posterior.names)


def test_rows_with_a_blank_attribute_get_their_own_spread():
    rng = np.random.default_rng(0)
    grade, blank = rng.normal(size=1200), np.arange(1200) % 4 == 0
    price = np.exp(0.25 * grade + rng.normal(0, 0.1, 1200))
    data = pl.DataFrame({"price": price, "grade": np.where(blank, np.nan, grade)})
    percentile = sw.fit_prices(data, price="price", attributes="grade").appraisals["percentile"]
    assert ((percentile.filter(blank) - 0.5).abs() < 0.45).mean() == pytest.approx(0.9, abs=0.05)
