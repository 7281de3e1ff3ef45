from dataclasses import replace

import numpy as np
import pytest
from monte_carlo import finite_differences
from numpy.testing import assert_allclose
from scipy import stats

from shelfwise.sampling.choice.density import (
    Model,
    Sites,
    log_density,
    point_at,
    whiten,
    workspace_for,
)
from shelfwise.sampling.choice.lanes import LANES, from_lanes, to_lanes
from shelfwise.sampling.choice.likelihood import pack
from shelfwise.sampling.choice.population import Prior, constrain, dimensions, with_positive_sds

SIZE, TASTES, SEATS = 6, 4, 2 * LANES
BELOW = np.tril_indices(TASTES, -1)


def correlation_of(unbounded):
    """By the textbook recursion from partial correlations, with no Cholesky factor."""
    partial = np.zeros((TASTES, TASTES))
    partial[BELOW] = np.tanh(unbounded)
    correlation = np.eye(TASTES)
    for row, column in zip(*BELOW, strict=True):
        value = partial[row, column]
        for given in reversed(range(column)):
            one, other = partial[row, given], partial[column, given]
            value = value * np.sqrt((1 - one**2) * (1 - other**2)) + one * other
        correlation[row, column] = correlation[column, row] = value
    return correlation


class Problem:
    def __init__(self, choices, plain_likelihood, logged, correlated=True, shifts=0):
        self.rng = rng = np.random.default_rng(3)
        links = np.array([[0, 0], [0, 1], [1, 3], [2, 4]])[: shifts + bool(shifts)]
        covariates = rng.normal(size=(choices.households, len(links))).astype(np.float32)
        self.choices, self.likelihood = replace(choices, covariates=covariates), plain_likelihood
        trips, self.seats = pack(self.choices)
        self.prior = Prior(
            terms=np.array([1, 3, 6, 4, 2, 5]),
            mean=rng.normal(size=SIZE),
            sd=rng.uniform(1, 2, SIZE),
            spread=rng.uniform(1, 2, TASTES),
            lkj=1.5,
            logged=logged,
            correlated=correlated,
            shift_sd=rng.uniform(0.5, 1, shifts),
            links=links,
        )
        roots = rng.normal(0, 0.4, (SEATS, SIZE, SIZE))
        sites = (roots @ roots.mT)[:, :TASTES], rng.normal(size=(SEATS, TASTES))
        self.model = Model(trips, self.prior, Sites(*map(to_lanes, sites)))
        self.curvature, self.shift = (from_lanes(site).astype(float) for site in self.model.sites)

    def draw(self):
        position = self.rng.normal(0, 0.4, dimensions(self.prior))
        position[SIZE : SIZE + TASTES] = self.rng.uniform(0.2, 1, TASTES) * [1, -1, 1, -1]
        return position, self.rng.normal(size=(SEATS, TASTES)).astype(np.float32).astype(float)

    def split(self, position):
        ends = [SIZE, SIZE + TASTES, len(position) - len(self.prior.shift_sd)]
        mean, sds, pairs, shifts = np.split(position, ends)
        return mean, sds, pairs if self.prior.correlated else np.zeros(len(BELOW[0])), shifts

    def fast(self, position, white):
        point = point_at(self.prior, position, to_lanes(white))
        return log_density(self.model, point, workspace_for(self.model.trips, self.prior)), point

    def plain(self, position, white):
        prior = self.prior
        mean, sds, unbounded, shifts = self.split(position)
        means = np.tile(mean, (SEATS, 1))
        for (shift, term), covariate in zip(prior.links, self.choices.covariates.T, strict=True):
            means[self.seats, term] += shifts[shift] * covariate.astype(float)
        correlation = correlation_of(unbounded)
        covariance = correlation * np.outer(sds, sds)
        precision = np.linalg.inv(covariance) + self.curvature[:, :, :TASTES]
        root = np.linalg.cholesky(precision)
        evidence = self.shift - np.matvec(self.curvature, means)
        deviation = np.matvec(np.linalg.inv(precision), evidence)
        deviation += np.matvec(np.linalg.inv(root.mT), white * np.sign(sds))

        values = means + np.pad(deviation, [(0, 0), (0, SIZE - TASTES)])
        if prior.logged >= 0:
            values[:, prior.logged] = -np.exp(values[:, prior.logged])
        coefficients = np.zeros((SEATS, 7))
        coefficients[:, prior.terms] = values
        jacobian = finite_differences(lambda y: correlation_of(y)[BELOW], unbounded, 1e-4)
        return (
            self.likelihood(self.choices, coefficients[self.seats]).sum()
            + stats.multivariate_normal.logpdf(deviation, cov=covariance).sum()
            - np.linalg.slogdet(root).logabsdet.sum()
            + stats.norm.logpdf(mean, prior.mean, prior.sd).sum()
            + stats.norm.logpdf(sds, 0, prior.spread).sum()
            + stats.norm.logpdf(shifts, 0, prior.shift_sd).sum()
            + (prior.lkj - 1) * np.linalg.slogdet(correlation).logabsdet
            + np.linalg.slogdet(jacobian).logabsdet
        )


@pytest.fixture(
    params=[(-1,), (3,), (5,), (3, True, 3), (3, False, 3)],
    ids=["linear", "logged taste", "logged and shared", "shifted", "independent"],
)
def problem(request, random_choices, plain_likelihood):
    return Problem(random_choices(LANES + 9, 200), plain_likelihood, *request.param)


def test_density_is_the_plain_one_plus_a_constant(problem):
    points = [problem.draw() for _ in range(6)]
    gaps = [problem.fast(*point)[0] - problem.plain(*point) for point in points]
    assert np.ptp(gaps) < 1e-3


def test_gradient_agrees_with_finite_differences(problem):
    position, white = problem.draw()
    _, point = problem.fast(position, white)
    expected = finite_differences(lambda moved: problem.plain(moved, white), position)
    assert_allclose(point.gradient, expected, rtol=1e-4, atol=1e-3)
    expected = finite_differences(
        lambda moved: problem.plain(position, moved.reshape(white.shape)), white.ravel()
    )
    assert_allclose(from_lanes(point.white_gradient).ravel(), expected, rtol=1e-4, atol=1e-4)


def test_whiten_inverts_the_map(problem):
    position, white = problem.draw()
    position = with_positive_sds(problem.prior, position)
    _, point = problem.fast(position, white)
    assert_allclose(from_lanes(whiten(problem.model, position, point.values)), white, atol=1e-4)


def test_reported_sds_and_correlations_give_the_same_covariance(problem):
    position, _ = problem.draw()
    _, signed, unbounded, shifts = problem.split(position)
    _, sds, below, reported = problem.split(constrain(problem.prior, position[None])[0])
    assert_allclose(reported, shifts)
    assert_allclose(sds, abs(signed))
    covariance = correlation_of(unbounded) * np.outer(signed, signed)
    assert_allclose(below * np.outer(sds, sds)[BELOW], covariance[BELOW])
