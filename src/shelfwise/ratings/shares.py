"""Draws of how a row's votes would split among the levels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from shelfwise.arrays import Floats, Ints
from shelfwise.posterior.draws import Posterior
from shelfwise.regression.design import Design
from shelfwise.regression.estimation import OWN
from shelfwise.regression.prediction import Predictor, chunks, even_noise
from shelfwise.sampling.latent.ordinal import OrdinalOutcome

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


class Leniency(NamedTuple):
    """Of the rater behind a vote picked at random, in each kept draw."""

    mean: Floats
    sd: Floats


class Shares:
    """Arrays end in (row, draw). With `leniency`, they average over raters that `parts` lack."""

    def __init__(
        self,
        parts: Sequence[Design],
        posterior: Posterior,
        outcome: OrdinalOutcome,
        draws: Ints,
        seed: int,
        leniency: Leniency | None = None,
    ) -> None:
        self.draws, self._outcome = draws, outcome
        self.predictors = [Predictor(part, posterior, draws) for part in parts]
        self._noises = [even_noise(len(draws), seed + part) for part in range(len(parts))]
        self._origin = outcome.state_at(posterior.effects[OWN].flat[draws].astype(float)).T
        self._raters = [(1.0, np.zeros(len(draws), np.float32))]
        if leniency is not None:
            shifts = (leniency.mean + _NODES[:, None] * leniency.sd)[:, draws].astype(np.float32)
            self._raters = list(zip((_WEIGHTS / _WEIGHTS.sum()).tolist(), shifts, strict=True))

    def of_rows(self, rows: slice | Ints) -> Floats:
        parts = [
            predictor.mean(rows) + np.sqrt(predictor.unseen_variance(rows)) * noise
            for predictor, noise in zip(self.predictors, self._noises, strict=True)
        ]
        return self.given(np.array(parts))

    def given(self, parts: Floats) -> Floats:
        """From the first few parts of the predictor. The rest are 0, as for a typical item."""
        state = np.tensordot(self._outcome.by_part[:, : len(parts)], parts, 1)
        state += self._origin[:, None]
        gaps = np.exp(np.minimum(state[1:], 20))
        above = (state[0] - np.tensordot(self._outcome.gap_signs, gaps, 1)).astype(np.float32)
        better = np.zeros((len(above) + 2, *above.shape[1:]), np.float32)
        better[0] = 1
        for weight, shift in self._raters:
            heights = above + shift
            chance = ndtr(heights) if self._outcome.probit else (1 + np.tanh(heights / 2)) / 2
            better[1:-1] += weight * chance
        return np.maximum(better[:-1] - better[1:], 0)

    def averaged(self, weights: sparse.csr_array) -> Iterator[Floats]:
        """Weighted sums of the rows' shares, a few sums at a time, shaped (level, sum, draw)."""
        cells = len(self.draws) * len(self._outcome.counts)
        for some in chunks(weights.shape[0], cells):
            chosen = weights[some]
            rows, places = np.unique(chosen.indices, return_inverse=True)
            compact = sparse.csr_array((chosen.data, places, chosen.indptr)).tocsc()
            yield sum(
                (
                    np.array([compact[:, part] @ level for level in self.of_rows(rows[part])])
                    for part in chunks(len(rows), cells)
                ),
                np.zeros(()),
            )
