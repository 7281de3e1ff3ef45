"""The elements of a matrix's inverse that lie on its factor's pattern (Takahashi et al. 1973)."""

import numpy as np
from scipy import linalg, sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import kernel
from shelfwise.sampling.latent.pattern import Pattern, entry_of


def selected_inverse(pattern: Pattern, factor: Floats) -> Floats:
    size = len(pattern.start) - 1 - pattern.head
    tail, packed = slice(pattern.start[pattern.head], None), ~np.tri(size, k=-1, dtype=bool)
    dense = np.zeros((size, size))
    dense[packed] = factor[tail]
    np.fill_diagonal(dense, 1 / dense.diagonal())
    inverse = np.empty_like(factor)
    inverse[tail] = linalg.lapack.dpotri(dense.T, lower=True)[0].T[packed]
    _invert_head(pattern, factor, inverse)
    return inverse


@kernel
def _invert_head(pattern: Pattern, factor: Floats, inverse: Floats) -> None:
    start, rows, head = pattern.start, pattern.rows, pattern.head
    for column in range(head - 1, -1, -1):
        first, end = np.int64(start[column]), np.int64(start[column + 1])
        inverse[first:end] = 0
        for entry in range(first + 1, end):
            total = inverse[start[rows[entry]]] * factor[entry]
            for other in range(entry + 1, end):
                shared = inverse[entry_of(start, rows, head, rows[entry], rows[other])]
                total += shared * factor[other]
                inverse[other] += shared * factor[entry]
            inverse[entry] += total
        diagonal = factor[first]
        for entry in range(first + 1, end):
            inverse[entry] *= -factor[first]
            diagonal -= inverse[entry] * factor[entry]
        inverse[first] = diagonal * factor[first]


def row_variances(pattern: Pattern, inverse: Floats, design: sparse.csr_array) -> Floats:
    """The variance of each row's predictor, for a design whose cross product is on the pattern."""
    return _quadratic_forms(pattern, inverse, design.indptr, design.indices, design.data)


@kernel
def _quadratic_forms(
    pattern: Pattern, inverse: Floats, row_start: Ints, columns: Ints, weights: Floats
) -> Floats:
    start, rows, head = pattern.start, pattern.rows, pattern.head
    forms = np.zeros(len(row_start) - 1)
    for row in range(len(forms)):
        for one in range(row_start[row], row_start[row + 1]):
            total = weights[one] * inverse[start[columns[one]]] / 2
            for other in range(row_start[row], one):
                entry = entry_of(start, rows, head, columns[one], columns[other])
                total += weights[other] * inverse[entry]
            forms[row] += 2 * weights[one] * total
    return forms
