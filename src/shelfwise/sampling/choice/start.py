"""A good place to start: the pooled model's mode, and each household's own near it."""

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.choice.density import Model, log_density, point_at, workspace_for
from shelfwise.sampling.choice.lanes import zeros
from shelfwise.sampling.choice.likelihood import Trips, derivatives
from shelfwise.sampling.choice.population import Prior, dimensions
from shelfwise.sampling.choice.sites import SiteAverage

_WIDE_SD = 20.0  # keeps the mode finite where the data do not
_NEWTON_STEPS = 40
_HOUSEHOLD_STEPS = 6
_LEAST_RESPONSE = 0.05  # where a logged coefficient starts if the data have the wrong sign


def pooled_mode(trips: Trips, terms: Ints) -> tuple[Floats, Floats]:
    """The coefficients that all households would share, and their standard errors."""

    def expand(values: Floats) -> tuple[float, Floats, Floats]:
        curvature = zeros(len(trips.totals), len(terms), len(terms))
        value, gradient = derivatives(trips, terms, values[:, None], curvature)
        sizes, axes = np.linalg.eigh(curvature.sum(axis=(0, 3), dtype=float))
        return (
            value - 0.5 * float(values @ values) / _WIDE_SD**2,
            gradient.sum(axis=(0, 2), dtype=float) - values / _WIDE_SD**2,
            axes / (np.abs(sizes) + _WIDE_SD**-2) @ axes.T,
        )

    mode, reach = np.zeros(len(terms)), 1.0
    value, gradient, covariance = expand(mode)
    for _ in range(_NEWTON_STEPS):
        move = reach * covariance @ gradient
        if move @ gradient < 1e-3:
            break
        trial = expand(mode + move)
        if trial[0] > value:
            mode, reach, (value, gradient, covariance) = mode + move, min(1, 2 * reach), trial
        else:
            reach /= 4
    return mode, np.sqrt(np.diag(covariance))


def first_guess(trips: Trips, prior: Prior, mode: Floats) -> tuple[Model, Floats]:
    """A position with the pooled mode as its mean, and sites at the households' modes given it."""
    size, tastes, blocks = len(prior.terms), len(prior.spread), len(trips.totals)
    position = np.zeros(dimensions(prior))
    position[:size] = mode
    position[size : size + tastes] = prior.spread / 2
    if prior.logged >= 0:
        position[prior.logged] = np.log(max(-mode[prior.logged], _LEAST_RESPONSE))
    position[:size] = position[:size].clip(prior.mean - 4 * prior.sd, prior.mean + 4 * prior.sd)

    values = zeros(blocks, size)
    values += position[:size, None]
    point, work = point_at(prior, position, zeros(blocks, tastes)), workspace_for(trips, prior)
    for _ in range(_HOUSEHOLD_STEPS):
        average = SiteAverage(trips, prior)
        average.add(values)
        model = Model(trips, prior, average.sites())
        log_density(model, point, work)
        move = point.values - values  # Newton's, since white is 0
        values += move / np.abs(move).max(axis=1, keepdims=True).clip(min=1)
    return model, position
