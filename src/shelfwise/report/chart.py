"""A chart as data: Vega-Lite that a browser draws, or an Altair object on request.

Building and validating Altair objects would take longer than most fits, so pages do without it.
"""

import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from shelfwise.errors import printable

if TYPE_CHECKING:
    import altair

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, AMBER, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
GREY, INK = "#8C8C8C", "#1B2430"
PALETTE = (BLUE, ORANGE, GREEN, PINK, AMBER, SKY, INK, GREY)

Spec = dict[str, Any]
_WIDTH = 560  # pixels, where no page sets it
_TICKS = 6
_LOOK = {
    "font": "system-ui, Helvetica, Arial, sans-serif",
    "aria": False,  # a caption describes the chart; this would describe each of its dots
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 15, "color": INK, "subtitleColor": "#566070"},
    "axis": {
        "labelFontSize": 12,
        "labelColor": "#3D4654",
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titleColor": "#566070",
        "titlePadding": 8,
        "gridColor": "#EBEEF2",
        "domainColor": "#C5CBD3",
        "tickColor": "#C5CBD3",
        "labelSeparation": 6,
    },
    "axisX": {"labelFlush": 14},  # pixels from an end within which a label is kept inside
    "legend": {"orient": "top", "title": None, "labelFontSize": 12, "offset": 6},
}


@dataclass(frozen=True)
class Chart:
    name: str  # its key in `Answer.charts()`
    title: str  # the finding
    subtitle: str  # how to read it
    rows: pl.DataFrame  # what the layers draw, unless they bring their own
    layers: Sequence[Spec]
    height: int | Mapping[str, int] = 260  # pixels, or {"step": pixels a row}
    wide: bool = False  # whether it needs a page's whole width, or can sit beside another

    def spec(self) -> Spec:
        """Vega-Lite with no title or width: a page gives it a caption, and fits it to the space."""
        return self._frame() | {"data": inline(self.rows)}

    def to_altair(self) -> "altair.LayerChart":
        import altair

        title = {
            "text": textwrap.wrap(printable(self.title), 75),
            "subtitle": textwrap.wrap(printable(self.subtitle), 100),
        }
        chart = altair.LayerChart.from_dict(self._frame() | {"title": title, "width": _WIDTH})
        chart.data = _drawable(self.rows)
        return chart

    def _frame(self) -> Spec:
        height = self.height if isinstance(self.height, int) else dict(self.height)
        return {"layer": list(self.layers), "height": height, "config": _LOOK}


def _drawable(rows: pl.DataFrame) -> pl.DataFrame:
    """A control character in any text would abort the PNG renderer, and the process with it."""
    floats = pl.selectors.float().cast(pl.Float64)
    return rows.with_columns(
        pl.col(pl.String).map_elements(printable, return_dtype=pl.String),
        pl.when(floats.is_finite()).then(floats.round_sig_figs(7)),
    )


def inline(rows: pl.DataFrame) -> Spec:
    """The `data` of a layer that has rows of its own."""
    return {"values": json.loads(_drawable(rows).write_json())}


def fitted(text: str, length: int) -> str:
    """Vega would shorten it too, but fails where its cut splits an emoji."""
    text = printable(text)
    return text if len(text) <= length else text[: length - 1] + "…"


def layer(mark: str, encoding: Spec, rows: pl.DataFrame | None = None, **look: Any) -> Spec:
    own = {} if rows is None else {"data": inline(rows)}
    return {"mark": {"type": mark, **look}, "encoding": encoding, **own}


def colour(kinds: Mapping[str, str], column: str = "kind") -> Spec:
    """By a column of kinds, to each of which `kinds` gives a colour."""
    scale = {"domain": list(map(printable, kinds)), "range": list(kinds.values())}
    return {"field": column, "type": "nominal", "scale": scale, "legend": {"symbolOpacity": 1}}


def coloured(kinds: Sequence[str]) -> dict[str, str]:
    return {kind: PALETTE[place % len(PALETTE)] for place, kind in enumerate(dict.fromkeys(kinds))}


def tip(rows: pl.DataFrame) -> Spec:
    """The column `tip`, if there is one, shows under the pointer."""
    return {"tooltip": {"field": "tip", "type": "nominal"}} if "tip" in rows.columns else {}


class Axis(NamedTuple):
    title: str  # with its unit
    log: bool = False
    form: str = ",~r"  # in d3's notation
    zero: bool = False
    named: Mapping[float, str] | None = None  # ticks to choose among, such as months, in order

    def of(self, field: str, *values: pl.Series) -> Spec:
        """The encoding of a field. A log axis needs all the `values` on it, to place its ticks."""
        axis: Spec = {"format": self.form, "tickCount": _TICKS, "labelOverlap": "greedy"}
        scale: Spec = {"zero": True} if self.zero else {"zero": False, "nice": False, "padding": 12}
        if self.form.endswith("d"):
            axis["tickMinStep"] = 1
        if self.named:
            at = list(self.named)[:: -(-len(self.named) // _TICKS)]
            labels = json.dumps([self.named[tick] for tick in at])
            axis |= {"values": at, "labelExpr": f"{labels}[indexof({json.dumps(at)}, datum.value)]"}
        if self.log:
            scale = {"type": "log", "nice": False, "padding": 12}
            if ticks := _log_ticks(np.concatenate([each.to_numpy() for each in values])):
                label = f"format(datum.value, '{self.form}')"  # or Vega would blank most of them
                axis |= {"values": ticks, "tickCount": len(ticks), "labelExpr": label}
        title = fitted(self.title, 55)
        return {
            "field": field,
            "type": "quantitative",
            "title": title,
            "scale": scale,
            "axis": axis,
        }


def _log_ticks(values: np.ndarray) -> list[float]:
    """The sparsest round numbers that put a few ticks in the range."""
    values = values[np.isfinite(values) & (values > 0)]
    if not len(values):
        return []
    low, high = values.min(), values.max()
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
    for leads in ([1], [1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7]):
        ticks = np.outer(powers, leads).ravel()
        if len(inside := ticks[(ticks >= low / 1.05) & (ticks <= high * 1.05)]) >= 4:
            return inside.tolist()
    if high < 1.001 * low:
        return []
    steps = 10.0 ** np.floor(np.log10((high - low) / 4)) * np.array([1, 2, 5])
    step = steps[steps <= (high - low) / 3.999][-1]  # so short a range is nearly linear
    return (step * np.arange(np.ceil(low / step), high / step + 1e-9)).tolist()


def rule(channel: str, at: float, **look: Any) -> Spec:
    """A reference line across the chart, where `channel` ("x" or "y") is `at`."""
    encoding = {channel: {"datum": at, "type": "quantitative"}}
    return layer("rule", encoding, pl.DataFrame({"at": [at]}), **{"color": INK} | look)
