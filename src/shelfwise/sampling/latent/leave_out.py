"""For normal errors of known variance: predict each item's rows from all the other items."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import kernel
from shelfwise.sampling.latent.gaussian import Gaussian
from shelfwise.sampling.latent.model import GaussianPrior
from shelfwise.sampling.latent.pattern import Pattern, entry_of
from shelfwise.sampling.latent.rows import SparseRows


class LeftOut(NamedTuple):
    parts: Floats  # row, part: the predictor's mean, split by the part that each effect is in
    variance: Floats  # row
    effects: Floats  # their mean given all the rows


class ItemsLeftOut:
    """`items` numbers each row's item from 0; only those in `wanted` are predicted."""

    def __init__(
        self, design: sparse.csr_array, prior: GaussianPrior, items: Ints, wanted: Ints, parts: Ints
    ) -> None:
        members = sparse.csr_array((np.ones(len(items)), (items, np.arange(len(items)))))[wanted]
        touched = members @ abs(design)
        self._gaussian = Gaussian(design, prior, sparse.vstack([design, touched], "csr"))
        touched = touched[:, self._gaussian.order]
        touched.sort_indices()
        self._members, self._touched = SparseRows.of(members), SparseRows.of(touched)
        self._parts, self._weights = parts[self._gaussian.order].astype(np.uint32), np.empty(0)

    def given(self, scales: Floats, values: Floats, weights: Floats) -> LeftOut:
        """A row's weight is 1 over its error variance, and 0 for a row that is only predicted."""
        gaussian = self._gaussian
        gaussian.set_data(gaussian.cross_product(weights), (weights * values) @ gaussian.design)
        mean, covariance = gaussian.moments(np.log(scales))
        parts, variance = np.zeros((len(values), self._parts.max() + 1)), np.zeros(len(values))
        _downdate(
            gaussian.system.pattern,
            gaussian.system.design,
            (self._members, self._touched),
            (mean, covariance, values, weights),
            int(np.diff(self._touched.start).max()),
            self._parts,
            parts,
            variance,
        )
        return LeftOut(parts, np.maximum(variance, 0), mean[gaussian.position])


@kernel
def _downdate(
    pattern: Pattern,
    design: SparseRows,
    items: tuple[SparseRows, SparseRows],
    numbers: tuple[Floats, Floats, Floats, Floats],
    most: int,  # effects that one item touches
    part_of: Ints,
    parts: Floats,
    variance: Floats,
) -> None:
    """Take an item's rows out one by one, among just the effects that they touch."""
    (members, touched), (mean, covariance, values, weights) = items, numbers
    start, columns, loadings = design
    place = np.zeros(len(mean), np.uint32)
    local, local_mean, pull = np.empty((most, most)), np.empty(most), np.empty(most)

    for item in range(len(touched.start) - 1):
        effects = touched.columns[touched.start[item] : touched.start[item + 1]]
        rows, size = members.columns[members.start[item] : members.start[item + 1]], len(effects)
        for one in range(size):
            place[effects[one]], local_mean[one] = one, mean[effects[one]]
            for other in range(one, size):
                entry = entry_of(
                    pattern.start, pattern.rows, pattern.head, effects[one], effects[other]
                )
                local[one, other] = local[other, one] = covariance[entry]
        for removing in (True, False):
            for row in rows:
                pull[:size] = 0
                for entry in range(start[row], start[row + 1]):
                    at, loading = place[columns[entry]], loadings[entry]
                    for other in range(size):
                        pull[other] += loading * local[at, other]
                fitted = spread = 0.0
                for entry in range(start[row], start[row + 1]):
                    at = place[columns[entry]]
                    fitted += loadings[entry] * local_mean[at]
                    spread += loadings[entry] * pull[at]
                    if not removing:
                        parts[row, part_of[columns[entry]]] += loadings[entry] * local_mean[at]
                variance[row] = spread
                if removing:
                    gain = weights[row] / max(1 - weights[row] * spread, 1e-10)
                    for one in range(size):
                        step = gain * pull[one]
                        local_mean[one] -= step * (values[row] - fitted)
                        for other in range(size):
                            local[one, other] += step * pull[other]
