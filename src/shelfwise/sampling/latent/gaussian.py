"""A design and its prior in the order of elimination, ready to condition on any scales."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.latent.cholesky import solve_upper
from shelfwise.sampling.latent.conditional import DataTerms, PriorTerms, System, condition
from shelfwise.sampling.latent.inverse import selected_inverse
from shelfwise.sampling.latent.model import FIXED, GaussianPrior
from shelfwise.sampling.latent.pattern import Pattern, analyse, entries_of
from shelfwise.sampling.latent.rows import SparseRows, cross_product, quadratic_forms


class CollapsedScaleError(ArithmeticError):
    """A scale runs to 0, as when the terms reproduce the outcome exactly."""


class Moments(NamedTuple):
    mean: Floats
    covariance: Floats  # on the pattern


class Gaussian:
    """Columns of `design` beyond the prior's are a likelihood's own parameters.

    Each row of `links` lists effects whose covariances will be needed; by default, the design's.
    """

    def __init__(
        self, design: sparse.csr_array, prior: GaussianPrior, links: sparse.csr_array | None = None
    ) -> None:
        effects, size = len(prior.sd), design.shape[1]
        contrasts = prior.contrasts.copy()
        contrasts.resize(effects, size)
        is_own = sparse.csr_array((np.arange(size) >= effects)[None] * 1.0)
        to_own = sparse.csr_array(np.ones((size, 1))) @ is_own
        links = _distinct_rows(
            sparse.vstack([design if links is None else links, contrasts], "csr")
        )
        self.order, pattern = analyse(links.T @ links + to_own + to_own.T)

        self.position = np.argsort(self.order)  # of each effect, then of each own parameter
        self.design = design[:, self.order]
        self.design.sort_indices()
        self.system = System(
            pattern=pattern,
            prior=_prior_terms(prior, contrasts[:, self.order], self.order, pattern),
            data=DataTerms(np.empty(0), np.empty(0), 0.0, 0),
            design=SparseRows.of(self.design),
            own=self.position[effects:].astype(np.uint32),
        )
        self._factor, self._centre = np.empty(len(pattern.rows)), np.empty(size)

    def cross_product(self, weights: Floats) -> Floats:
        """Of the design, with a weight for each row, on the pattern."""
        return cross_product(self.system.pattern, self.system.design, weights)

    def on_pattern(self, symmetric: sparse.sparray) -> Floats:
        lower, values = sparse.tril(symmetric, format="coo"), np.zeros_like(self._factor)
        values[_entries(self.system.pattern, lower.row, lower.col)] = lower.data
        return values

    def set_data(self, curvature: Floats, linear: Floats, squares: float | None = None) -> None:
        """`squares` is given for normal errors, whose sd then scales the terms."""
        scale = len(self.system.prior.scale_sd) - (squares is not None)
        data = DataTerms(curvature, linear, squares or 0.0, scale)
        self.system = self.system._replace(data=data)

    def log_marginal(self, log_scales: Floats) -> float:
        value = condition(self.system, log_scales, self._factor, self._centre)[0]
        return value if np.isfinite(value) else -np.inf

    def moments(self, log_scales: Floats) -> Moments:
        if self.log_marginal(log_scales) == -np.inf:
            raise CollapsedScaleError
        mean = self._centre.copy()
        solve_upper(self.system.pattern, self._factor, mean)
        return Moments(mean, selected_inverse(self.system.pattern, self._factor))

    def row_variances(self, moments: Moments) -> Floats:
        forms = quadratic_forms(self.system.pattern, self.system.design, moments.covariance)
        return np.maximum(forms, 0)


def _distinct_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Ones where a row has entries, once for each distinct pattern: most rows repeat one."""
    ones = sparse.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
    keys = np.random.default_rng(0).integers(2**63, size=matrix.shape[1])
    return ones[np.unique(ones.astype(np.int64) @ keys, return_index=True)[1]]


def _entries(pattern: Pattern, rows: Ints, columns: Ints) -> Ints:
    return entries_of(pattern, rows.astype(np.uint32), columns.astype(np.uint32))


def _prior_terms(
    prior: GaussianPrior, contrasts: sparse.csr_array, order: Ints, pattern: Pattern
) -> PriorTerms:
    scales = len(prior.scale_sd)
    scale = np.where(prior.scale == FIXED, scales, prior.scale)
    scores = sparse.csr_array(contrasts / prior.sd[:, None])
    blocks = [scores[scale == number] for number in range(scales + 1)]
    lowers = [sparse.tril(block.T @ block, format="coo") for block in blocks]
    row = np.concatenate([lower.row for lower in lowers]).astype(np.uint32)
    column = np.concatenate([lower.col for lower in lowers]).astype(np.uint32)

    def ordered(values: Floats) -> Floats:
        return np.pad(values.astype(float), (0, len(order) - len(values)))[order]

    return PriorTerms(
        row=row,
        column=column,
        entry=_entries(pattern, row, column),
        value=np.concatenate([lower.data for lower in lowers]),
        scale=np.repeat(np.arange(scales + 1, dtype=np.uint32), [lower.nnz for lower in lowers]),
        governed=np.bincount(scale, minlength=scales + 1)[:-1].astype(float),
        scale_sd=prior.scale_sd.astype(float),
        precision=ordered(prior.sd**-2.0),
        mean=ordered(prior.mean),
        mean_per_variance=np.zeros(len(order)),
    )
