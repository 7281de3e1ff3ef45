"""The kept draws of the utility's coefficients, for the panel's households or for new ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.choice.shifts import shift_name
from shelfwise.choice.terms import intercept_name
from shelfwise.posterior.draws import Posterior

_CELLS_AT_ONCE = 2**16  # stays in the processor's cache


@dataclass(frozen=True)
class Coefficients:
    products: Sequence[str]
    population: Mapping[str, Floats]  # draw
    personal: Sequence[str]  # the coefficients that differ between households
    tastes: Floats  # draw, household, one of `personal`

    @classmethod
    def fitted(cls, posterior: Posterior, products: Sequence[str]) -> Self:
        kept = posterior.draws[:, posterior.kept].reshape(-1, len(posterior.names))
        population = dict(zip(posterior.names, kept.T, strict=True))
        if tastes := posterior.effects.get("tastes"):
            return cls(products, population, tastes.labels["taste"], tastes.flat)
        return cls(products, population, (), np.empty((len(kept), 0, 0), np.float32))

    @cached_property
    def own(self) -> Mapping[str, Floats]:
        """Each of `personal`, as (draw, household)."""
        return dict(zip(self.personal, np.moveaxis(self.tastes, 2, 0), strict=True))

    @property
    def draws(self) -> int:
        return len(self.tastes)

    def batches(self, households: int) -> Iterator[slice]:
        size = max(1, _CELLS_AT_ONCE // (households * len(self.products)))
        return (slice(first, min(first + size, self.draws)) for first in range(0, self.draws, size))

    def of(self, name: str, draws: slice, households: Ints | slice) -> Floats:
        """Broadcasts to (draw, household). A term that the model lacks is 0."""
        if name in self.own:
            return self.own[name][draws][:, households].astype(float)
        return self.population.get(name, np.zeros(self.draws))[draws, None]

    def utility(self, columns: Mapping[str, Floats], draws: slice, households: Ints) -> Floats:
        """(product, draw, household), from columns that broadcast to (household, product)."""
        utility = np.empty((len(self.products), draws.stop - draws.start, len(households)))
        for row, product in zip(utility, self.products, strict=True):
            row[...] = self.of(intercept_name(product), draws, households)
        for name, values in columns.items():
            utility += by_product(values) * self.of(name, draws, households)
        return utility

    def of_strangers(
        self, count: int, traits: Mapping[str, float], logged: str | None, rng: np.random.Generator
    ) -> Self:
        """New households from each draw's population. `traits` are differences from the mean."""
        known = self.population
        tastes = [name for name in self.own if f"sd({name})" in known]
        correlation = np.tile(np.eye(len(tastes)), (self.draws, 1, 1))
        for (row, one), (column, other) in combinations(enumerate(tastes), 2):
            correlation[:, column, row] = known.get(f"corr({one}, {other})", 0)
        sizes, axes = np.linalg.eigh(correlation)  # reads the lower triangle
        white = rng.standard_normal((self.draws, len(tastes), count))
        scores = axes * np.sqrt(sizes.clip(0))[:, None] @ white

        own = np.empty((self.draws, count, len(self.personal)))
        for place, name in enumerate(self.personal):
            change = np.zeros((self.draws, count))
            if name in tastes:
                change += known[f"sd({name})"][:, None] * scores[:, tastes.index(name)]
            for trait, difference in traits.items():
                change += difference * self.of(shift_name(name, trait), slice(None), slice(None))
            mean = known[name][:, None]
            own[:, :, place] = mean * np.exp(change) if name == logged else mean + change
        return replace(self, tastes=own)


def by_product(values: Floats) -> Floats:
    """From (product) or (household, product) to what broadcasts to (product, draw, household)."""
    return np.atleast_2d(values).T[:, None, :]
