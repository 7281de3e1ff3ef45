"""A map from standard normals to log scales that is close to their posterior.

Each scale has its own quantile curve, and a correlation joins them (a Gaussian copula). The curves
follow the long tail of a scale near 0, and the correlation follows two scales that trade off.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr

from shelfwise.arrays import Floats
from shelfwise.sampling.compiled import kernel
from shelfwise.sampling.latent.approximation import Approximation

_SPACING = 0.5
_SCORES = np.arange(-12, 13) * _SPACING  # the normal scores at which each curve has a knot
_INNER = _SCORES[7:-7]  # knots beyond ±2.5 are extrapolated
_SAME_PATH = 0.1  # sds apart, for each sd along
_FAR = 1_000  # knots
_TELLING_DRAWS = 100  # in half a chain
_TAIL_GROWTH = 1.4 ** np.arange(1, 8)  # too heavy a tail wastes a little; too light a one sticks


class Proposal(NamedTuple):
    """A standard normal point has scores `mixing @ point`, and the knots map those."""

    knots: Floats  # scale, normal score
    mixing: Floats  # symmetric, so that each coordinate mostly moves one scale

    @classmethod
    def of(cls, quantiles: Floats, correlation: Floats) -> Self:
        steps = np.diff(quantiles)
        lower = quantiles[:, :1] - steps[:, :1] * np.cumsum(_TAIL_GROWTH)[::-1]
        upper = quantiles[:, -1:] + steps[:, -1:] * np.cumsum(_TAIL_GROWTH)
        knots = np.ascontiguousarray(np.hstack([lower, quantiles, upper]))
        return cls(knots, _root(correlation))

    def whiten(self, log_scales: Floats) -> Floats:
        """The points that give these log scales, which are on the last axis."""
        scores = np.empty_like(log_scales)
        for scale, knots in enumerate(self.knots):
            scores[..., scale] = np.interp(log_scales[..., scale], knots, _SCORES)
        return scores @ np.linalg.inv(self.mixing)

    def refitted(self, log_scales: Floats) -> "Proposal":
        """Move towards draws (chain, draw, scale), as far as the chains' halves agree on them."""
        half, identity = log_scales.shape[1] // 2, np.eye(len(self.knots))
        points = self.whiten(np.concatenate([log_scales[:, :half], log_scales[:, -half:]]))
        mean = _agreed(points.mean(axis=1))
        points = points - mean
        excesses = points.transpose(0, 2, 1) @ points / half - identity
        excess = _agreed(excesses)
        # A scale that was off centre also has the tails in which a chain would stick.
        np.fill_diagonal(excess, _agreed(excesses.diagonal(0, 1, 2)) + mean**2)
        spread = self.mixing @ _root(identity + excess, least=0.3)
        sds = np.linalg.norm(spread, axis=1, keepdims=True)

        # A tail that is too light is lengthened on slight evidence, and none is shortened.
        scores = (points @ self.mixing).reshape(-1, len(sds)).T / sds
        beyond = np.quantile(scores, ndtr([-2, 2]), axis=1).T * [-1, 1] - 2
        beyond = np.clip(beyond, 0, 1) * min(half / _TELLING_DRAWS, 1)
        bent = _INNER + beyond @ [np.minimum(_INNER + 1, 0), np.maximum(_INNER - 1, 0)]
        wanted = np.clip(self.mixing @ mean, -3, 3)[:, None] + sds * bent
        quantiles = [_curve(knots)(at) for knots, at in zip(self.knots, wanted, strict=True)]
        return Proposal.of(np.array(quantiles), (spread / sds) @ (spread / sds).T)


def _curve(knots: Floats) -> Callable[[Floats], Floats]:
    """From scores to log scales, and on in a straight line past the last knots."""
    ends = knots[[0, -1]] + _FAR * (knots[[0, -1]] - knots[[1, -2]])
    reach = _SCORES[-1] + _FAR * _SPACING
    return lambda at: np.interp(at, [-reach, *_SCORES, reach], np.insert(ends, 1, knots))


def _agreed(estimates: Floats) -> Floats:
    """The chains' mean, shrunk to 0 by its noise: with many scales, noise would swamp the rest."""
    mean = estimates.mean(axis=0)
    noise = estimates.var(axis=0, ddof=1) / len(estimates)
    noise = np.maximum(noise, np.median(noise)) if noise.size else noise
    return mean * np.maximum(1 - np.log1p(mean.size) * mean.ndim * noise / (mean**2 + 1e-12), 0)


def _root(covariance: Floats, least: float = 1e-4) -> Floats:
    variances, axes = np.linalg.eigh(covariance)
    return axes * np.sqrt(np.maximum(variances, least)) @ axes.T


def first_proposal(approximation: Approximation) -> Proposal:
    """From the curvature and profiles of the scales' marginal density about its mode."""
    mode, nudge = approximation.log_scales, 0.02
    slope = approximation.marginal_slope(mode)
    nudged = [approximation.marginal_slope(mode + step) for step in nudge * np.eye(len(mode))]
    curvature = (slope - np.reshape(nudged, (len(mode), len(mode)))) / nudge
    strengths, axes = np.linalg.eigh((curvature + curvature.T) / 2)
    covariance = axes / np.maximum(strengths, 0.5) @ axes.T
    sds = np.sqrt(covariance.diagonal())
    peak = approximation.log_marginal(mode)

    def quantiles(scale: int) -> Floats:
        # Far out, the others may follow this scale or stay put: take whichever is likelier.
        paths = [covariance[scale] / sds[scale], sds * (np.arange(len(mode)) == scale)]
        if np.linalg.norm((paths[0] - paths[1]) / sds) < _SAME_PATH:
            del paths[1]
        return mode[scale] + sds[scale] * _profile_quantiles(
            lambda sds: max(approximation.log_marginal(mode + sds * path) for path in paths) - peak
        )

    table = np.reshape([quantiles(scale) for scale in range(len(mode))], (-1, len(_INNER)))
    return Proposal.of(table, covariance / np.outer(sds, sds))


def _profile_quantiles(log_density: Callable[[float], float]) -> Floats:
    """Of a density that peaks near 0, at a height of 0, with a width near 1."""
    profile = {0.0: 0.0}
    for direction in (-1.0, 1.0):
        for distance in direction * np.arange(1, 16):
            profile[distance] = max(log_density(distance), -30)
            if profile[distance] < -6:
                break
    nodes, heights = np.array(sorted(profile.items())).T
    edges = np.linspace(nodes[0], nodes[-1], 400)
    middles = (edges[1:] + edges[:-1]) / 2
    between = np.interp(middles, nodes, heights + nodes**2 / 2) - middles**2 / 2
    cumulative = np.cumsum([0, *np.exp(between - between.max())])
    return np.interp(ndtr(_INNER), cumulative / cumulative[-1], edges)


@kernel
def place(proposal: Proposal, whitened: Floats, log_scales: Floats) -> float:
    """Fill in the log scales for a point, and return the proposal's log density there."""
    log_density, last = 0.0, len(_SCORES) - 2
    for scale in range(len(whitened)):
        score = 0.0
        for other in range(len(whitened)):
            score += proposal.mixing[scale, other] * whitened[other]
        along = (score - _SCORES[0]) / _SPACING
        knot = min(max(int(along), 0), last)
        step = proposal.knots[scale, knot + 1] - proposal.knots[scale, knot]
        log_scales[scale] = proposal.knots[scale, knot] + (along - knot) * step
        log_density -= whitened[scale] ** 2 / 2 + np.log(step)
    return log_density
