"""What an item could cost. Its log price is a normal (what is unknown of it) plus a Student-t.

Each posterior draw gives such a distribution. Their mixture is matched by one more of the kind, in
which doubt about the scale fattens the tails. For a plain regression that is the textbook t.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import digamma, gammaln, ndtr, ndtri, softmax

from shelfwise.arrays import Floats, Ints

NORMAL_DF = 1e6  # as good as infinite
_STEPS = np.arange(-11, 4.1, 0.75)  # in sds of the log precision, whose left tail is long


def _precisions(df: Floats) -> tuple[Floats, Floats]:
    """A t as a mixture of normals: their precisions and weights, on a new last axis."""
    half = df[..., None] / 2
    steps = np.zeros(1) if df.min() >= NORMAL_DF else _STEPS
    logs = steps / np.sqrt(half - 0.4)
    return np.exp(logs), softmax(half * (logs - np.exp(logs)), axis=-1)


def log_density(gap: Floats, variance: Floats, scale: Floats, df: float) -> Floats:
    """Of a normal of that variance plus a t of that scale, `gap` from their centre."""
    precisions, weights = _precisions(np.array(df))
    exponent, square, total = -(gap**2) / 2, scale**2, np.zeros(len(gap), np.float32)
    peak = exponent / (variance + square / precisions[0])  # the widest normal's is the largest
    for precision, weight in zip(precisions, weights, strict=True):
        inverse = 1 / (variance + square / precision)
        # In single precision NumPy's exp and sqrt are several times as fast.
        height = np.exp((exponent * inverse - peak).astype(np.float32))
        total += np.float32(weight) * height * np.sqrt(inverse.astype(np.float32))
    mixed = peak + np.log(np.maximum(total, 1e-37) / np.sqrt(2 * np.pi))
    if df >= NORMAL_DF:
        return mixed
    # Far out the mixture runs out of wide normals, and the bare t is a closer bound from below.
    bare = gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(np.pi * df * scale**2) / 2
    bare -= (df + 1) / 2 * np.log1p((gap / scale) ** 2 / df)
    return np.where(gap**2 > 25 * (variance + scale**2), np.maximum(mixed, bare), mixed)


def draw_moments(centre: Floats, variance: Floats, scale: Floats, df: Floats | float) -> Floats:
    """What `Predictive.matching` needs averaged over the draws, on a new first axis."""
    if np.min(df) >= NORMAL_DF:  # the two normals add, and the doubt about their sum is a scale's
        variance, scale = 0 * variance, np.sqrt(variance + scale**2)
    log_scale = np.log(scale) + _log_widening(df)
    return np.stack(
        np.broadcast_arrays(centre, centre**2 + variance, log_scale, log_scale**2, 1 / (df - 1))
    )


def _log_widening(df: Floats | float) -> Floats:
    """The mean log sd of the normals that a standard t mixes."""
    return (np.log(df / 2) - digamma(df / 2)) / 2


@dataclass(frozen=True)
class Predictive:
    """One value a row, in log reference money."""

    centre: Floats
    variance: Floats
    scale: Floats
    df: Floats

    @classmethod
    def matching(cls, moments: Floats) -> Self:
        """A t's log sd has a variance near 1 / (2 (df − 1)), to which the scale's own adds."""
        centre, square, log_scale, log_square, tail = moments
        df = 1 + 1 / (tail + 2 * np.maximum(log_square - log_scale**2, 0))
        scale = np.exp(log_scale - _log_widening(df))
        return cls(centre, np.maximum(square - centre**2, 0), scale, df)

    def __getitem__(self, rows: slice | Ints) -> "Predictive":
        return Predictive(self.centre[rows], self.variance[rows], self.scale[rows], self.df[rows])

    @cached_property
    def _mixture(self) -> tuple[Floats, Floats]:
        precisions, weights = _precisions(self.df)
        return np.sqrt(self.variance[:, None] + self.scale[:, None] ** 2 / precisions), weights

    def cdf(self, values: Floats) -> Floats:
        sds, weights = self._mixture
        return np.minimum((weights * ndtr((values - self.centre)[:, None] / sds)).sum(axis=1), 1)

    def reach(self, level: float) -> Floats:
        """From the centre up to a quantile. The CDF is concave there, so Newton is safe."""
        sds, weights = self._mixture
        reach = ndtri(level) / np.sqrt((weights / sds**2).sum(axis=1))  # too short
        for _ in range(30):
            slope = (weights / sds * np.exp(-((reach[:, None] / sds) ** 2) / 2)).sum(axis=1)
            step = (level - self.cdf(self.centre + reach)) * np.sqrt(2 * np.pi) / slope
            reach = reach + step
            if np.all(np.abs(step) < 3e-3 * reach):
                break
        return reach
