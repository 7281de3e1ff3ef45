"""The design as chains multiply by it: eight rows at a time, over all the columns that they use."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import kernel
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

_KEYS = 6  # columns of a row that decide its place


class RowStrips(NamedTuple):
    rows: int
    start: Ints  # of each strip's columns
    columns: Ints
    weights: Floats  # column of a strip, row; float32, since reading them takes most of the time

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> Self:
        rows, width = matrix.shape
        starts = np.pad(matrix.indptr, (0, -rows % STRIP), "edge")
        whole = matrix.data.astype(np.float32), matrix.indices, starts
        blocks = sparse.csr_array(whole, (len(starts) - 1, width)).tobsr((STRIP, 1))
        start, columns = blocks.indptr.astype(np.uint32), blocks.indices.astype(np.uint32)
        return cls(rows, start, columns, blocks.data.ravel())


def like_rows_together(matrix: sparse.csr_array) -> Ints:
    """An order in which neighbours share columns: by the rarest that could half fill a strip."""
    uses = np.bincount(matrix.indices, minlength=matrix.shape[1])
    by_rarity = np.argsort(np.where(uses < STRIP / 2, len(matrix.data), uses), kind="stable")
    ranked = matrix[:, by_rarity].sorted_indices()
    ranks, starts, ends = np.append(ranked.indices, 0), ranked.indptr[:-1], ranked.indptr[1:]
    return np.lexsort([ranks[np.minimum(starts + key, ends)] for key in range(_KEYS)][::-1])


@kernel
def multiply(design: RowStrips, effects: Floats) -> Floats:
    start, columns, weights = design.start, design.columns, pointer(design.weights, 0)
    predictor = np.empty(STRIP * (len(start) - 1))
    for strip in range(len(start) - 1):
        sums = filled(0)
        for entry in range(start[strip], start[strip + 1]):
            prefetch(weights, STRIP * np.int64(entry) + AHEAD)
            sums += load(weights, STRIP * np.int64(entry)) * effects[columns[entry]]
        store(pointer(predictor, 0), STRIP * strip, sums)
    return predictor[: design.rows]


@kernel
def add_transposed(design: RowStrips, by_row: Floats, by_effect: Floats) -> None:
    """`by_row` is padded to whole strips, with finite numbers."""
    start, columns, weights = design.start, design.columns, pointer(design.weights, 0)
    for strip in range(len(start) - 2, -1, -1):  # from where `multiply` has left the cache warm
        values = load(pointer(by_row, 0), STRIP * strip)
        for entry in range(np.int64(start[strip + 1]) - 1, np.int64(start[strip]) - 1, -1):
            prefetch(weights, STRIP * entry - AHEAD)
            by_effect[pointer(columns, entry)[0]] += total(load(weights, STRIP * entry) * values)
