"""What the fitted households would buy on their next trip, draw by draw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.choice.model import intercept_name
from shelfwise.posterior.draws import Posterior

_CELLS_AT_ONCE = 2**16  # stays in the processor's cache


class Coefficients:
    """The kept draws of the utility's coefficients, whether shared or each household's own."""

    def __init__(self, posterior: Posterior, products: Sequence[str]) -> None:
        self.draws = len(posterior.draws) * len(posterior.kept)
        self._products = products
        self._shared = {
            name: posterior.at_kept(name)
            for name in posterior.names
            if f"sd({name})" not in posterior.names and not name.startswith(("sd(", "corr("))
        }
        self._own = {}
        if tastes := posterior.effects.get("tastes"):
            self._own = dict(
                zip(tastes.labels["taste"], np.moveaxis(tastes.flat, 2, 0), strict=True)
            )

    def batches(self, households: int) -> Iterator[slice]:
        size = max(1, _CELLS_AT_ONCE // (households * len(self._products)))
        return (slice(first, min(first + size, self.draws)) for first in range(0, self.draws, size))

    def of(self, name: str, draws: slice, households: Ints | slice) -> Floats:
        """Broadcasts to (draw, household). A term that the model lacks is 0."""
        if name in self._own:
            return self._own[name][draws][:, households].astype(float)
        return self._shared.get(name, np.zeros(self.draws))[draws, None]

    def utility(self, columns: Mapping[str, Floats], draws: slice, households: Ints) -> Floats:
        """(product, draw, household), from columns that broadcast to (product, household)."""
        utility = np.empty((len(self._products), draws.stop - draws.start, len(households)))
        for row, product in zip(utility, self._products, strict=True):
            row[...] = self.of(intercept_name(product), draws, households)
        for name, values in columns.items():
            utility += values[:, None, :] * self.of(name, draws, households)
        return utility


@dataclass(frozen=True)
class Shoppers:
    """Some draws of every household, facing the regular prices."""

    utility: Floats  # product, draw, household; before loyalty
    price: Floats  # coefficients; each broadcasts to (draw, household)
    loyalty: Floats
    latest: Floats  # product, 1, household: 1 for the latest purchase
    weights: Floats  # draw, household; each row sums to 1

    def next_trip(self, cuts: Floats | None = None) -> Floats:
        """Each household's chance of buying each product, with these amounts off the prices."""
        utility = self.utility + self.latest * self.loyalty
        if cuts is not None:
            utility -= cuts[:, None, None] * self.price
        odds = np.exp(utility - utility.max(axis=0))
        return odds / odds.sum(axis=0)

    def average(self, values: Floats) -> Floats:
        """Over households: from (product, draw, household) to (draw, product)."""
        return np.vecdot(values, self.weights).T


def shoppers(
    coefficients: Coefficients,
    regular: Mapping[str, Sequence[float]],
    latest: Ints,
    rng: np.random.Generator | None,
) -> Iterator[Shoppers]:
    """With `rng`, Dirichlet weights allow for the panel being only a sample of the market."""
    columns = {name: np.array(values)[:, None] for name, values in regular.items()}
    everyone = np.arange(len(latest))
    indicators = (np.arange(len(regular["price"]))[:, None, None] == latest).astype(float)
    for draws in coefficients.batches(len(latest)):
        shape = draws.stop - draws.start, len(latest)
        weights = rng.standard_exponential(shape) if rng else np.ones(shape)
        yield Shoppers(
            utility=coefficients.utility(columns, draws, everyone),
            price=coefficients.of("price", draws, everyone),
            loyalty=coefficients.of("loyalty", draws, everyone),
            latest=indicators,
            weights=weights / weights.sum(axis=1, keepdims=True),
        )
