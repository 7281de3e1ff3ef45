"""The elements of a matrix's inverse that lie on its factor's pattern (Takahashi et al. 1973)."""

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.sampling.compiled import borrowing, kernel
from shelfwise.sampling.latent.cholesky import shape_of
from shelfwise.sampling.latent.pattern import Pattern
from shelfwise.sampling.latent.strips import STRIP, filled, load, pointer, store, total


@kernel
def selected_inverse(pattern: Pattern, factor: Floats) -> Floats:
    inverse, front = np.zeros(len(factor)), np.empty(pattern.tallest**2)
    for panel in range(len(pattern.first) - 2, -1, -1):
        first, width, _, _, height = shape_of(pattern, panel)
        span = slice(pattern.start[first], pattern.start[first + width])
        _gather(pattern, panel, inverse, front)
        among_rows = front[: height * height].reshape(height, height)
        np.dot(
            factor[span].reshape(width, height), among_rows, inverse[span].reshape(width, height)
        )
        _finish(factor[span], inverse[span], width, height)
    return inverse


@borrowing
def _gather(pattern: Pattern, panel: int, inverse: Floats, room: Floats) -> None:
    """The inverse among the rows below a panel's own, as a whole square with 0 elsewhere."""
    _, width, top, count, height = shape_of(pattern, panel)
    front = pointer(room, 0)
    for at in range(0, height * height, STRIP):
        store(front, at, filled(0))
    for one in range(width, count):
        source = pointer(inverse, pattern.start[pattern.rows[top + one]])
        places = pointer(pattern.places, pattern.place_start[top + one])
        for other in range(one, count):
            front[one * height + other] = front[other * height + one] = source[places[other]]


@borrowing
def _finish(panel: Floats, result: Floats, width: int, height: int) -> None:
    """`result` holds what the rows below add. It gets both sides of the diagonal."""
    factor, inverse = pointer(panel, 0), pointer(result, 0)
    for column in range(width - 1, -1, -1):
        here, reciprocal = column * height, factor[column * (height + 1)]
        for at in range(width & -STRIP, height, STRIP):
            added = load(inverse, here + at)
            for later in range(column + 1, width):
                added += load(inverse, later * height + at) * factor[here + later]
            store(inverse, here + at, added * -reciprocal)
        # Rows up to this column's are still 0 in the later columns, and then in this one.
        for later in range(width - 1, column - 1, -1):
            added = filled(0)
            for at in range(column & -STRIP, height, STRIP):
                added += load(inverse, later * height + at) * load(factor, here + at)
            inverse[here + later] = reciprocal * ((later == column) * reciprocal - total(added))
        for later in range(column + 1, width):
            inverse[later * height + column] = inverse[here + later]
