"""The ordered logit or probit likelihood of counts.

Its own parameters are a pivot among the cutpoints and the logs of the gaps between them, which stay
nearly Gaussian even when a level has no votes. A row's predictor has up to three kinds of part: its
quality; its spread, which narrows all its gaps about the pivot; and one that widens each gap.

Parts and own parameters map linearly to a row's *state*: its quality above the pivot, then its log
gaps. So whatever the votes cannot tell apart is a straight line, which a Gaussian can follow.
"""

from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, log_ndtr, logit, ndtri

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import kernel
from shelfwise.sampling.latent.model import Expansion
from shelfwise.sampling.latent.ordinal_rows import own_gaps, shared_gaps


class OrdinalOutcome(NamedTuple):
    counts: Floats  # level, row
    items: Ints  # of each row, numbered from 0
    gap_signs: Floats  # cutpoint, gap: how the gaps add up to each cutpoint from the pivot
    by_part: Floats  # state, part
    by_own: Floats  # state, own parameter
    own_in_parts: Floats  # part, own parameter
    cutpoint_mean: float
    cutpoint_sd: float
    probit: bool

    @classmethod
    def of(
        cls,
        counts: Floats,
        cutpoint_mean: float,
        cutpoint_sd: float,
        *,
        parts: int = 1,
        probit: bool = False,
        items: Ints | None = None,
    ) -> Self:
        """From counts shaped (row, level). `parts` is 1, 2, or 2 and one for each gap."""
        totals = counts.sum(axis=0).astype(float)
        size, beside = len(totals) - 1, totals[1:] + totals[:-1]
        if parts == 1:
            pivot, items = np.eye(size)[beside.argmax()], np.zeros(len(counts), int)
        else:  # where a typical row's votes say separate things of its quality and its spread
            below = np.cumsum(totals + 0.5)[:-1] / np.sum(totals + 0.5)
            pivot = beside * below * (1 - below)
        above_gap = np.tri(size, size - 1, k=-1)

        by_part, own_in_parts = np.zeros((size, parts)), np.zeros((parts, size))
        by_part[0, 0], by_part[1:, 1:2], own_in_parts[0, 0] = 1, -1, -1
        if parts == 2:
            own_in_parts[1, 1:] = -(totals[1:-1] + 1) / np.sum(totals[1:-1] + 1)
        elif parts > 2:
            by_part[1:, 2:] = own_in_parts[2:, 1:] = np.eye(size - 1)
        return cls(
            counts=np.ascontiguousarray(counts.T, dtype=float),
            items=np.arange(len(counts)) if items is None else items.astype(int),
            gap_signs=above_gap - pivot @ above_gap / pivot.sum(),
            by_part=by_part,
            by_own=np.diag([-1.0, *np.ones(size - 1)]) - by_part @ own_in_parts,
            own_in_parts=own_in_parts,
            cutpoint_mean=float(cutpoint_mean),
            cutpoint_sd=float(cutpoint_sd),
            probit=probit,
        )

    def own_design(self) -> sparse.csr_array:
        parts = np.arange(len(self.own_in_parts)).repeat(self.counts.shape[1])
        return sparse.csr_array(self.own_in_parts)[parts]

    def reordered(self, rows: Ints) -> Self:
        return self._replace(counts=self.counts.take(rows, axis=1), items=self.items[rows])

    def linked_parts(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.own_in_parts)), 2))

    def start(self) -> Floats:
        totals = self.counts.sum(axis=1) + 0.5
        below = np.cumsum(totals)[:-1] / totals.sum()
        return self.state_at((ndtri if self.probit else logit)(below)) * self._own_signs()

    def _own_signs(self) -> Floats:
        return np.array([-1.0, *np.ones(len(self.gap_signs) - 1)])

    def state_at(self, cutpoints: Floats) -> Floats:
        """Of a row whose terms are all 0. The cutpoints are on the last axis."""
        gaps = np.maximum(np.diff(cutpoints), 1e-12)  # kept draws are rounded
        pivot = cutpoints[..., 0] - gaps @ self.gap_signs[0]
        return np.concatenate([-pivot[..., None], np.log(gaps)], axis=-1)

    def reported(self, own: Floats) -> Floats:
        """The cutpoints."""
        return own[:, :1] + (np.exp(own[:, None, 1:]) * self.gap_signs).sum(axis=2)

    def log_density(
        self, predictor: Floats, own: Floats, slope: Floats, own_slope: Floats
    ) -> float:
        return _log_density(self, predictor, own, slope, own_slope)

    def row_terms(self, state: Floats) -> tuple[Floats, Floats]:
        """Each row's log probability of its votes in one given order, and the slopes of that."""
        values, slopes = np.empty(state.shape[1]), np.array(state, float, order="C")
        own_gaps(self.counts, self.gap_signs, self.probit, slopes, values)
        return values, slopes

    def curvature(self, state: Floats, slopes: Floats) -> Floats:
        """Shaped (state, state, row), and never negative in any direction."""
        gaps, size = np.exp(state[1:]), len(state)
        above = state[0] - self.gap_signs @ gaps
        of_cutpoint, of_gap = (_probit_bends if self.probit else _logit_bends)(
            self.counts, above, gaps
        )
        signs = np.column_stack([np.ones(size), -self.gap_signs])
        lengths = np.vstack([np.ones(state.shape[1]), gaps])
        curvature = np.tensordot(signs[:, :, None] * signs[:, None], of_cutpoint, (0, 0))
        curvature *= lengths[:, None]
        curvature *= lengths
        # The bend of exp can be negative in one row, so it is shared among an item's rows.
        votes = self.counts.sum(axis=0)
        share = votes / np.maximum(np.bincount(self.items, votes), 1)[self.items]
        for gap, bend in enumerate(of_gap * gaps**2 - slopes[1:], start=1):
            curvature[gap, gap] += np.maximum(np.bincount(self.items, bend), 0)[self.items] * share
        return curvature

    def expand(self, predictor: Floats, own: Floats) -> Expansion:
        slope, own_slope = np.empty_like(predictor), np.empty_like(own)
        value = self.log_density(predictor, own, slope, own_slope)
        parts = len(self.own_in_parts)
        state = self.by_part @ predictor.reshape(parts, -1) + (self.by_own @ own)[:, None]
        curvature = self.curvature(state, self.row_terms(state)[1])
        with_parts = np.tensordot(self.by_part, curvature, (0, 0))  # part, state, row
        of_parts, mixed = self.by_part.T @ with_parts, self.by_own.T @ with_parts
        total = curvature.sum(axis=2)
        cutpoints = np.column_stack([np.ones(len(own)), self.gap_signs * np.exp(own[1:])])
        # Where a log gap's slope is 0, its Jacobian leaves it a curvature of at least 1.
        floor = np.maximum(1 - total.diagonal()[1:], 0)
        own_curvature = (
            self.by_own.T @ total @ self.by_own
            + cutpoints.T @ cutpoints / self.cutpoint_sd**2
            + np.diag([0, *floor])
        )
        return Expansion(
            value,
            slope,
            np.einsum("ppr->pr", of_parts).ravel(),
            own_slope,
            own_curvature,
            mixed.transpose(0, 2, 1).reshape(len(predictor), -1),
            np.array([of_parts[pair] for pair in self.linked_parts()]),
        )


