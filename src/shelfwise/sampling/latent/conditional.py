"""The Gaussian distribution of the effects given the scales, and the density in its coordinates."""

from typing import NamedTuple

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import kernel, spliced
from shelfwise.sampling.latent.cholesky import factorise, solve_lower, solve_upper
from shelfwise.sampling.latent.design import RowStrips, add_transposed, multiply
from shelfwise.sampling.latent.model import Density, log_density
from shelfwise.sampling.latent.pattern import Pattern
from shelfwise.sampling.latent.strips import STRIP


class PriorTerms(NamedTuple):
    """The lower triangle of the prior precision, one term an element and scale."""

    row: Ints
    column: Ints
    entry: Ints  # in the pattern
    value: Floats  # where the scale is 1
    scale: Ints  # one past the last scale where the sd is fixed
    governed: Floats  # how many contrasts, or rows, each scale is the sd of
    scale_sd: Floats
    precision: Floats  # of each effect that has a prior mean
    mean: Floats
    mean_per_variance: Floats


class DataTerms(NamedTuple):
    """The log likelihood as −(xᵀ curvature x − 2 linearᵀ x + squares) / 2."""

    curvature: Floats  # on the pattern
    linear: Floats
    squares: float
    scale: int  # that divides it: the errors' sd, or one past the last scale


class Stretch(NamedTuple):
    """Lengthens a few directions of the whitened effects: those of some pulls on the effects."""

    pulls: Floats  # direction, effect
    extra: Floats  # each one's factor, less 1


class Whitening(NamedTuple):
    """All that maps standard normals to effects at given scales."""

    factor: Floats
    centre: Floats
    directions: Floats  # of the stretch, each of length 1


class System(NamedTuple):
    """Everything here is in the order of elimination."""

    pattern: Pattern
    prior: PriorTerms
    data: DataTerms
    design: RowStrips  # without rows, where the Gaussian is exact
    own: Ints  # where the likelihood's own parameters are
    stretch: Stretch


@kernel
def precisions_of(log_scales: Floats) -> Floats:
    """With a 1 at the end, for what is fixed."""
    precisions = np.ones(len(log_scales) + 1)
    for scale in range(len(log_scales)):
        precisions[scale] = np.exp(-2 * log_scales[scale])
    return precisions


@kernel
def condition(
    system: System, log_scales: Floats, factor: Floats, centre: Floats
) -> tuple[float, float]:
    """Fill in L and c such that effects = L⁻ᵀ (c + z) for standard normal z.

    Return the log density of the scales with the Gaussian integrated out, and the part of it that
    depends on no effects. Both are NaN for scales too extreme to factorise.
    """
    prior, data = system.prior, system.data
    precisions = precisions_of(log_scales)
    weight = precisions[data.scale]
    for entry in range(len(factor)):
        factor[entry] = weight * data.curvature[entry]
    for term in range(len(prior.entry)):
        factor[prior.entry[term]] += precisions[prior.scale[term]] * prior.value[term]
    normaliser = -factorise(system.pattern, factor)
    for scale in range(len(log_scales)):
        normaliser -= (prior.governed[scale] - 1) * log_scales[scale]  # the 1 is the Jacobian
        normaliser -= 0.5 / (precisions[scale] * prior.scale_sd[scale] ** 2)

    squares = weight * data.squares
    for effect in range(len(centre)):
        mean = prior.mean[effect] + prior.mean_per_variance[effect] / weight
        centre[effect] = weight * data.linear[effect] + prior.precision[effect] * mean
        squares += prior.precision[effect] * mean * mean
    solve_lower(system.pattern, factor, centre)
    for effect in range(len(centre)):
        squares -= centre[effect] * centre[effect]
    return normaliser - squares / 2, normaliser


@spliced
def aim(system: System, whitening: Whitening) -> None:
    """Fill in the directions. Were they fixed, a change of scales would turn them off their ridge.

    Their length is always 1, so the stretch's Jacobian is a constant.
    """
    for number in range(len(system.stretch.extra)):
        direction, squares = whitening.directions[number], 0.0
        for effect in range(len(direction)):
            direction[effect] = system.stretch.pulls[number, effect]
        solve_lower(system.pattern, whitening.factor, direction)
        for effect in range(len(direction)):
            squares += direction[effect] * direction[effect]
        for effect in range(len(direction)):
            direction[effect] /= np.sqrt(squares)


@kernel
def _stretch(direction: Floats, extra: float, whitened: Floats) -> None:
    along = 0.0
    for effect in range(len(whitened)):
        along += direction[effect] * whitened[effect]
    for effect in range(len(whitened)):
        whitened[effect] += extra * along * direction[effect]


@kernel
def unwhiten(system: System, whitening: Whitening, whitened: Floats, effects: Floats) -> None:
    for effect in range(len(effects)):
        effects[effect] = whitened[effect]
    for number in range(len(system.stretch.extra)):
        _stretch(whitening.directions[number], system.stretch.extra[number], effects)
    for effect in range(len(effects)):
        effects[effect] += whitening.centre[effect]
    solve_upper(system.pattern, whitening.factor, effects)


@kernel
def add_prior(system: System, log_scales: Floats, effects: Floats, slope: Floats) -> float:
    """Add the prior's slope at `effects`, and return its log density up to a constant."""
    prior, precisions, value = system.prior, precisions_of(log_scales), 0.0
    for term in range(len(prior.row)):
        row, column = prior.row[term], prior.column[term]
        element = precisions[prior.scale[term]] * prior.value[term]
        if row == column:
            element /= 2
        slope[row] -= element * effects[column]
        slope[column] -= element * effects[row]
        value -= element * effects[row] * effects[column]
    variance = 1 / precisions[system.data.scale]
    for effect in range(len(effects)):
        mean = prior.mean[effect] + prior.mean_per_variance[effect] * variance
        slope[effect] += prior.precision[effect] * mean
        value += prior.precision[effect] * mean * (effects[effect] - mean / 2)
    return value


@kernel
def remainder(
    system: System,
    likelihood: Density,
    log_scales: Floats,
    whitening: Whitening,
    whitened: Floats,
    effects: Floats,
    force: Floats,
) -> float:
    """The exact log density less the standard normal's, and as `force` its slope in `whitened`."""
    predictor = multiply(system.design, effects)
    slope = np.empty(len(predictor) + STRIP)
    slope[-STRIP:] = 0
    own, own_slope = np.empty(len(system.own)), np.empty(len(system.own))
    for index in range(len(own)):
        own[index] = effects[system.own[index]]
    value = log_density(likelihood, predictor, own, slope[:-STRIP], own_slope)

    force[:] = 0
    for index in range(len(own)):
        force[system.own[index]] = own_slope[index]
    add_transposed(system.design, slope, force)
    weight = precisions_of(log_scales)[system.data.scale]
    for effect in range(len(force)):
        force[effect] *= weight
    value = weight * value + add_prior(system, log_scales, effects, force)
    solve_lower(system.pattern, whitening.factor, force)
    for number in range(len(system.stretch.extra) - 1, -1, -1):
        _stretch(whitening.directions[number], system.stretch.extra[number], force)
    for effect in range(len(force)):
        force[effect] += whitened[effect]
        value += whitened[effect] * whitened[effect] / 2
    return value
