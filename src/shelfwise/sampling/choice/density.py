"""The posterior density, in coordinates that whiten each household.

A *site* is a Gaussian stand-in for one household's likelihood. With the population's mean and
covariance it gives a Gaussian guess at the household's tastes, whose precision is root · root':

    tastes = mean + root'⁻¹ · (root⁻¹ · (site shift − site curvature · mean) + white)

Where the guess is good, `white` is standard normal whatever the population does, so the population
moves freely. That is the non-centred form for a household with no trips and the centred form for
one with very many. Any sites give the same posterior: they only choose the coordinates.
Each white coordinate takes the sign of its sd, which keeps the map smooth where an sd crosses 0.

The households that pad the last block have no trips, so they integrate out.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.sampling.choice.lanes import LANES, as_lanes, each, exp, larger, sqrt, zeros
from shelfwise.sampling.choice.likelihood import (
    Scratch,
    Trips,
    block_likelihood,
    drain,
    scratch_for,
    sum_of_logs,
)
from shelfwise.sampling.choice.population import (
    Covariance,
    Prior,
    empty_covariance,
    pull_back,
    set_covariance,
)
from shelfwise.sampling.compiled import inlined, kernel

_LARGEST_LOG = 20.0  # keeps utilities finite; no posterior comes near it


class Sites(NamedTuple):
    curvature: Floats  # block, taste, coefficient, lane
    shift: Floats  # block, taste, lane


class Model(NamedTuple):
    trips: Trips
    prior: Prior
    sites: Sites


class Point(NamedTuple):
    """`log_density` reads the first two fields and writes the others."""

    position: Floats
    white: Floats  # block, taste, lane
    gradient: Floats
    white_gradient: Floats
    values: Floats  # block, coefficient, lane; the logged one as its logarithm


class Workspace(NamedTuple):
    """One thread's memory."""

    scratch: Scratch
    covariance: Covariance
    vectors: Floats  # 4, coefficient, lane
    matrices: Floats  # 3, taste, taste, lane
    reciprocals: Floats  # block, taste, lane: of the diagonal of each root
    pull: Floats  # taste, taste
    mean_slopes: Floats  # block, coefficient, lane


def workspace_for(trips: Trips, prior: Prior) -> Workspace:
    tastes = len(prior.spread)
    return Workspace(
        scratch_for(trips),
        empty_covariance(tastes),
        zeros(4, len(prior.terms)),
        zeros(3, tastes, tastes),
        zeros(len(trips.totals), tastes),
        np.zeros((tastes, tastes)),
        zeros(len(trips.totals), len(prior.terms)),
    )


def point_at(prior: Prior, position: Floats, white: Floats) -> Point:
    values = np.empty((len(white), len(prior.terms), LANES), np.float32)
    white = white.astype(np.float32, order="C")
    return Point(position.copy(), white, np.empty_like(position), np.empty_like(white), values)


@inlined
def _factorise(precision: Floats, curvature: Any, root: Any, reciprocal: Any) -> None:
    """Cholesky factor of the sum. Its diagonal is kept apart, as reciprocals."""
    for column in range(len(root)):
        pivot = curvature[column, column] + precision[column, column]
        for other in range(column):
            pivot -= root[column, other] * root[column, other]
        scale = 1 / sqrt(pivot)
        reciprocal[column] = scale
        for row in range(column + 1, len(root)):
            total = curvature[row, column] + precision[row, column]
            for other in range(column):
                total -= root[row, other] * root[column, other]
            root[row, column] = total * scale


@inlined
def _solve(root: Any, reciprocal: Any, vector: Any) -> None:
    for row in range(len(root)):
        total = vector[row]
        for column in range(row):
            total -= root[row, column] * vector[column]
        vector[row] = total * reciprocal[row]


@inlined
def _solve_transposed(root: Any, reciprocal: Any, vector: Any) -> None:
    for row in range(len(root) - 1, -1, -1):
        solved = vector[row] * reciprocal[row]
        vector[row] = solved
        for column in range(row):
            vector[column] -= root[row, column] * solved


@kernel
def _set_means(prior: Prior, covariates: Floats, position: Floats, values: Floats) -> None:
    means, known = as_lanes(values), as_lanes(covariates)
    first_shift = len(position) - len(prior.shift_sd)
    for block in range(len(means)):
        for term in range(len(prior.terms)):
            means[block, term] = each(position[term])
        for link in range(len(prior.links)):
            amount = position[first_shift + prior.links[link, 0]]
            means[block, prior.links[link, 1]] += amount * known[block, link]


@kernel
def _retrace_means(prior: Prior, covariates: Floats, work: Workspace, gradient: Floats) -> None:
    """Differentiate `_set_means`."""
    slopes, known = as_lanes(work.mean_slopes), as_lanes(covariates)
    partial, first_shift = work.scratch.partial, len(gradient) - len(prior.shift_sd)
    for term in range(len(prior.terms)):
        for block in range(len(slopes)):
            as_lanes(partial)[0] += slopes[block, term]
        gradient[term] = drain(partial[0])
    for index in range(first_shift, len(gradient)):
        gradient[index] = 0
    for link in range(len(prior.links)):
        for block in range(len(slopes)):
            as_lanes(partial)[0] += known[block, link] * slopes[block, prior.links[link, 1]]
        gradient[first_shift + prior.links[link, 0]] += drain(partial[0])


