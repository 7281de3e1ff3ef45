"""Draw a panel of purchases from a choice specification's prior."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import polars as pl
from scipy import stats
from scipy.special import log_softmax

import shelfwise as sw
from validation.trial import State, Trial, effects_key

PRODUCTS = ["A", "B", "C"]  # the first is the base
NONE, TRAIT, MEMORY = "nothing", "income", 0.6
TASTES = effects_key("tastes")


class Panel:
    """Trips and shelves, and the model of what is bought. `options` are those of the fit."""

    def __init__(self, trips: np.ndarray, options: dict, rng: np.random.Generator) -> None:
        """`trips` is the number that each household makes."""
        self.options, self.specification = options, options["specification"]
        self.names = PRODUCTS + [NONE] * ("none" in options)
        self.household = np.repeat(np.arange(len(trips)), trips)
        self.is_first = np.diff(self.household, prepend=-1) > 0
        self.income = rng.normal(50, 10, len(trips))
        self.first_bought = rng.permutation(len(trips)) % len(PRODUCTS)
        self.loyal = options.get("loyalty", True)
        self.fitted = ~(self.is_first & self.loyal)

        shape = len(self.household), len(PRODUCTS)
        self.prices = rng.uniform(0.5, 2.5, shape).round(2)
        self.prices[~self.is_first & (rng.random(shape[0]) < 0.2), -1] = np.nan  # off the shelf
        self.attributes = {name: rng.normal(size=shape) for name in self.specification.attributes}
        self.columns = {
            name: np.pad(np.nan_to_num(values), [(0, 0), (0, len(self.names) - shape[1])])
            for name, values in (self._price_columns() | self.attributes).items()
        }
        self.price = next(iter(self.columns))
        for at, name in enumerate(self.names[1:], start=1):
            self.columns[f"intercept[{name}]"] = np.eye(len(self.names))[[at] * shape[0]]

    def _price_columns(self) -> dict[str, np.ndarray]:
        form, prices = self.options.get("price_response"), self.prices
        regular = np.nanmedian(prices, axis=0)
        if form == "log":
            return {"log(price)": np.log(prices)}
        if form == "deal":
            return {"price": prices, "deal": np.maximum(1 - prices / regular, 0)}
        if form == "reference":
            remembered = np.tile(regular, (len(prices), 1))
            for trip in np.flatnonzero(~self.is_first):
                before, seen = remembered[trip - 1], prices[trip - 1]
                moved = MEMORY * before + (1 - MEMORY) * seen
                remembered[trip] = np.where(np.isnan(seen), before, moved)
            gap = remembered - prices
            return {"price": prices, "gain": np.maximum(gap, 0), "loss": np.maximum(-gap, 0)}
        return {"price": prices}

    def priors(self) -> dict[str, sw.Taste]:
        given = self.specification
        priors = {f"intercept[{name}]": given.intercepts for name in self.names[1:]}
        priors |= {self.price: given.price} | given.bends | given.attributes
        return priors | ({"loyalty": given.loyalty} if self.loyal else {})

    def personal(self) -> list[str]:
        """The coefficients that differ between households."""
        shifted = {name for _, _, _, moves in self.trait_shifts() for name in moves}
        return [name for name, prior in self.priors().items() if prior.spread or name in shifted]

    def trait_shifts(self) -> Iterator[tuple[str, float, np.ndarray, dict[str, int]]]:
        """Each one's name, prior sd and covariate, and the coefficients that it moves."""
        if self.options.get("traits"):
            assert self.specification.price.lognormal
            assert not self.attributes
            for name in [*(f"intercept[{name}]" for name in self.names[1:]), self.price]:
                sd = self.specification.trait_sd / self.income.std() / (1 + (name == self.price))
                yield f"{name}:{TRAIT}", sd, self.income - self.income.mean(), {name: 1}

    def first_purchase_shifts(self) -> Iterator[tuple[str, float, np.ndarray, dict[str, int]]]:
        given = self.specification
        if self.loyal and given.intercepts.spread and self.options.get("first_purchase", True):
            for at, name in enumerate(PRODUCTS):
                began = self.first_bought == at
                others = {f"intercept[{other}]": -1 for other in self.names[1:]}
                moves = {f"intercept[{name}]": 1} if at else others
                yield (
                    f"first_purchase[{name}]",
                    given.first_purchase_sd,
                    began - began.mean(),
                    moves,
                )

    def utility(self, state: State) -> np.ndarray:
        """Before loyalty, shaped (draw, trip, product)."""
        personal, total = self.personal(), 0
        for name, column in self.columns.items():
            if name in personal:
                total = (
                    total + column * state[TASTES][:, self.household, personal.index(name), None]
                )
            else:
                total = total + column * state[name][:, None, None]
        total[:, np.isnan(self.prices[:, -1]), len(PRODUCTS) - 1] = -np.inf
        return total

    def buy(self, truth: State, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """What is bought on each trip, and a 1 for the product bought last before it."""
        utility = self.utility(truth)[0]
        utility += rng.gumbel(size=utility.shape)
        bought, last, latest = utility.argmax(axis=1), np.zeros_like(utility), 0
        for trip in range(len(bought) if self.loyal else 0):
            last[trip, latest] = 1
            bought[trip] = np.argmax(utility[trip] + truth["loyalty"] * last[trip])
            if self.is_first[trip]:
                bought[trip] = self.first_bought[self.household[trip]]
            latest = bought[trip] if bought[trip] < len(PRODUCTS) else latest
        return bought, last

    def frame(self, bought: np.ndarray) -> pl.DataFrame:
        columns = {
            "household": self.household,
            "trip": np.arange(len(bought)),
            "choice": np.array(self.names)[bought],
            TRAIT: self.income[self.household],
        }
        for stem, values in ({"price": self.prices} | self.attributes).items():
            columns |= {f"{stem}_{name}": values[:, at] for at, name in enumerate(PRODUCTS)}
        return pl.DataFrame(columns, nan_to_null=True)


def _lkj(size: int, shape: float, rng: np.random.Generator) -> np.ndarray:
    """The correlations of a Wishart matrix are LKJ, at size − 1 + 2 × shape degrees of freedom."""
    matrix = np.atleast_2d(stats.wishart.rvs(size - 1 + 2 * shape, np.eye(size), random_state=rng))
    return matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))


