"""The unit that a design is built of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.regression.coding import UNSEEN
from shelfwise.regression.specification import HalfNormal, Scale

NO_PARENT = -1


@dataclass(frozen=True)
class Block:
    """Effects that share a prior, in the file's own units."""

    name: str
    labels: Sequence[str]
    matrix: sparse.csr_array  # row, effect
    sd: Scale
    mean: float = 0.0
    parents: Ints | None = None  # the prior is on each effect's step from its parent
    reported: Mapping[str, Floats] = field(default_factory=dict)  # parameters, as weights
    origin: Floats | None = None  # the row at which the intercept or the cutpoints are reported
    unseen: Floats | None = None  # for each row, how many more effects' variance it carries
    source: str | None = None  # the column or group that an explanation credits it to
    group: str | None = None


def indicators(codes: Ints, weights: Floats, size: int) -> sparse.csr_array:
    rows = np.flatnonzero((codes != UNSEEN) & (weights != 0))
    return sparse.csr_array((weights[rows], (rows, codes[rows])), shape=(len(codes), size))


def per_unit(scale: Scale, sd: float) -> Scale:
    """A prior given for each sd of a column, for each unit of it."""
    return HalfNormal(sd=scale.sd / sd) if isinstance(scale, HalfNormal) else scale / sd
