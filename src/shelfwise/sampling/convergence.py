"""Rank-normalised R-hat and effective sample sizes (Vehtari et al. 2021).

ArviZ gives the same figures one parameter at a time. These run between rounds of sampling, so they
take all parameters at once.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from shelfwise.arrays import Floats

MAX_RHAT = 1.01
MIN_ESS = 400


@dataclass(frozen=True)
class Convergence:
    """One value a parameter."""

    rhat: Floats
    bulk_ess: Floats
    tail_ess: Floats

    @property
    def least_ess(self) -> float:
        return float(np.minimum(self.bulk_ess, self.tail_ess).min())

    @property
    def converged(self) -> bool:
        return bool(self.rhat.max() <= MAX_RHAT and self.least_ess >= MIN_ESS)


def assess(draws: Floats) -> Convergence:
    """Judge draws shaped (chain, draw, parameter). A parameter that never moves fails."""
    half = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :half], draws[:, -half:]])
    split = np.ascontiguousarray(halves.transpose(2, 0, 1))  # parameter, half chain, draw
    low, median, high = np.quantile(split, [0.05, 0.5, 0.95], axis=(1, 2), keepdims=True)
    scores = _normal_scores(split)
    with np.errstate(divide="ignore", invalid="ignore"):
        rhat = np.maximum(_rhat(scores), _rhat(_normal_scores(np.abs(split - median))))
        tail_ess = np.minimum(_ess(split <= low), _ess(split <= high))
        return Convergence(
            rhat=np.nan_to_num(rhat, nan=np.inf, posinf=np.inf),
            bulk_ess=np.nan_to_num(_ess(scores)),
            tail_ess=np.nan_to_num(tail_ess),
        )


def _normal_scores(split: Floats) -> Floats:
    flat = split.reshape(len(split), -1)
    size = flat.shape[1]
    by_doubled_rank = ndtri((np.arange(2 * size - 1) / 2 + 5 / 8) / (size + 1 / 4))
    scores = np.empty(flat.shape)
    for values, row in zip(flat, scores, strict=True):
        # Rejected moves repeat a value; ties share their mean rank.
        _, position, ties = np.unique(values, return_inverse=True, return_counts=True)
        row[:] = by_doubled_rank[2 * np.cumsum(ties) - ties - 1][position]
    return scores.reshape(split.shape)


def _rhat(split: Floats) -> Floats:
    length = split.shape[2]
    within = split.var(axis=2, ddof=1).mean(axis=1)
    return np.sqrt((length - 1) / length + split.mean(axis=2).var(axis=1, ddof=1) / within)


def _ess(split: np.ndarray) -> Floats:
    _, chains, length = split.shape
    means = split.mean(axis=2, keepdims=True)
    spectrum = np.fft.rfft((split - means).astype(np.float32), 2 * length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    autocovariance = np.fft.irfft(power)[:, : length - length % 2] / length
    within = autocovariance[:, :1] * length / (length - 1)
    correlation = 1 - (within - autocovariance) / (autocovariance[:, :1] + means.var(1, ddof=1))
    correlation[:, 0] = 1
    # Geyer's initial monotone sequence, plus the next even lag if it is positive.
    pairs = np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1)
    stop = np.minimum((pairs > 0).sum(axis=1), pairs.shape[1] - 1)
    next_lag = correlation[np.arange(len(split)), 2 * stop]
    time = 2 * np.maximum(pairs, 0).sum(axis=1) - 1 + np.maximum(next_lag, 0)
    return chains * length / np.maximum(time, 1 / np.log10(chains * length))
