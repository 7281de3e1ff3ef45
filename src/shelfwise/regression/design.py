"""The blocks of one linear predictor side by side, and their joint prior."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from shelfwise.errors import InputError
from shelfwise.regression.block import NO_PARENT, Block
from shelfwise.regression.coding import Coding
from shelfwise.regression.features import Features
from shelfwise.regression.specification import HalfNormal, Term
from shelfwise.regression.terms import blocks_of
from shelfwise.sampling.latent.model import FIXED, GaussianPrior

SPREAD = "spread:"  # starts the names of the blocks of a second predictor


class Design:
    def __init__(self, blocks: Iterable[Block], rows: int) -> None:
        self.blocks, self.rows = list(blocks), rows
        self._ends = np.cumsum([0, *(len(block.labels) for block in self.blocks)])
        self.size = int(self._ends[-1])

    @classmethod
    def of(
        cls, terms: Sequence[Term], coding: Coding, features: Features, prefix: str = ""
    ) -> Self:
        blocks: dict[str, Block] = {}
        for term in terms:
            for block in blocks_of(term, coding, features):
                # A line and a curve in one column share its indicator of blanks.
                if block.name in blocks and not block.name.startswith("missing("):
                    raise InputError(f"The model has two terms called {block.name!r}. Keep one.")
                reported = {prefix + name: weights for name, weights in block.reported.items()}
                blocks.setdefault(
                    block.name, replace(block, name=prefix + block.name, reported=reported)
                )
        return cls((block for block in blocks.values() if block.labels), len(features))

    def spans(self) -> Iterator[tuple[Block, slice]]:
        for block, start, end in zip(self.blocks, self._ends, self._ends[1:], strict=False):
            yield block, slice(start, end)

    def only(self, *sources: str | None) -> "Design":
        return Design((block for block in self.blocks if block.source in sources), self.rows)

    def without(self, *sources: str | None) -> "Design":
        return Design((block for block in self.blocks if block.source not in sources), self.rows)

    @property
    def sources(self) -> list[str]:
        """The columns and groups that have terms, in the model's order."""
        return list(dict.fromkeys(block.source for block in self.blocks if block.source))

    @cached_property
    def matrix(self) -> sparse.csr_array:
        nothing = sparse.csr_array((self.rows, 0))
        return sparse.hstack([nothing, *(block.matrix for block in self.blocks)], format="csr")

    @cached_property
    def scales(self) -> dict[str, HalfNormal]:
        """The estimated scales, in the sampler's order."""
        return {f"sd({b.name})": b.sd for b in self.blocks if isinstance(b.sd, HalfNormal)}

    def prior(self) -> GaussianPrior:
        size, names = self.size, list(self.scales)
        scale, sd, mean = np.full(size, FIXED), np.ones(size), np.zeros(size)
        parents, source = np.full(size, NO_PARENT), np.zeros(size, int)
        sources = [None, *self.sources]
        for block, span in self.spans():
            mean[span], source[span] = block.mean, sources.index(block.source)
            if isinstance(block.sd, HalfNormal):
                scale[span] = names.index(f"sd({block.name})")
            else:
                sd[span] = block.sd
            if block.parents is not None:
                parents[span] = np.where(
                    block.parents == NO_PARENT, NO_PARENT, span.start + block.parents
                )
        steps = np.flatnonzero(parents != NO_PARENT)
        previous = sparse.csr_array(
            (np.ones(len(steps)), (steps, parents[steps])), shape=(size, size)
        )
        contrasts = sparse.eye_array(size, format="csr") - previous
        scale_sd = np.array([prior.sd for prior in self.scales.values()], dtype=float)
        return GaussianPrior(contrasts, scale, sd, mean, scale_sd, source)
