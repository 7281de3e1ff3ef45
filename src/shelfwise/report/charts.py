"""The few kinds of chart that reports are made of."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.errors import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#8C8C8C"
WIDTH = 560
_MOST_POINTS = 1_500

Chart = Any


def _data(rows: pl.DataFrame) -> alt.InlineData:
    """A control character in any text would abort the renderer, and the process with it."""
    text = pl.col(pl.String).map_elements(printable, return_dtype=pl.String)
    as_json = rows.with_columns(text).write_json()  # Altair would check a list row by row
    return alt.InlineData(values=as_json, format=alt.JsonDataFormat(type="json"))


def _fitted(text: str, length: int) -> str:
    """Vega would shorten it too, but fails where its cut splits an emoji."""
    text = printable(text)
    return text if len(text) <= length else text[: length - 1] + "…"


def _finished(chart: Chart, title: str, subtitle: str, height: int = 300) -> Chart:
    heading = alt.Title(
        _fitted(title, 85),
        subtitle=printable(subtitle),
        anchor="start",
        fontSize=15,
    )
    return (
        chart.properties(title=heading, width=WIDTH, height=height)
        .configure_axis(labelFontSize=12, titleFontSize=12, gridColor="#ECECEC")
        .configure_legend(orient="bottom", title=None, labelFontSize=12)
        .configure_view(stroke=None)
    )


def _colour(names: Sequence[str], colours: Sequence[str]) -> alt.Color:
    return alt.Color("kind:N", scale=alt.Scale(domain=list(names), range=list(colours)))


def intervals(
    labels: Sequence[str],
    table: pl.DataFrame,
    column: str,
    *,
    title: str,
    axis: str,
    estimate: str,
    marker: tuple[str, str] | None = None,
    form: str = ",~r",
) -> Chart:
    """One row an item: the interval in `column`, and a `marker` as (its column, its name)."""
    rows = table.select(
        label=pl.Series([f"{place} {_fitted(label, 40)}" for place, label in enumerate(labels)]),
        value=column,
        low=f"{column}_low",
        high=f"{column}_high",
        marker=marker[0] if marker else None,
    )
    # The number keeps namesakes on rows of their own.
    names = alt.Axis(
        labelExpr="substring(datum.value, indexof(datum.value, ' ') + 1)", labelLimit=0
    )
    base = alt.Chart(_data(rows)).encode(y=alt.Y("label:N", sort=None, title=None, axis=names))
    colour = _colour([estimate, *(marker or ())[1:]], [BLUE, ORANGE])

    def along(field: str) -> alt.X:
        scale = alt.Scale(zero=False, padding=20)
        return alt.X(f"{field}:Q", title=axis, scale=scale, axis=alt.Axis(format=form, tickCount=7))

    def points(field: str, kind: str, **look: Any) -> Chart:
        marks = base.transform_calculate(kind=alt.expr.toString(kind)).mark_point(
            size=90, opacity=1, **look
        )
        return marks.encode(x=along(field), color=colour)

    layers = [
        base.mark_rule(color=BLUE, strokeWidth=3, opacity=0.5).encode(x=along("low"), x2="high:Q"),
        points("value", estimate, filled=True),
    ]
    if marker:
        layers.append(points("marker", marker[1], shape="diamond"))
    return _finished(alt.layer(*layers), title, "Lines are 90% intervals", max(70, 24 * len(rows)))


class Axis(NamedTuple):
    title: str
    log: bool = False
    form: str = ",~r"

    def encode(self, channel: Any, field: str, values: pl.Series) -> Any:
        if not self.log:
            scale, axis = alt.Scale(zero=False, padding=10), alt.Axis(format=self.form, tickCount=7)
            return channel(f"{field}:Q", title=self.title, scale=scale, axis=axis)
        low, high = np.log10([values.to_numpy().min(), values.to_numpy().max()])
        leads = (
            [1] if high - low > 3 else [1, 2, 5] if high - low > 0.8 else [1, 1.5, 2, 3, 4, 5, 7]
        )
        ticks = np.outer(10.0 ** np.arange(np.floor(low), high + 1), leads).ravel().tolist()
        axis = alt.Axis(
            format=self.form, values=ticks, labelExpr=f"format(datum.value, '{self.form}')"
        )
        scale = alt.Scale(type="log", nice=False, padding=10)
        return channel(f"{field}:Q", title=self.title, scale=scale, axis=axis)


def scatter(
    points: pl.DataFrame,
    x: Axis,
    y: Axis,
    *,
    title: str,
    subtitle: str,
    kinds: Mapping[str, str] | None = None,
    line: pl.DataFrame | None = None,
) -> Chart:
    """Columns x and y, coloured by a column `kind` if `kinds` gives colours, under a guide line."""
    if len(points) > _MOST_POINTS:
        subtitle += f" ({_MOST_POINTS:,} of {len(points):,} are drawn)"
        points = points.sample(_MOST_POINTS, seed=0)
    position = x.encode(alt.X, "x", points["x"]), y.encode(alt.Y, "y", points["y"])
    colour = alt.value(BLUE) if kinds is None else _colour(list(kinds), list(kinds.values()))
    size = 18 if len(points) > 100 else 60
    chart = alt.Chart(_data(points)).mark_circle(size=size, opacity=0.6, aria=False)
    chart = chart.encode(*position, color=colour)
    if line is not None:
        chart += alt.Chart(_data(line)).mark_line(color="black", strokeWidth=1.2).encode(*position)
    return _finished(chart, title, subtitle)


def band(table: pl.DataFrame, x: str, column: str, axes: tuple[Axis, Axis], *, title: str) -> Chart:
    """A line through the interval in `column`, with its band."""
    rows = table.select(x=x, y=column, low=f"{column}_low", high=f"{column}_high")
    base = alt.Chart(_data(rows)).encode(axes[0].encode(alt.X, "x", rows["x"]))
    area = base.mark_area(color=BLUE, opacity=0.2).encode(
        axes[1].encode(alt.Y, "low", rows["y"]), y2="high:Q"
    )
    line = base.mark_line(color=BLUE).encode(axes[1].encode(alt.Y, "y", rows["y"]))
    return _finished(area + line, title, "The band is the 90% interval")


def density(curve: pl.DataFrame, mark: float | None, *, title: str, axis: str, name: str) -> Chart:
    """Columns x and y on a log axis, with a named line at `mark`."""
    along = Axis(axis, log=True).encode(alt.X, "x", curve["x"])
    chart = alt.Chart(_data(curve)).mark_area(color=BLUE, opacity=0.35, line={"color": BLUE})
    chart = chart.encode(along, alt.Y("y:Q", axis=None))
    if mark is not None:
        at = alt.Chart(_data(pl.DataFrame({"x": [mark], "kind": name})))
        chart += at.mark_rule(strokeWidth=2.5).encode(along, color=_colour([name], [ORANGE]))
    return _finished(chart, title, "Higher is more common", 170)


def gains_and_losses(draws: Floats, *, title: str, subtitle: str, axis: str) -> Chart:
    """A histogram with a bin edge, and a line, at 0."""
    width = float(np.ptp(draws)) / 36 or 1.0
    bins, counts = np.unique(np.floor(draws / width), return_counts=True)
    rows = pl.DataFrame(
        {
            "start": bins * width,
            "end": (bins + 1) * width,
            "share": counts / len(draws),
            "kind": np.where(bins < 0, "loss", "gain"),
        }
    )
    bars = (
        alt.Chart(_data(rows))
        .mark_rect(stroke="white", strokeWidth=0.5)
        .encode(
            x=alt.X(
                "start:Q",
                title=axis,
                scale=alt.Scale(zero=True, padding=20),
                axis=alt.Axis(tickCount=7),
            ),
            x2="end:Q",
            y=alt.Y("share:Q", title="Chance", axis=alt.Axis(format="%", tickCount=5)),
            y2=alt.datum(0),
            color=_colour(["loss", "gain"], [ORANGE, BLUE]),
        )
    )
    zero = alt.Chart(_data(rows.head(1))).mark_rule(strokeWidth=1.5).encode(x=alt.datum(0))
    return _finished(bars + zero, title, subtitle)
