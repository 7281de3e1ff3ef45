"""The order of elimination and the layout of a sparse Cholesky factor, worked out once a fit."""

from typing import NamedTuple

import numpy as np
import qdldl
from scipy import sparse

from shelfwise.arrays import Ints
from shelfwise.sampling.compiled import borrowing, kernel

_STORES_A_SEARCH = 40  # that take as long


class Pattern(NamedTuple):
    """A lower triangle by columns, diagonal first. From column `head` on, it is dense.

    Indices are unsigned, which spares numba a test for negative ones in every inner loop.
    """

    start: Ints  # of each column's entries
    rows: Ints
    head: int
    tail_start: Ints  # each head column's first entry in a row of the dense tail
    update_start: Ints  # for each head column, its range in the next two
    update_entry: Ints  # an entry to its left, in its own row
    update_end: Ints  # the end of that entry's column


def analyse(structure: sparse.sparray) -> tuple[Ints, Pattern]:
    """A fill-reducing order for a symmetric matrix, and the pattern of its factor in that order."""
    size = structure.shape[0]
    links = sparse.triu(structure != 0, k=1, format="csc").astype(float)
    dominant = sparse.csc_matrix(size * sparse.eye_array(size) - links)
    below, _, order = qdldl.Solver(dominant, upper=True).factors()
    below.data[:] = 1  # values that underflowed to 0 still hold a place
    filled = sparse.csc_array(below + sparse.eye_array(size))
    filled.sort_indices()
    moved = _dense_last(filled)
    order, filled = order[moved], filled[moved][:, moved].sorted_indices()

    head = _cheapest_head(np.diff(filled.indptr))
    tail = size - head
    lengths = np.concatenate([np.diff(filled.indptr[: head + 1]), np.arange(tail, 0, -1)])
    start = np.concatenate([[0], np.cumsum(lengths)])
    head_rows = filled.indices[: start[head]]
    head_columns = np.repeat(np.arange(head), lengths[:head])
    in_head = head_rows < head
    updates = np.flatnonzero(in_head & (head_rows != head_columns))
    updates = updates[np.argsort(head_rows[updates], kind="stable")]

    def unsigned(indices: Ints) -> Ints:
        return indices.astype(np.uint32)

    return order, Pattern(
        start=unsigned(start),
        rows=unsigned(np.concatenate([head_rows, head + np.triu_indices(tail)[1]])),
        head=head,
        tail_start=unsigned(start[:head] + np.bincount(head_columns[in_head], minlength=head)),
        update_start=unsigned(np.searchsorted(head_rows[updates], np.arange(head + 1))),
        update_entry=unsigned(updates),
        update_end=unsigned(start[head_columns[updates] + 1]),
    )


def _dense_last(filled: sparse.csc_array) -> Ints:
    """An order with the same fill, in which no unrelated short column follows the long ones."""
    lengths = np.diff(filled.indptr)
    late = lengths > max(lengths.max() / 2, 100)
    for column in range(len(late)):
        if late[column] and lengths[column] > 1:  # its parent must still come after it
            late[filled.indices[filled.indptr[column] + 1]] = True
    return np.argsort(late, kind="stable")


def _cheapest_head(lengths: Ints) -> int:
    """Where to hand over to LAPACK, which does a multiplication about ten times as fast."""
    tail = np.arange(len(lengths), 0, -1, dtype=float)
    sparse_work = np.concatenate([[0], np.cumsum(lengths[:-1] ** 2.0 / 2)])
    return int(np.argmin(sparse_work + tail**3 / 60 + 3 * tail**2))


@borrowing
def entry_of(start: Ints, rows: Ints, head: int, one: int, other: int) -> int:
    """Where the pattern keeps an element of a symmetric matrix. It must have a place there."""
    column, row = min(np.int64(one), np.int64(other)), max(np.int64(one), np.int64(other))
    low, high = np.int64(start[column]), np.int64(start[column + 1])
    if column >= head:
        return int(low + row - column)
    while high - low > 1:
        middle = (low + high) >> 1
        if rows[middle] <= row:
            low = middle
        else:
            high = middle
    return int(low)


@borrowing
def locate(
    start: Ints, rows: Ints, head: int, listed: Ints, first: int, end: int, entry_at: Ints
) -> None:
    """Set `entry_at[row]` for each row of `listed[first:end]`, in the column of the first."""
    column = listed[first]
    if column >= head:
        for at in range(first, end):
            entry_at[listed[at]] = start[column] + listed[at] - column
    elif start[column + 1] - start[column] < _STORES_A_SEARCH * (end - first):
        for entry in range(start[column], start[column + 1]):
            entry_at[rows[entry]] = entry
    else:
        for at in range(first, end):
            entry_at[listed[at]] = entry_of(start, rows, head, column, listed[at])


@kernel
def entries_of(pattern: Pattern, rows: Ints, columns: Ints) -> Ints:
    entries = np.empty(len(rows), np.uint32)
    for index in range(len(rows)):
        entries[index] = entry_of(
            pattern.start, pattern.rows, pattern.head, rows[index], columns[index]
        )
    return entries
