"""The population's parameters, their priors, and the unconstrained position that stands for them.

A position holds the mean of each coefficient, the sd of each taste (a coefficient that varies by
household), and then the inverse tanh of the tastes' partial correlations, row by row. Under an LKJ
prior those are independent (Lewandowski, Kurowicka and Joe 2009). Last come the shifts, which move
a household's mean in proportion to something known about it.

An sd may be negative, which flips the signs of its correlations. The priors are symmetric, so the
posterior of the covariance is unchanged, and a chain passes smoothly through an sd of 0 where a
logarithm would leave it wandering down a long tail.
"""

import math
from typing import NamedTuple

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import kernel


class Prior(NamedTuple):
    """The model's coefficients, with the tastes first and those that all households share last."""

    terms: Ints  # each one's place among the likelihood's coefficients; the others are 0
    mean: Floats  # of the normal prior on its population mean
    sd: Floats
    spread: Floats  # scale of the half-normal prior on each taste's sd
    lkj: float
    logged: int  # the coefficient that is −exp of its value, or −1
    correlated: bool = True
    shift_sd: Floats = np.empty(0)  # of each shift's normal prior, which is centred on 0
    links: Ints = np.empty((0, 2), int)  # for each covariate: its shift, and the coefficient moved


class Covariance(NamedTuple):
    """Of the tastes. `set_covariance` fills it in."""

    partial: Floats  # partial correlations, below the diagonal
    partial_slope: Floats  # of an entry of `factor` in its own entry of the position
    factor: Floats  # lower triangular; factor · factor' is the covariance
    inverse: Floats  # of the factor
    narrow: Floats  # float32 copies for the lanes: covariance, precision, inverse factor
    spare: Floats


def dimensions(prior: Prior) -> int:
    tastes = len(prior.spread)
    pairs = tastes * (tastes - 1) // 2 if prior.correlated else 0
    return len(prior.terms) + tastes + pairs + len(prior.shift_sd)


def personal(prior: Prior) -> int:
    """How many of the coefficients, from the first, may differ between households."""
    return max(len(prior.spread), int(prior.links[:, 1].max(initial=-1)) + 1)


def _pairs(prior: Prior) -> tuple[Ints, ...]:
    return np.tril_indices(len(prior.spread) if prior.correlated else 0, -1)


def empty_covariance(tastes: int) -> Covariance:
    partial, partial_slope, factor, inverse = np.zeros((4, tastes, tastes))
    narrow = np.zeros((3, tastes, tastes), np.float32)
    return Covariance(partial, partial_slope, factor, inverse, narrow, np.zeros((2, *factor.shape)))


@kernel
def set_covariance(prior: Prior, position: Floats, covariance: Covariance) -> float:
    """Returns the log prior density of the position."""
    partial, partial_slope, factor, inverse, narrow, _ = covariance
    size, tastes = len(prior.terms), len(prior.spread)
    value = 0.0
    for term in range(size):
        value -= 0.5 * ((position[term] - prior.mean[term]) / prior.sd[term]) ** 2
    first_shift = len(position) - len(prior.shift_sd)
    for shift in range(len(prior.shift_sd)):
        value -= 0.5 * (position[first_shift + shift] / prior.shift_sd[shift]) ** 2

    at = size + tastes
    for row in range(tastes):
        remaining = position[size + row]
        value -= 0.5 * (remaining / prior.spread[row]) ** 2
        for column in range(row if prior.correlated else 0):
            growth = math.exp(position[at])
            sech = 2 / (growth + 1 / growth)
            partial[row, column] = (growth - 1 / growth) * sech / 2
            factor[row, column] = partial[row, column] * remaining
            partial_slope[row, column] = sech * sech * remaining
            remaining *= sech
            value += (2 * prior.lkj + tastes - 2 - column) * math.log(sech)
            at += 1
        factor[row, row] = remaining

    for row in range(tastes):
        inverse[row, row] = 1 / factor[row, row]
        for column in range(row):
            total = 0.0
            for between in range(column, row):
                total -= factor[row, between] * inverse[between, column]
            inverse[row, column] = total * inverse[row, row]
    for row in range(tastes):
        for column in range(row + 1):
            shared, precision = 0.0, 0.0
            for other in range(column + 1):
                shared += factor[row, other] * factor[column, other]
            for other in range(row, tastes):
                precision += inverse[other, row] * inverse[other, column]
            narrow[0, row, column] = shared
            narrow[1, row, column] = precision
            narrow[2, row, column] = inverse[row, column]
    return value


