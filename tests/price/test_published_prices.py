import polars as pl
import pytest

import shelfwise as sw
from shelfwise.examples import lego_price


@pytest.fixture(scope="module")
def fit(real_data):
    return lego_price.fit_published()


def test_the_sets(fit):
    size = fit.coding.numbers["log(Pieces)"]
    assert fit.converged
    assert fit.rows_used == 6312
    assert len(fit.coding.levels["Subtheme"]) == 482 + 1  # and the blank
    assert (size.mean, size.sd) == pytest.approx((5.1265, 1.1898), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "target", "tolerance"),
    [
        ("sd(Theme)", 0.393, 0.012),
        ("sd(Theme:log(Pieces))", 0.169, 0.006),
        ("sd(Subtheme)", 0.194, 0.005),
        ("sd(Subtheme:log(Pieces))", 0.115, 0.004),
        ("sd(residual)", 0.2733, 0.002),
    ],
)
def test_the_scales(fit, name, target, tolerance):
    assert fit.posterior[name].mean() == pytest.approx(target, abs=tolerance)


def test_the_gunship_is_fair(fit):
    row = fit.appraise(pl.DataFrame([lego_price.GUNSHIP])).row(0, named=True)
    assert row["verdict"] == "fair"
    assert row["fair_price"] == pytest.approx(364, abs=12)
    assert (row["fair_price_low"], row["fair_price_high"]) == pytest.approx(
        (230, 578), rel=12 / 364
    )
    assert row["percentile"] == pytest.approx(0.44, abs=0.04)


def test_subthemes_predict_better(fit):
    table = sw.compare({"baseline": lego_price.fit_published(["Theme"]), "subthemes": fit})
    assert table["model"].to_list() == ["subthemes", "baseline"]
    assert table["elpd"].to_list() == pytest.approx([-1155, -2053], abs=15)


def test_subthemes_under_several_themes_are_listed(fit):
    homes = fit.data.group_by("label:Subtheme").agg(pl.col("label:Theme").n_unique())
    expected = dict(
        homes.filter(pl.col("label:Theme") > 1, pl.col("label:Subtheme") != "(blank)").iter_rows()
    )
    assert (
        dict(fit.answer().values["shared_levels"].select("level", "count").iter_rows()) == expected
    )
