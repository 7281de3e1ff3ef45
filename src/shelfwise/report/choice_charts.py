"""The charts of a choice model."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
from scipy.special import ndtri

from shelfwise.choice.fit import ChoiceFit
from shelfwise.posterior.intervals import LEVELS
from shelfwise.report import charts, effects, row_charts
from shelfwise.report.chart import Axis, Chart, fitted
from shelfwise.report.wording import counted, money, number, percent, with_currency

Values = Mapping[str, Any]
_LISTED = 15
_IN_GRID = 8
_LEAST_TRIPS = 10  # in a band of prices
_PRICED = 4  # products whose raw shares are drawn
_SHARE = Axis("Share of the next trip", form="~%", zero=True)


def shares(products: pl.DataFrame) -> Chart:
    """`products` has the largest share first."""
    shown = products.head(_LISTED)
    name, share = shown["name", "share"].row(0)
    return row_charts.intervals(
        "shares",
        shown["name"].to_list(),
        shown,
        "share",
        _SHARE,
        title=f"{fitted(name, 60)} has the largest share at regular prices, {percent(share)}",
    )


def scenario(table: pl.DataFrame) -> Chart:
    shown = table.sort(pl.col("share_change").abs(), descending=True).head(_LISTED)
    name, move = shown["name", "share_change"].row(0)
    return row_charts.intervals(
        "scenario",
        shown["name"].to_list(),
        shown.with_columns(regular=pl.col("share") - pl.col("share_change")),
        "share",
        _SHARE,
        title=f"On this shelf {fitted(name, 60)} moves most, by {100 * move:+.1f} points",
        estimate="on this shelf",
        marker=("regular", "at regular prices"),
    )


def elasticities(products: pl.DataFrame) -> Iterator[Chart]:
    shown = products.head(_LISTED).drop_nulls("elasticity").sort("elasticity")
    if shown.height:
        most, least = (number(-end, 2) for end in shown["elasticity"][[0, -1]])
        yield row_charts.intervals(
            "elasticities",
            shown["name"].to_list(),
            shown,
            "elasticity",
            Axis("Change in its sales for a 1% price rise (%)"),
            title=f"A 1% price rise costs a product {least}% to {most}% of its sales",
            mark=0,
        )


def diversion(pairs: pl.DataFrame, products: pl.DataFrame) -> Iterator[Chart]:
    names = pl.Enum(products["name"].head(_IN_GRID))
    order = [pl.col(key).cast(names, strict=False) for key in ("price_of", "share_of")]
    inside = pairs.filter(*(key.is_not_null() for key in order)).sort(order)
    if inside["diversion"].count() > 2:
        top = inside.drop_nulls("diversion").sort("diversion").row(-1, named=True)
        texts = pl.Series(["" if part is None else f"{part:.0%}" for part in inside["diversion"]])
        yield row_charts.grid(
            "diversion",
            inside.select(
                row="price_of",
                column="share_of",
                value=pl.col("diversion").fill_null(0),
                text=texts,
            ),
            across="Where its lost sales go",
            title=f"When {fitted(top['price_of'], 40)} costs more, {percent(top['diversion'])} of "
            f"what it loses goes to {fitted(top['share_of'], 40)}",
            subtitle="Each row is a product that raises its price.",
        )


def payments(table: pl.DataFrame, base: str | None, currency: str) -> Chart:
    rows = table.filter(quantile=0.5).sort("amount", descending=True, maintain_order=True)
    shown = effects.ends(rows)
    named = shown["term"].str.extract(r"(?s)^intercept\[(.*)\]$")
    labels = [
        term if product is None else f"{product} rather than {base}"
        for term, product in zip(shown["term"], named, strict=True)
    ]
    place = shown["amount"].abs().arg_max() or 0
    return row_charts.intervals(
        "willingness_to_pay",
        labels,
        shown,
        "amount",
        Axis(with_currency("Willingness to pay", currency)),
        title=f"To the median household, {fitted(labels[place], 60)} is worth "
        f"{money(shown['amount'][place], currency)}",
        subtitle="The lasting price rise that would offset each. Lines are 90% intervals.",
        mark=0,
    )


def loyalty(check: pl.DataFrame) -> Chart:
    rows = check.drop_nulls("loyalty")
    both = pl.concat(
        rows.select(
            "model", kind=pl.lit(kind), pull=name, pull_low=f"{name}_low", pull_high=f"{name}_high"
        )
        for name, kind in (("loyalty", "real order"), ("placebo", "trips shuffled"))
    )
    model, real, sham = rows.sort("loyalty")["model", "loyalty", "placebo"].row(0)
    return row_charts.intervals(
        "loyalty",
        both["model"].to_list(),
        both,
        "pull",
        Axis("Pull of the last purchase (logits)"),
        title=f"Under {model}, the pull is {real:.2f}, and {sham:.2f} with trips shuffled",
        subtitle="What survives shuffling is taste, not loyalty. Lines are 90% intervals.",
        mark=0,
    )


def replicas(table: pl.DataFrame) -> Chart:
    """A posterior predictive check, from `choice.replicas.replicate`."""
    inside = table.filter(pl.col("observed").is_between("fitted_low", "fitted_high")).height
    return row_charts.intervals(
        "replicas",
        [f"{offer} ({count:,})" for offer, count in table["offer", "offers"].rows()],
        table,
        "fitted",
        Axis("Share of such offers that were bought", form="~%", zero=True),
        title=f"Simulated purchases match the real ones for {inside} of "
        f"{counted(table.height, 'kind')} of offer",
        subtitle="Lines hold 90% of the model’s simulations of the same offers.",
        estimate="simulated",
        marker=("observed", "real"),
    )


def raw_shares(fit: ChoiceFit) -> Iterator[Chart]:
    """Of the most bought products, at each band of their prices."""
    reach = float(ndtri(max(LEVELS))) * pl.col("se")
    sold = fit.shelf.drop_nulls("regular_price").sort("purchases", descending=True)
    for name in sold["name"].head(_PRICED):
        bands = fit.price_bands.filter(pl.col("trips") >= _LEAST_TRIPS, name=name)
        if bands.height < 2:
            continue
        ends = dict.fromkeys(
            f"{percent(share)} at about {money(price, fit.options.currency)}"
            for price, share in bands[[0, -1]]["mean_price", "share"].rows()
        )
        yield charts.scatter(
            f"raw_share:{name}",
            bands.select(
                x="mean_price",
                y="share",
                low=(pl.col("share") - reach).clip(0, 1),
                high=(pl.col("share") + reach).clip(0, 1),
                tip=pl.Series([counted(trips, "trip") for trips in bands["trips"]]),
            ),
            Axis(with_currency("Its price", fit.options.currency)),
            Axis("Share of trips", form="~%", zero=True),
            title=f"{fitted(name, 60)} won {' and '.join(ends)}",
            subtitle="Raw shares with 90% intervals, whatever rivals cost. Prices seen on "
            f"under {_LEAST_TRIPS} trips are left out.",
        )


def data(fit: ChoiceFit) -> Iterator[Chart]:
    yield from raw_shares(fit)
    if fit.households["trips"].n_unique() > 1:
        yield effects.counts_chart("trips", fit.households["trips"], "trip", "household")
