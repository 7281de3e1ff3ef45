"""Fit the Gaussian that whitens a model's effects. With normal errors it is exact."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.latent.cholesky import solve_upper
from shelfwise.sampling.latent.conditional import (
    DataTerms,
    PriorTerms,
    SparseRows,
    System,
    add_prior,
    condition,
    precisions_of,
)
from shelfwise.sampling.latent.inverse import row_variances, selected_inverse
from shelfwise.sampling.latent.model import (
    FIXED,
    Expansion,
    LatentModel,
    Likelihood,
    NormalOutcome,
)
from shelfwise.sampling.latent.pattern import Pattern, analyse, entries_of

_MOST_ITERATIONS = 60
_SETTLED = 0.05  # of a posterior sd
_LEAST_SCALE = 1e-5  # of its prior's sd
_HERMITE = ((0.0, 2 / 3), (-np.sqrt(3), 1 / 6), (np.sqrt(3), 1 / 6))


class CollapsedScaleError(ArithmeticError):
    """A scale runs to 0, as when the terms reproduce the outcome exactly."""


class Moments(NamedTuple):
    mean: Floats
    covariance: Floats  # on the pattern


class Approximation:
    """`system` is ready for the kernels, and `log_scales` is the mode of its marginal density."""

    def __init__(self, model: LatentModel) -> None:
        self.outcome = outcome = model.outcome
        rows, effects = model.design.shape
        own_start = np.empty(0) if isinstance(outcome, NormalOutcome) else outcome.start()
        size = effects + len(own_start)
        level = sparse.csr_array(-np.ones((rows, 1)) * np.eye(1, len(own_start)))
        design = sparse.hstack([model.design, level], format="csr")
        contrasts = model.prior.contrasts.copy()
        contrasts.resize(effects, size)
        to_own = sparse.csr_array(np.ones((size, 1))) @ sparse.csr_array(
            [np.arange(size) >= effects]
        )
        links = abs(sparse.vstack([design, contrasts], format="csr"))
        order, pattern = analyse(links.T @ links + to_own + to_own.T)

        self.position = np.argsort(order)  # of each effect, then of each own parameter
        self.design = design[:, order]
        self.design.sort_indices()
        self.system = System(
            pattern=pattern,
            prior=_prior_terms(model, contrasts[:, order], order, pattern),
            data=DataTerms(np.empty(0), np.empty(0), 0.0, 0),
            design=SparseRows(
                self.design.indptr.astype(np.uint32),
                self.design.indices.astype(np.uint32),
                self.design.data,
            ),
            own=self.position[effects:].astype(np.uint32),
        )
        self._factor, self._centre = np.empty(len(pattern.rows)), np.empty(size)
        self.log_scales = np.log(model.prior.scale_sd / 5)
        if isinstance(outcome, NormalOutcome):
            self._fit_normal(outcome.values)
        else:
            self._fit_other(outcome, own_start)

    def log_marginal(self, log_scales: Floats) -> float:
        value = condition(self.system, log_scales, self._factor, self._centre)[0]
        return value if np.isfinite(value) else -np.inf

    def moments(self, log_scales: Floats) -> Moments:
        if self.log_marginal(log_scales) == -np.inf:
            raise CollapsedScaleError
        mean = self._centre.copy()
        solve_upper(self.system.pattern, self._factor, mean)
        return Moments(mean, selected_inverse(self.system.pattern, self._factor))

    def predictor(self, moments: Moments) -> tuple[Floats, Floats]:
        """Each row's mean and variance."""
        variance = row_variances(self.system.pattern, moments.covariance, self.design)
        return self.design @ moments.mean, np.maximum(variance, 0)

    def marginal_slope(self, log_scales: Floats) -> Floats:
        widening, narrowing = self._pulls(log_scales, self.moments(log_scales))
        return widening - narrowing

    def _pulls(self, log_scales: Floats, moments: Moments) -> tuple[Floats, Floats]:
        """The two positive parts of the marginal slope: squared effects, and their freedom."""
        prior, mean = self.system.prior, moments.mean
        precisions = precisions_of(log_scales)
        weights = precisions[prior.scale] * prior.value * np.where(prior.row == prior.column, 1, 2)
        products = mean[prior.row] * mean[prior.column]
        squares = np.bincount(prior.scale, weights * products, len(precisions))
        traces = np.bincount(
            prior.scale, weights * moments.covariance[prior.entry], len(precisions)
        )
        if isinstance(self.outcome, NormalOutcome):
            traces[-2] = len(mean) - traces.sum()
            squares[-2] = precisions[-2] * np.sum((self.outcome.values - self.design @ mean) ** 2)
        freedom = np.maximum(prior.governed - traces[:-1], 1e-6)
        return squares[:-1] + 1, freedom + 1 / (precisions[:-1] * prior.scale_sd**2)

    def _balance_scales(self, moments: Moments) -> bool:
        """One fixed-point step (MacKay 1992) towards the mode. True if it was there already."""
        widening, narrowing = self._pulls(self.log_scales, moments)
        self.log_scales = self.log_scales + np.clip(np.log(widening / narrowing) / 2, -1.5, 1.5)
        if np.any(self.log_scales < np.log(_LEAST_SCALE * self.system.prior.scale_sd)):
            raise CollapsedScaleError
        return bool(np.all(np.abs(widening - narrowing) < _SETTLED * np.sqrt(2 * narrowing)))

    def _set_data(self, curvature: sparse.sparray, linear: Floats, squares: float | None) -> None:
        """`squares` is given for normal errors, whose sd then scales the terms."""
        lower = sparse.tril(curvature, format="coo")
        values = np.zeros_like(self._factor)
        values[_entries(self.system.pattern, lower.row, lower.col)] = lower.data
        scale = len(self.log_scales) - (squares is not None)
        self.system = self.system._replace(data=DataTerms(values, linear, squares or 0.0, scale))

    def _fit_normal(self, values: Floats) -> None:
        self._set_data(self.design.T @ self.design, values @ self.design, float(values @ values))
        for _ in range(_MOST_ITERATIONS):
            if self._balance_scales(self.moments(self.log_scales)):
                break

    def _fit_other(self, likelihood: Likelihood, own_start: Floats) -> None:
        """Variational Newton steps, which centre the Gaussian on the posterior mean.

        With thousands of items the mode lies many sds from where the posterior has its mass.
        """
        own = self.system.own
        mean, spread = self.system.prior.mean.copy(), np.zeros(self.design.shape[0])
        mean[own] = own_start
        for _ in range(_MOST_ITERATIONS):
            expansion = _average(likelihood, self.design @ mean, spread, mean[own])
            self._set_expansion(expansion, mean)
            moments = self.moments(self.log_scales)
            mean, gain = self._climb(likelihood, mean, moments.mean, spread, expansion.value)
            spread = np.sqrt(self.predictor(moments)[1])
            if gain < 0.1 * len(mean) and self._balance_scales(moments) and gain < _SETTLED:
                break

    def _set_expansion(self, expansion: Expansion, at: Floats) -> None:
        own = sparse.eye_array(len(at), format="csr")[self.system.own]
        mixed = sparse.csr_array(self.design.T @ expansion.mixed_curvature) @ own
        curvature = self.design.T @ sparse.csr_array(self.design * expansion.curvature[:, None]) + (
            mixed + mixed.T + own.T @ sparse.csr_array(expansion.own_curvature) @ own
        )
        slope = expansion.slope @ self.design + expansion.own_slope @ own
        self._set_data(curvature, slope + curvature @ at, None)

    def _climb(
        self, likelihood: Likelihood, start: Floats, goal: Floats, spread: Floats, value: float
    ) -> tuple[Floats, float]:
        """Halve a Newton step until it gains; a full one can overshoot where votes are lopsided."""
        own, prior, unused = self.system.own, self.system.prior, np.zeros_like(start)
        value += add_prior(prior, self.log_scales, start, unused)
        for halvings in range(20):
            trial = start + (goal - start) / 2**halvings
            predictor, slopes = self.design @ trial, (np.empty_like(spread), np.empty(len(own)))
            gain = add_prior(prior, self.log_scales, trial, unused) - value
            for node, weight in _HERMITE:
                gain += weight * likelihood.log_density(
                    predictor + node * spread, trial[own], *slopes
                )
            if gain >= 0:
                return trial, gain
        return start, 0.0


