"""Draws of a linear predictor for any rows."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from shelfwise.arrays import Floats, Ints
from shelfwise.posterior.draws import Posterior
from shelfwise.regression.block import Block
from shelfwise.regression.design import Design
from shelfwise.regression.specification import HalfNormal

_CHUNK_CELLS = 1_000_000  # rows × draws in memory at once
ALL = slice(None)


def chunks(rows: int, draws: int) -> Iterator[slice]:
    size = max(1, _CHUNK_CELLS // draws)
    return (slice(start, start + size) for start in range(0, rows, size))


def evenly(total: int, budget: float, least: int = 1) -> Ints:
    """About `budget` evenly spaced positions of `total`, for work that grows with them."""
    return np.linspace(0, total - 1, int(min(max(budget, least), total))).round().astype(int)


def averaging(codes: Ints, weights: Floats | None = None) -> sparse.csr_array:
    """The matrix that takes rows to the mean for each code."""
    weights = np.ones(len(codes)) if weights is None else weights
    shares = weights / np.bincount(codes, weights)[codes]
    return sparse.csr_array((shares, (codes, np.arange(len(codes)))))


class Predictor:
    """Arrays are shaped (row, draw), over the kept draws or a choice of them."""

    def __init__(self, design: Design, posterior: Posterior, draws: Ints | slice = ALL) -> None:
        count = len(np.arange(posterior.kept_draws)[draws])
        effects = [posterior.effects[block.name].flat[draws].T for block in design.blocks]
        self.effects = np.ascontiguousarray(np.vstack([np.empty((0, count), np.float32), *effects]))
        self.matrix = design.matrix
        self._unseen = [
            (block.unseen, _variance(block, posterior)[draws])
            for block in design.blocks
            if block.unseen is not None and block.unseen.any()
        ]

    def mean(self, rows: slice | Ints = ALL) -> Floats:
        return self._times(self.matrix[rows])

    def combined(self, weights: sparse.csr_array) -> Floats:
        """Weighted sums of the rows, such as `averaging` gives."""
        return self._times(weights @ self.matrix)

    def _times(self, matrix: sparse.csr_array) -> Floats:
        return (matrix.astype(np.float32) @ self.effects).astype(float)

    def unseen_variance(self, rows: slice | Ints = ALL) -> Floats | float:
        """What the fit cannot know of a row: a new group, a later period, a blank attribute."""
        return sum((np.outer(weights[rows], variance) for weights, variance in self._unseen), 0.0)


def _variance(block: Block, posterior: Posterior) -> Floats:
    if isinstance(block.sd, HalfNormal):
        return posterior.at_kept(f"sd({block.name})") ** 2
    if not block.reported:
        return np.full(posterior.kept_draws, block.sd**2)
    # An unpooled prior says nothing of a new level, so go by the levels seen, or by the slope.
    effects = posterior.effects[block.name].flat
    return effects.var(axis=1, ddof=1) if effects.shape[1] > 1 else effects[:, 0] ** 2


def even_noise(draws: int, seed: int) -> Floats:
    """Shuffled normal quantiles. All items share them, so no item's answer depends on its row."""
    return np.random.default_rng(seed).permutation(ndtri((np.arange(draws) + 0.5) / draws))
