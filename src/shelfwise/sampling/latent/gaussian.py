"""A design and its prior in the order of elimination, ready to condition on any scales."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.latent.cholesky import solve_upper
from shelfwise.sampling.latent.conditional import DataTerms, PriorTerms, Stretch, System, condition
from shelfwise.sampling.latent.crowding import sides_of
from shelfwise.sampling.latent.cut import CutLinks, WholePrecision, pieces_of, within
from shelfwise.sampling.latent.design import RowStrips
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

    Each row of `links`, as of the design, lists effects whose covariances will be needed.
    If over `most_dense` effects would be left dense, they are put on sides and the links between
    sides are cut. The factor is then that of an approximation, which `recentre` improves.
    """

    def __init__(
        self,
        design: sparse.csr_array,
        prior: GaussianPrior,
        most_dense: int,
        links: sparse.csr_array | None = None,
    ) -> None:
        effects, size = len(prior.sd), design.shape[1]
        contrasts = prior.contrasts.copy()
        contrasts.resize(effects, size)
        is_own = sparse.csr_array((np.arange(size) >= effects)[None])
        to_own = sparse.csr_array(np.ones((size, 1), bool)) @ is_own
        linking = [design, contrasts] if links is None else [design, contrasts, links]
        links = sparse.vstack(list(map(_distinct_rows, linking)), "csr")
        structure = sparse.csr_array(links.T @ links + to_own + to_own.T)
        side = sides_of(structure, design, np.pad(prior.source, (0, size - effects)), most_dense)
        self.order, pattern = analyse(within(structure, side))
        self.side, self.sides = side[self.order], int(side.max()) + 1

        self.position = np.argsort(self.order)  # of each effect, then of each own parameter
        self.design = design[:, self.order]
        self.design.sort_indices()
        self.pieces = pieces_of(self.design, self.side)
        self._cut: CutLinks | None = None
        self.system = System(
            pattern=pattern,
            prior=_prior_terms(prior, contrasts[:, self.order], self.order, pattern),
            data=DataTerms(np.empty(0), np.empty(0), 0.0, 0),
            design=RowStrips.of(self.design[:0]),
            own=self.position[effects:].astype(np.uint32),
            stretch=Stretch(np.empty((0, size)), np.empty(0)),
        )
        self._factor, self._centre = np.empty(pattern.start[-1]), np.empty(size)

    def set_data(
        self,
        weights: Floats,
        linear: Floats,
        half_border: sparse.coo_array | None = None,
        squares: float | None = None,
    ) -> None:
        """The curvature is the design's cross product under row `weights`, plus a border.

        That is `half_border` and its transpose.
        `squares` is given for normal errors, whose sd then scales the terms.
        """
        half = sparse.coo_array((len(linear), len(linear))) if half_border is None else half_border
        kept = self.side[half.row] == self.side[half.col]
        curvature = self._cross_product(np.tile(weights, self.sides))
        entries = _entries(self.system.pattern, half.row[kept], half.col[kept])
        np.add.at(curvature, entries, (half.data * (1 + (half.row == half.col)))[kept])
        scale = len(self.system.prior.scale_sd) - (squares is not None)
        self.system = self.system._replace(data=DataTerms(curvature, linear, squares or 0.0, scale))
        if self.sides > 1:
            cut = sparse.csr_array((half.data * ~kept, half.coords), half.shape)
            self._cut = CutLinks(self.pieces, weights, cut + cut.T, self.system.data)

    def reweigh_pieces(self, weights: Floats) -> None:
        """Changes the covariances, and voids the mean."""
        data = self.system.data._replace(curvature=self._cross_product(weights))
        self.system = self.system._replace(data=data)

    def _cross_product(self, weights: Floats) -> Floats:
        return cross_product(self.system.pattern, SparseRows.of(self.pieces), weights)

    def recentre(self, log_scales: Floats) -> WholePrecision | None:
        """Make the mean at these scales exact. Without cut links it is so already."""
        if self._cut is None:
            return None
        whole = WholePrecision(self.system, self._cut, log_scales)
        self.system = self.system._replace(data=whole.recentred())
        return whole

    def log_marginal(self, log_scales: Floats) -> float:
        value = condition(self.system, log_scales, self._factor, self._centre)[0]
        return value if np.isfinite(value) else -np.inf

    def moments(self, log_scales: Floats) -> Moments:
        if self.log_marginal(log_scales) == -np.inf:
            raise CollapsedScaleError
        mean = self._centre.copy()
        solve_upper(self.system.pattern, self._factor, mean)
        return Moments(mean, selected_inverse(self.system.pattern, self._factor))

    def variances(self, pieces: sparse.csr_array, moments: Moments) -> Floats:
        """Of rows that `pieces_of` has split, shaped (side, row)."""
        forms = quadratic_forms(self.system.pattern, SparseRows.of(pieces), moments.covariance)
        return np.maximum(forms, 0).reshape(self.sides, -1)


def _distinct_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """True where a row has entries, once for each distinct pattern: most rows repeat one."""
    ones = np.ones(matrix.nnz, bool)
    marks = sparse.csr_array((ones, matrix.indices, matrix.indptr), matrix.shape)
    keys = np.random.default_rng(0).integers(2**63, size=matrix.shape[1])
    return marks[np.unique(marks @ keys, return_index=True)[1]]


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
