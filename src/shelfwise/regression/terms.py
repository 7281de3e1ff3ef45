"""Each kind of term as blocks of the design. Everything is in the file's own units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import assert_never

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.errors import InputError
from shelfwise.regression.coding import UNSEEN, Coding
from shelfwise.regression.features import BLANK, Features
from shelfwise.regression.specification import (
    Category,
    Curve,
    GroupEffect,
    HalfNormal,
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


@dataclass(frozen=True)
class Block:
    """Effects that share a prior."""

    name: str
    labels: Sequence[str]
    matrix: sparse.csr_array  # row, effect
    sd: Scale
    mean: float = 0.0
    walks: bool = False  # the prior is on the steps between effects
    reported: Mapping[str, Floats] = field(default_factory=dict)  # parameters, as weights
    origin: Floats | None = None  # the row at which the intercept or the cutpoints are reported
    unseen: Floats | None = None  # for each row, how many more effects' variance it carries
    group: str | None = None


def blocks_of(term: Term, coding: Coding, features: Features) -> Iterator[Block]:
    match term:
        case Intercept():
            block = _coefficient("intercept", np.ones(len(features)), term.prior.sd)
            return iter([replace(block, mean=term.prior.mean, reported={}, origin=np.ones(1))])
        case Slope():
            return _slope(term, coding, features)
        case Category():
            return _category(term, coding, features)
        case Curve():
            return _curve(term, coding, features)
        case Walk():
            return _walk(term, coding, features)
        case GroupEffect():
            return _group_effect(term, coding, features)
        case ItemEffect():
            codes = coding.item_codes(features)
            return iter([_pooled(ITEM, coding.items, codes, np.ones(len(codes)), term.sd)])
    assert_never(term)


def _coefficient(name: str, values: Floats, sd: float) -> Block:
    matrix = sparse.csr_array(values[:, None].astype(float))
    return Block(name, [name], matrix, sd, reported={name: np.ones(1)})


def _indicators(codes: Ints, weights: Floats, size: int) -> sparse.csr_array:
    rows = np.flatnonzero((codes != UNSEEN) & (weights != 0))
    return sparse.csr_array((weights[rows], (rows, codes[rows])), shape=(len(codes), size))


def _pooled(name: str, labels: Sequence[str], codes: Ints, weights: Floats, sd: Scale) -> Block:
    matrix = _indicators(codes, weights, len(labels))
    return Block(name, labels, matrix, sd, unseen=(codes == UNSEEN) * weights**2)


def _per_unit(scale: Scale, sd: float) -> Scale:
    return HalfNormal(sd=scale.sd / sd) if isinstance(scale, HalfNormal) else scale / sd


def _missing(column: str, coding: Coding, features: Features, sd: float) -> Iterator[Block]:
    if coding.number(column, features).has_blanks:
        yield _coefficient(f"missing({column})", np.isnan(features.numbers(column)), sd)


def _slope(term: Slope, coding: Coding, features: Features) -> Iterator[Block]:
    number = coding.number(term.column, features)
    block = _coefficient(
        term.column, coding.centred(term.column, features), term.prior.sd / number.sd
    )
    unknown = np.isnan(features.numbers(term.column)) & (not number.has_blanks)
    yield replace(
        block,
        mean=term.prior.mean / number.sd,
        origin=np.array([-number.mean]),
        unseen=unknown * number.sd**2,
    )
    yield from _missing(term.column, coding, features, term.prior.sd)


def _category(term: Category, coding: Coding, features: Features) -> Iterator[Block]:
    """Every level has an effect, so that the fit does not depend on which one sorts first."""
    codes, levels = coding.codes(term.column, features), coding.levels[term.column]
    column = features.form(term.column)[1]
    if len(levels) > MOST_CATEGORY_LEVELS:
        raise InputError(
            f"{column!r} has {len(levels):,} different values, and an attribute may have "
            f"{MOST_CATEGORY_LEVELS}. Use --group for it."
        )
    block = _pooled(f"category({column})", levels, codes, np.ones(len(codes)), term.sd)
    average = sparse.csr_array(np.full((1, len(levels)), 1 / len(levels)))
    each = np.eye(len(levels))
    yield replace(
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
    matrix = BSpline.design_matrix(inside, np.pad(np.arange(pieces + 1.0), 3, mode="edge"), 3)
    yield Block(
        name=f"curve({term.column})",
        labels=[str(function + 1) for function in range(term.functions)],
        matrix=matrix,
        sd=term.step,
        walks=True,
        unseen=np.abs(along - inside),
    )
    yield from _missing(term.column, coding, features, _BLANK_SD)


def _walk(term: Walk, coding: Coding, features: Features) -> Iterator[Block]:
    calendar, periods = coding.periods(features)
    column, dated = str(features.options.time), ~np.isnan(periods)
    inside = np.clip(np.nan_to_num(periods), 0, calendar.count - 1)
    yield Block(
        name=f"walk({column})",
        labels=calendar.labels(),
        matrix=_indicators(inside.astype(int), dated.astype(float), calendar.count),
        sd=term.step,
        walks=True,
        unseen=np.nan_to_num(np.abs(periods - inside)),
    )
    yield from _missing(column, coding, features, _BLANK_SD)


def _group_effect(term: GroupEffect, coding: Coding, features: Features) -> Iterator[Block]:
    codes, levels = coding.codes(term.group, features), coding.levels[term.group]
    weights, unit, suffix = np.ones(len(codes)), 1.0, ""
    if term.slope is not None:
        weights, suffix = coding.centred(term.slope, features), f":{term.slope}"
        unit = coding.number(term.slope, features).sd
    blocks = []
    if term.blank == "fixed" and levels[-1] == BLANK:
        levels, blank = levels[:-1], codes == len(levels) - 1
        name = f"{term.group}[{BLANK}]{suffix}"
        blocks.append(_coefficient(name, weights * blank, term.coefficient_sd / unit))
        weights = weights * ~blank
    for column in term.centre_on:
        means = coding.group_mean(term.group, column, features)
        sd = term.coefficient_sd / unit / coding.number(column, features).sd
        blocks.append(_coefficient(f"mean({column} by {term.group}){suffix}", weights * means, sd))
    blocks.append(_pooled(term.group + suffix, levels, codes, weights, _per_unit(term.sd, unit)))
    return (replace(block, group=term.group) for block in blocks)
