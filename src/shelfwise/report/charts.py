"""Charts of one number against another. Each takes its name, then a table with fixed columns."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.report.chart import (
    BLUE,
    INK,
    ORANGE,
    Axis,
    Chart,
    Spec,
    colour,
    coloured,
    layer,
    rule,
    tip,
)

MOST_POINTS = 1_200
_BINS = 36


def sampled(points: pl.DataFrame, subtitle: str) -> tuple[pl.DataFrame, str]:
    """Few enough to draw, and a subtitle that says so."""
    if len(points) <= MOST_POINTS:
        return points, subtitle
    note = f"A random {MOST_POINTS:,} of {len(points):,} are drawn."
    return points.sample(MOST_POINTS, seed=0), f"{subtitle} {note}"


def _values(channel: str, *tables: pl.DataFrame | None) -> list[pl.Series]:
    names = (channel, "low", "high", "observed") if channel == "y" else (channel,)
    present = [table for table in tables if table is not None]
    return [table[name].cast(float) for table in present for name in names if name in table]


def _ranged(x: Spec, y: Spec) -> Spec:
    return {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}}


def scatter(
    name: str,
    points: pl.DataFrame,
    x: Axis,
    y: Axis,
    *,
    title: str,
    subtitle: str,
    kinds: Mapping[str, str] | None = None,
    line: pl.DataFrame | None = None,
    level: float | None = None,
    marked: pl.DataFrame | None = None,
) -> Chart:
    """`points` has x and y, and may have `low` and `high`, a `tip`, and a `kind` among `kinds`.

    `line` (x, y, and perhaps low and high) is drawn over them, and a rule where y is `level`.
    `marked` (x, y, kind) are points to pick out, which the legend names.
    """
    points, subtitle = sampled(points, subtitle)
    along, up = (
        axis.of(channel, *_values(channel, points, line, marked))
        for channel, axis in (("x", x), ("y", y))
    )
    at, few = {"x": along, "y": up}, len(points) <= 100
    tint = {"color": {"value": BLUE} if kinds is None else colour(kinds)}
    layers = [] if level is None else [rule("y", level, strokeDash=[4, 3])]
    if "low" in points:
        layers.append(layer("rule", _ranged(along, up) | tint, opacity=0.45 if few else 0.15))
    size, opacity = (55, 0.85) if few else (18, 0.45)
    layers.append(layer("circle", at | tint | tip(points), size=size, opacity=opacity))
    if line is not None:
        if "low" in line:
            layers.append(layer("area", _ranged(along, up), line, color=INK, opacity=0.14))
        layers.append(layer("line", at, line, color=INK, strokeWidth=1.6))
    if marked is not None:
        named = {"color": colour(kinds or dict.fromkeys(marked["kind"], ORANGE))}
        look = {"shape": "diamond", "filled": True, "size": 190, "stroke": "white", "opacity": 1}
        layers.append(layer("point", at | named | tip(marked), marked, **look))
    return Chart(name, title, subtitle, points, layers)


def lines(
    name: str,
    rows: pl.DataFrame,
    x: Axis,
    y: Axis,
    *,
    title: str,
    subtitle: str = "The band is the 90% interval.",
    kinds: Mapping[str, str] | None = None,
    level: float | None = None,
    mark: float | None = None,
    envelope: tuple[float, float] | None = None,
    height: int = 260,
    stroke: float = 2,
) -> Chart:
    """`rows` has x and y, and may have a band from `low` to `high`, `observed` dots, and a `tip`.

    There is a line for each `kind`, if that is a column. Rules go where y is `level` and where x
    is `mark`, and `envelope` shades a range of y.
    """
    along, up = x.of("x", *_values("x", rows)), y.of("y", *_values("y", rows))
    tint = {"color": {"value": BLUE}}
    if "kind" in rows:
        tint = {"color": colour(kinds or coloured(rows["kind"].to_list()))}
    layers = []
    if envelope is not None:
        ends = pl.DataFrame({"low": [envelope[0]], "high": [envelope[1]]})
        shade = {"y": up | {"field": "low"}, "y2": {"field": "high"}}
        layers.append(layer("rect", shade, ends, color=INK, opacity=0.08))
    for channel, at in (("y", level), ("x", mark)):
        if at is not None:
            layers.append(rule(channel, at, strokeDash=[4, 3]))
    if "low" in rows:
        layers.append(layer("area", _ranged(along, up) | tint, opacity=0.2))
    layers.append(layer("line", {"x": along, "y": up} | tint, strokeWidth=stroke))
    if "observed" in rows:
        dots = {"x": along, "y": up | {"field": "observed"}} | tip(rows)
        dots |= tint if "kind" in rows else {"color": {"value": INK}}
        layers.append(layer("circle", dots, size=26, opacity=0.9))
    elif "tip" in rows:
        dots = {"x": along, "y": up} | tint | tip(rows)
        layers.append(layer("circle", dots, size=36, opacity=1))
    return Chart(name, title, subtitle, rows, layers, height)


def density(
    name: str,
    curve: pl.DataFrame,
    x: Axis,
    *,
    title: str,
    subtitle: str,
    inside: tuple[float, float],
    marks: Mapping[str, tuple[float, str]],
) -> Chart:
    """`curve` has x and y, and is darker `inside` a range. `marks` name (a value, its colour)."""
    at = pl.DataFrame(
        {"kind": list(marks), "x": [value for value, _ in marks.values()]},
        {"kind": pl.String, "x": pl.Float64},
    )
    along = x.of("x", curve["x"], at["x"])
    shape = {"x": along, "y": {"field": "y", "type": "quantitative", "axis": None}}
    ends = pl.DataFrame({"x": inside, "y": np.interp(inside, curve["x"], curve["y"])})
    middle = pl.concat([curve.filter(pl.col("x").is_between(*inside)), ends])
    kinds = {kind: tint for kind, (_, tint) in marks.items()}
    layers = [
        layer("area", shape, color=BLUE, opacity=0.12),
        layer("area", shape, middle, color=BLUE, opacity=0.25),
        layer("line", shape, color=BLUE, strokeWidth=1.5),
        layer("rule", {"x": along, "color": colour(kinds)}, at, strokeWidth=3),
    ]
    return Chart(name, title, subtitle, curve, layers, 200, wide=True)


def histogram(
    name: str,
    bins: pl.DataFrame,
    x: Axis,
    y: Axis,
    *,
    title: str,
    subtitle: str,
    kinds: Mapping[str, str] | None = None,
    mark: float | None = None,
) -> Chart:
    """`bins` has start, end and y, and may have a `kind` among `kinds`, and a `tip`.

    With `low` and `high`, a whisker on each bar shows what was expected. A rule goes at `mark`.
    """
    along, up = x.of("start", bins["start"], bins["end"]), y._replace(zero=True).of("y")
    tint = {"color": {"value": BLUE} if kinds is None else colour(kinds)}
    bars = {"x": along, "x2": {"field": "end"}, "y": up, "y2": {"datum": 0}} | tint | tip(bins)
    opacity = 0.55 if "low" in bins else 0.9
    layers = [layer("rect", bars, stroke="white", strokeWidth=0.6, opacity=opacity)]
    if "low" in bins:
        start, end = pl.col("start"), pl.col("end")
        bins = bins.with_columns(middle=(start * end).sqrt() if x.log else (start + end) / 2)
        whiskers = _ranged(along | {"field": "middle"}, up)
        layers.append(layer("rule", whiskers, color=INK, strokeWidth=2))
    if mark is not None:
        layers.append(rule("x", mark, strokeWidth=1.5))
    return Chart(name, title, subtitle, bins, layers)


def gains_and_losses(name: str, draws: Floats, x: Axis, *, title: str, subtitle: str) -> Chart:
    """A histogram of draws with a bin edge, and a line, at 0."""
    width = float(np.ptp(draws)) / _BINS or 1.0
    places, counts = np.unique(np.floor(draws / width), return_counts=True)
    bins = {
        "start": places * width,
        "end": (places + 1) * width,
        "y": counts / len(draws),
        "kind": np.where(places < 0, "loss", "gain"),
    }
    return histogram(
        name,
        pl.DataFrame(bins),
        x,
        Axis("Chance", form="~%"),
        title=title,
        subtitle=subtitle,
        kinds={"loss": ORANGE, "gain": BLUE},
        mark=0,
    )
