"""The engine against plain Metropolis samplers on densities written out from their definitions."""

import numpy as np
import pytest
from monte_carlo import assert_same_distribution, finite_differences
from scipy import sparse, stats
from scipy.special import expit

from shelfwise.sampling import chains
from shelfwise.sampling.latent import approximation as fitting
from shelfwise.sampling.latent import leave_out
from shelfwise.sampling.latent.approximation import Approximation
from shelfwise.sampling.latent.conditional import (
    Stretch,
    Whitening,
    aim,
    condition,
    remainder,
    unwhiten,
)
from shelfwise.sampling.latent.leave_out import ItemsLeftOut
from shelfwise.sampling.latent.model import FIXED, GaussianPrior, LatentModel, NormalOutcome
from shelfwise.sampling.latent.ordinal import OrdinalOutcome
from shelfwise.sampling.latent.sampler import sample
from shelfwise.sampling.latent.student import StudentOutcome


def grouped(rng, rows, levels, sds, residual=True):
    """The design of an intercept, a slope and crossed groups, its prior, and a true predictor."""
    groups = [np.eye(levels)[rng.integers(levels, size=rows)] for _ in sds]
    design = np.hstack([np.ones((rows, 1)), rng.normal(size=(rows, 1)), *groups])
    scale = np.concatenate([[FIXED, FIXED], np.repeat(np.arange(len(sds)), levels)])
    mean = np.eye(1, len(scale), 1)[0] * 0.3
    prior = GaussianPrior(
        sparse.eye_array(len(scale), format="csr"),
        scale,
        np.ones(len(scale)),
        mean,
        np.ones(len(sds) + residual),
        scale + 1,
    )
    return design, prior, design @ rng.normal(mean, np.append(sds, 1)[scale])


def normal_model(rows, levels, sds):
    rng = np.random.default_rng(3)
    design, prior, predictor = grouped(rng, rows, levels, sds)
    outcome = NormalOutcome(rng.normal(predictor, 0.5), -0.5 * np.eye(1, design.shape[1])[0])
    return LatentModel(sparse.csr_array(design), prior, outcome)


def outcome_moments(model, scales):
    """The mean and covariance of the outcomes with the effects integrated out, for each chain."""
    design, prior = model.design.toarray(), model.prior
    variances = np.where(prior.scale == FIXED, 1, scales[:, prior.scale] ** 2)
    noise = scales[:, -1:] ** 2
    mean = (prior.mean + noise * model.outcome.mean_per_variance) @ design.T
    return mean, design * variances[:, None] @ design.T + noise[:, None] * np.eye(len(design))


def log_marginal(model, scales):
    mean, covariance = outcome_moments(model, scales)
    gap = (model.outcome.values - mean)[..., None]
    squares = (gap * np.linalg.solve(covariance, gap)).sum(axis=(1, 2))
    return -(squares + np.linalg.slogdet(covariance)[1] + (scales**2).sum(axis=1)) / 2


