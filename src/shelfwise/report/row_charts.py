"""Charts with one named row for each thing shown."""

from collections.abc import Mapping, Sequence

import polars as pl

from shelfwise.report.chart import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Axis,
    Chart,
    Spec,
    colour,
    coloured,
    fitted,
    layer,
    rule,
    tip,
)

_STEP = 26  # pixels a row


def _numbered(labels: Sequence[str], keys: Sequence[object] | None = None) -> pl.Series:
    """The number keeps namesakes apart, and in order. Rows with the same key share a label."""
    keys = range(len(labels)) if keys is None else keys
    places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    return pl.Series(
        [f"{places[key]:04} {fitted(label, 44)}" for key, label in zip(keys, labels, strict=True)],
        dtype=pl.String,
    )


def _named(field: str = "label", **look: object) -> Spec:
    axis = {"labelExpr": "substring(datum.value, 5)", "labelLimit": 0, "ticks": False}
    axis |= {"domain": False, "labelPadding": 8, **look}
    return {"field": field, "type": "nominal", "title": None, "axis": axis}


def intervals(
    name: str,
    labels: Sequence[str],
    table: pl.DataFrame,
    column: str,
    x: Axis,
    *,
    title: str,
    subtitle: str = "Lines are 90% intervals.",
    estimate: str = "estimate",
    marker: tuple[str, str] | None = None,
    kinds: Mapping[str, str] | None = None,
    mark: float | None = None,
) -> Chart:
    """The interval in `column`, and a `marker` as (its column, its name in the legend).

    A column `kind` colours the rows, by `kinds` if given, and rows of different kinds with the
    same label sit together. A column `tip` shows under the pointer. A rule goes at `mark`.
    """
    by_kind = "kind" in table
    paired = by_kind and len(set(labels)) < len(labels)
    paired = paired and len(set(zip(labels, table["kind"], strict=True))) == len(labels)
    rows = table.select(
        pl.selectors.by_name("kind", "tip", require_all=False),
        label=_numbered(labels, labels if paired else None),
        value=column,
        low=f"{column}_low",
        high=f"{column}_high",
    )
    if marker:
        rows = rows.with_columns(marker=table[marker[0]], marker_kind=pl.lit(marker[1]))
        rows = rows if by_kind else rows.with_columns(kind=pl.lit(estimate))
    legend = dict(kinds or coloured(rows["kind"].to_list())) if by_kind else {estimate: BLUE}
    legend |= {marker[1]: INK if by_kind else ORANGE} if marker else {}
    tint = colour(legend) if by_kind or marker else {"value": BLUE}
    along = x.of("value", *rows.select(pl.selectors.numeric().cast(float)))
    row: Spec = {"y": _named(grid=True)} | tip(rows)
    step = {"step": _STEP}
    if paired:
        row["yOffset"] = {"field": "kind", "type": "nominal", "sort": None}
        row["y"]["scale"] = {"paddingInner": 0.4, "paddingOuter": 0.3}
        step = {"step": 12}  # for each kind in a row

    line = row | {"x": along | {"field": "low"}, "x2": {"field": "high"}, "color": tint}
    layers = [
        *([] if mark is None else [rule("x", mark, color=GREY, opacity=0.7)]),
        layer("rule", line, strokeWidth=3, opacity=0.5, strokeCap="round"),
        layer("point", row | {"x": along, "color": tint}, filled=True, size=75, opacity=1),
    ]
    if marker:
        dots = row | {"x": along | {"field": "marker"}, "color": colour(legend, "marker_kind")}
        layers.append(layer("point", dots, shape="diamond", size=80, opacity=1))
    return Chart(name, title, subtitle, rows, layers, step, wide=True)


def bars(
    name: str, labels: Sequence[str], values: pl.Series, x: Axis, *, title: str, subtitle: str
) -> Chart:
    """For counts, which have no interval."""
    rows = pl.DataFrame({"label": _numbered(labels), "value": values})
    at = {"y": _named(), "x": x._replace(zero=True).of("value")}
    layers = [layer("bar", at, color=BLUE, opacity=0.9, size=13)]
    return Chart(name, title, subtitle, rows, layers, {"step": _STEP}, wide=True)


def waterfall(name: str, steps: pl.DataFrame, x: Axis, *, title: str, subtitle: str) -> Chart:
    """`steps` has label, start, end and text, and may have `low` and `high` around each end.

    A step with no start is a level, such as a total, and is drawn as a dot.
    """
    start, end = pl.col("start"), pl.col("end")
    direction = pl.when(end >= start).then(pl.lit("raises")).when(end < start)
    reach = pl.selectors.by_name("start", "end", "high", require_all=False)
    rows = steps.with_columns(
        label=_numbered(steps["label"].to_list()),
        kind=direction.then(pl.lit("lowers")),
        right=pl.max_horizontal(reach),
    )
    along = x.of("end", *rows.select(pl.selectors.numeric().cast(float)))
    along["scale"] |= {"padding": 62}  # room for the text
    row = {"y": _named(grid=True)} | tip(rows)
    bars = row | {"x": along, "x2": {"field": "start"}}
    bars["color"] = colour({"raises": BLUE, "lowers": ORANGE}) | {"legend": None}
    text = row | {"x": along | {"field": "right"}, "text": {"field": "text", "type": "nominal"}}
    levels = rows.filter(start.is_null())
    layers = [
        layer("rule", bars, rows.drop_nulls("start"), strokeWidth=13),
        layer("tick", row | {"x": along}, color=INK, thickness=1.5, size=15, opacity=1),
        layer("circle", row | {"x": along}, levels, color=INK, size=130, opacity=1),
        layer("text", text, align="left", dx=10, color=INK, fontSize=12),
    ]
    if "low" in rows:
        ends = row | {"x": along | {"field": "low"}, "x2": {"field": "high"}}
        layers.insert(1, layer("rule", ends, color=GREY, strokeWidth=1.5))
    return Chart(name, title, subtitle, rows, layers, {"step": _STEP}, wide=True)


def grid(
    name: str, cells: pl.DataFrame, *, across: str, title: str, subtitle: str, centre: float = 0
) -> Chart:
    """`cells` has row, column, value and text. Blue is above the `centre`, and orange below."""
    names = {key: cells[key].to_list() for key in ("row", "column")}
    short = [fitted(label, 16) for label in names["column"]]
    rows = cells.with_columns(
        row=_numbered(names["row"], names["row"]), column=_numbered(short, names["column"])
    )
    reach = float(rows.select((pl.col("value") - centre).abs().max()).item() or 1)
    scale = {
        "domain": [centre - reach, centre, centre + reach],
        "range": ["#EE9B5A", "#FFFFFF", "#62AEDB"],  # light enough to read text on
        "interpolate": "rgb",
    }
    columns = _named("column", labelAngle=-40, orient="bottom") | {"title": fitted(across, 55)}
    at = {"y": _named("row"), "x": columns} | tip(rows)
    shade = {"field": "value", "type": "quantitative", "scale": scale, "legend": None}
    text = {"field": "text", "type": "nominal"}
    layers = [
        layer("rect", at | {"color": shade}, stroke="white"),
        layer("text", at | {"text": text}, color=INK, fontSize=11),
    ]
    return Chart(name, title, subtitle, rows, layers, _STEP * rows["row"].n_unique(), wide=True)
