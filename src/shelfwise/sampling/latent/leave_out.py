"""For normal errors of known variance: predict each item's rows from all the other items."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import kernel
from shelfwise.sampling.latent.design import like_rows_together
from shelfwise.sampling.latent.gaussian import Gaussian
from shelfwise.sampling.latent.model import GaussianPrior
from shelfwise.sampling.latent.pattern import Pattern, locate
from shelfwise.sampling.latent.rows import SparseRows

_MOST_DENSE = 2_000  # few factorisations are needed, so more is affordable than in sampling
_ROUNDS = 3


class LeftOut(NamedTuple):
    parts: Floats  # row, part: the predictor's mean, split by the part that each effect is in
    variance: Floats  # row
    effects: Floats  # their mean given all the rows


class ItemsLeftOut:
    """`items` numbers each row's item from 0; only those in `wanted` are predicted."""

    def __init__(
        self, design: sparse.csr_array, prior: GaussianPrior, items: Ints, wanted: Ints, parts: Ints
    ) -> None:
        self._rows = like_rows_together(design)  # so that their effects stay in the cache
        design, items = design[self._rows], items[self._rows]
        members = sparse.csr_array((np.ones(len(items)), (items, np.arange(len(items)))))[wanted]
        members = members[np.argsort(members.indices[members.indptr[:-1]])]
        self._unsorted = np.argsort(self._rows)
        touched = members @ abs(design)
        self._gaussian = Gaussian(design, prior, _MOST_DENSE, touched)
        by_side = np.argsort(self._gaussian.side, kind="stable")
        touched = touched[:, self._gaussian.order[by_side]].sorted_indices()
        touched.indices = by_side[touched.indices]
        self._members, self._touched = SparseRows.of(members), SparseRows.of(touched)
        self._parts, self._weights = parts[self._gaussian.order].astype(np.uint32), np.empty(0)

    def given(self, scales: Floats, values: Floats, weights: Floats) -> LeftOut:
        """A row's weight is 1 over its error variance, and 0 for a row that is only predicted."""
        gaussian, values, weights = self._gaussian, values[self._rows], weights[self._rows]
        gaussian.set_data(weights, (weights * values) @ gaussian.design)
        gaussian.recentre(np.log(scales))
        moments, piece_weights = gaussian.moments(np.log(scales)), weights[None]
        mean, pulls = moments.mean, weights * (values - gaussian.design @ moments.mean)
        # Belief propagation: to one side, a row is noisier by its doubt about the other sides.
        for _ in range(_ROUNDS if gaussian.sides > 1 else 0):
            inside = gaussian.variances(gaussian.pieces, moments)
            doubt = inside / np.maximum(1 - piece_weights * inside, 1e-10)
            piece_weights = weights / (1 + weights * (doubt.sum(axis=0) - doubt))
            gaussian.reweigh_pieces(piece_weights.ravel())
            moments = gaussian.moments(np.log(scales))
        parts, variance = np.zeros((len(values), self._parts.max() + 1)), np.zeros(len(values))
        _downdate(
            gaussian.system.pattern,
            SparseRows.of(gaussian.pieces),
            (self._members, self._touched),
            (mean, moments.covariance, pulls, piece_weights.ravel()),
            int(np.diff(self._touched.start).max()),
            (self._parts, gaussian.side),
            parts,
            variance,
        )
        parts, variance = parts.take(self._unsorted, axis=0), variance[self._unsorted]
        return LeftOut(parts, np.maximum(variance, 0), mean[gaussian.position])


@kernel
def _downdate(
    pattern: Pattern,
    pieces: SparseRows,
    items: tuple[SparseRows, SparseRows],
    numbers: tuple[Floats, Floats, Floats, Floats],
    most: int,  # effects that one item touches
    of_effects: tuple[Ints, Ints],
    parts: Floats,
    variance: Floats,
) -> None:
    """Take an item's rows out one by one, among just the effects that they touch.

    Without them the mean is lower by the new covariance times their `pulls`.
    """
    (members, touched), (mean, covariance, pulls, weights) = items, numbers
    (start, columns, loadings), (part_of, side) = pieces, of_effects
    place, in_column = np.zeros(len(mean), np.uint32), np.empty(most, np.uint32)
    local, local_mean, moved = np.empty((most, most)), np.empty(most), np.empty(most)

    for item in range(len(touched.start) - 1):
        effects = touched.columns[touched.start[item] : touched.start[item + 1]]
        rows, size = members.columns[members.start[item] : members.start[item + 1]], len(effects)
        first = end = 0  # of the effects on one side, which alone are linked
        for one in range(size):
            place[effects[one]], local_mean[one] = one, mean[effects[one]]
            first = one if one == end else first
            while end < size and side[effects[end]] == side[effects[one]]:
                end += 1
            column = locate(pattern, effects, first, one, end, in_column)
            for other in range(one, size):
                shared = covariance[column + in_column[other - first]] if other < end else 0.0
                local[one, other] = local[other, one] = shared
        # A lone row's removal only magnifies what it moves, which spares the first pass.
        for turn in range(int(len(rows) == 1), 2):
            for row in rows:
                for piece in range(np.int64(row), len(weights), len(pulls)):
                    moved[:size], spread = 0, 0.0
                    for entry in range(start[piece], start[piece + 1]):
                        at, loading = place[columns[entry]], loadings[entry]
                        for other in range(size):
                            moved[other] += loading * local[at, other]
                    for entry in range(start[piece], start[piece + 1]):
                        spread += loadings[entry] * moved[place[columns[entry]]]
                    magnified = 1 / max(1 - weights[piece] * spread, 1e-10)
                    if turn == 0:
                        gain = weights[piece] * magnified
                        for one in range(size):
                            for other in range(size):
                                local[one, other] += gain * moved[one] * moved[other]
                    else:
                        gain = magnified if len(rows) == 1 else 1.0
                        variance[row] += gain * spread
                        for one in range(size):
                            local_mean[one] -= gain * moved[one] * pulls[row]
        for row in rows:
            for piece in range(np.int64(row), len(weights), len(pulls)):
                for entry in range(start[piece], start[piece + 1]):
                    effect = columns[entry]
                    parts[row, part_of[effect]] += loadings[entry] * local_mean[place[effect]]
