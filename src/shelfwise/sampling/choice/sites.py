"""Fit the Gaussian stand-ins for the households' likelihoods, and move between sets of them."""

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.sampling.choice.density import Model, Sites
from shelfwise.sampling.choice.lanes import from_lanes, to_lanes
from shelfwise.sampling.choice.likelihood import Trips, derivatives
from shelfwise.sampling.choice.population import (
    Prior,
    coefficients_of,
    empty_covariance,
    set_covariance,
)


class SiteAverage:
    """Means over draws of each household's coefficients, gradient and curvature.

    A logit is far from Gaussian in a product that the household never bought, so the average over
    the posterior serves much better than the curvature at the mode.
    """

    def __init__(self, trips: Trips, prior: Prior) -> None:
        self._trips, self._prior = trips, prior
        self._count = 0
        self._sums: list[Floats] = [np.zeros(1, np.float32)] * 3

    def add(self, values: Floats) -> None:
        """Take in one draw, shaped (block, coefficient, lane)."""
        prior = self._prior
        coefficients = coefficients_of(prior, values)
        _, gradient, curvature = derivatives(self._trips, prior.terms, coefficients)
        if prior.logged >= 0:
            # Gauss-Newton: the logarithm's own curvature could make the total negative.
            stretch = coefficients[:, prior.logged]
            gradient[:, prior.logged] *= stretch
            curvature[:, prior.logged] *= stretch[:, None]
            curvature[:, :, prior.logged] *= stretch[:, None]
        self._absorb(1, [values, gradient, curvature])

    def merge(self, other: "SiteAverage") -> None:
        self._absorb(other._count, other._sums)

    def _absorb(self, count: int, sums: list[Floats]) -> None:
        self._count += count
        self._sums = [mine + theirs for mine, theirs in zip(self._sums, sums, strict=True)]

    def sites(self) -> Sites:
        tastes = len(self._prior.spread)
        values, gradient, curvature = (from_lanes(total) / self._count for total in self._sums)
        curvature = curvature[:, :tastes]
        # Differencing can leave a flat direction slightly negative.
        diagonal = np.arange(tastes)
        lowest = np.linalg.eigvalsh(curvature[:, :, :tastes])[:, :1]
        curvature[:, diagonal, diagonal] -= np.minimum(lowest, 0)
        shift = gradient[:, :tastes] + np.matvec(curvature, values)
        return Sites(to_lanes(curvature), to_lanes(shift))


def whiten(model: Model, position: Floats, values: Floats) -> Floats:
    """The white coordinates that give the households these values. No sd may be negative."""
    size, tastes = len(model.prior.terms), len(model.prior.spread)
    covariance = empty_covariance(tastes)
    set_covariance(model.prior, position, covariance)
    curvature = from_lanes(model.sites.curvature)
    precision = curvature[:, :, :tastes] + covariance.inverse.T @ covariance.inverse
    shifts, terms = model.prior.links.T
    amounts = position[len(position) - len(model.prior.shift_sd) + shifts]
    means = position[:size] + from_lanes(model.trips.covariates) * amounts @ np.eye(size)[terms]
    deviation = (from_lanes(values) - means)[:, :tastes]
    shift = from_lanes(model.sites.shift) - np.matvec(curvature, means)
    excess = np.matvec(precision, deviation) - shift
    return to_lanes(np.linalg.solve(np.linalg.cholesky(precision), excess[..., None])[..., 0])