def draw_truth(panel: Panel, rng: np.random.Generator) -> State:
    priors, households = panel.priors(), len(panel.income)
    truth = {name: rng.normal(prior.mean, prior.sd) for name, prior in priors.items()}
    by_trait, by_first, own = ({name: np.zeros(households) for name in priors} for _ in range(3))
    for shifts, total in (
        (panel.trait_shifts(), by_trait),
        (panel.first_purchase_shifts(), by_first),
    ):
        for name, sd, covariate, moves in shifts:
            truth[name] = rng.normal(0, sd)
            for moved, sign in moves.items():
                total[moved] += sign * truth[name] * covariate

    if tastes := [name for name, prior in priors.items() if prior.spread]:
        correlated, size = not panel.options.get("independent"), len(tastes)
        sds = np.abs(rng.normal(0, [priors[name].spread for name in tastes]))
        correlation = _lkj(size, panel.specification.lkj, rng) if correlated else np.eye(size)
        covariance = np.outer(sds, sds) * correlation
        own |= zip(tastes, rng.multivariate_normal(0 * sds, covariance, households).T, strict=True)
        # What is reported includes the differences that first purchases reveal.
        covariance += np.cov([by_first[name] for name in tastes], ddof=0)
        sds = np.sqrt(covariance.diagonal())
        truth |= {f"sd({name})": sd for name, sd in zip(tastes, sds, strict=True)}
        for one, other in combinations(range(size if correlated else 0), 2):
            name = f"corr({tastes[one]}, {tastes[other]})"
            truth[name] = covariance[one, other] / sds[one] / sds[other]

    each = {name: truth[name] + by_trait[name] + by_first[name] + own[name] for name in priors}
    if panel.specification.price.lognormal:
        for values in truth, each:
            values[panel.price] = -np.exp(values[panel.price])
    if personal := panel.personal():
        truth[TASTES] = np.column_stack([each[name] for name in personal])
    return {name: np.array([value]) for name, value in truth.items()}


def choice_trial(trips: np.ndarray, rng: np.random.Generator, **options) -> Trial:
    panel, bought = Panel(trips, options, rng), np.zeros(1)
    while len(np.unique(bought)) < len(panel.names):  # a fit leaves out what nobody bought
        truth = draw_truth(panel, rng)
        bought, last = panel.buy(truth, rng)

    def log_likelihood(state: State) -> np.ndarray:
        pull = state["loyalty"][:, None, None] * last if panel.loyal else 0
        logs = log_softmax(panel.utility(state) + pull, axis=2)
        return logs[:, panel.fitted, bought[panel.fitted]].sum(axis=1)

    options |= {name: name for name in ("household", "trip", "choice")}
    options["attributes"] = list(panel.attributes)
    households, personal = [str(at) for at in range(len(trips))], panel.personal()
    labels = {"tastes": [households, personal]} if personal else {}
    return Trial(sw.fit_choices, panel.frame(bought), options, truth, labels, log_likelihood)
