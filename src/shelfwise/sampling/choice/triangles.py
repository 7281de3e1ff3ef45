"""The Cholesky factor of each household's precision, its solves and its derivative, in lanes.

A factor is a lower triangle `root`, with its diagonal kept apart as `reciprocal`. With dozens of
tastes these matrices outgrow the fastest cache, so columns are taken a panel at a time, and each
value that is loaded serves the whole panel.
"""

from typing import Any

from shelfwise.arrays import Floats
from shelfwise.sampling.choice.lanes import each, sqrt
from shelfwise.sampling.compiled import inlined

PANEL = 4  # columns; the arrays need this many spare rows and columns, which stay 0


@inlined
def _multiply(left: Any, right: Any, first: int, rows: range, inner: range, panel: Any) -> None:
    """panel[row, j] = Σ over `inner` of left[row, k] · right[first + j, k]. `rows` go in twos."""
    for row in rows:
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = each(0)
        for k in inner:
            a, b = left[row, k], left[row + 1, k]
            r0, r1 = right[first, k], right[first + 1, k]
            r2, r3 = right[first + 2, k], right[first + 3, k]
            a0, a1, a2, a3 = a0 + a * r0, a1 + a * r1, a2 + a * r2, a3 + a * r3
            b0, b1, b2, b3 = b0 + b * r0, b1 + b * r1, b2 + b * r2, b3 + b * r3
        upper, lower = panel[row], panel[row + 1]
        upper[0], upper[1], upper[2], upper[3] = a0, a1, a2, a3
        lower[0], lower[1], lower[2], lower[3] = b0, b1, b2, b3


@inlined
def factorise(precision: Floats, curvature: Any, root: Any, reciprocal: Any, panel: Any) -> None:
    """Of the sum of the population's precision and each household's curvature."""
    size = len(reciprocal)
    for first in range(0, size, PANEL):
        _multiply(root, root, first, range(first, size, 2), range(first), panel)
        for column in range(first, min(first + PANEL, size)):
            scale = each(0)
            for row in range(column, size):
                total = curvature[column, row] + precision[row, column] - panel[row, column - first]
                for other in range(first, column):
                    total -= root[row, other] * root[column, other]
                if row == column:
                    reciprocal[column] = scale = 1 / sqrt(total)
                else:
                    root[row, column] = total * scale


@inlined
def retrace_factor(root: Any, reciprocal: Any, vectors: Any, through: Any, panel: Any) -> None:
    """Reverse the factorisation.

    The gradient in root comes from its log determinant and two outer products of the `vectors`.
    It is the lower triangle of `through` · root, for the symmetric `through` that is solved for.
    """
    size = len(reciprocal)
    centre, deviation, slope, shift_slope = vectors[0], vectors[1], vectors[2], vectors[3]
    for first in range((size - 1) // PANEL * PANEL, -1, -PANEL):
        end = min(first + PANEL, size)
        # The panel's own rows need the rows below it, by symmetry.
        for top, bottom in (end, size), (first, end):
            _multiply(through, root.T, first, range(top, bottom, 2), range(end, size), panel)
            for column in range(end - 1, first - 1, -1):
                for row in range(bottom - 1, max(top, column) - 1, -1):
                    total = deviation[row] * slope[column] + shift_slope[row] * centre[column]
                    total += panel[row, column - first]
                    if row == column:
                        total += reciprocal[column]
                    for other in range(column + 1, end):
                        total += through[row, other] * root[other, column]
                    through[row, column] = through[column, row] = 0 - total * reciprocal[column]


@inlined
def solve(root: Any, reciprocal: Any, vector: Any) -> None:
    for row in range(len(reciprocal)):
        total = vector[row]
        for column in range(row):
            total -= root[row, column] * vector[column]
        vector[row] = total * reciprocal[row]


@inlined
def solve_transposed(root: Any, reciprocal: Any, vector: Any) -> None:
    for row in range(len(reciprocal) - 1, -1, -1):
        solved = vector[row] * reciprocal[row]
        vector[row] = solved
        for column in range(row):
            vector[column] -= root[row, column] * solved
