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
from typing import NamedTuple

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.sampling.choice.lanes import LANES, as_lanes, each, exp, larger, zeros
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
from shelfwise.sampling.choice.triangles import (
    PANEL,
    factorise,
    retrace_factor,
    solve,
    solve_transposed,
)
from shelfwise.sampling.compiled import kernel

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
    matrices: Floats  # 3, taste, taste, lane; with spare rows and columns
    panel: Floats  # taste, column of the panel, lane
    reciprocals: Floats  # block, taste, lane: of the diagonal of each root
    pull: Floats  # taste, taste
    mean_slopes: Floats  # block, coefficient, lane


def workspace_for(trips: Trips, prior: Prior) -> Workspace:
    tastes = len(prior.spread)
    padded = (tastes + PANEL) | 1  # odd, or a column would crowd into a few sets of the cache
    return Workspace(
        scratch_for(trips),
        empty_covariance(tastes),
        zeros(4, len(prior.terms)),
        zeros(3, padded, padded),
        zeros(padded, PANEL),
        zeros(len(trips.totals), tastes),
        np.zeros((tastes, tastes)),
        zeros(len(trips.totals), len(prior.terms)),
    )


def point_at(prior: Prior, position: Floats, white: Floats) -> Point:
    values, white_gradient = zeros(len(white), len(prior.terms)), zeros(*white.shape[:2])
    aligned = zeros(*white.shape[:2])
    aligned[...] = white
    return Point(position.copy(), aligned, np.empty_like(position), white_gradient, values)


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

    factorise(work.covariance.narrow[1], curvature, root, reciprocal, as_lanes(work.panel))
    for taste in range(tastes):
        total = shift[taste]
        for term in range(size):
            total -= curvature[taste, term] * values[term]
        centre[taste] = total
    solve(root, reciprocal, centre)
    for taste in range(tastes):
        deviation[taste] = centre[taste] + white[taste] * np.sign(position[size + taste])
    solve_transposed(root, reciprocal, deviation)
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
    deviation, mean_slope = vectors[1], as_lanes(work.mean_slopes)[block]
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

    solve(root, reciprocal, slope)
    for taste in range(tastes):
        as_lanes(point.white_gradient)[block, taste] = slope[taste] * np.sign(
            point.position[size + taste]
        )
        shift_slope[taste] = slope[taste]
    solve_transposed(root, reciprocal, shift_slope)
    for term in range(size):
        total = mean_slope[term]
        for taste in range(tastes):
            total -= curvature[taste, term] * shift_slope[taste]
        mean_slope[term] = total

    retrace_factor(root, reciprocal, vectors, through_root, as_lanes(work.panel))
    for row in range(tastes):
        for column in range(row + 1):
            spread = covariance[row, column] - deviation[row] * deviation[column]
            pull[row, column] += through_root[row, column] + spread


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


@kernel
def _whiten(model: Model, values: Floats, point: Point, work: Workspace) -> None:
    """`point.white` starts at 0, which places each household at the centre of its guess."""
    set_covariance(model.prior, point.position, work.covariance)
    _set_means(model.prior, model.trips.covariates, point.position, point.values)
    root, tastes = as_lanes(work.matrices)[0], len(model.prior.spread)
    for block in range(len(values)):
        _place_households(model, block, point, work)
        wanted, centre = as_lanes(values)[block], as_lanes(point.values)[block]
        for column in range(tastes):
            total = (wanted[column] - centre[column]) / as_lanes(work.reciprocals)[block, column]
            for row in range(column + 1, tastes):
                total += root[row, column] * (wanted[row] - centre[row])
            as_lanes(point.white)[block, column] = total


def whiten(model: Model, position: Floats, values: Floats) -> Floats:
    """The white coordinates that give the households these values. No sd may be negative."""
    point = point_at(model.prior, position, np.zeros_like(model.sites.shift))
    _whiten(model, values, point, workspace_for(model.trips, model.prior))
    return point.white