def _logit_bends(counts: Floats, above: Floats, gaps: Floats) -> tuple[Floats, Floats]:
    """The curvature is a sum of squares: one for each cutpoint, and one for each gap."""
    chance = expit(above)
    of_gap = counts[1:-1] * np.exp(-gaps) / np.expm1(-gaps) ** 2
    return (counts[1:] + counts[:-1]) * chance * (1 - chance), of_gap


def _probit_bends(counts: Floats, above: Floats, _: Floats) -> tuple[Floats, Floats]:
    edge = np.full((1, above.shape[1]), np.inf)
    high, low = np.vstack([edge, above]), np.vstack([above, -edge])
    near, far = log_ndtr(np.minimum(high, -low)), log_ndtr(np.minimum(low, -high))
    log_share = near + np.log(np.maximum(-np.expm1(far - near), 1e-100))
    log_height = -(above**2 + np.log(2 * np.pi)) / 2
    down, up = np.exp(log_height - log_share[:-1]), np.exp(log_height - log_share[1:])
    of_gap = counts[1:-1] * up[:-1] * down[1:]
    of_cutpoint = counts[:-1] * down * (down - above) + counts[1:] * up * (up + above)
    of_cutpoint[:-1] -= of_gap
    of_cutpoint[1:] -= of_gap
    return np.maximum(of_cutpoint, 0), of_gap


@kernel
def _mix(weights: Floats, sources: Floats, target: Floats) -> None:
    for source in range(len(weights)):
        weight, values = weights[source], sources[source]
        if weight != 0:
            for row in range(len(target)):
                target[row] += weight * values[row]


@kernel
def _log_density(
    outcome: OrdinalOutcome, predictor: Floats, own: Floats, slope: Floats, own_slope: Floats
) -> float:
    counts, signs, size = outcome.counts, outcome.gap_signs, len(own)
    parts, rows = len(outcome.own_in_parts), counts.shape[1]
    own_slope[:] = 0
    if parts == 1 and not outcome.probit:
        value = shared_gaps(counts, signs, predictor, own[1:], slope, own_slope[1:])
    else:
        state, values = np.empty((size, rows)), np.empty(rows)
        for index in range(size):
            level = 0.0
            for other in range(size):
                level += outcome.by_own[index, other] * own[other]
            state[index][:] = level
            _mix(outcome.by_part[index], predictor.reshape(parts, rows), state[index])
        own_gaps(counts, signs, outcome.probit, state, values)
        value, slope[:] = values.sum(), 0
        for part in range(parts):
            _mix(outcome.by_part[:, part], state, slope[part * rows : (part + 1) * rows])
        for index in range(size):
            total = state[index].sum()
            for other in range(size):
                own_slope[other] += outcome.by_own[index, other] * total

    for cutpoint in range(size):
        score = own[0] - outcome.cutpoint_mean
        for gap in range(size - 1):
            score += signs[cutpoint, gap] * np.exp(own[gap + 1])
        pull = score / outcome.cutpoint_sd**2
        value -= score * pull / 2
        own_slope[0] -= pull
        for gap in range(size - 1):
            own_slope[gap + 1] -= pull * signs[cutpoint, gap] * np.exp(own[gap + 1])
    for gap in range(1, size):  # the Jacobian
        value += own[gap]
        own_slope[gap] += 1
    return value
