import numba
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from shelfwise.sampling.choice.lanes import (
    LANES,
    as_lanes,
    exp,
    from_lanes,
    larger,
    sqrt,
    to_lanes,
)


def test_arithmetic_agrees_with_numpy():
    @numba.njit
    def calculate(table):
        rows = as_lanes(table)
        for row in range(len(rows)):
            x = rows[row, 0]
            rows[row, 1] = exp(x)
            rows[row, 2] += 3 / sqrt(x * x + 1) - larger(x, 0.5)

    x = np.linspace(-40, 40, 50 * LANES, dtype=np.float32)
    packed = to_lanes(np.column_stack([x, x, np.ones_like(x)]))
    calculate(packed)
    _, exponential, mixed = from_lanes(packed).T
    assert_allclose(exponential, np.exp(x.astype(float)), rtol=4e-6)
    assert_allclose(mixed, 1 + 3 / np.hypot(x, 1) - np.maximum(x, 0.5), rtol=1e-6, atol=1e-6)


def test_packing_is_aligned_and_reversible():
    values = np.arange(2 * LANES * 6, dtype=np.float32).reshape(-1, 2, 3)
    packed = to_lanes(values)
    assert packed.ctypes.data % 64 == 0
    assert_array_equal(packed[1, :, :, 2], values[LANES + 2])
    assert_array_equal(from_lanes(packed), values)
