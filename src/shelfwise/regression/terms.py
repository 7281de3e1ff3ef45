"""Each kind of term as blocks of the design."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import assert_never

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.errors import InputError
from shelfwise.regression.bends import bend_block
from shelfwise.regression.block import Block, indicators, per_unit
from shelfwise.regression.coding import UNSEEN, Coding
from shelfwise.regression.features import BLANK, Features, bare_column
from shelfwise.regression.specification import (
    Bend,
    Category,
    Curve,
    GroupEffect,
    Intercept,
    ItemEffect,
    Scale,
    Slope,
    Term,
    Walk,
)

ITEM = "item"
MOST_CATEGORY_LEVELS = 500
_BLANK_SD = 2.0  # of the indicator for a blank time or curve


def blocks_of(term: Term, coding: Coding, features: Features) -> Iterable[Block]:
    match term:
        case Intercept():
            block = _coefficient("intercept", np.ones(len(features)), term.prior.sd, None)
            return [replace(block, mean=term.prior.mean, reported={}, origin=np.ones(1))]
        case Slope():
            return _slope(term, coding, features)
        case Category():
            return [_category(term, coding, features)]
        case Curve():
            return _curve(term, coding, features)
        case Bend():
            shared = term.group is None and term.slope is None
            blanks = _missing(term.column, coding, features, _BLANK_SD / 4) if shared else ()
            return [bend_block(term, coding, features), *blanks]
        case Walk():
            return _walk(term, coding, features)
        case GroupEffect():
            return _group_effect(term, coding, features)
        case ItemEffect():
            codes = coding.item_codes(features)
            return [_pooled(ITEM, coding.items, codes, np.ones(len(codes)), term.sd, ITEM)]
    assert_never(term)


def _coefficient(name: str, values: Floats, sd: float, source: str | None) -> Block:
    matrix = sparse.csr_array(values[:, None].astype(float))
    return Block(name, [name], matrix, sd, reported={name: np.ones(1)}, source=source)


def _pooled(
    name: str, labels: Sequence[str], codes: Ints, weights: Floats, sd: Scale, source: str
) -> Block:
    matrix = indicators(codes, weights, len(labels))
    return Block(name, labels, matrix, sd, unseen=(codes == UNSEEN) * weights**2, source=source)


def _missing(column: str, coding: Coding, features: Features, sd: float) -> Iterator[Block]:
    if coding.number(column, features).has_blanks:
        yield _coefficient(
            f"missing({column})", np.isnan(features.numbers(column)) * 1.0, sd, column
        )


def _slope(term: Slope, coding: Coding, features: Features) -> Iterator[Block]:
    column, number = term.column, coding.number(term.column, features)
    block = _coefficient(
        column, coding.centred(column, features), term.prior.sd / number.sd, column
    )
    unknown = np.isnan(features.numbers(column)) & (not number.has_blanks)
    yield replace(
        block,
        name=f"slope({column})",  # the column may be a group as well
        reported={f"{column}[yes]" if number.worded else column: np.ones(1)},
        mean=term.prior.mean / number.sd,
        origin=np.array([-number.mean]),
        unseen=unknown * number.sd**2,
    )
    yield from _missing(column, coding, features, term.prior.sd)


def _category(term: Category, coding: Coding, features: Features) -> Block:
    """Every level has an effect, so that the fit does not depend on which one sorts first."""
    codes, levels = coding.codes(term.column, features), coding.levels[term.column]
    column = bare_column(term.column)
    if len(levels) > MOST_CATEGORY_LEVELS:
        raise InputError(
            f"{column!r} has {len(levels):,} different values, and an attribute may have "
            f"{MOST_CATEGORY_LEVELS}. Use --group for it."
        )
    block = _pooled(f"category({column})", levels, codes, np.ones(len(codes)), term.sd, term.column)
    average = sparse.csr_array(np.full((1, len(levels)), 1 / len(levels)))
    each = np.eye(len(levels))
    return replace(
        block,
        matrix=block.matrix + sparse.csr_array((codes == UNSEEN)[:, None]) @ average,
        reported={
            f"{column}[{level}]": each[at] - each[0] for at, level in enumerate(levels) if at
        },
        origin=each[0],
    )


def _curve(term: Curve, coding: Coding, features: Features) -> Iterator[Block]:
    """Level beyond the range of the data, but less and less certain."""
    from scipy.interpolate import BSpline  # slow to import

    number, pieces = coding.number(term.column, features), term.functions - 3
    values = coding.centred(term.column, features) + number.mean
    along = (values - number.low) / (number.high - number.low) * pieces
    inside = np.clip(along, 0, pieces)
    yield Block(
        name=f"curve({term.column})",
        labels=[str(function + 1) for function in range(term.functions)],
        matrix=BSpline.design_matrix(inside, np.pad(np.arange(pieces + 1.0), 3, mode="edge"), 3),
        sd=term.step,
        parents=np.arange(term.functions) - 1,
        unseen=np.abs(along - inside),
        source=term.column,
    )
    yield from _missing(term.column, coding, features, _BLANK_SD)


def _walk(term: Walk, coding: Coding, features: Features) -> Iterator[Block]:
    calendar, periods = coding.periods(features)
    column, dated = str(features.options.time), ~np.isnan(periods)
    inside = np.clip(np.nan_to_num(periods), 0, calendar.count - 1)
    yield Block(
        name=f"walk({column})",
        labels=calendar.labels(np.arange(calendar.count)),
        matrix=indicators(inside.astype(int), dated.astype(float), calendar.count),
        sd=term.step,
        parents=np.arange(calendar.count) - 1,
        unseen=np.nan_to_num(np.abs(periods - inside)),
        source=column,
    )
    yield from _missing(column, coding, features, _BLANK_SD)


def _group_effect(term: GroupEffect, coding: Coding, features: Features) -> list[Block]:
    group, blocks = term.group, []
    codes, levels = coding.codes(group, features), coding.levels[group]
    weights: Floats = np.ones(len(codes))
    unit, suffix = 1.0, ""
    if term.slope is not None:
        weights, suffix = coding.centred(term.slope, features), f":{term.slope}"
        unit = coding.number(term.slope, features).sd
    if term.blank == "fixed" and levels[-1] == BLANK:
        levels, blank = levels[:-1], codes == len(levels) - 1
        name = f"{group}[{BLANK}]{suffix}"
        blocks.append(_coefficient(name, weights * blank, term.coefficient_sd / unit, group))
        weights = weights * ~blank
    if term.from_commonest:
        base = levels.index(coding.commonest[group])
        weights, codes = weights * (codes != base), codes - (codes > base)
        levels = levels[:base] + levels[base + 1 :]
    for column in term.centre_on:
        means = weights * coding.group_mean(group, column, features)
        sd = term.coefficient_sd / unit / coding.number(column, features).sd
        blocks.append(_coefficient(f"mean({column} by {group}){suffix}", means, sd, group))
    blocks.append(_pooled(group + suffix, levels, codes, weights, per_unit(term.sd, unit), group))
    return [replace(block, group=group) for block in blocks]
