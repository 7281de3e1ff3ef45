"""The order of elimination and the layout of a sparse Cholesky factor, worked out once a fit."""

from typing import NamedTuple

import numpy as np
import qdldl
from scipy import sparse

from shelfwise.arrays import Ints
from shelfwise.sampling.compiled import borrowing, inlined, kernel
from shelfwise.sampling.latent.strips import STRIP, pointer

_WIDEST = 4 * STRIP  # columns in a panel, whose part above the diagonal is wasted


class Pattern(NamedTuple):
    """A lower triangle as dense panels (supernodes): runs of columns that share their rows.

    A panel's rows begin with its own columns. Each of its columns is stored from the panel's first
    row, and padded to whole strips.
    """

    first: Ints  # each panel's first column
    panel_of: Ints  # each column
    start: Ints  # of each column's entries; the last is their number
    row_start: Ints  # each panel's range in the next two
    rows: Ints
    place_start: Ints  # `places[place_start[one] + n]`: where a panel's nth row is in column `one`
    places: Ints
    tallest: int  # entries in a column


def analyse(structure: sparse.sparray) -> tuple[Ints, Pattern]:
    """A fill-reducing order for a symmetric matrix, and the pattern of its factor in that order."""
    size = structure.shape[0]
    links = sparse.triu(structure != 0, k=1, format="csc").astype(float)
    dominant = sparse.csc_matrix(size * sparse.eye_array(size) - links)
    below, _, order = qdldl.Solver(dominant, upper=True).factors()
    below.sort_indices()
    last = _merged(below.indptr.astype(int), below.indices.astype(int))
    moved = np.argsort(last, kind="stable")
    last, columns = last[moved], np.arange(size)

    # A panel has its run's columns from its own first on, then the rows of the run's last column.
    first: Ints = np.flatnonzero((columns - np.searchsorted(last, last)) % _WIDEST == 0)
    own = np.searchsorted(last, last[first], "right") - first
    own_start = np.concatenate([[0], np.cumsum(own)])
    own_rows = np.arange(own.sum()) + np.repeat(first - own_start[:-1], own)
    shared = below[:, last[first]]
    shape = len(first), size
    rows = sparse.csr_array((np.ones(len(own_rows), bool), own_rows, own_start), shape)
    rows += sparse.csr_array(
        (np.ones(shared.nnz, bool), np.argsort(moved)[shared.indices], shared.indptr), shape
    ).sorted_indices()

    first = np.append(first, size)
    panel_of: Ints = np.repeat(np.arange(shape[0]), np.diff(first))
    heights = -(-np.diff(rows.indptr) // STRIP) * STRIP
    start = np.concatenate([[0], np.cumsum(heights[panel_of])])
    parts = first, panel_of, start, rows.indptr, rows.indices
    first, panel_of, start, row_start, listed = (part.astype(np.int32) for part in parts)
    place_start, places = _places(first, panel_of, row_start, listed)
    return order[moved], Pattern(
        first, panel_of, start, row_start, listed, place_start, places, int(heights.max())
    )


@inlined
def _cost(width: float, below: float) -> float:
    """About the nanoseconds of a panel: its products, scattering them, and passes over it."""
    products = width * (width * width / 3 + (width + below) * below) / 2
    return products / 30 + 0.2 * below * below + 0.5 * width * (width / 2 + below) + 30


@kernel
def _merged(start: Ints, rows: Ints) -> Ints:
    """The last column of each column's run. A run joins its parent's where the 0s added pay."""
    width, last = np.ones(len(start) - 1), np.arange(len(start) - 1)
    for column in range(len(last)):
        below = start[column + 1] - start[column]
        if below > 0:
            parent = rows[start[column]]
            above = start[parent + 1] - start[parent]
            apart = _cost(width[column], below) + _cost(width[parent], above)
            if _cost(width[column] + width[parent], above) < apart:
                width[parent] += width[column]
                last[column] = parent
    for column in range(len(last) - 1, -1, -1):
        last[column] = last[last[column]]
    return last


@borrowing
def _place(rows: Ints, first: int, end: int, row: int) -> int:
    """How far into `rows[first:end]` a row is. They mostly end in an unbroken run."""
    listed, high = pointer(rows, first), end - first - 1
    low = max(high - (listed[high] - row), 0)
    while listed[low] != row and low < high:
        middle = (low + high + 1) >> 1
        low, high = (middle, high) if listed[middle] <= row else (low, middle - 1)
    return int(low)


@kernel
def _places(first: Ints, panel_of: Ints, row_start: Ints, rows: Ints) -> tuple[Ints, Ints]:
    place_start, places = np.zeros(len(rows), np.int32), np.empty(0, np.int32)
    for filling in range(2):  # the first pass counts
        count = 0
        for panel in range(len(first) - 1):
            top, end, target = row_start[panel], row_start[panel + 1], -1
            for one in range(top + first[panel + 1] - first[panel], end):
                if panel_of[rows[one]] == target:
                    place_start[one] = place_start[one - 1]
                    continue
                target, place_start[one] = panel_of[rows[one]], count - (one - top)
                for other in range(one, end if filling else 0):
                    place = _place(rows, row_start[target], row_start[target + 1], rows[other])
                    places[count + other - one] = place
                count += end - one
        if not filling:
            places = np.empty(count, np.int32)
    return place_start, places


@borrowing
def locate(pattern: Pattern, listed: Ints, first: int, one: int, end: int, place: Ints) -> int:
    """Put element (`listed[other]`, `listed[one]`) at `place[other - first]` past the result.

    The listed effects rise, and are all linked. Call it for each `one` from `first` on, in turn.
    """
    panel_of, row_start = pointer(pattern.panel_of, 0), pointer(pattern.row_start, 0)
    effects, placed, at = pointer(listed, first), pointer(place, 0), np.int64(one - first)
    panel = panel_of[effects[at]]
    if at == 0:
        for other in range(np.int64(end - first)):
            row = effects[other]
            placed[other] = _place(pattern.rows, row_start[panel], row_start[panel + 1], row)
    elif panel != panel_of[effects[at - 1]]:
        start = pointer(pattern.place_start, row_start[panel_of[effects[at - 1]]])[placed[at]]
        for other in range(at, np.int64(end - first)):
            placed[other] = pointer(pattern.places, start)[placed[other]]
    return int(pattern.start[listed[one]])


@kernel
def entries_of(pattern: Pattern, rows: Ints, columns: Ints) -> Ints:
    """Where the pattern keeps elements of a symmetric matrix. They must have places there."""
    entries = np.empty(len(rows), np.uint32)
    for index in range(len(rows)):
        column, row = min(rows[index], columns[index]), max(rows[index], columns[index])
        panel = pattern.panel_of[column]
        place = _place(pattern.rows, pattern.row_start[panel], pattern.row_start[panel + 1], row)
        entries[index] = pattern.start[column] + place
    return entries
