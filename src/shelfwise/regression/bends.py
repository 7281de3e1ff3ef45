"""Piecewise-linear curves, for the whole table or for each group.

A group has effects only at the knots that its rows reach, so short-lived groups cost little.
"""

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.regression.block import NO_PARENT, Block, indicators, per_unit
from shelfwise.regression.coding import UNSEEN, Coding, Knots
from shelfwise.regression.features import Features
from shelfwise.regression.specification import Bend


def bend_block(term: Bend, coding: Coding, features: Features) -> Block:
    name = ":".join(filter(None, [term.group, term.slope, f"bend({term.column})"]))
    values = features.numbers(term.column)
    known = ~np.isnan(values)
    groups, levels = np.zeros(len(values), int), [""]
    if term.group is not None:
        groups, levels = coding.codes(term.group, features), coding.levels[term.group]
    if name not in coding.knots:
        coding.number(term.column, features)  # refuses a constant
        even = term.column == features.options.time
        places = _place_knots(values[known], term.knots, even)
        along = _along(values[known], places)
        coding.knots[name] = Knots(
            values=places.tolist(), reach=_reach(along, groups[known], len(levels))
        )

    knots = np.array(coding.knots[name].values)
    first, middle, last = np.array(coding.knots[name].reach).T
    start = np.cumsum([0, *(last - first)])  # every knot but the middle one has an effect

    def effect(group: Ints, knot: Ints) -> Ints:
        at = start[group] + knot - first[group] - (knot > middle[group])
        return np.where(knot == middle[group], UNSEEN, at)

    weights, unit = (known & (groups != UNSEEN)) * 1.0, 1.0
    if term.slope is not None:
        weights = weights * coding.centred(term.slope, features)
        unit = coding.number(term.slope, features).sd
    along = _along(np.nan_to_num(values), knots)
    inside = np.clip(along, first[groups], last[groups])
    below = np.floor(inside).astype(int)
    share = inside - below
    matrix: sparse.csr_array = indicators(effect(groups, below), weights * (1 - share), start[-1])
    matrix += indicators(effect(groups, below + 1), weights * share, start[-1])

    owner = np.repeat(np.arange(len(levels)), last - first)
    knot = np.arange(start[-1]) - start[owner] + first[owner]
    knot += knot >= middle[owner]
    inward = effect(owner, knot - np.sign(knot - middle[owner]))
    return Block(
        name=name,
        labels=[f"{levels[g]} at {knots[k]:.6g}".strip() for g, k in zip(owner, knot, strict=True)],
        matrix=matrix,
        sd=per_unit(term.step, unit),
        parents=np.where(inward == UNSEEN, NO_PARENT, inward),
        unseen=np.abs(along - inside) * weights**2,
        source=term.group or term.column,
        group=term.group,
    )


def _place_knots(values: Floats, count: int, even: bool) -> Floats:
    """Closer in the tails than plain quantiles, which would leave one long piece at each end."""
    distinct = np.unique(values)
    if even:
        return np.linspace(distinct[0], distinct[-1], count)
    if len(distinct) <= count:
        return distinct
    plain = np.linspace(0, 1, count)
    levels = (plain + (1 - np.cos(np.pi * plain)) / 2) / 2
    return np.unique(np.quantile(values, levels, method="nearest"))


def _along(values: Floats, knots: Floats) -> Floats:
    """In knots from the first. Beyond the ends, in average pieces."""
    beyond = (values - np.clip(values, knots[0], knots[-1])) / np.diff(knots).mean()
    return np.round(np.interp(values, knots, np.arange(len(knots))) + beyond, 9)


def _reach(along: Floats, groups: Ints, count: int) -> list[tuple[int, int, int]]:
    rows = np.bincount(groups, minlength=count)
    middle = np.round(np.bincount(groups, along, count) / np.maximum(rows, 1))
    first, last = middle.copy(), middle.copy()
    np.minimum.at(first, groups, np.floor(along))
    np.maximum.at(last, groups, np.ceil(along))
    return [(int(a), int(b), int(c)) for a, b, c in zip(first, middle, last, strict=True)]
