"""Kernels for each row's log probability of its votes, and the slopes of that.

With F the logistic curve, F(b) − F(a) = F(b) · F(−a) · (1 − exp(a − b)). So under the logit link a
row's likelihood is a binomial at each cutpoint, between the two levels beside it, times a factor
for each gap. Counts are shaped (level, row).
"""

import math

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.sampling.compiled import kernel
from shelfwise.sampling.vector_math import exp64, log64

_FAR = 300.0  # logits; beyond it the odds overflow, and the density is as good as 0
_BLOCK = 512  # rows whose working arrays stay in the cache


@kernel
def shared_gaps(
    counts: Floats,
    signs: Floats,
    predictor: Floats,
    log_gaps: Floats,
    slope: Floats,
    totals: Floats,
) -> float:
    """The short cut for logits with the same gaps in every row. Returns the sum of the rows.

    `totals` gets the slope for each log gap.
    """
    rows, gaps = len(predictor), np.exp(log_gaps)
    odds, value, too_far = np.empty(rows), 0.0, gaps.sum() > _FAR
    for row in range(rows):
        odds[row] = exp64(predictor[row])
        too_far |= abs(predictor[row]) > _FAR
        slope[row] = 0
    totals[:] = 0
    for level in range(len(signs)):
        lower, upper, cutpoint = counts[level], counts[level + 1], 0.0
        for gap in range(len(gaps)):
            cutpoint += signs[level, gap] * gaps[gap]
        handicap, surprises, inner = np.exp(-cutpoint), 0.0, 0.0
        for row in range(rows):
            votes, norm = lower[row] + upper[row], 1 + odds[row] * handicap
            value += upper[row] * (predictor[row] - cutpoint) - votes * log64(norm)
            surprise = votes / norm - lower[row]
            slope[row] += surprise
            surprises += surprise
            inner += upper[row]
        for gap in range(len(gaps)):
            totals[gap] -= signs[level, gap] * gaps[gap] * surprises
        if level < len(gaps):
            value += inner * np.log(-np.expm1(-gaps[level]))
            totals[level] += inner * gaps[level] / np.expm1(gaps[level])
    return -np.inf if too_far else value


@kernel
def own_gaps(counts: Floats, signs: Floats, probit: bool, state: Floats, values: Floats) -> None:
    """`state` holds each row's predictor and then its log gaps. The slopes overwrite it."""
    cutpoints, rows = state.shape
    # Unpacked from one array, these would lose their layout, and every loop would gather.
    gaps, by_gap = np.empty((cutpoints, _BLOCK)), np.empty((cutpoints, _BLOCK))
    above, by_cutpoint = np.empty((cutpoints, _BLOCK)), np.empty((cutpoints, _BLOCK))
    for first in range(0, rows, _BLOCK):
        size = min(_BLOCK, rows - first)
        predictor, block = state[0][first:], values[first : first + size]
        for row in range(size):
            above[0, row], block[row] = predictor[row], 0
        for gap in range(cutpoints - 1):
            log_gaps, sign = state[gap + 1][first:], signs[0, gap]
            for row in range(size):
                gaps[gap, row] = exp64(log_gaps[row])
                above[0, row] -= sign * gaps[gap, row]
        for gap in range(cutpoints - 1):
            lower, upper, widths = above[gap], above[gap + 1], gaps[gap]
            for row in range(size):
                upper[row] = lower[row] - widths[row]

        if probit:
            _probit(counts, first, above, block, by_cutpoint, by_gap)
        else:
            _logit(counts, first, above, gaps, block, by_cutpoint, by_gap)

        for gap in range(cutpoints - 2, -1, -1):  # to sums over a cutpoint and all that follow it
            lower, upper = by_cutpoint[gap], by_cutpoint[gap + 1]
            for row in range(size):
                lower[row] += upper[row]
        for row in range(size):
            predictor[row] = by_cutpoint[0, row]
        for gap in range(cutpoints - 1):
            slope, sign = state[gap + 1][first:], signs[0, gap]
            for row in range(size):
                pushed = sign * by_cutpoint[0, row] + by_cutpoint[gap + 1, row]
                slope[row] = gaps[gap, row] * (by_gap[gap, row] - pushed)


@kernel
def _logit(
    counts: Floats,
    first: int,
    above: Floats,
    gaps: Floats,
    values: Floats,
    by_cutpoint: Floats,
    by_gap: Floats,
) -> None:
    for level in range(len(above)):
        lower, upper = counts[level][first:], counts[level + 1][first:]
        heights, slope = above[level], by_cutpoint[level]
        for row in range(len(values)):
            votes, norm = lower[row] + upper[row], 1 + exp64(heights[row])
            value = upper[row] * heights[row] - votes * log64(norm)
            values[row] += value if abs(heights[row]) < _FAR else -np.inf
            slope[row] = votes / norm - lower[row]
    for gap in range(len(above) - 1):
        inner, widths, slope = counts[gap + 1][first:], gaps[gap], by_gap[gap]
        for row in range(len(values)):
            inside = max(1 - exp64(-widths[row]), 1e-200)
            values[row] += inner[row] * log64(inside)
            slope[row] = inner[row] * (1 - inside) / inside


@kernel
def _probit(
    counts: Floats, first: int, above: Floats, values: Floats, by_cutpoint: Floats, by_gap: Floats
) -> None:
    by_cutpoint[:], by_gap[:], last = 0, 0, len(above)
    for level in range(last + 1):
        for row in range(len(values)):
            votes = counts[level, first + row]
            if votes == 0:
                continue
            high = above[level - 1, row] if level else np.inf
            low = above[level, row] if level < last else -np.inf
            side = math.sqrt(0.5) if high + low > 0 else -math.sqrt(0.5)  # the accurate tail
            share = abs(math.erfc(side * low) - math.erfc(side * high)) / 2
            values[row] += votes * np.log(share)
            pull = votes / (share * math.sqrt(2 * math.pi))
            if level:
                by_cutpoint[level - 1, row] += pull * np.exp(-high * high / 2)
            if level < last:
                by_cutpoint[level, row] -= pull * np.exp(-low * low / 2)
