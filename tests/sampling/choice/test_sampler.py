import numpy as np
import pytest
from arviz_stats.base import array_stats
from monte_carlo import assert_same_distribution
from numpy.testing import assert_allclose, assert_array_equal

from shelfwise.sampling import chains
from shelfwise.sampling.choice import mass, sampler
from shelfwise.sampling.choice.population import Prior
from shelfwise.sampling.choice.sampler import sample_choices

HIERARCHICAL = Prior(
    terms=np.array([1, 2, 3, 4]),
    mean=np.array([0.3, 0, -0.8, 0]),
    sd=np.array([0.8, 0.8, 0.6, 0.5]),
    spread=np.array([1.2, 1, 0.7]),
    lkj=2.0,
    logged=2,
)
POOLED = HIERARCHICAL._replace(spread=np.empty(0), logged=-1)


def weighted_prior_draws(choices, prior, plain_likelihood, count=80_000, repeats=8):
    """Importance sampling from the prior, with each household averaged over a few draws."""
    rng = np.random.default_rng(0)
    means = rng.normal(prior.mean, prior.sd, (count, 4))
    if not len(prior.spread):
        shared = np.pad(means, [(0, 0), (1, 0)])[:, None].repeat(choices.households, axis=1)
        return means, np.exp(plain_likelihood(choices, shared).sum(axis=1))

    # LKJ(2) is uniform correlations, kept in proportion to their determinant.
    below = rng.uniform(-1, 1, (5 * count, 3))
    determinant = 1 + 2 * below.prod(axis=1) - (below**2).sum(axis=1)
    below = below[rng.random(len(below)) < determinant][:count]
    correlation = np.tile(np.eye(3), (count, 1, 1))
    correlation[:, *np.tril_indices(3, -1)] = below
    sds = abs(rng.normal(0, prior.spread, (count, 3)))
    factor = sds[:, :, None] * np.linalg.cholesky(correlation)

    chance = 0
    membership = choices.household[:, None] == np.arange(choices.households)
    for _ in range(repeats):
        values = np.zeros((count, choices.households, 5))
        values[..., 1:] = means[:, None]
        values[..., 1:4] += rng.normal(size=(count, choices.households, 3)) @ factor.mT
        values[..., 3] = -np.exp(values[..., 3])
        chance += np.exp(plain_likelihood(choices, values) @ membership)
    means[:, 2] = -np.exp(means[:, 2])
    return np.hstack([means, sds, below]), chance.prod(axis=1)


@pytest.mark.parametrize("prior", [HIERARCHICAL, POOLED], ids=["hierarchical", "pooled"])
def test_agrees_with_importance_sampling(random_choices, plain_likelihood, prior):
    choices = random_choices(4, 16, products=3, features=2)
    draws, weights = weighted_prior_draws(choices, prior, plain_likelihood)
    weights /= weights.sum()
    samples, _ = sample_choices(choices, prior, seed=1, draws=4000)
    assert samples.convergence.converged

    for parameter, plain in enumerate(draws.T):
        ours, centre = samples.parameters[:, :, parameter], weights @ plain
        for moment in (lambda x: x, lambda x, centre=centre: abs(x - centre)):
            expected = weights @ moment(plain)
            error = np.hypot(
                np.linalg.norm(weights * (moment(plain) - expected)),
                float(array_stats.mcse(moment(ours), method="mean")),
            )
            assert error < 0.03 * ours.std()
            assert abs(moment(ours).mean() - expected) < 4 * error, parameter


def test_draws_do_not_depend_on_cores_or_slices(random_choices, monkeypatch):
    choices = random_choices(40, 300, products=3, features=2)
    usual, _ = sample_choices(choices, HIERARCHICAL, seed=5)
    other_seed, _ = sample_choices(choices, HIERARCHICAL, seed=6)
    monkeypatch.setattr(chains, "usable_cores", lambda: 1)
    monkeypatch.setattr(chains, "_SLICE_SECONDS", 0)
    one_at_a_time, _ = sample_choices(choices, HIERARCHICAL, seed=5)
    assert_array_equal(usual.parameters, one_at_a_time.parameters)
    assert_array_equal(usual.effects, one_at_a_time.effects)
    assert (usual.parameters[:, -1] != other_seed.parameters[:, -1]).all()


def test_z_scores_are_those_of_the_flat_posterior(random_choices):
    choices = random_choices(10, 3000, products=3, features=2)
    samples, z_scores = sample_choices(choices, POOLED._replace(sd=np.full(4, 20.0)), 1, 2000)
    draws = samples.parameters.reshape(-1, 4)
    assert_allclose(z_scores, draws.mean(axis=0) / draws.std(axis=0), rtol=0.05, atol=0.08)


def test_a_chain_that_starts_at_a_singular_covariance_is_rescued(random_choices, monkeypatch):
    choices = random_choices(200, 1500, products=3, features=2)
    usual, _ = sample_choices(choices, HIERARCHICAL, seed=1, draws=3000)
    warm_up = sampler._warm_up

    def with_one_chain_astray(runner, started):
        astray = started[0]
        astray.point.position[-3:] = 12  # partial correlations of 1, as near as float32 can tell
        astray.move_to(astray.model, astray.point)
        warm_up(runner, started)

    monkeypatch.setattr(sampler, "_warm_up", with_one_chain_astray)
    rescued, _ = sample_choices(choices, HIERARCHICAL, seed=2, draws=3000)
    assert rescued.convergence.converged
    # Thinned, since ArviZ understates the error of an sd when successive draws alternate.
    assert_same_distribution(rescued.parameters[:, ::5], usual.parameters[:, ::5])


def test_the_ways_of_large_panels_give_the_same_posterior(random_choices, monkeypatch):
    choices = random_choices(60, 500, products=3, features=2)
    usual, _ = sample_choices(choices, HIERARCHICAL, seed=1, draws=2000)
    monkeypatch.setattr(mass, "MANY_PARAMETERS", 0)
    monkeypatch.setattr(sampler, "_MANY_TASTES", 0)
    monkeypatch.setattr(sampler, "SECOND_ORDER", sampler.FOURTH_ORDER)
    thrifty, _ = sample_choices(choices, HIERARCHICAL, seed=2, draws=2000)
    assert thrifty.convergence.converged
    assert_same_distribution(thrifty.parameters[:, ::4], usual.parameters[:, ::4])
