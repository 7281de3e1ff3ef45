"""Ordered likelihoods with spreads and widths, against densities written from their definitions."""

import numpy as np
import pytest
from monte_carlo import assert_same_distribution, finite_differences
from scipy import sparse
from scipy.special import expit, ndtr

from shelfwise.sampling.latent.approximation import Approximation
from shelfwise.sampling.latent.model import GaussianPrior, LatentModel
from shelfwise.sampling.latent.ordinal import OrdinalOutcome
from shelfwise.sampling.latent.sampler import sample

COUNTS = np.array([[5, 1, 0, 6], [0, 6, 5, 1], [1, 2, 4, 7], [4, 3, 2, 1], [0, 0, 1, 2]], float)
KINDS = [(parts, probit) for parts in (1, 2, 4) for probit in (False, True)]


def model_of(counts, parts, probit=False):
    """Every row has an effect in each part, and each part a scale."""
    size = parts * len(counts)
    identity, scale = sparse.eye_array(size, format="csr"), np.arange(size) // len(counts)
    prior = GaussianPrior(
        identity, scale, np.ones(size), np.zeros(size), np.full(parts, 0.5), 0 * scale
    )
    outcome = OrdinalOutcome.of(counts, 0.2, 2.0, parts=parts, probit=probit)
    return LatentModel(identity, prior, outcome, parts)


def plain_shares(outcome, cutpoints, effects):
    """`cutpoints` is (chain, cutpoint) and `effects` (chain, part, row)."""
    gaps = np.diff(cutpoints)[:, :, None] + 0 * effects[:, :1]
    if effects.shape[1] > 1:
        gaps = gaps / np.exp(effects[:, 1:2])
    if effects.shape[1] > 2:
        gaps = gaps * np.exp(effects[:, 2:])
    own = np.concatenate([0 * effects[:, :1], gaps.cumsum(axis=1)], axis=1)
    weights = -np.diff([1, *-outcome.gap_signs[0], 0])  # the pivot as a mean of the cutpoints
    own += ((cutpoints @ weights)[:, None] - weights @ own)[:, None]
    below = (ndtr if outcome.probit else expit)(own - effects[:, :1])
    return np.diff(below, axis=1, prepend=0, append=1)


def plain_density(outcome, cutpoints, effects):
    shares = np.maximum(plain_shares(outcome, cutpoints, effects), 1e-300)
    value = (outcome.counts * np.log(shares)).sum(axis=(1, 2))
    value -= ((cutpoints - 0.2) ** 2).sum(axis=1) / 8
    return np.where((np.diff(cutpoints) > 0).all(axis=1), value, -np.inf)


@pytest.mark.parametrize(("parts", "probit"), KINDS)
def test_the_density_and_its_slopes(parts, probit):
    rng = np.random.default_rng(parts)
    counts = np.tile(COUNTS, (110, 1))  # more rows than the kernel takes at once
    outcome = model_of(counts, parts, probit).outcome
    effects, own = rng.normal(0, 0.3, parts * len(counts)), np.array([0.3, -0.2, 0.1])

    def plain(effects, own):
        shaped = effects.reshape(1, parts, -1)
        return plain_density(outcome, outcome.reported(own[None]), shaped)[0] + own[1:].sum()

    found = outcome.expand(effects + outcome.own_design() @ own, own)
    assert found.value == pytest.approx(plain(effects, own), rel=1e-11)
    by_own = finite_differences(lambda at: plain(effects, at), own)
    np.testing.assert_allclose(found.own_slope + found.slope @ outcome.own_design(), by_own, 1e-6)
    ways = rng.normal(size=(5, len(effects)))
    along = finite_differences(lambda at: plain(effects + at @ ways, own), np.zeros(5))
    np.testing.assert_allclose(ways @ found.slope, along, 1e-5)


@pytest.mark.parametrize("probit", [False, True])
def test_the_curvature_is_exact_where_the_votes_fit(probit):
    state = np.array([[0.4, -1.5], [0.1, -0.7], [-0.3, 0.5]])
    outcome = model_of(COUNTS[:2], 4, probit).outcome
    above = state[0] - outcome.gap_signs @ np.exp(state[1:])
    shares = np.diff((ndtr if probit else expit)(-above), axis=0, prepend=0, append=1)
    outcome = outcome._replace(counts=1000 * shares)
    numeric = finite_differences(lambda at: outcome.row_terms(state + at[:, None])[1], np.zeros(3))
    found = outcome.curvature(state, outcome.row_terms(state)[1])
    np.testing.assert_allclose(found, -numeric, atol=1e-5)


def metropolis(log_density, size, start, sweeps):
    """One coordinate at a time, in 32 chains at once."""
    rng, point, kept = np.random.default_rng(0), np.tile(start, (32, 1)), []
    height = log_density(point)
    for _ in range(sweeps):
        for index in range(len(start)):
            trial = point.copy()
            trial[:, index] += (1.5 if index >= size else 0.5) * rng.standard_normal(32)
            new = log_density(trial)
            accept = np.log(rng.random(32)) < new - height
            point[accept], height[accept] = trial[accept], new[accept]
        kept.append(point.copy())
    return np.stack(kept[sweeps // 5 :], axis=1)


@pytest.mark.parametrize(
    ("parts", "probit"),
    [(1, True), (2, False), (2, True), (4, False)],
)
def test_draws_agree_with_plain_metropolis(parts, probit):
    model = model_of(COUNTS, parts, probit)
    samples = sample(
        model, lambda effects, own, sds: np.hstack([sds, own, effects[:, ::5]]), 1, 2000
    )
    assert samples.convergence.converged

    def unpack(point):
        scales, cutpoints, scores = np.split(point, [parts, parts + 3], axis=-1)
        return scales, cutpoints, scores, scales[..., None] * scores.reshape(*scales.shape, -1)

    def log_density(point):
        scales, cutpoints, scores, effects = unpack(point)
        prior = -2 * (scales**2).sum(axis=1) - (scores**2).sum(axis=1) / 2
        return plain_density(model.outcome, cutpoints, effects) + prior

    start = np.array([*[0.3] * parts, -1, 0, 1, *np.zeros(5 * parts)])
    scales, cutpoints, _, effects = unpack(metropolis(log_density, parts + 3, start, 1000))
    plain = np.concatenate([np.abs(scales), cutpoints, effects[..., 0]], axis=2)
    assert_same_distribution(samples.parameters, plain)


def test_with_millions_of_votes_the_gaussian_sits_on_the_observed_shares():
    counts = np.round(1e8 * np.random.default_rng(0).dirichlet([8, 10, 20, 20], 12))
    model = model_of(counts, 4)
    approximation = Approximation(model)
    mean = approximation.moments(approximation.log_scales).mean[approximation.position]
    cutpoints = model.outcome.reported(mean[None, -3:])
    shares = plain_shares(model.outcome, cutpoints, mean[:-3].reshape(1, 4, -1))[0]
    np.testing.assert_allclose(shares.T, counts / 1e8, atol=1e-5)  # a fifth of a posterior sd