def _average(likelihood: Likelihood, mean: Floats, spread: Floats, own: Floats) -> Expansion:
    """The expansion averaged over each row's normal predictor."""
    at_nodes = [likelihood.expand(mean + node * spread, own) for node, _ in _HERMITE]
    weights = [weight for _, weight in _HERMITE]
    return Expansion(*(np.average(part, 0, weights) for part in zip(*at_nodes, strict=True)))


def _entries(pattern: Pattern, rows: Ints, columns: Ints) -> Ints:
    return entries_of(pattern, rows.astype(np.uint32), columns.astype(np.uint32))


def _prior_terms(
    model: LatentModel, contrasts: sparse.csr_array, order: Ints, pattern: Pattern
) -> PriorTerms:
    prior, scales = model.prior, len(model.prior.scale_sd)
    scale = np.where(prior.scale == FIXED, scales, prior.scale)
    scores = sparse.csr_array(contrasts / prior.sd[:, None])
    blocks = [scores[scale == number] for number in range(scales + 1)]
    lowers = [sparse.tril(block.T @ block, format="coo") for block in blocks]
    row = np.concatenate([lower.row for lower in lowers]).astype(np.uint32)
    column = np.concatenate([lower.col for lower in lowers]).astype(np.uint32)
    governed = np.bincount(scale, minlength=scales + 1)[:-1].astype(float)
    mean_per_variance = np.zeros_like(prior.mean)
    if isinstance(model.outcome, NormalOutcome):
        governed[-1], mean_per_variance = len(model.outcome.values), model.outcome.mean_per_variance

    def ordered(values: Floats) -> Floats:
        return np.pad(values.astype(float), (0, len(order) - len(values)))[order]

    return PriorTerms(
        row=row,
        column=column,
        entry=_entries(pattern, row, column),
        value=np.concatenate([lower.data for lower in lowers]),
        scale=np.repeat(np.arange(scales + 1, dtype=np.uint32), [lower.nnz for lower in lowers]),
        governed=governed,
        scale_sd=prior.scale_sd.astype(float),
        precision=ordered(prior.sd**-2.0),
        mean=ordered(prior.mean),
        mean_per_variance=ordered(mean_per_variance),
    )
