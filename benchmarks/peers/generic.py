"""Any of shelfwise's posteriors as a non-centred PyMC model, with no tuning to the data.

Each comes with a function from its draws to shelfwise's parameters, (chain, draw, parameter).
"""

import numpy as np
import pymc as pm
import pytensor.sparse
import pytensor.tensor as pt
from scipy import sparse

from peers.problems import Panel, Regression
from shelfwise.regression.design import Design
from shelfwise.regression.estimation import _coefficients
from shelfwise.sampling.latent import student
from shelfwise.sampling.latent.model import FIXED


def model_of(problem: Panel | Regression):
    with pm.Model() as graph:
        restate = _panel(*problem) if isinstance(problem, Panel) else _regression(*problem)

    def by_chain(posterior: dict) -> np.ndarray:
        chains = zip(*posterior.values(), strict=True)
        return np.stack([restate(**dict(zip(posterior, chain, strict=True))) for chain in chains])

    return graph, by_chain


def _panel(choices, prior, restate):
    tastes, products = len(prior.spread), choices.available.shape[1]
    mean = pm.Normal("mean", prior.mean, prior.sd)
    sds = pm.HalfNormal.dist(prior.spread)
    packed = pm.LKJCholeskyCov("packed", n=tastes, eta=prior.lkj, sd_dist=sds, compute_corr=False)
    white = pm.Normal("_z", shape=(choices.households, tastes))
    own = mean[:tastes] + white @ pm.expand_packed_triangular(tastes, packed).T
    if len(prior.links):
        shifts = pm.Normal("shifts", 0, prior.shift_sd)[prior.links[:, 0]]
        moves = shifts[:, None] * np.eye(tastes)[prior.links[:, 1]]
        own += pt.dot(choices.covariates.astype(float), moves)

    is_intercept = prior.terms < products
    placed = np.eye(products + choices.features.shape[1])[prior.terms[:tastes], :products]
    assert not is_intercept[tastes:].any(), "intercepts that all households share"
    utility = pt.dot(own, placed)[choices.household] if placed.any() else 0
    for term in np.flatnonzero(~is_intercept):
        slope = own[:, term] if term < tastes else mean[term]
        slope = -pt.exp(slope) if term == prior.logged else slope
        slope = slope[choices.household][:, None] if term < tastes else slope
        utility += slope * choices.features[:, prior.terms[term] - products].astype(float)
    if not choices.available.all():
        utility += np.where(choices.available, 0, -1e3)
    logs = pt.special.log_softmax(utility, axis=1)
    pm.Potential("_y", logs[np.arange(len(choices.bought)), choices.bought].sum())

    def parameters(mean, packed, shifts=None):
        factor = np.zeros((len(mean), tastes, tastes))
        factor[:, *np.tril_indices(tastes)] = packed
        sds = np.linalg.norm(factor, axis=2)
        factor /= sds[:, :, None]
        correlations = (factor @ factor.mT)[:, *np.tril_indices(tastes, -1)]
        means = np.where(np.arange(mean.shape[1]) == prior.logged, -np.exp(mean), mean)
        return restate(np.hstack([means, sds, correlations, *([] if shifts is None else [shifts])]))

    return parameters


def _times(matrix, vector):
    constant = pytensor.sparse.as_sparse_variable(sparse.csr_matrix(matrix, dtype=float))
    return pytensor.sparse.structured_dot(constant, vector[:, None])[:, 0]


def _regression(parts, outcome):
    whole = Design([block for part in parts for block in part.blocks], parts[0].rows)
    prior = whole.prior()
    scales = pm.HalfNormal("scales", prior.scale_sd, initval=prior.scale_sd / 4)
    chosen = np.where(prior.scale == FIXED, len(prior.scale_sd), prior.scale)
    steps = pt.concatenate([scales, [1.0]])[chosen] * prior.sd * pm.Normal("_z", shape=whole.size)
    # A walk's level is the sum of its steps so far.
    sums = reach = sparse.eye_array(whole.size, format="csr")
    previous = sums - prior.contrasts
    while (reach := reach @ previous).count_nonzero():
        sums = sums + reach
    effects = prior.mean + (_times(sums, steps) if previous.count_nonzero() else steps)
    design = sparse.block_diag([part.matrix for part in parts])
    predictors = _times(design, effects).reshape((len(parts), -1))
    pm.Deterministic("coefficients", _times(_coefficients(whole)[1], effects))
    is_student = isinstance(outcome.likelihood, student.StudentOutcome)
    (_student if is_student else _ordinal)(outcome.likelihood, predictors)

    def parameters(scales, coefficients, own):
        return np.hstack([outcome.report(coefficients[:, :1], own), coefficients[:, 1:], scales])

    return parameters


def _student(likelihood, predictors) -> None:
    typical = pm.HalfNormal("_typical", likelihood.scale_sd)
    df = student._LEAST_DF + pm.LogNormal("_excess", student._TAIL_MEAN, student._TAIL_SD)
    damped = predictors[1] / pt.sqrt(pt.sqrt(1 + (predictors[1] / student._LIMIT) ** 4))
    scale = student._FLOOR + typical * pt.exp(damped)
    pm.StudentT("_y", nu=df, mu=predictors[0], sigma=scale, observed=likelihood.values)
    pm.Deterministic("own", pt.stack([typical, df]))


def _ordinal(likelihood, predictors) -> None:
    """A row's state is its quality above a pivot among the cutpoints, and its log gaps."""
    assert not likelihood.probit
    counts, signs = likelihood.counts, likelihood.gap_signs
    own = pm.Flat("_own", shape=len(signs), initval=likelihood.start())
    cutpoints = pm.Deterministic("own", own[0] + pt.dot(signs, pt.exp(own[1:])))
    prior = pm.Normal.dist(likelihood.cutpoint_mean, likelihood.cutpoint_sd)
    pm.Potential("_prior", pm.logp(prior, cutpoints).sum() + own[1:].sum())

    if len(likelihood.own_in_parts) == 1:
        gaps, above = pt.exp(own[1:, None]), predictors - cutpoints[:, None]
    else:
        shared = (likelihood.by_own + likelihood.by_part @ likelihood.own_in_parts) @ own
        state = pt.dot(likelihood.by_part, predictors) + shared[:, None]
        gaps = pt.exp(state[1:])
        above = state[0] - pt.dot(signs, gaps)
    binomials = counts[1:] * above - (counts[1:] + counts[:-1]) * pt.softplus(above)
    pm.Potential("_y", binomials.sum() + (counts[1:-1] * pt.log1mexp(-gaps)).sum())
