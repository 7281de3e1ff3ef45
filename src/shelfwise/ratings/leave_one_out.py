"""How well the other items predict each item's votes.

Plain importance sampling fails when an item has its own effect, because its votes alone pin that
down. So the effect is integrated out first, by Gauss-Hermite quadrature about its mode.
"""

import numpy as np
from scipy.special import logsumexp

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.latent.ordinal import OrdinalOutcome

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


def item_log_likelihood(
    outcome: OrdinalOutcome,
    items: Ints,
    predictor: Floats,
    cutpoints: Floats,
    effects: Floats,
    sd: float,
) -> Floats:
    """For one draw. `predictor` lacks the items' `effects`, whose sd is 0 if there are none."""

    def at(effect: Floats) -> tuple[Floats, Floats]:
        values, slope = outcome.row_terms(predictor + effect[items], cutpoints)
        return np.bincount(items, values), np.bincount(items, slope)

    if sd == 0:
        return at(effects)[0]
    mode, nudge = effects.astype(float), 1e-4
    for _ in range(2):  # a posterior draw is within a few sds of the mode
        slope = at(mode)[1]
        curvature = np.maximum(slope - at(mode + nudge)[1], 0) / nudge + sd**-2
        mode = mode + np.clip((slope - mode / sd**2) / curvature, -2, 2)
    width = curvature**-0.5
    points = mode + _NODES[:, None] * width
    heights = np.array([at(point)[0] for point in points]) - (points / sd) ** 2 / 2
    heights += (_NODES**2 / 2 + np.log(_WEIGHTS))[:, None]
    peak = heights.max(axis=0)
    return peak + np.log(np.exp(heights - peak).sum(axis=0) * width / (sd * np.sqrt(2 * np.pi)))


def leave_out(log_likelihood: Floats) -> Floats:
    """Truncated importance sampling (Ionides 2008) over draws shaped (draw, item)."""
    cap = logsumexp(-log_likelihood, axis=0) - np.log(len(log_likelihood)) / 2
    log_weights = np.minimum(-log_likelihood, cap)
    return logsumexp(log_weights + log_likelihood, axis=0) - logsumexp(log_weights, axis=0)
