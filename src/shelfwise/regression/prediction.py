"""Draws of the linear predictor for any rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats
from shelfwise.posterior.draws import Posterior
from shelfwise.regression.specification import HalfNormal
from shelfwise.regression.terms import Block

_CHUNK_CELLS = 1_000_000  # rows × draws in memory at once


def chunks(rows: int, draws: int) -> Iterator[slice]:
    size = max(1, _CHUNK_CELLS // draws)
    return (slice(start, start + size) for start in range(0, rows, size))


def evenly(total: int, budget: float, least: int) -> np.ndarray:
    """Positions of about `budget` of `total` draws, for work that grows as rows × draws."""
    return np.linspace(0, total - 1, int(min(max(budget, least), total))).round().astype(int)


class Predictor:
    """Arrays are shaped (row, draw), over the kept draws or a choice of them."""

    def __init__(
        self,
        blocks: Sequence[Block],
        posterior: Posterior,
        rows: int,
        draws: np.ndarray | slice = slice(None),
    ) -> None:
        count = len(posterior.at_kept(posterior.names[0])[draws])
        effects = [posterior.effects[block.name].flat[draws].T for block in blocks]
        self.effects = np.ascontiguousarray(np.vstack([np.empty((0, count), np.float32), *effects]))
        nothing = sparse.csr_array((rows, 0))
        self.matrix = sparse.hstack([nothing, *(block.matrix for block in blocks)], format="csr")
        self._unseen = [
            (block.unseen, _variance(block, posterior)[draws])
            for block in blocks
            if block.unseen is not None and block.unseen.any()
        ]

    def average(self, weights: sparse.csr_array) -> None:
        """Replace the fitted rows with weighted means of them."""
        self.matrix = weights @ self.matrix

    def mean(self, rows: slice = slice(None)) -> Floats:
        return (self.matrix[rows].astype(np.float32) @ self.effects).astype(float)

    def unseen_variance(self, rows: slice) -> Floats | float:
        """What the fit cannot know of a row: a new group, a later period, a blank attribute."""
        return sum((np.outer(weights[rows], variance) for weights, variance in self._unseen), 0.0)


def _variance(block: Block, posterior: Posterior) -> Floats:
    if isinstance(block.sd, HalfNormal):
        return posterior.at_kept(f"sd({block.name})") ** 2
    effects = posterior.effects[block.name].flat
    if not block.reported:
        return np.full(len(effects), block.sd**2)
    # An unpooled prior says nothing of a new level, so go by the levels seen, or by the slope.
    return effects.var(axis=1, ddof=1) if effects.shape[1] > 1 else effects[:, 0] ** 2
