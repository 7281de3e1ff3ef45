"""What the latent-Gaussian sampler is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numba.extending import overload
from scipy import sparse

from shelfwise.arrays import Floats, Ints

FIXED = -1  # in place of a scale's number


@dataclass(frozen=True)
class GaussianPrior:
    """`contrasts @ (effects - mean)` are independent normals, and each scale is half-normal."""

    contrasts: sparse.csr_array  # square, of determinant 1: the identity, or a walk's steps
    scale: Ints  # for each contrast, the scale that multiplies its sd, or FIXED
    sd: Floats  # of each contrast
    mean: Floats  # 0 except for an effect that is its own contrast, with a fixed sd
    scale_sd: Floats  # of each scale's prior
    source: Ints  # numbers the column or group of each effect; a contrast stays within one


@dataclass(frozen=True)
class NormalOutcome:
    """Normal errors, whose sd is the last scale. The effects then integrate out exactly."""

    values: Floats
    mean_per_variance: Floats  # each effect's prior mean moves by this × the errors' variance


class Expansion(NamedTuple):
    """A log density to second order. Curvatures are minus the second derivatives."""

    value: float
    slope: Floats  # row
    curvature: Floats  # row
    own_slope: Floats
    own_curvature: Floats  # own parameter, own parameter
    mixed_curvature: Floats  # row, own parameter
    cross_curvature: Floats = np.zeros(0)  # pair of `linked_parts`, row of data


class Density(Protocol):
    """What a chain needs of an outcome: a named tuple of arrays, with parameters of its own."""

    def log_density(
        self, predictor: Floats, own: Floats, slope: Floats, own_slope: Floats
    ) -> float:
        """Also fills in the slopes. Numba compiles this method, so it only calls a kernel."""

    def reported(self, own: Floats) -> Floats:
        """Draws of its own parameters as users know them."""


class Likelihood(Density, Protocol):
    """Any outcome but normal errors. Its density includes the prior of its own parameters."""

    def own_design(self) -> sparse.csr_array:
        """How its own parameters add to the predictor, if any do."""

    def reordered(self, rows: Ints) -> Self: ...

    def start(self) -> Floats:
        """A first guess at its own parameters."""

    def expand(self, predictor: Floats, own: Floats) -> Expansion: ...


@runtime_checkable
class LinkedParts(Protocol):
    """A likelihood in which a row's parts trade off against each other."""

    def linked_parts(self) -> list[tuple[int, int]]:
        """The pairs of parts, lower first, whose cross-curvature `expand` gives."""


def log_density(
    self: Density, predictor: Floats, own: Floats, slope: Floats, own_slope: Floats
) -> float:
    """Lets a kernel call the method of whichever likelihood it was compiled for."""
    return self.log_density(predictor, own, slope, own_slope)


@overload(log_density, strict=False)  # type: ignore[untyped-decorator]
def _pick_method(
    self: Any, predictor: Any, own: Any, slope: Any, own_slope: Any
) -> Callable[..., float]:
    return self.instance_class.log_density


@dataclass(frozen=True)
class LatentModel:
    design: sparse.csr_array  # row, effect
    prior: GaussianPrior
    outcome: NormalOutcome | Likelihood
    parts: int = 1  # predictors for each row of data, such as centre and spread, one above another
