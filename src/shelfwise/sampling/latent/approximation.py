"""Fit the Gaussian that whitens a model's effects. With normal errors it is exact."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats
from shelfwise.sampling.latent.conditional import add_prior, precisions_of
from shelfwise.sampling.latent.cut import pieces_of
from shelfwise.sampling.latent.design import RowStrips, like_rows_together
from shelfwise.sampling.latent.gaussian import CollapsedScaleError, Gaussian, Moments
from shelfwise.sampling.latent.model import (
    Density,
    Expansion,
    LatentModel,
    Likelihood,
    LinkedParts,
    NormalOutcome,
)
from shelfwise.sampling.latent.squares import Squares

_MOST_ITERATIONS = 40
_SETTLED = 0.1  # of a posterior sd
_LEAST_SCALE = 1e-5  # of its prior's sd


def most_dense(model: LatentModel) -> int:
    """Past this, a factorisation costs more than the extra passes over the rows that spare it."""
    return max(500, int((2500 * model.design.nnz) ** (1 / 3)))


class Approximation(Gaussian):
    """`system` is ready for the kernels, and `log_scales` is the mode of its marginal density."""

    def __init__(self, model: LatentModel) -> None:
        self.outcome, self._parts = model.outcome, model.parts
        self.log_scales = np.log(model.prior.scale_sd / 5)
        self._missed: Floats = np.zeros(len(self.log_scales) + 1)  # of each trace, by cut links
        self.density: Density | None  # None where the Gaussian is exact
        if isinstance(model.outcome, NormalOutcome):
            super().__init__(model.design, model.prior, most_dense(model))
            self.density = Squares(model.outcome.values) if self.sides > 1 else None
            self._fit_normal(model.outcome)
        else:
            rows = np.arange(model.design.shape[0]).reshape(self._parts, -1)
            order = like_rows_together(model.design[rows[0]])
            self.density = self.outcome = likelihood = model.outcome.reordered(order)
            design = model.design[rows[:, order].ravel()]
            design = sparse.hstack([design, likelihood.own_design()], "csr")
            linked = likelihood.linked_parts() if isinstance(likelihood, LinkedParts) else []
            self._pairs = np.array(linked, int).reshape(-1, 2)
            # The rows of the design that hold the first part of each pair, and the second.
            self._ends = rows[self._pairs.T]
            first, second = (abs(design[end.ravel()]) for end in self._ends)
            super().__init__(design, model.prior, most_dense(model), first + second)
            self._fit_other(likelihood)
        if self.density is not None:
            self.system = self.system._replace(design=RowStrips.of(self.design))
        if whole := self.recentre(self.log_scales):
            self.system = self.system._replace(stretch=whole.stretch())

    def log_marginal(self, log_scales: Floats) -> float:
        step = log_scales - self.log_scales  # what cut links add fades as a variance goes to 0
        fading = np.maximum(step, 0) + np.expm1(2 * np.minimum(step, 0)) / 2
        return super().log_marginal(log_scales) + self._missed[:-1] @ fading

    def _current_moments(self) -> Moments:
        if whole := self.recentre(self.log_scales):
            prior = self.system.prior
            missed = whole.missed_covariance(prior.row, prior.column)
            self._missed = self._by_scale(self.log_scales, missed)
            if isinstance(self.outcome, NormalOutcome):
                self._missed[-2] = -self._missed.sum()
        return self.moments(self.log_scales)

    def _by_scale(self, log_scales: Floats, symmetric: Floats) -> Floats:
        """The trace of each scale's prior precision times a matrix, given at the prior's terms."""
        prior, precisions = self.system.prior, precisions_of(log_scales)
        weights = precisions[prior.scale] * prior.value * np.where(prior.row == prior.column, 1, 2)
        return np.bincount(prior.scale, weights * symmetric, len(precisions)).astype(float)

    def marginal_slope(self, log_scales: Floats) -> Floats:
        widening, narrowing = self._pulls(log_scales, self.moments(log_scales))
        return widening - narrowing

    def _pulls(self, log_scales: Floats, moments: Moments) -> tuple[Floats, Floats]:
        """The two positive parts of the marginal slope: squared effects, and their freedom."""
        prior, mean = self.system.prior, moments.mean
        precisions = precisions_of(log_scales)
        squares = self._by_scale(log_scales, mean[prior.row] * mean[prior.column])
        traces = self._by_scale(log_scales, moments.covariance[prior.entry])
        if isinstance(self.outcome, NormalOutcome):
            traces[-2] = len(mean) - traces.sum()
            squares[-2] = precisions[-2] * np.sum((self.outcome.values - self.design @ mean) ** 2)
        freedom = np.maximum(prior.governed - (traces + self._missed)[:-1], 1e-6)
        return squares[:-1] + 1.0, freedom + 1 / (precisions[:-1] * prior.scale_sd**2)

    def _balance_scales(self, moments: Moments) -> bool:
        """One fixed-point step (MacKay 1992) towards the mode. True if it was there already."""
        widening, narrowing = self._pulls(self.log_scales, moments)
        self.log_scales = self.log_scales + np.clip(np.log(widening / narrowing) / 2, -1.5, 1.5)
        if np.any(self.log_scales < np.log(_LEAST_SCALE * self.system.prior.scale_sd)):
            raise CollapsedScaleError
        return bool(np.all(np.abs(widening - narrowing) < _SETTLED / 2 * np.sqrt(2 * narrowing)))

    def _fit_normal(self, outcome: NormalOutcome) -> None:
        values, prior = outcome.values, self.system.prior
        prior.governed[-1], prior.mean_per_variance[:] = (
            len(values),
            outcome.mean_per_variance[self.order],
        )
        self.set_data(np.ones(len(values)), values @ self.design, squares=float(values @ values))
        for _ in range(_MOST_ITERATIONS):
            if self._balance_scales(self._current_moments()):
                break

    def _fit_other(self, likelihood: Likelihood) -> None:
        """Variational Newton steps, which centre the Gaussian on the posterior mean.

        With thousands of items the mode lies many sds from where the posterior has its mass.
        """
        own = self.system.own
        mean, spread = self.system.prior.mean.copy(), np.zeros((self._parts, self.design.shape[0]))
        pair_sums = self.design[self._ends[0].ravel()] + self.design[self._ends[1].ravel()]
        pair_rows = pieces_of(pair_sums.sorted_indices(), self.side)
        mean[own], pace, last_gain = likelihood.start(), 1.0, np.inf
        for iteration in range(2 * _MOST_ITERATIONS):
            predictor = self.design @ mean
            weights, nodes = zip(*self._nodes(predictor, spread), strict=True)
            at_nodes = [likelihood.expand(node, mean[own]) for node in nodes]
            parts = zip(*at_nodes, strict=True)
            expansion = Expansion._make(sum(map(np.multiply, weights, part)) for part in parts)
            if not np.isfinite(expansion.value):  # a node lies where the votes are impossible
                spread = spread / 2
                continue
            self._set_expansion(expansion, mean, predictor)
            moments = self._current_moments()
            mean, gain = self._climb(likelihood, mean, moments.mean, spread, expansion.value)
            # Beside a steep wall, as when all votes are alike, the spread overshoots to and fro.
            if iteration > 10 and gain > max(2 * last_gain, 1):
                pace = max(pace / 2, 0.1)
            spread, last_gain = spread + pace * (self._spread(moments, pair_rows) - spread), gain
            balanced = gain < 10 + 0.1 * len(mean) and self._balance_scales(moments)
            if gain < _SETTLED and (balanced or iteration >= _MOST_ITERATIONS):
                break

    def _spread(self, moments: Moments, pair_sums: sparse.csr_array) -> Floats:
        """The columns of the Cholesky factor of each row's parts, laid out like the predictor."""
        variances, parts = self.variances(self.pieces, moments).sum(axis=0), self._parts
        of_sums = self.variances(pair_sums, moments).sum(axis=0)
        of_each = variances[self._ends].sum(axis=0)
        root = np.zeros((parts, parts, len(variances) // parts))  # column, part, row
        root[range(parts), range(parts)] = variances.reshape(parts, -1)
        root[*self._pairs.T] = (of_sums.reshape(of_each.shape) - of_each) / 2
        for part in range(parts):
            pivot = root[part, part]
            root[part] /= np.sqrt(np.where(pivot > 1e-14, pivot, np.inf))
            for later in range(part + 1, parts):
                root[later, later:] -= root[part, later] * root[part, later:]
        return root.reshape(parts, -1)

    def _nodes(self, predictor: Floats, spread: Floats) -> Iterator[tuple[float, Floats]]:
        """Weights and points that average over normal predictors, one direction at a time."""
        reach = max(3, self._parts)  # squared; any less would need a negative weight
        if self._parts < reach:
            yield 1 - self._parts / reach, predictor
        for step in np.sqrt(reach) * spread:
            yield 1 / (2 * reach), predictor - step
            yield 1 / (2 * reach), predictor + step

    def _set_expansion(self, expansion: Expansion, at: Floats, predictor: Floats) -> None:
        own, size = self.system.own, len(at)
        mixed = self.design.T @ expansion.mixed_curvature
        mixed[own] += expansion.own_curvature / 2
        row, column = np.nonzero(mixed)
        terms = [(mixed[row, column], row, own[column])]
        if len(self._pairs):
            entries = expansion.cross_curvature.ravel(), tuple(self._ends.reshape(2, -1))
            cross = sparse.csr_array(entries, shape=(len(predictor), len(predictor)))
            linked = (self.design.T @ (cross @ self.design)).tocoo()
            terms.append((linked.data, *linked.coords))
        values, *places = map(np.concatenate, zip(*terms, strict=True))
        half = sparse.coo_array((values, tuple(places)), (size, size))
        weights = np.maximum(expansion.curvature, 0)
        linear = (expansion.slope + weights * predictor) @ self.design + half @ at + half.T @ at
        linear[own] += expansion.own_slope
        self.set_data(weights, linear, half)

    def _climb(
        self, likelihood: Likelihood, start: Floats, goal: Floats, spread: Floats, value: float
    ) -> tuple[Floats, float]:
        """Halve a Newton step until it gains; a full one can overshoot far from the mode."""
        own, unused = self.system.own, np.zeros_like(start)
        slopes = np.empty(self.design.shape[0]), np.empty(len(own))
        value += add_prior(self.system, self.log_scales, start, unused)
        for halvings in range(20):
            trial = start + (goal - start) / 2**halvings
            gain = add_prior(self.system, self.log_scales, trial, unused) - value
            for weight, node in self._nodes(self.design @ trial, spread):
                gain += weight * likelihood.log_density(node, trial[own], *slopes)
            if gain >= 0:
                return trial, gain
        return start, 0.0
