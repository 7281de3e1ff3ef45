"""Charts of how well a price model fits, and of what its data looked like."""

from collections.abc import Iterator

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.posterior.binning import histogram, running_median
from shelfwise.price import checks
from shelfwise.price.fit import PriceFit
from shelfwise.report import charts, effects, price_charts, row_charts
from shelfwise.report.chart import Axis, Chart, fitted
from shelfwise.report.story import Part
from shelfwise.report.wording import change, counted, money_in, percent

_LISTED = 10
_LEAST_PEERS = 3
_ROUND = "The model knows nothing of round prices, which may crowd some bands."


def _fit(answer: Answer) -> PriceFit:
    assert isinstance(answer.fit, PriceFit)
    return answer.fit


def trust(answer: Answer) -> Iterator[Part]:
    fit, items = _fit(answer), answer.evidence["items"]
    options, currency = fit.options, fit.options.currency
    if answer.evidence["asked"] is not None:
        yield price_charts.all_items(items, currency)
    yield _calibration(fit)
    bins = checks.replicated_prices(fit)
    yield effects.replicated("replicas", bins, price_charts.price_axis(currency), "prices", _ROUND)
    if answer.evidence["asked"] is not None or options.size is None:
        yield _residuals(items, "fair_price", price_charts.price_axis(currency, "Fair price"))
    if options.size is not None:
        yield _residuals(items, "size", Axis(options.size, log=True))
    if options.time is not None and items["time"].count():
        yield _residuals(
            items, "time", price_charts.time_axis(options.time, answer.values["price_index"])
        )


def _calibration(fit: PriceFit) -> Chart:
    tenths = checks.calibration(fit)
    least, most = map(percent, tenths["share"].sort()[[0, -1]])
    return charts.histogram(
        "calibration",
        tenths.rename({"share": "y"}),
        Axis("Percentile of the price among items like it", form=".0%"),
        Axis("Share of items", form="~%"),
        title=f"Each tenth of the predicted range holds {least} to {most} of the prices",
        subtitle="With honest odds each holds 10%. Lines show what chance allows, 9 times in 10.",
    )


def _residuals(items: pl.DataFrame, along: str, axis: Axis) -> Chart:
    points = items.select(x=along, y=pl.col("price") / pl.col("fair_price")).drop_nulls()
    line = running_median(points["x"].to_numpy(), points["y"].to_numpy())
    worst = max(line["y"] - 1, key=abs)
    name = "fair prices" if along == "fair_price" else axis.title
    return charts.scatter(
        f"residuals:{along}",
        points,
        axis,
        Axis("Price ÷ fair price", log=True),
        title=f"Across {name}, the median error is at worst {change(worst)}",
        subtitle="Residuals, each item judged by the others. The median line should stay near 1.",
        line=line,
        level=1,
    )


def among_peers(answer: Answer) -> Iterator[Chart]:
    """The size of the first item asked about, in each of its groups."""
    fit, values = _fit(answer), answer.values
    if (size := fit.options.size) is None:
        return
    own = values["steps"].filter(item=1, step=size)["value"].cast(float, strict=False).drop_nulls()
    peers = values["peers"].filter(pl.col("peers") >= _LEAST_PEERS, item=1)
    for row in peers.iter_rows(named=True) if len(own) else ():
        sizes = checks.peer_sizes(fit, row["group"], row["level"])
        yield charts.histogram(
            f"peers:{row['group']}",
            histogram(sizes.to_numpy(), log=True).rename({"count": "y"}),
            Axis(size, log=True),
            Axis("Items", form=",d"),
            title=f"It is larger than {percent(row['smaller'])} of the "
            f"{counted(row['peers'], 'item')} in {fitted(row['level'], 60)}",
            subtitle=f"Its peers by {row['group']}. The line marks its own {size}.",
            mark=own[0],
        )


def data(answer: Answer) -> Iterator[Chart]:
    fit, items = _fit(answer), answer.evidence["items"]
    options = fit.options
    if options.size is not None:
        axis, money = price_charts.price_axis(options.currency), money_in(options.currency)
        yield effects.against_size(
            items.select(x="size", y="price"), options.size, axis, "price", money
        )
    if options.time is not None and len(times := items["time"].drop_nulls()):
        axis = price_charts.time_axis(options.time, answer.values["price_index"])
        middle = times.sort()[len(times) // 2]
        yield charts.histogram(
            "items_over_time",
            histogram(times.to_numpy()).rename({"count": "y"}),
            axis,
            Axis("Items", form=",d"),
            title=f"At least half of the items date from {middle // 1:.0f} or later",
            subtitle="Where there are few, the level of prices is less sure.",
        )
    yield from effects.group_sizes(answer.values["premiums"])
    for (group, within), levels in answer.values["shared_levels"].group_by(
        "group", "within", maintain_order=True
    ):
        shown = levels.head(_LISTED)
        yield row_charts.bars(
            f"shared_levels:{group}",
            shown["level"].to_list(),
            shown["count"],
            Axis(f"Levels of {within} that it appears under", form="d"),
            title=f"{counted(levels.height, 'level')} of {group} can be found under more than one "
            f"{within}",
            subtitle=f"The {shown.height} most widespread." * (levels.height > _LISTED),
        )
