"""Products of a design's rows. Each row lists its columns in rising order."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import kernel
from shelfwise.sampling.latent.pattern import Pattern, locate
from shelfwise.sampling.latent.strips import pointer


class SparseRows(NamedTuple):
    start: Ints
    columns: Ints
    weights: Floats

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> Self:
        start, columns = (
            indices.astype(np.int32, copy=False).view(np.uint32)
            for indices in (matrix.indptr, matrix.indices)
        )
        return cls(start, columns, matrix.data)


@kernel
def cross_product(pattern: Pattern, design: SparseRows, row_weights: Floats) -> Floats:
    start, columns, weights = design
    product, place = np.zeros(pattern.start[-1]), np.empty(pattern.tallest, np.uint32)
    for row in range(len(row_weights)):
        first, end = start[row], start[row + 1]
        for one in range(first, end):
            weight = row_weights[row] * weights[one]
            column = pointer(product, locate(pattern, columns, first, one, end, place))
            for other in range(one, end):
                column[place[other - first]] += weight * weights[other]
    return product


@kernel
def quadratic_forms(pattern: Pattern, design: SparseRows, symmetric: Floats) -> Floats:
    """Of each row with a matrix on the pattern."""
    start, columns, weights = design
    forms, place = np.zeros(len(start) - 1), np.empty(pattern.tallest, np.uint32)
    for row in range(len(forms)):
        first, end = start[row], start[row + 1]
        for one in range(first, end):
            column = pointer(symmetric, locate(pattern, columns, first, one, end, place))
            total = -weights[one] * column[place[one - first]] / 2
            for other in range(one, end):
                total += weights[other] * column[place[other - first]]
            forms[row] += 2 * weights[one] * total
    return forms
