"""The ordered logit likelihood of counts.

With F the logistic curve, F(b) − F(a) = F(b) · F(−a) · (1 − exp(a − b)). So a row's likelihood is a
binomial at each cutpoint, between the two levels beside it, times a factor for each gap.

Its own parameters are the best-determined cutpoint (the anchor) and the logs of the gaps, which
stay nearly Gaussian even when a level has no votes.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, gammaln, logit

from shelfwise.arrays import Floats
from shelfwise.sampling.compiled import kernel
from shelfwise.sampling.latent.model import Expansion
from shelfwise.sampling.vector_math import exp64, log64

_FAR = 300.0  # logits; beyond it the odds overflow, and the density is as good as 0


class OrdinalOutcome(NamedTuple):
    counts: Floats  # level, row
    inner_totals: Floats  # votes for each level that lies between two cutpoints
    gap_signs: Floats  # cutpoint, gap: how the gaps add up to each cutpoint from the anchor
    cutpoint_mean: float
    cutpoint_sd: float

    @classmethod
    def of(cls, counts: Floats, cutpoint_mean: float, cutpoint_sd: float) -> Self:
        """From counts shaped (row, level)."""
        totals = counts.sum(axis=0).astype(float)
        anchor = np.argmax(totals[1:] + totals[:-1])
        above_gap = np.tri(len(totals) - 1, len(totals) - 2, k=-1)
        return cls(
            counts=np.ascontiguousarray(counts.T, dtype=float),
            inner_totals=totals[1:-1],
            gap_signs=above_gap - above_gap[anchor],
            cutpoint_mean=float(cutpoint_mean),
            cutpoint_sd=float(cutpoint_sd),
        )

    def own_design(self) -> sparse.csr_array:
        """The predictor is measured from the anchor."""
        return sparse.csr_array(
            -np.ones((self.counts.shape[1], 1)) * np.eye(1, len(self.gap_signs))
        )

    def start(self) -> Floats:
        totals = self.counts.sum(axis=1) + 0.5
        cutpoints = logit(np.cumsum(totals)[:-1] / totals.sum())
        gaps = np.diff(cutpoints)
        return np.concatenate([[cutpoints[0] - self.gap_signs[0] @ gaps], np.log(gaps)])

    def log_density(
        self, predictor: Floats, own: Floats, slope: Floats, own_slope: Floats
    ) -> float:
        return _log_density(self, predictor, own, slope, own_slope)

    def expand(self, predictor: Floats, own: Floats) -> Expansion:
        slope, own_slope = np.empty_like(predictor), np.empty_like(own)
        value = self.log_density(predictor, own, slope, own_slope)
        gaps = np.exp(own[1:])
        above = expit(predictor - (self.gap_signs @ gaps)[:, None])
        information = (self.counts[1:] + self.counts[:-1]) * above * (1 - above)
        by_gap = np.column_stack([np.zeros(len(own)), self.gap_signs * gaps])
        by_own = by_gap + np.eye(1, len(own))
        # The 1 is what the bend of exp adds where the slope is 0.
        widths = 1 + self.inner_totals * (gaps / 2 / np.sinh(gaps / 2)) ** 2
        own_curvature = (
            by_gap.T * information.sum(axis=1) @ by_gap
            + by_own.T @ by_own / self.cutpoint_sd**2
            + np.diag([0, *widths])
        )
        mixed = -information.T @ by_gap
        return Expansion(value, slope, information.sum(axis=0), own_slope, own_curvature, mixed)

    def reported(self, own: Floats) -> Floats:
        """The cutpoints."""
        return own[:, :1] + (np.exp(own[:, None, 1:]) * self.gap_signs).sum(axis=2)

    def row_terms(self, predictor: Floats, cutpoints: Floats) -> tuple[Floats, Floats]:
        """Each row's log probability, less `log_orderings`, and its slope."""
        values, slope = np.empty_like(predictor), np.empty_like(predictor)
        _binomials(self.counts, predictor, cutpoints, values, slope)
        return values + np.log(-np.expm1(-np.diff(cutpoints))) @ self.counts[1:-1], slope

    def log_orderings(self) -> Floats:
        """Each row's multinomial coefficient."""
        return gammaln(self.counts.sum(axis=0) + 1) - gammaln(self.counts + 1).sum(axis=0)


@kernel
def _binomials(
    counts: Floats, predictor: Floats, cutpoints: Floats, values: Floats, slope: Floats
) -> Floats:
    """Fill in each row's value and slope, and return the slope for each cutpoint."""
    odds = np.empty(len(predictor))
    for row in range(len(predictor)):
        odds[row] = exp64(predictor[row])
        values[row] = slope[row] = 0
    cutpoint_slope = np.empty(len(cutpoints))
    for level in range(len(cutpoints)):
        lower, upper, cutpoint = counts[level], counts[level + 1], cutpoints[level]
        handicap, total = np.exp(-cutpoint), 0.0
        for row in range(len(predictor)):
            votes, norm = lower[row] + upper[row], 1 + odds[row] * handicap
            values[row] += upper[row] * (predictor[row] - cutpoint) - votes * log64(norm)
            surprise = votes / norm - lower[row]
            slope[row] += surprise
            total += surprise
        cutpoint_slope[level] = -total
    return cutpoint_slope


@kernel
def _log_density(
    outcome: OrdinalOutcome, predictor: Floats, own: Floats, slope: Floats, own_slope: Floats
) -> float:
    signs, size = outcome.gap_signs, len(own)
    from_anchor, values = np.zeros(size), np.empty(len(predictor))
    for gap in range(size - 1):
        for cutpoint in range(size):
            from_anchor[cutpoint] += signs[cutpoint, gap] * np.exp(own[gap + 1])
    cutpoint_slope = _binomials(outcome.counts, predictor, from_anchor, values, slope)
    value, too_far = 0.0, from_anchor[-1] - from_anchor[0] > _FAR
    for row in range(len(values)):
        value += values[row]
        too_far |= abs(predictor[row]) > _FAR

    own_slope[0] = 0
    for cutpoint in range(size):
        score = (own[0] + from_anchor[cutpoint] - outcome.cutpoint_mean) / outcome.cutpoint_sd
        value -= score * score / 2
        cutpoint_slope[cutpoint] -= score / outcome.cutpoint_sd
        own_slope[0] -= score / outcome.cutpoint_sd
    for gap in range(size - 1):
        width, votes = np.exp(own[gap + 1]), outcome.inner_totals[gap]
        value += votes * np.log(-np.expm1(-width)) + own[gap + 1]  # the last is the Jacobian
        by_width = votes / np.expm1(width)
        for cutpoint in range(size):
            by_width += signs[cutpoint, gap] * cutpoint_slope[cutpoint]
        own_slope[gap + 1] = by_width * width + 1
    return -np.inf if too_far else value