@kernel
def pull_back(
    prior: Prior, position: Floats, covariance: Covariance, pull: Floats, gradient: Floats
) -> None:
    """Finish the gradient in the position. For means and shifts it holds the households' part.

    A change in the precision changes the households' log density by half its inner product with
    the symmetric matrix `pull`.
    """
    partial, partial_slope, factor, inverse, _, spare = covariance
    size, tastes = len(prior.terms), len(prior.spread)
    for term in range(size):
        gradient[term] -= (position[term] - prior.mean[term]) / prior.sd[term] ** 2
    first_shift = len(position) - len(prior.shift_sd)
    for shift in range(len(prior.shift_sd)):
        gradient[first_shift + shift] -= position[first_shift + shift] / prior.shift_sd[shift] ** 2

    # The gradient in the factor is −inverse' · inverse · pull · inverse'.
    for row in range(tastes):
        for column in range(tastes):
            total = 0.0
            for other in range(row + 1):
                total += inverse[row, other] * pull[column, other]
            spare[0, row, column] = total
        for column in range(row + 1):
            total = 0.0
            for other in range(column + 1):
                total += spare[0, row, other] * inverse[column, other]
            spare[1, column, row] = total

    for row in range(tastes):
        at = size + tastes + row * (row - 1) // 2
        to_the_right = 0.0  # each entry of the row shrinks as the partials before it grow
        for column in range(row, -1, -1):
            slope = 0.0
            for other in range(row, tastes):
                slope -= inverse[other, row] * spare[1, column, other]
            if column < row and prior.correlated:
                restoring = to_the_right + 2 * prior.lkj + tastes - 2 - column
                gradient[at + column] = (
                    slope * partial_slope[row, column] - partial[row, column] * restoring
                )
            to_the_right += slope * factor[row, column]
        sd = position[size + row]
        gradient[size + row] = to_the_right / sd - sd / prior.spread[row] ** 2


def with_positive_sds(prior: Prior, positions: Floats) -> Floats:
    """The same covariances, for one position or for rows of them."""
    size, tastes = len(prior.terms), len(prior.spread)
    rows, columns = _pairs(prior)
    signs = np.sign(positions[..., size : size + tastes])
    flips = np.concatenate([signs, signs[..., rows] * signs[..., columns]], axis=-1)
    flipped = positions.copy()
    flipped[..., size : size + flips.shape[-1]] *= flips
    return flipped


def constrain(prior: Prior, positions: Floats) -> Floats:
    """For each row of positions: the means, sds, correlations below the diagonal, and shifts."""
    size, tastes = len(prior.terms), len(prior.spread)
    rows, columns = _pairs(prior)
    first_shift = size + tastes + len(rows)
    positions = with_positive_sds(prior, positions)
    partial = np.tile(np.eye(tastes), (len(positions), 1, 1))
    partial[:, rows, columns] = np.tanh(positions[:, size + tastes : first_shift])
    factor = partial.copy()
    factor[:, :, 1:] *= np.sqrt(1 - partial[:, :, :-1] ** 2).cumprod(axis=2)
    correlations = (factor @ factor.swapaxes(1, 2))[:, rows, columns]
    sds = positions[:, size : size + tastes]
    means = coefficients_of(prior, positions[:, :size])
    return np.hstack([means, sds, correlations, positions[:, first_shift:]])


def coefficients_of(prior: Prior, values: Floats) -> Floats:
    """Undo the logarithm, if any, in values whose second axis is the model's coefficients."""
    coefficients = values.copy()
    if 0 <= prior.logged < values.shape[1]:
        coefficients[:, prior.logged] = -np.exp(values[:, prior.logged])
    return coefficients
