"""A specification's blocks side by side: to the sampler, and back to named draws."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats
from shelfwise.errors import InputError
from shelfwise.posterior.draws import Effects, Posterior
from shelfwise.regression.coding import Coding
from shelfwise.regression.features import Features
from shelfwise.regression.specification import HalfNormal, NormalErrors, Specification
from shelfwise.regression.terms import Block, blocks_of
from shelfwise.sampling.latent.approximation import Approximation, CollapsedScaleError
from shelfwise.sampling.latent.model import (
    FIXED,
    GaussianPrior,
    LatentModel,
    Likelihood,
    NormalOutcome,
)
from shelfwise.sampling.latent.sampler import sample

RESIDUAL = "sd(residual)"
CUTPOINTS = "centred cutpoints"  # on the scale of the effects, unlike the reported ones


class Design:
    def __init__(self, specification: Specification, coding: Coding, features: Features) -> None:
        self.specification, self.rows = specification, len(features)
        self.blocks: list[Block] = []
        for term in specification.terms:
            for block in blocks_of(term, coding, features):
                if all(block.name != other.name for other in self.blocks):
                    self.blocks.append(block)
                elif not block.name.startswith("missing("):  # a line and a curve share theirs
                    raise InputError(f"The model has two terms called {block.name!r}. Keep one.")
        self._ends = np.cumsum([0, *(len(block.labels) for block in self.blocks)])

    def spans(self) -> Iterator[tuple[Block, slice]]:
        for block, start, end in zip(self.blocks, self._ends, self._ends[1:], strict=False):
            yield block, slice(start, end)

    @cached_property
    def matrix(self) -> sparse.csr_array:
        nothing = sparse.csr_array((self.rows, 0))
        return sparse.hstack([nothing, *(block.matrix for block in self.blocks)], format="csr")

    @cached_property
    def scales(self) -> dict[str, HalfNormal]:
        """The estimated scales, in the sampler's order."""
        likelihood = self.specification.likelihood
        scales = {f"sd({b.name})": b.sd for b in self.blocks if isinstance(b.sd, HalfNormal)}
        return scales | ({RESIDUAL: likelihood.sd} if isinstance(likelihood, NormalErrors) else {})

    def prior(self) -> GaussianPrior:
        size, names = self._ends[-1], list(self.scales)
        scale, sd, mean = np.full(size, FIXED), np.ones(size), np.zeros(size)
        follows = np.zeros(size)
        for block, span in self.spans():
            if isinstance(block.sd, HalfNormal):
                scale[span] = names.index(f"sd({block.name})")
            else:
                sd[span] = block.sd
            mean[span], follows[span.start + 1 : span.stop] = block.mean, block.walks
        steps = np.flatnonzero(follows)
        previous = sparse.csr_array((follows[steps], (steps, steps - 1)), shape=(size, size))
        scale_sd = np.array([prior.sd for prior in self.scales.values()], dtype=float)
        return GaussianPrior(
            sparse.eye_array(size, format="csr") - previous, scale, sd, mean, scale_sd
        )

    def normal_outcome(self, values: Floats) -> NormalOutcome:
        likelihood, shift = self.specification.likelihood, np.zeros(self._ends[-1])
        assert isinstance(likelihood, NormalErrors)
        for block, span in self.spans():
            if block.name == "intercept" and likelihood.intercept_prior_on == "mean":
                shift[span] = -0.5
        return NormalOutcome(values, shift)

    def _reported(self) -> tuple[list[str], sparse.csr_array]:
        """Coefficients as weights on the effects, after a first row that is the origin."""
        names, rows = [], [np.zeros(self._ends[-1])]
        for block, span in self.spans():
            rows[0][span] = 0 if block.origin is None else block.origin
            for name, weights in block.reported.items():
                names.append(name)
                rows.append(np.pad(weights, (span.start, self._ends[-1] - span.stop)))
        return names, sparse.csr_array(np.array(rows))

    def fit(
        self, outcome: NormalOutcome | Likelihood, seed: int, draws: int | None
    ) -> tuple[Posterior, Approximation]:
        coefficients, weights = self._reported()
        used = np.unique(weights.indices)
        weights = weights[:, used]
        normal = isinstance(outcome, NormalOutcome)

        def summarise(effects: Floats, cutpoints: Floats, scales: Floats) -> Floats:
            origin, values = np.hsplit((weights @ effects[:, used].T).T, [1])
            return np.hstack([origin if normal else cutpoints - origin, values, scales])

        try:
            model = LatentModel(self.matrix, self.prior(), outcome)
            samples, approximation = sample(model, summarise, seed, draws)
        except CollapsedScaleError:
            raise InputError(
                "The columns in the model reproduce the outcome exactly, which leaves nothing to "
                "judge by. Leave out the column that copies it, or give more rows."
            ) from None

        effects = {
            block.name: Effects(samples.effects[:, :, span], {f"{block.name} level": block.labels})
            for block, span in self.spans()
        }
        own = samples.effects[:, :, self._ends[-1] :]
        levels = [str(level + 1) for level in range(own.shape[2])]
        if not normal:
            effects[CUTPOINTS] = Effects(own, {"cutpoint": levels})
        leading = ["intercept"] if normal else [f"cutpoint[{level}]" for level in levels]
        names = [*leading, *coefficients, *self.scales]
        return Posterior.of(samples, names, effects), approximation