def metropolis(log_density, start, sweeps, seed=0):
    """One coordinate at a time, for all the chains in `start` at once."""
    rng, point, steps, kept = (
        np.random.default_rng(seed),
        start.copy(),
        np.full(start.shape[1], 0.3),
        [],
    )
    height = log_density(point)
    for sweep in range(sweeps):
        for index in range(point.shape[1]):
            trial = point.copy()
            trial[:, index] += steps[index] * rng.standard_normal(len(point))
            new = log_density(trial)
            accept = np.log(rng.random(len(point))) < new - height
            point[accept], height[accept] = trial[accept], new[accept]
            if sweep < sweeps // 5:
                steps[index] *= np.exp((accept.mean() - 0.4) / 3)
        kept.append(point.copy())
    return np.stack(kept[sweeps // 4 :], axis=1)


def everything(effects, own, scales):
    return np.hstack([scales, own, effects[:, :4]])


@pytest.mark.parametrize(
    ("rows", "levels", "sds", "sweeps"),
    [(40, 3, [1, 0.5, 0, 0.2], 2000), (50, 4, [0.8, 0, 0.3, 0] * 6, 1500)],
    ids=["5 scales", "25 scales"],
)
def test_normal_errors_agree_with_plain_metropolis(rows, levels, sds, sweeps):
    model = normal_model(rows, levels, sds)
    samples = sample(model, everything, seed=1, draws=1500)
    assert samples.convergence.converged

    start = np.full((4, len(sds) + 1), 0.4)
    scales = np.abs(metropolis(lambda point: log_marginal(model, point), start, sweeps))
    rng, design, prior, effects = np.random.default_rng(0), model.design.toarray(), model.prior, []
    for draw in scales.reshape(-1, len(sds) + 1):
        precision = np.where(prior.scale == FIXED, 1, draw[prior.scale] ** -2)
        mean = prior.mean + draw[-1] ** 2 * model.outcome.mean_per_variance
        joint = np.diag(precision) + design.T @ design / draw[-1] ** 2
        pull = precision * mean + model.outcome.values @ design / draw[-1] ** 2
        pull += np.linalg.cholesky(joint) @ rng.standard_normal(len(pull))
        effects.append(np.linalg.solve(joint, pull)[:4])
    plain = np.concatenate([scales, np.reshape(effects, (4, -1, 4))], axis=2)
    assert_same_distribution(samples.parameters, plain)


@pytest.fixture
def cut_links(monkeypatch):
    """Treats small models as too densely crossed. Call it to start."""

    def start(most):
        monkeypatch.setattr(fitting, "most_dense", lambda _: most)
        monkeypatch.setattr(leave_out, "_MOST_DENSE", most)

    return start


def crossed_model(kind):
    rng = np.random.default_rng(2)
    design, prior, predictor = grouped(rng, 500, 40, [0.8, 0.3, 0.05], residual=kind == "normal")
    if kind == "normal":
        outcome = NormalOutcome(rng.normal(predictor, 0.5), -5 * np.eye(1, design.shape[1])[0])
    else:
        shares = np.diff(expit(np.array([-1.5, 0, 1]) - predictor[:, None]), prepend=0, append=1)
        outcome = OrdinalOutcome.of(rng.multinomial(2, shares).astype(float), 0.2, 2.0)
    return LatentModel(sparse.csr_array(design), prior, outcome)


@pytest.mark.parametrize("kind", ["normal", "ordinal"])
def test_cutting_links_leaves_the_posterior_as_it_was(kind, cut_links):
    model = crossed_model(kind)
    exact, whole = sample(model, everything, seed=1, draws=1500), Approximation(model)
    cut_links(20)
    cut = Approximation(model)
    assert (whole.sides, cut.sides) == (1, 3)
    np.testing.assert_allclose(np.exp(cut.log_scales), np.exp(whole.log_scales), atol=0.03)
    samples = sample(model, everything, seed=2, draws=1500)
    assert samples.convergence.converged
    assert_same_distribution(samples.parameters, exact.parameters)


def test_leaving_items_out_across_cut_links_is_close_to_exact(cut_links):
    rng = np.random.default_rng(0)
    design, prior, predictor = grouped(rng, 1500, 300, [1, 0.7], residual=False)
    values, items = rng.normal(predictor, 0.3), np.arange(1500) // 2

    def left_out():
        others = ItemsLeftOut(sparse.csr_array(design), prior, items, items[::2], prior.scale + 1)
        found = others.given(np.array([1, 0.7]), values, np.full(1500, 0.3**-2))
        return found.parts.sum(axis=1), np.sqrt(found.variance + 0.3**2)

    mean, sd = left_out()
    cut_links(50)
    cut_mean, cut_sd = left_out()
    assert 0 < np.std((cut_mean - mean) / sd) < 0.03
    assert np.abs(cut_sd / sd - 1).mean() < 0.01


def test_25_scales_converge_on_thousands_of_rows_and_find_the_truth():
    sds = np.array([0.6, 0, 0.05, 0.2] * 6)
    samples = sample(normal_model(3000, 10, sds), everything, seed=1)
    assert samples.convergence.converged
    scales = samples.parameters[:, :, :25].reshape(-1, 25)
    assert np.all(np.abs(scales.mean(axis=0) - [*sds, 0.5]) < 4 * scales.std(axis=0))


def ordinal_model(rows=12, sds=(0.7,), empty_level=None):
    rng = np.random.default_rng(5)
    design, prior, predictor = grouped(rng, rows, 3, sds, residual=False)
    shares = np.diff(expit(np.array([-1.5, 0, 1]) - predictor[:, None]), prepend=0, append=1)
    counts = rng.multinomial(3, shares).astype(float)
    if empty_level is not None:
        counts[:, empty_level] = 0
    return LatentModel(sparse.csr_array(design), prior, OrdinalOutcome.of(counts, 0.2, 2.0))


def plain_ordinal_density(model, scales, cutpoints, effects):
    """Without the effects' prior. Arrays are shaped (chain, ...)."""
    below = expit(cutpoints[:, None] - (model.design @ effects.T).T[:, :, None])
    shares = np.maximum(np.diff(below, prepend=0, append=1), 1e-300)
    value = (model.outcome.counts.T * np.log(shares)).sum(axis=(1, 2))
    value += stats.norm.logpdf(cutpoints, 0.2, 2).sum(axis=1) - (scales**2).sum(axis=1) / 2
    return np.where((np.diff(cutpoints) > 0).all(axis=1), value, -np.inf)


@pytest.mark.parametrize(
    ("rows", "sds", "empty_level", "sweeps"),
    [
        (12, (0.7,), None, 2000),
        (12, (0.7,), 0, 2000),
        (12, (0.0, 1.0), 2, 2000),
        (20, (0.3, 0, 0, 0.5, 0) * 5, None, 1000),
    ],
    ids=["plain", "empty end level", "empty inner level", "25 scales"],
)
def test_ordered_logit_agrees_with_plain_metropolis(rows, sds, empty_level, sweeps):
    model, count = ordinal_model(rows, sds, empty_level), len(sds)
    samples = sample(model, everything, seed=1, draws=2000)
    assert samples.convergence.converged

    def parts(point):
        scales, cutpoints, scores = np.split(point, [count, count + 3], axis=-1)
        sd = np.where(model.prior.scale == FIXED, 1, scales[..., model.prior.scale])
        return np.abs(scales), cutpoints, model.prior.mean + sd * scores, scores

    def log_density(point):
        *values, scores = parts(point)
        return plain_ordinal_density(model, *values) - (scores**2).sum(axis=1) / 2

    start = np.tile([*[0.4] * count, -1, 0, 1, *np.zeros(model.design.shape[1])], (32, 1))
    scales, cutpoints, effects, _ = parts(metropolis(log_density, start, sweeps))
    plain = np.concatenate([scales, cutpoints, effects[..., :4]], axis=2)
    assert_same_distribution(samples.parameters, plain)


@pytest.mark.parametrize("seed", range(3))
def test_with_more_effects_than_rows_no_chain_is_trapped_by_rounding(seed):
    model = normal_model(8, 6, [1, 1, 1])
    samples = sample(model, lambda effects, own, scales: scales, seed, draws=10_000)
    assert samples.convergence.converged
    assert samples.parameters.min() >= 1e-6


def test_the_marginal_density_and_its_slope():
    model = normal_model(40, 3, [1, 0.5, 0, 0.2])
    approximation, points = (
        Approximation(model),
        np.log([[0.3, 0.2, 0.6, 0.1, 0.5], [1, 2, 0.01, 1, 0.9]]),
    )
    plain = log_marginal(model, np.exp(points)) + points.sum(axis=1)
    assert np.diff([approximation.log_marginal(point) for point in points]) == pytest.approx(
        np.diff(plain)
    )

    model.outcome.mean_per_variance[:] = 0  # the slope only guides proposals, and leaves this out
    approximation = Approximation(model)
    numeric = finite_differences(approximation.log_marginal, points[0])
    np.testing.assert_allclose(approximation.marginal_slope(points[0]), numeric, atol=1e-5)


def test_the_force_is_the_slope_of_the_remainder():
    fitted = Approximation(ordinal_model(sds=(0.7, 0.2)))
    system, log_scales = fitted.system, np.log([0.5, 0.3])
    size = len(system.pattern.start) - 1
    factor, (centre, effects, force) = np.empty(system.pattern.start[-1]), np.empty((3, size))
    condition(system, log_scales, factor, centre)
    pulls = np.random.default_rng(1).standard_normal((2, size))
    system = system._replace(stretch=Stretch(pulls, np.array([2.0, 0.5])))
    whitening = Whitening(factor, centre, np.empty_like(pulls))
    aim(system, whitening)

    def value(whitened):
        unwhiten(system, whitening, whitened, effects)
        return remainder(system, fitted.density, log_scales, whitening, whitened, effects, force)

    point = np.random.default_rng(0).standard_normal(size)
    numeric = finite_differences(value, point)
    value(point)
    np.testing.assert_allclose(force, numeric, atol=1e-6)


def test_the_ordinal_slopes_and_curvatures():
    outcome, own = ordinal_model().outcome, np.array([0.3, -0.2, 0.4])
    predictor = np.linspace(-2, 2, 12)
    found = outcome.expand(predictor, own)
    by_row = finite_differences(lambda at: outcome.expand(at, own).value, predictor)
    by_own = finite_differences(lambda at: outcome.expand(predictor, at).value, own)
    np.testing.assert_allclose(found.slope, by_row, atol=1e-6)
    np.testing.assert_allclose(found.own_slope, by_own, atol=1e-6)
    second = finite_differences(lambda at: outcome.expand(at, own).slope, predictor)
    mixed = finite_differences(lambda at: outcome.expand(predictor, at).slope, own)
    np.testing.assert_allclose(found.curvature, -second.diagonal(), atol=1e-6)
    np.testing.assert_allclose(found.mixed_curvature, -mixed.T, atol=1e-6)


def test_leaving_items_out_matches_conditioning_the_joint_normal():
    rng = np.random.default_rng(0)
    design, prior, predictor = grouped(rng, 60, 15, [1, 0.5], residual=False)
    values, noise, items = (
        rng.normal(predictor),
        rng.uniform(0.2, 1, 60),
        np.minimum(np.arange(60) // 3, rng.permutation(60)),
    )
    items, scales, parts = (
        np.unique(items, return_inverse=True)[1],
        np.array([0.7, 0.2]),
        prior.scale + 1,
    )
    others = ItemsLeftOut(sparse.csr_array(design), prior, items, np.unique(items), parts)
    found = others.given(scales, values, 1 / noise)

    precision = np.append(scales, 1)[prior.scale] ** -2
    for row in range(60):
        rest = items != items[row]
        weighted = design[rest].T / noise[rest]
        covariance = np.linalg.inv(np.diag(precision) + weighted @ design[rest])
        effects = covariance @ (precision * prior.mean + weighted @ values[rest])
        assert found.parts[row] == pytest.approx(np.bincount(parts, design[row] * effects))
        assert found.variance[row] == pytest.approx(design[row] @ covariance @ design[row])


def student_model():
    """With an outlier, and a spread that follows the slope's column."""
    rng = np.random.default_rng(7)
    design, prior, predictor = grouped(rng, 25, 3, [0.7], residual=False)
    values = predictor + 0.4 * rng.standard_t(4, 25) + 5 * np.eye(1, 25)[0]
    size = design.shape[1] + 1
    prior = GaussianPrior(
        sparse.eye_array(size, format="csr"),
        np.append(prior.scale, FIXED),
        np.ones(size),
        np.append(prior.mean, 0),
        prior.scale_sd,
        np.append(prior.source, 0),
    )
    matrix = sparse.csr_array(sparse.block_diag([design, design[:, 1:2]]))
    return LatentModel(matrix, prior, StudentOutcome(values, 1.0), parts=2)


def test_student_errors_agree_with_plain_metropolis():
    model = student_model()
    samples = sample(
        model,
        lambda effects, own, scales: np.hstack([scales, np.log(own), effects]),
        seed=1,
        draws=2000,
    )
    assert samples.convergence.converged

    def parts(point):
        scale, log_typical, log_excess, scores = np.split(point, [1, 2, 3], axis=-1)
        effects = model.prior.mean + np.where(model.prior.scale == FIXED, 1, scale) * scores
        return np.abs(scale), log_typical, np.log(4 + np.exp(log_excess)), effects

    def log_density(point):
        scale, log_typical, log_df, effects = parts(point)
        centre, spread = np.hsplit((model.design @ effects.T).T, 2)
        sd = 0.002 + np.exp(log_typical + spread / (1 + (spread / 1.25) ** 4) ** 0.25)
        priors = (
            log_typical
            - (scale**2 + np.exp(2 * log_typical) + (point[:, 2:3] - np.log(5)) ** 2) / 2
        )
        fit = stats.t.logpdf(model.outcome.values, np.exp(log_df), centre, sd)
        return fit.sum(axis=1) + priors[:, 0] - (point[:, 3:] ** 2).sum(axis=1) / 2

    plain = metropolis(log_density, np.full((32, 3 + model.design.shape[1]), 0.3), 1500)
    assert_same_distribution(samples.parameters, np.concatenate(parts(plain), axis=2))


def test_the_student_slopes():
    outcome, own, predictor = student_model().outcome, np.array([-0.5, 1.0]), np.sin(np.arange(50))
    found = outcome.expand(predictor, own)
    by_row = finite_differences(lambda at: outcome.expand(at, own).value, predictor)
    by_own = finite_differences(lambda at: outcome.expand(predictor, at).value, own)
    np.testing.assert_allclose(found.slope, by_row, atol=1e-6)
    np.testing.assert_allclose(found.own_slope, by_own, atol=1e-6)


@pytest.mark.parametrize(
    "model", [normal_model(40, 3, [1, 0]), ordinal_model()], ids=["normal", "ordinal"]
)
def test_draws_depend_on_the_seed_and_not_on_the_cores(model, monkeypatch):
    first = sample(model, everything, seed=1).parameters
    monkeypatch.setattr(chains, "usable_cores", lambda: 1)
    monkeypatch.setattr(chains, "_SLICE_SECONDS", 1e-4)
    np.testing.assert_array_equal(sample(model, everything, seed=1).parameters, first)
    assert sample(model, everything, seed=2).parameters[0, 0, 0] != first[0, 0, 0]
