"""Factorise and solve on a fixed pattern. A factor stores the reciprocal of its diagonal.

Whole strips are worked on, so what lies above a panel's diagonal is finite but has no meaning.
"""

from typing import Any

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.sampling.compiled import borrowing, inlined, kernel
from shelfwise.sampling.latent.pattern import Pattern
from shelfwise.sampling.latent.strips import (
    AHEAD,
    STRIP,
    filled,
    load,
    pointer,
    prefetch,
    store,
    total,
)
from shelfwise.sampling.vector_math import log64


@kernel
def factorise(pattern: Pattern, values: Floats) -> float:
    """Overwrite a matrix with its factor L. Return log |L|, or NaN if it is not definite."""
    return _factorise(pattern, values, np.empty(STRIP * pattern.tallest))


@kernel
def solve_lower(pattern: Pattern, factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with L⁻¹ vector."""
    _solve_lower(pattern, factor, vector, np.empty(pattern.tallest))


@kernel
def solve_upper(pattern: Pattern, factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with L⁻ᵀ vector."""
    _solve_upper(pattern, factor, vector, np.empty(pattern.tallest))


@borrowing
def shape_of(pattern: Pattern, panel: int) -> tuple[int, int, int, int, int]:
    """A panel's first column, its width, where its rows start, their number, and that padded."""
    first, tops = pointer(pattern.first, panel), pointer(pattern.row_start, panel)
    width, count = first[1] - first[0], tops[1] - tops[0]
    return first[0], width, tops[0], count, (count + STRIP - 1) & -STRIP


@inlined
def _products(entries: Any, height: int, columns: int, strip: int, work: Any) -> None:
    """Of a panel's first `columns`: each row of a strip, by all rows from that strip down."""
    for at in range(strip, height, STRIP):
        a = b = c = d = e = f = g = h = filled(0)
        for column in range(columns):
            rows, by = load(entries, column * height + at), column * height + strip
            a, b = a + rows * entries[by], b + rows * entries[by + 1]
            c, d = c + rows * entries[by + 2], d + rows * entries[by + 3]
            e, f = e + rows * entries[by + 4], f + rows * entries[by + 5]
            g, h = g + rows * entries[by + 6], h + rows * entries[by + 7]
        store(work, at, a)
        store(work, at + height, b)
        store(work, at + 2 * height, c)
        store(work, at + 3 * height, d)
        store(work, at + 4 * height, e)
        store(work, at + 5 * height, f)
        store(work, at + 6 * height, g)
        store(work, at + 7 * height, h)


@borrowing
def _factorise(pattern: Pattern, values: Floats, room: Floats) -> float:
    work, start, log_determinant = pointer(room, 0), pointer(pattern.start, 0), 0.0
    for panel in range(len(pattern.first) - 1):
        first, width, top, count, height = shape_of(pattern, panel)
        entries = pointer(values, start[first])
        for strip in range(0, width, STRIP):
            if strip:
                _products(entries, height, strip, strip, work)
            for column in range(strip, min(strip + STRIP, width)):
                reciprocal = 1.0
                for at in range(strip, height, STRIP):
                    left = load(entries, column * height + at)
                    if strip:
                        left -= load(work, (column - strip) * height + at)
                    for earlier in range(strip, column):
                        by = entries[earlier * height + column]
                        left -= load(entries, earlier * height + at) * by
                    if at == strip:
                        store(entries, column * height + at, left)
                        pivot = entries[column * height + column]
                        if not 0 < pivot < np.inf:
                            return np.nan
                        log_determinant += log64(pivot) / 2
                        reciprocal = 1 / np.sqrt(pivot)
                    store(entries, column * height + at, left * reciprocal)
                entries[column * height + column] = reciprocal

        rows, place_start = pointer(pattern.rows, top), pointer(pattern.place_start, top)
        for strip in range(width & -STRIP, count if count > width else 0, STRIP):
            _products(entries, height, width, strip, work)
            for one in range(max(strip, width), min(strip + STRIP, count)):
                target = pointer(values, start[rows[one]])
                places = pointer(pattern.places, place_start[one])
                products, shift = pointer(room, (one - strip) * height), places[one] - one
                while places[count - 1] == count - 1 + shift and one + STRIP <= count:
                    store(target, one + shift, load(target, one + shift) - load(products, one))
                    one += STRIP
                for other in range(one, count):
                    target[places[other]] -= products[other]
    return log_determinant


@borrowing
def _solve_lower(pattern: Pattern, factor: Floats, vector: Floats, room: Floats) -> None:
    work, whole = pointer(room, 0), pointer(vector, 0)
    for panel in range(len(pattern.first) - 1):
        first, width, top, count, height = shape_of(pattern, panel)
        entries, own = pointer(factor, pointer(pattern.start, first)[0]), pointer(vector, first)
        for strip in range(0, height, STRIP):
            taken = filled(0)
            for column in range(min(strip, width)):
                taken += load(entries, column * height + strip) * own[column]
            store(work, strip, taken)
            for column in range(strip, min(strip + STRIP, width)):
                value = (own[column] - work[column]) * entries[column * height + column]
                own[column] = value
                taken += load(entries, column * height + strip) * value
                store(work, strip, taken)
        rows = pointer(pattern.rows, top)
        for row in range(width, count):
            whole[rows[row]] -= work[row]


@borrowing
def _solve_upper(pattern: Pattern, factor: Floats, vector: Floats, room: Floats) -> None:
    work, whole = pointer(room, 0), pointer(vector, 0)
    for panel in range(len(pattern.first) - 2, -1, -1):
        first, width, top, count, height = shape_of(pattern, panel)
        entries, own = pointer(factor, pointer(pattern.start, first)[0]), pointer(vector, first)
        rows, last = pointer(pattern.rows, top), (width - 1) & -STRIP
        for at in range(width * height - AHEAD, -AHEAD, -STRIP):  # the processor foresees no zigzag
            prefetch(entries, at)
        store(work, last, filled(0))
        store(work, height - STRIP, filled(0))
        for row in range(width, count):
            work[row] = whole[rows[row]]
        for strip in range(last, -1, -STRIP):
            end = min(strip + STRIP, width)
            for column in range(strip, end):
                taken = filled(0)
                for at in range(strip if strip == last else end, height, STRIP):
                    taken += load(entries, column * height + at) * load(work, at)
                own[column] -= total(taken)
            for column in range(end - 1, strip - 1, -1):
                value = own[column] = work[column] = own[column] * entries[column * (height + 1)]
                for earlier in range(strip, column):
                    own[earlier] -= entries[earlier * height + column] * value
