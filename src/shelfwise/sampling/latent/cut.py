"""Do without the links that a factor leaves out, by products with them alone.

The factor whitens each side. What the cut links add is then small, but for a few directions such as
a shift of all raters against all items. Conjugate gradients find the mean, random probes the
variances, and Lanczos iterations those directions.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.latent.cholesky import solve_lower, solve_upper
from shelfwise.sampling.latent.conditional import (
    DataTerms,
    Stretch,
    System,
    condition,
    precisions_of,
)

_PROBES = 2
_DIRECTIONS = 24
_LEAST_EXTRA = 0.2  # a smaller stretch is not worth its solve
_MOST_PRODUCTS = 1_000  # in one solve


def within(symmetric: sparse.sparray, side: Ints) -> sparse.csr_array:
    """Without the links between sides."""
    if not side.any():
        return sparse.csr_array(symmetric)
    links = sparse.coo_array(symmetric)
    kept = side[links.row] == side[links.col]
    return sparse.csr_array((links.data[kept], (links.row[kept], links.col[kept])), links.shape)


def pieces_of(rows: sparse.csr_array, side: Ints) -> sparse.csr_array:
    """The entries on each side as rows of their own, one side above another."""
    if not side.any():
        return rows
    masks = (sparse.diags_array(1.0 * (side == each)) for each in range(side.max() + 1))
    return sparse.vstack([rows @ mask for mask in masks], "csr").sorted_indices()


class CutLinks(NamedTuple):
    """The curvature between sides, and the terms that go with the whole curvature."""

    pieces: sparse.csr_array
    weights: Floats  # of each whole row
    border: sparse.csr_array
    data: DataTerms

    def times(self, effects: Floats) -> Floats:
        own = (self.pieces @ effects).reshape(-1, len(self.weights))
        others = self.weights * (own.sum(axis=0) - own)
        return others.ravel() @ self.pieces + self.border @ effects


class WholePrecision:
    """At given scales, in the coordinates that the factor whitens."""

    def __init__(self, system: System, cut: CutLinks, log_scales: Floats) -> None:
        from scipy.sparse import linalg  # slow to import

        self._pattern, self._cut, size = system.pattern, cut, len(cut.data.linear)
        self._factor, self._centre = np.empty(system.pattern.start[-1]), np.empty(size)
        condition(system._replace(data=cut.data), log_scales, self._factor, self._centre)
        self._weight = precisions_of(log_scales)[cut.data.scale]
        self._linalg, self._rng = linalg, np.random.default_rng(0)
        self._matrix = linalg.LinearOperator((size, size), self._times, dtype=float)

    def _effects(self, whitened: Floats) -> Floats:
        effects = whitened.flatten()
        solve_upper(self._pattern, self._factor, effects)
        return effects

    def _times(self, whitened: Floats) -> Floats:
        pull = self._weight * self._cut.times(self._effects(whitened))
        solve_lower(self._pattern, self._factor, pull)
        return whitened.ravel() + pull

    def _solve(self, target: Floats, error: float) -> Floats:
        return self._linalg.cg(self._matrix, target, rtol=0, atol=error, maxiter=_MOST_PRODUCTS)[0]

    def recentred(self) -> DataTerms:
        """Terms that give the factor the whole's mean, and its density there."""
        mean, data = self._effects(self._solve(self._centre, 1e-3)), self._cut.data
        pull = self._cut.times(mean)
        return data._replace(linear=data.linear - pull, squares=float(data.squares - mean @ pull))

    def missed_covariance(self, rows: Ints, columns: Ints) -> Floats:
        """Estimates within a side, each too noisy for anything but a long sum."""
        missed = np.zeros(len(rows))
        for probe in self._rng.choice([-1.0, 1.0], (_PROBES, len(self._centre))):
            # The first-order term only links sides, so it would add nothing but noise.
            rest = self._solve(probe, 0.1) - 2 * probe + self._times(probe)
            missed += self._effects(probe)[rows] * self._effects(rest)[columns]
        return missed / _PROBES

    def stretch(self) -> Stretch:
        """Widens the directions in which the factor is most too narrow."""
        shifted = self._linalg.LinearOperator(
            self._matrix.shape, lambda whitened: self._times(whitened) - whitened.ravel()
        )
        count = min(_DIRECTIONS, len(self._centre) // 2)
        excess, directions = self._linalg.eigsh(shifted, count, which="SA", tol=0.01, rng=self._rng)
        extra = np.maximum(1 + excess, 1e-8) ** -0.5 - 1
        wanted = extra > _LEAST_EXTRA
        pulls = [self._cut.times(self._effects(direction)) for direction in directions.T[wanted]]
        return Stretch(np.reshape(pulls, (-1, len(self._centre))), extra[wanted])
