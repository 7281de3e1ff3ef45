"""With --linear, the estimates in peer_fits.csv."""

import re

import polars as pl
import pytest

import shelfwise as sw

MODELS = {
    "ames": {
        "price": "SalePrice",
        "size": "Gr Liv Area",
        "derive": ['built=("Year Built" - 1970) / 10', 'sold="Yr Sold" - 2008'],
        "attributes": ["log(Lot Area)", "Overall Qual", "Overall Cond", "built", "sold"],
        "groups": ["Neighborhood", "Bldg Type"],
    },
    "diamonds": {"price": "price", "size": "carat", "groups": ["cut", "color", "clarity"]},
    "seattle": {
        "price": "sale_price",
        "size": "tot_sf",
        "derive": ["decades=age / 10"],
        "attributes": ["log(lot_sf)", "bldg_grade", "baths", "decades", "wfnt", "use_type", "t"],
        "groups": ["area", "month"],
    },
}
RENAMED = {
    "(Intercept)": "intercept",
    "I((Year.Built - 1970)/10)": "built",
    "I(Yr.Sold - 2008)": "sold",
    "I(age/10)": "decades",
    "use_typetownhouse": "use_type[townhouse]",
}


@pytest.mark.parametrize("name", MODELS)
def test_coefficients_and_sds(real_data, name):
    data = real_data / "price" / f"{name}.csv.gz"
    if name == "seattle":
        date = pl.col("sale_date")
        data = pl.read_csv(data, try_parse_dates=True).with_columns(
            t=(date - pl.date(2010, 1, 1)).dt.total_days() / 365.25, month=date.dt.strftime("%Y-%m")
        )
    fit = sw.fit_prices(data, linear=True, **MODELS[name])
    ours = {row["name"]: row for row in fit.parameters.iter_rows(named=True)}
    peers = pl.read_csv(real_data / "peer_fits.csv", infer_schema=False)
    peers = peers.filter(pl.col("file") == f"price/{name}", pl.col("kind").is_in(["coef", "sd"]))
    assert fit.converged
    assert peers.height == len(ours)
    for kind, term, estimate, error in peers.select("kind", "term", "estimate", "se").iter_rows():
        term = RENAMED.get(term, term.replace(".", " "))
        if kind == "coef":
            assert ours[term]["mean"] == pytest.approx(float(estimate), abs=float(error) / 2), term
        else:
            group = re.sub(r"^sd[ _(]*|[:|]? ?\(Intercept\)$", "", term).replace(
                "Residual", "residual"
            )
            assert ours[f"sd({group})"]["low"] < float(estimate) < ours[f"sd({group})"]["high"], (
                term
            )
