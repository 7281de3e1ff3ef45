"""The elements of a matrix's inverse that lie on its factor's pattern (Takahashi et al. 1973)."""

import numpy as np
from scipy import linalg

from shelfwise.arrays import Floats
from shelfwise.sampling.compiled import kernel
from shelfwise.sampling.latent.pattern import Pattern, locate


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
    entry_at = np.empty(len(start), np.uint32)
    for column in range(head - 1, -1, -1):
        first, end = np.int64(start[column]), np.int64(start[column + 1])
        inverse[first:end] = 0
        for entry in range(first + 1, end):
            total = inverse[start[rows[entry]]] * factor[entry]
            locate(start, rows, head, rows, entry, start[column + 1], entry_at)
            for other in range(entry + 1, end):
                shared = inverse[entry_at[rows[other]]]
                total += shared * factor[other]
                inverse[other] += shared * factor[entry]
            inverse[entry] += total
        diagonal = factor[first]
        for entry in range(first + 1, end):
            inverse[entry] *= -factor[first]
            diagonal -= inverse[entry] * factor[entry]
        inverse[first] = diagonal * factor[first]
