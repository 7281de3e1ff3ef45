"""A specification's terms as dense matrices, from the manual and with none of shelfwise's code."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.interpolate import BSpline

import shelfwise as sw

Table = dict[str, np.ndarray]
ID, TIME = "id", "year"  # the columns that items and walks use


@dataclass(frozen=True)
class Block:
    """Its effects are mean + sd × paths @ (standard normals)."""

    name: str
    labels: list[str]
    matrix: np.ndarray  # row, effect
    sd: sw.HalfNormal | float
    mean: float = 0.0
    paths: np.ndarray | None = None  # effect, step; by default each effect is one step
    reported: dict[str, np.ndarray] = field(default_factory=dict)  # as weights on the effects
    origin: np.ndarray | None = None  # the row at which intercepts and cutpoints are reported

    @property
    def estimated(self) -> bool:
        return isinstance(self.sd, sw.HalfNormal)

    def effects(self, sd, scores):
        return self.mean + sd * (scores if self.paths is None else scores @ self.paths.T)


def blocks_of(terms, table: Table, prefix: str = "") -> list[Block]:
    return [
        replace(
            block,
            name=prefix + block.name,
            reported={prefix + name: weights for name, weights in block.reported.items()},
        )
        for term in terms
        for block in _BUILDERS[term.kind](term, table)
    ]


def _centred(table: Table, column: str | None) -> tuple[np.ndarray, float]:
    """With its sd. No column is a column of ones."""
    if column is None:
        return np.ones(len(table[ID])), 1.0
    values = table[column].astype(float)
    return np.nan_to_num(values - np.nanmean(values)), float(np.nanstd(values))


def _members(labels: np.ndarray) -> dict[str, np.ndarray]:
    return {str(level): labels == level for level in np.unique(labels)}


def _over(sd: sw.HalfNormal | float, unit: float) -> sw.HalfNormal | float:
    return sw.HalfNormal(sd=sd.sd / unit) if isinstance(sd, sw.HalfNormal) else sd / unit


def _single(name: str, values: np.ndarray, sd: float) -> Block:
    return Block(name, [name], values[:, None] * 1.0, sd, reported={name: np.ones(1)})


def _side_by_side(name: str, columns: dict[str, np.ndarray], sd, **more) -> Block:
    return Block(name, list(columns), np.column_stack(list(columns.values())) * 1.0, sd, **more)


def _intercept(term: sw.Intercept, table: Table) -> Iterator[Block]:
    block = _single("intercept", np.ones(len(table[ID])), term.prior.sd)
    yield replace(block, mean=term.prior.mean, reported={}, origin=np.ones(1))


def _slope(term: sw.Slope, table: Table) -> Iterator[Block]:
    (values, unit), raw = _centred(table, term.column), table[term.column]
    yield replace(
        _single(term.column, values, term.prior.sd / unit),
        name=f"slope({term.column})",
        mean=term.prior.mean / unit,
        origin=np.array([-np.nanmean(raw)]),
    )
    if np.isnan(raw).any():
        yield _single(f"missing({term.column})", np.isnan(raw), term.prior.sd)


def _category(term: sw.Category, table: Table) -> Iterator[Block]:
    members = _members(table[term.column])
    (_, first), *others = zip(members, np.eye(len(members)), strict=True)
    reported = {f"{term.column}[{level}]": own - first for level, own in others}
    yield _side_by_side(
        f"category({term.column})", members, term.sd, reported=reported, origin=first
    )


def _group(term: sw.GroupEffect, table: Table) -> Iterator[Block]:
    group, suffix = term.group, f":{term.slope}" if term.slope else ""
    (weights, unit), members = _centred(table, term.slope), _members(table[group])
    if "" in members:
        members["(blank)"] = members.pop("")
    if term.blank == "fixed":
        blank = members.pop("(blank)")
        yield _single(f"{group}[(blank)]{suffix}", weights * blank, term.coefficient_sd / unit)
    if term.from_commonest:
        del members[max(members, key=lambda level: members[level].sum())]
    for column in term.centre_on:
        values, own_unit = _centred(table, column)
        means = weights * sum(rows * values[rows].mean() for rows in members.values())
        sd = term.coefficient_sd / unit / own_unit
        yield _single(f"mean({column} by {group}){suffix}", means, sd)
    columns = {level: rows * weights for level, rows in members.items()}
    yield _side_by_side(group + suffix, columns, _over(term.sd, unit))


def _item(term: sw.ItemEffect, table: Table) -> Iterator[Block]:
    yield _side_by_side("item", _members(table[ID]), term.sd)


def _walk(term: sw.Walk, table: Table) -> Iterator[Block]:
    years = table[TIME]
    columns = {str(year): years == year for year in range(years.min(), years.max() + 1)}
    yield _side_by_side(f"walk({TIME})", columns, term.step, paths=np.tri(len(columns)))


def _curve(term: sw.Curve, table: Table) -> Iterator[Block]:
    values, count = table[term.column], term.functions
    low, high = values.min(), values.max()
    knots = [low] * 3 + list(np.linspace(low, high, count - 2)) + [high] * 3
    columns = {str(at + 1): BSpline(knots, one, 3)(values) for at, one in enumerate(np.eye(count))}
    yield _side_by_side(f"curve({term.column})", columns, term.step, paths=np.tri(count))


def _bend(term: sw.Bend, table: Table) -> Iterator[Block]:
    """Of time, or of a column with so few values that each is a knot."""
    values, (weights, unit) = table[term.column], _centred(table, term.slope)
    knots = np.unique(values)
    if term.column == TIME:
        knots = np.linspace(knots[0], knots[-1], term.knots)
    assert len(knots) <= term.knots
    along = np.interp(values, knots, np.arange(len(knots))).round(9)
    members = _members(table[term.group]) if term.group else {"": np.ones(len(values), bool)}

    columns, places = {}, []  # each effect's group, and its distance from the middle knot
    for group, (level, rows) in enumerate(members.items()):
        middle = round(along[rows].mean())
        for knot in range(int(along[rows].min()), int(np.ceil(along[rows].max())) + 1):
            if knot != middle:
                tent = np.maximum(1 - np.abs(along - knot), 0)
                columns[f"{level} at {knots[knot]:g}".strip()] = tent * rows * weights
                places.append((group, knot - middle))
    groups, distances = np.array(places).T
    share = distances / distances[:, None]
    paths = (groups == groups[:, None]) & (share > 0) & (share <= 1)
    name = ":".join(filter(None, [term.group, term.slope, f"bend({term.column})"]))
    yield _side_by_side(name, columns, _over(term.step, unit), paths=paths * 1.0)


_BUILDERS = {
    "intercept": _intercept,
    "slope": _slope,
    "category": _category,
    "group": _group,
    "item": _item,
    "walk": _walk,
    "curve": _curve,
    "bend": _bend,
}
