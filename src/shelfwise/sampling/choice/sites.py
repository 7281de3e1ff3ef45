"""Fit the Gaussian stand-ins for the households' likelihoods."""

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.sampling.choice.density import Sites
from shelfwise.sampling.choice.lanes import from_lanes, to_lanes, zeros
from shelfwise.sampling.choice.likelihood import Trips, derivatives
from shelfwise.sampling.choice.population import (
    Prior,
    coefficients_of,
)


class SiteAverage:
    """Means over draws of each household's coefficients, gradient and curvature.

    A logit is far from Gaussian in a product that the household never bought, so the average over
    the posterior serves much better than the curvature at the mode.
    """

    def __init__(self, trips: Trips, prior: Prior) -> None:
        self._trips, self._prior = trips, prior
        self._count = 0
        blocks, size = len(trips.totals), len(prior.terms)
        self._sums = zeros(blocks, size), zeros(blocks, size), zeros(blocks, size, size)

    def add(self, values: Floats) -> None:
        """Take in one draw, shaped (block, coefficient, lane)."""
        prior, (value_sum, gradient_sum, curvature_sum) = self._prior, self._sums
        coefficients = coefficients_of(prior, values)
        _, gradient = derivatives(
            self._trips, prior.terms, coefficients, curvature_sum, prior.logged
        )
        value_sum += values
        gradient_sum += gradient
        self._count += 1

    def merge(self, other: "SiteAverage") -> None:
        self._count += other._count
        for mine, theirs in zip(self._sums, other._sums, strict=True):
            mine += theirs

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
