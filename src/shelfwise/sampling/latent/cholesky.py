"""Factorise and solve on a fixed pattern. A factor stores the reciprocal of its diagonal."""

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.sampling.compiled import kernel
from shelfwise.sampling.latent.pattern import Pattern
from shelfwise.sampling.vector_math import log64


@kernel
def factorise(pattern: Pattern, values: Floats) -> float:
    """Overwrite a matrix with its factor L. Return log |L|, or NaN if it is not definite."""
    start, rows = pattern.start, pattern.rows
    work = np.empty(len(start) - 1)
    log_determinant = 0.0
    for column in range(pattern.head):
        first, end = start[column], start[column + 1]
        if pattern.update_start[column] < pattern.update_start[column + 1]:
            for entry in range(first, end):
                work[rows[entry]] = values[entry]
            for update in range(pattern.update_start[column], pattern.update_start[column + 1]):
                multiplier = values[pattern.update_entry[update]]
                for entry in range(pattern.update_entry[update], pattern.update_end[update]):
                    work[rows[entry]] -= multiplier * values[entry]
            for entry in range(first, end):
                values[entry] = work[rows[entry]]
        pivot = values[first]
        if not 0 < pivot < np.inf:
            return np.nan
        log_determinant += log64(pivot) / 2
        reciprocal = 1 / np.sqrt(pivot)
        for entry in range(first, end):
            values[entry] *= reciprocal
        values[first] = reciprocal
        for entry in range(pattern.tail_start[column], end):
            origin, multiplier = start[rows[entry]] - rows[entry], values[entry]
            for other in range(entry, end):
                values[origin + rows[other]] -= multiplier * values[other]
    return log_determinant + _factorise_tail(pattern, values)


@kernel
def _factorise_tail(pattern: Pattern, values: Floats) -> float:
    size = len(pattern.start) - 1 - pattern.head
    dense = np.zeros((size, size))
    for column in range(size):
        packed, unpacked = values[pattern.start[pattern.head + column] :], dense[column, column:]
        for row in range(size - column):
            unpacked[row] = packed[row]
    try:
        factor = np.linalg.cholesky(dense.T)
    except Exception:  # numba cannot catch anything narrower
        return np.nan
    log_determinant = 0.0
    for column in range(size):
        packed = values[pattern.start[pattern.head + column] :]
        for row in range(size - column):
            packed[row] = factor[column + row, column]
        log_determinant += np.log(packed[0])
        packed[0] = 1 / packed[0]
    return log_determinant


@kernel
def solve_lower(pattern: Pattern, factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with L⁻¹ vector."""
    start, rows = pattern.start, pattern.rows
    for column in range(pattern.head):
        value = vector[column] * factor[start[column]]
        for entry in range(start[column], start[column + 1]):
            vector[rows[entry]] -= value * factor[entry]
        vector[column] = value
    for column in range(pattern.head, len(vector)):
        value = vector[column] = vector[column] * factor[start[column]]
        below, entries = vector[column + 1 :], factor[start[column] + 1 :]
        for row in range(len(below)):
            below[row] -= value * entries[row]


@kernel
def solve_upper(pattern: Pattern, factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with L⁻ᵀ vector."""
    start, rows = pattern.start, pattern.rows
    for column in range(len(vector) - 1, pattern.head - 1, -1):
        below, entries = vector[column + 1 :], factor[start[column] + 1 :]
        value = vector[column]
        for row in range(len(below)):
            value -= below[row] * entries[row]
        vector[column] = value * factor[start[column]]
    for column in range(pattern.head - 1, -1, -1):
        value = vector[column]
        for entry in range(np.uint32(start[column] + 1), start[column + 1]):
            value -= vector[rows[entry]] * factor[entry]
        vector[column] = value * factor[start[column]]
