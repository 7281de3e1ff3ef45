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


def _make_exp(real: Any, integer: Any, degree: int) -> Scalar:
    info = np.finfo(real)
    mantissa_bits, bias = integer(info.nmant), integer(info.maxexp - 1)
    limit = real((info.maxexp - 3) * math.log(2))
    ln2, per_ln2 = real(math.log(2)), real(1 / math.log(2))
    taylor = tuple(real(1 / math.factorial(power)) for power in range(degree, -1, -1))

    def exp(x: Any) -> Any:
        x = limit if x > limit else x
        x = -limit if x < -limit else x
        twos = np.rint(x * per_ln2)
        rest = x - twos * ln2
        total = real(0)
        for coefficient in taylor:
            total = total * rest + coefficient
        return total * integer((np.int32(twos) + bias) << mantissa_bits).view(real)

    return inlined(exp)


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


exp32 = _make_exp(np.float32, np.int32, degree=6)
exp64 = _make_exp(np.float64, np.int64, degree=12)
log32 = _make_log(np.float32, np.int32, terms=4)
log64 = _make_log(np.float64, np.int64, terms=10)