@kernel
def _place_households(model: Model, block: int, point: Point, work: Workspace) -> None:
    """From white coordinates, and means in `point.values`, to the likelihood's coefficients."""
    prior, position = model.prior, point.position
    size, tastes = len(prior.terms), len(prior.spread)
    curvature, shift = as_lanes(model.sites.curvature)[block], as_lanes(model.sites.shift)[block]
    white, values = as_lanes(point.white)[block], as_lanes(point.values)[block]
    root, reciprocal = as_lanes(work.matrices)[0], as_lanes(work.reciprocals)[block]
    vectors = as_lanes(work.vectors)
    centre, deviation = vectors[0], vectors[1]

    _factorise(work.covariance.narrow[1], curvature, root, reciprocal)
    for taste in range(tastes):
        total = shift[taste]
        for term in range(size):
            total -= curvature[taste, term] * values[term]
        centre[taste] = total
    _solve(root, reciprocal, centre)
    for taste in range(tastes):
        deviation[taste] = centre[taste] + white[taste] * np.sign(position[size + taste])
    _solve_transposed(root, reciprocal, deviation)
    for taste in range(tastes):
        values[taste] += deviation[taste]

    for term in range(size):
        value = values[term]
        if term == prior.logged:
            value = 0 - exp(0 - larger(-_LARGEST_LOG, 0 - value))
        as_lanes(work.scratch.coefficients)[prior.terms[term]] = value


@kernel
def _retrace_households(model: Model, block: int, point: Point, work: Workspace) -> None:
    """Add the population's density of the tastes, and differentiate `_place_households`."""
    prior = model.prior
    size, tastes = len(prior.terms), len(prior.spread)
    covariance, inverse = work.covariance.narrow[0], work.covariance.narrow[2]
    curvature, reciprocal = (
        as_lanes(model.sites.curvature)[block],
        as_lanes(work.reciprocals)[block],
    )
    matrices, vectors = as_lanes(work.matrices), as_lanes(work.vectors)
    root, through_root, pull = matrices[0], matrices[1], matrices[2]
    centre, deviation, mean_slope = vectors[0], vectors[1], as_lanes(work.mean_slopes)[block]
    slope, shift_slope = vectors[2], vectors[3]

    for term in range(size):
        value = as_lanes(work.scratch.slopes)[prior.terms[term]]
        if term == prior.logged:
            value *= as_lanes(work.scratch.coefficients)[prior.terms[term]]
        slope[term] = value
        mean_slope[term] = value
    squares = each(0)
    for row in range(tastes):
        score = each(0)
        for column in range(row + 1):
            score += inverse[row, column] * deviation[column]
        squares += score * score
        for column in range(row + 1):
            slope[column] -= inverse[row, column] * score
    as_lanes(work.scratch.partial)[0] -= 0.5 * squares

    _solve(root, reciprocal, slope)
    for taste in range(tastes):
        as_lanes(point.white_gradient)[block, taste] = slope[taste] * np.sign(
            point.position[size + taste]
        )
        shift_slope[taste] = slope[taste]
    _solve_transposed(root, reciprocal, shift_slope)
    for term in range(size):
        total = mean_slope[term]
        for taste in range(tastes):
            total -= curvature[taste, term] * shift_slope[taste]
        mean_slope[term] = total

    # Solve for the symmetric matrix whose product with root has, as its lower triangle, the
    # gradient in root. That reverses the factorisation.
    for column in range(tastes - 1, -1, -1):
        for row in range(tastes - 1, column - 1, -1):
            total = deviation[row] * slope[column] + shift_slope[row] * centre[column]
            if row == column:
                total += reciprocal[column]
            for other in range(column + 1, tastes):
                total += through_root[row, other] * root[other, column]
            total = 0 - total * reciprocal[column]
            through_root[row, column] = total
            through_root[column, row] = total
            pull[row, column] += total + (
                covariance[row, column] - deviation[row] * deviation[column]
            )


@kernel
def log_density(model: Model, point: Point, work: Workspace) -> float:
    """Up to a constant. Fills in the rest of the point."""
    prior = model.prior
    tastes, blocks = len(prior.spread), len(point.white)
    value = set_covariance(prior, point.position, work.covariance)
    for row in range(tastes):
        value -= blocks * LANES * math.log(abs(work.covariance.factor[row, row]))

    _set_means(prior, model.trips.covariates, point.position, point.values)
    for block in range(blocks):
        _place_households(model, block, point, work)
        block_likelihood(model.trips, block, work.scratch)
        _retrace_households(model, block, point, work)
        value += drain(work.scratch.partial[0])

    _retrace_means(prior, model.trips.covariates, work, point.gradient)
    for row in range(tastes):
        for column in range(row + 1):
            total = drain(work.matrices[2, row, column])
            work.pull[row, column] = work.pull[column, row] = total
    pull_back(prior, point.position, work.covariance, work.pull, point.gradient)
    return (
        value
        + sum_of_logs(work.reciprocals.reshape(-1, LANES))
        - sum_of_logs(work.scratch.normalisers)
    )
