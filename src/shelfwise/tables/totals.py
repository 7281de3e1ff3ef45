"""Tell rows of totals from items. A name is never enough: Total is also a yoghurt."""

from collections.abc import Callable

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats, Ints
from shelfwise.tables.numbers import rough_numbers

_WORDS = "(sub-?)?total[set]?|totaal|sum|summe|gesamt(summe|ergebnis)?|average|avg|mean"
_LABEL = rf"(?i)^\W*({_WORDS})\b|\b({_WORDS})\W*$|^all$"
_FOOT = 10  # rows at the end that may be a block of totals
_MANY = 10  # items, enough that one is unlikely to match their sum by chance


def find_totals(read: Callable[[Ints], pl.DataFrame], count: int) -> tuple[Bools, Bools]:
    """The rows that sum up others, and a last row that is called Total but does not.

    `read` gives any of the `count` rows as stripped text, with null for blank.
    """
    totals, doubtful = np.zeros((2, count), dtype=bool)
    if count < 3:
        return totals, doubtful
    position = np.arange(count)
    top, ends = read(position[:-1][:100]), read(np.append(0, position[-_FOOT:]))
    numeric = _numeric(top)
    top = top.filter(_labels(top).is_null())
    always = [column.name for column in top if column.count() >= max(1, 0.8 * len(top))]
    # Subtotals come with a grand total, so most files are cleared by a look at their ends.
    if not _labels(ends).count() and not _bare(ends, numeric, always)[-1]:
        return totals, doubtful

    text = read(position)
    labels, bare = _labels(text), _bare(text, numeric, always)
    named = labels.is_not_null().to_numpy()
    # A name that recurs on complete rows, as a brand does in a panel, is not a label.
    unique = named & labels.set(pl.Series(bare), None).is_unique().to_numpy()
    at_foot = position >= count - np.argmin(np.append(named[::-1][:_FOOT], False))
    suspect = (named & bare) | (unique & (at_foot | (position == 0)))
    suspect[-1] = named[-1] or (bare[-1] and text[always[0]][-1] is None)
    if suspect.sum() > count - 2 or not suspect.any():
        return totals, doubtful

    summed, subtotal, typical, outsize, filled = _evidence(text.select(numeric), suspect)
    many = (~suspect).sum() >= _MANY
    adds_up = summed + typical >= filled
    is_summary = (summed > 0) & np.where(named, bare | many | (unique & adds_up), adds_up)
    # A total may be stale, or average some columns, or cover one block of rows.
    is_loose = (
        named & bare & ((subtotal > 0) | (at_foot & ((typical + outsize > 0) | (filled == 0))))
    )
    is_stale = unique & many & (outsize >= filled.clip(1)) & (_filled(text.drop(numeric)) <= 1)
    totals = suspect & (is_summary | is_loose | is_stale)
    doubtful[-1] = named[-1] and (unique[-1] or bare[-1]) and not totals[-1]
    return totals, doubtful


def _evidence(numbers: pl.DataFrame, suspect: Bools) -> Ints:
    """How many of each suspect row's numbers are the items' sum, their block's sum, the items'
    mean, far too large for an item, and there at all. Shape (5, rows)."""
    counts = np.zeros((5, len(suspect)), dtype=np.int16)
    for text in numbers:
        distinct = text.unique()
        values = text.replace_strict(distinct, rough_numbers(distinct)).to_numpy()
        own, items = values[suspect], np.where(suspect, np.nan, values)
        if np.isnan(items).all():
            continue
        running, exceeds = np.nancumsum(items), own > np.nanmax(items)
        counts[:, suspect] += [
            _near(own, running[-1]) & exceeds,
            _near(own, np.diff(running[suspect], prepend=0)) & (own != 0),
            _near(own, float(np.nanmean(items))),
            exceeds & (own > running[-1] / 2),
            np.isfinite(own),
        ]
    return counts


def _numeric(text: pl.DataFrame) -> list[str]:
    is_number = rough_numbers(pl.concat(text.get_columns())).is_not_null().to_numpy()
    counts = is_number.reshape(text.width, -1).sum(axis=1)
    return [c.name for c, count in zip(text, counts, strict=True) if 2 * count > c.count()]


def _labels(text: pl.DataFrame) -> pl.Series:
    """Each row's first cell that reads like the name of a total."""
    return text.select(pl.coalesce(pl.when(pl.all().str.contains(_LABEL)).then(pl.all())))[:, 0]


def _filled(text: pl.DataFrame) -> Ints:
    return sum((column.is_not_null().to_numpy() for column in text), np.zeros(1, dtype=int))


def _bare(text: pl.DataFrame, numeric: list[str], always: list[str]) -> Bools:
    """Rows with no words but a label, which leave blank something that items fill in."""
    is_named = _labels(text).is_not_null().to_numpy()
    return (_filled(text.select(always)) < len(always)) & (_filled(text.drop(numeric)) <= is_named)


def _near(shown: Floats, exact: Floats | float) -> Bools:
    """Equal but for the rounding of a displayed figure."""
    return np.abs(shown - exact) <= 0.00501 + 1e-3 * np.abs(exact)
