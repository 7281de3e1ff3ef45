"""How well the other items predict each item's votes.

Plain importance sampling fails when an item has effects of its own, because its votes alone pin
those down. So they are integrated out first, by quadrature about their mode.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy import sparse
from scipy.special import gammaln, logsumexp

from shelfwise.arrays import Floats, Ints
from shelfwise.posterior.draws import Posterior
from shelfwise.regression.design import Design
from shelfwise.regression.estimation import OWN
from shelfwise.regression.prediction import Predictor, averaging, evenly
from shelfwise.regression.specification import HalfNormal
from shelfwise.sampling.latent.ordinal import OrdinalOutcome

_CELLS = 500_000  # rows × parts × draws
_SCATTERED_PAIRS = 16


def left_out(
    parts: Sequence[Design], posterior: Posterior, outcome: OrdinalOutcome, items: Ints
) -> Floats:
    """The log probability of each item's counts."""
    draws = evenly(posterior.kept_draws, min(_CELLS / len(items) / len(parts), 400), least=24)
    predictors = [Predictor(part, posterior, draws) for part in parts]
    own = np.array([_own_effects(part, posterior, items, draws) for part in parts])
    origins = outcome.state_at(posterior.effects[OWN].flat[draws].astype(float))
    members = sparse.csr_array((np.ones(len(items)), (items, np.arange(len(items)))))
    log_likelihood = []
    for draw, origin in enumerate(origins):
        effects, variances = own[:, 0, :, draw], own[:, 1, :, draw]
        whole = [each.matrix @ each.effects[:, draw].astype(float) for each in predictors]
        state = origin[:, None] + outcome.by_part @ (np.array(whole) - effects[:, items])
        log_likelihood.append(integrated(outcome, members, state, effects, np.sqrt(variances)))
    counts = members @ outcome.counts.T
    orderings = gammaln(counts.sum(axis=1) + 1) - gammaln(counts + 1).sum(axis=1)
    return _leave_out(np.array(log_likelihood)) + orderings


def _own_effects(design: Design, posterior: Posterior, items: Ints, draws: Ints) -> Floats:
    """By item and draw, the sum of its own effects; then their prior variance.

    The effect of a group that holds just one item is that item's own too.
    """
    own, members = np.zeros((2, items.max() + 1, len(draws))), averaging(items)
    for block in design.blocks:
        if isinstance(block.sd, HalfNormal) and block.parents is None:
            loadings = sparse.csc_array(members @ block.matrix)
            alone = (np.diff(loadings.indptr) == 1) & np.isclose(loadings.sum(axis=0), 1)
            loadings, sd = loadings[:, alone], posterior.at_kept(f"sd({block.name})")[draws]
            own[0] += loadings @ posterior.effects[block.name].flat[draws][:, alone].T
            own[1] += np.outer(loadings.sum(axis=1), sd**2)
    return own


def integrated(
    outcome: OrdinalOutcome, members: sparse.csr_array, state: Floats, start: Floats, sds: Floats
) -> Floats:
    """Each item's log likelihood, averaged over normal effects that `state` lacks.

    `start`, a posterior draw of those effects, and their `sds` are shaped (part, item).
    """
    items, by_part, parts = members.tocsc().indices, outcome.by_part, len(sds)
    if not sds.any():
        return members @ outcome.row_terms(state)[0]

    def state_at(scores: Floats) -> Floats:
        return state + (by_part @ (sds * scores)).take(items, axis=1)

    def height(scores: Floats, values: Floats) -> Floats:
        return np.nan_to_num(members @ values, nan=-np.inf) - (scores**2).sum(axis=0) / 2

    mode = start / np.where(sds > 0, sds, 1)
    for _ in range(2):  # a posterior draw is within a few sds of the mode
        here = state_at(mode)
        values, slopes = outcome.row_terms(here)
        bends = members @ outcome.curvature(here, slopes).reshape(-1, len(items)).T
        bends = (bends @ np.kron(by_part, by_part)).T.reshape(parts, parts, -1)
        root = _inverse_root(bends * sds[:, None] * sds + np.eye(parts)[:, :, None])
        pull = sds * (members @ slopes.T @ by_part).T - mode
        trial = mode + np.einsum("pqi,qi->pi", root, np.einsum("pqi,pi->qi", root, pull))
        gains = height(trial, outcome.row_terms(state_at(trial))[0]) > height(mode, values)
        mode = np.where(gains, trial, mode)

    heights = []
    for node, weight in zip(*_nodes(parts), strict=True):
        scores = mode + np.einsum("pqi,q->pi", root, node)
        values = outcome.row_terms(state_at(scores))[0]
        heights.append(height(scores, values) + node @ node / 2 + np.log(weight))
    peak = np.max(heights, axis=0)
    volume = np.einsum("ppi->pi", root).prod(axis=0)
    return peak + np.log(np.exp(np.array(heights) - peak).sum(axis=0) * volume)


def _inverse_root(precision: Floats) -> Floats:
    """The upper triangle R with R Rᵀ = precision⁻¹. Items are last: LAPACK is slow on tiny ones."""
    parts = len(precision)
    rest, root = precision.copy(), np.eye(parts)[:, :, None] * np.ones(precision.shape[2])
    for part in range(parts):
        later, pivot = slice(part + 1, None), np.sqrt(rest[part, part])
        row = rest[part, later] / pivot
        root[:, part] /= pivot
        root[:, later] -= root[:, part, None] * row
        rest[later, later] -= row[:, None] * row
    return root


def _nodes(parts: int) -> tuple[Floats, Floats]:
    """For a standard normal: a Gauss-Hermite grid, or mirrored points of the right covariance."""
    if parts <= 2:
        nodes, weights = np.polynomial.hermite_e.hermegauss(7 if parts == 1 else 5)
        grid = np.array(list(product(range(len(nodes)), repeat=parts)))
        return nodes[grid], (weights / weights.sum())[grid].prod(axis=1)
    noise = np.random.default_rng(0).standard_normal((_SCATTERED_PAIRS, parts))
    half = np.linalg.qr(noise)[0] * np.sqrt(_SCATTERED_PAIRS)
    return np.vstack([half, -half]), np.full(2 * len(half), 0.5 / len(half))


def _leave_out(log_likelihood: Floats) -> Floats:
    """Truncated importance sampling (Ionides 2008) over draws shaped (draw, item)."""
    cap = logsumexp(-log_likelihood, axis=0) - np.log(len(log_likelihood)) / 2
    log_weights = np.minimum(-log_likelihood, cap)
    return logsumexp(log_weights + log_likelihood, axis=0) - logsumexp(log_weights, axis=0)
