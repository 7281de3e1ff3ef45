"""`exp` and `log` as polynomials, because a loop that calls the C library's does not vectorise.

Each is accurate to a few units in the last place. `exp` saturates where it would overflow or
underflow, and `log` expects a positive, finite, normal number.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from shelfwise.sampling.compiled import inlined

Scalar = Callable[[Any], Any]

_LIMIT = 1021 * math.log(2)
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_LN2, _PER_LN2 = math.log(2), 1 / math.log(2)


@inlined
def exp64(x: Any) -> Any:
    x = _LIMIT if x > _LIMIT else x
    x = -_LIMIT if x < -_LIMIT else x
    twos = np.rint(x * _PER_LN2)
    rest, total = x - twos * _LN2, 0.0
    for coefficient in _TAYLOR:
        total = total * rest + coefficient
    return total * np.int64((np.int32(twos) + 1023) << 52).view(np.float64)


def _make_log(real: Any, integer: Any, terms: int) -> Scalar:
    mantissa_bits = integer(np.finfo(real).nmant)
    root_half = real(math.sqrt(0.5)).view(integer)
    ln2, one = real(math.log(2)), real(1)
    atanh_series = tuple(real(2 / (2 * term + 1)) for term in range(terms - 1, -1, -1))

    def log(x: Any) -> Any:
        bits = real(x).view(integer)
        twos = integer(integer(bits - root_half) >> mantissa_bits)
        near_one = integer(bits - (twos << mantissa_bits)).view(real)
        ratio = (near_one - one) / (near_one + one)
        square = ratio * ratio
        total = real(0)
        for coefficient in atanh_series:
            total = total * square + coefficient
        return real(np.int32(twos)) * ln2 + ratio * total

    return inlined(log)


log32 = _make_log(np.float32, np.int32, terms=4)
log64 = _make_log(np.float64, np.int64, terms=10)
