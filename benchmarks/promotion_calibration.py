"""Does the 90% profit interval cover the true profit of the whole population?

    python benchmarks/promotion_calibration.py [PANELS]

Each panel is a small sample of its own simulated population, with its own tastes, loyalty and
deal. The truth is worked out here, with full transition matrices, from every household's true
tastes. The same fit's coupon is checked against its true worth on the panel's households.
"""

import sys

import numpy as np
import polars as pl
from scipy.special import softmax

import shelfwise as sw

POPULATION, PANEL, UNSEEN, TRIPS, LATER = 30_000, 150, 6, 10, 6
NAMES = ["Alder", "Birch", "Cedar", "Elm"]
VOLUME = 100_000


class Population:
    def __init__(self, rng):
        self.regular = rng.uniform(2, 3, len(NAMES)).round(2)
        typical, self.loyalty = -rng.uniform(1.5, 3), rng.uniform(0, 1)
        appeal = rng.normal(0, 0.4, len(NAMES)) - typical * self.regular
        self.liking = appeal + rng.normal(0, rng.uniform(0.6, 1.3), (POPULATION, len(NAMES)))
        self.slope = typical * rng.lognormal(0, rng.uniform(0.2, 0.5), (POPULATION, 1))

        self.latest, rows = np.full(POPULATION, -1), []
        for trip in range(-UNSEEN, TRIPS):
            depth = rng.uniform(0.1, 0.35, self.liking.shape)
            prices = (self.regular * (1 - depth * (rng.random(depth.shape) < 0.3))).round(2)
            loyal = self.latest[:, None] == np.arange(len(NAMES))
            utility = self.liking + self.slope * prices + self.loyalty * loyal
            self.latest = (utility + rng.gumbel(size=utility.shape)).argmax(axis=1)
            if trip >= 0:
                bought = np.array(NAMES)[self.latest[:PANEL]]
                shelf = {f"price_{name}": prices[:PANEL, at] for at, name in enumerate(NAMES)}
                row = {"household": range(PANEL), "trip": trip, "choice": bought}
                rows.append(pl.DataFrame(row | shelf))
        self.panel = pl.concat(rows)

    def profits(self, cuts, margins):
        """Of each household."""

        def transitions(prices):
            utility = (self.liking + self.slope * prices)[:, None]
            return softmax(utility + self.loyalty * np.eye(len(NAMES)), axis=2)

        start, usual = np.eye(len(NAMES))[self.latest, None], transitions(self.regular)
        promoted = start @ transitions(self.regular - cuts)
        extra = promoted - start @ usual
        profit = extra @ margins - promoted @ cuts
        for _ in range(LATER):
            extra = extra @ usual
            profit += extra @ margins
        return profit[:, 0]


def trial(seed):
    rng = np.random.default_rng(seed)
    people = Population(rng)
    margins = people.regular * rng.uniform(0.3, 0.6, len(NAMES)) * [1, 1, 0, 0]
    cuts = people.regular * rng.uniform(0.05, 0.3) * np.array([1, 0, 0, 0])
    deal = sw.Promotion(
        own=NAMES[:2],
        margins=dict(zip(NAMES[:2], margins, strict=False)),
        cut={NAMES[0]: cuts[0]},
        regular_prices=dict(zip(NAMES, people.regular, strict=True)),
        volume=VOLUME,
    )
    fit = sw.fit_choices(people.panel, household="household", choice="choice", trip="trip")
    result, narrow = sw.evaluate(deal, fit), sw.evaluate(deal.replace(equal_weights=True), fit)
    profits = VOLUME * people.profits(cuts, margins)
    truth = profits.mean()
    row = {
        "converged": fit.converged,
        "covers": result.profit.low <= truth <= result.profit.high,
        "truth is above": truth > result.profit.high,
        "covers with --equal-weights": narrow.profit.low <= truth <= narrow.profit.high,
        "error in sds": (result.expected_profit - truth) / result.profit_draws.std(),
        "pays, when told to run": truth > 0 if result.verdict == "run" else None,
    }
    if fit.converged:
        coupon = narrow.targeting.rules.filter(by="purchase history").row(0, named=True)
        chosen = narrow.targeting.households.filter("chosen")["household"].cast(int).to_numpy()
        if len(chosen):
            worth = profits[chosen].sum() / PANEL
            row["coupon covers"] = coupon["profit_low"] <= worth <= coupon["profit_high"]
            row["coupon is overstated"] = coupon["profit"] > worth
    return row


def main():
    panels = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    rows = pl.DataFrame([trial(seed) for seed in range(panels)], infer_schema_length=None)
    for column in rows.cast(float):
        known = column.drop_nulls()
        if len(known) > 1:
            error = known.std() / len(known) ** 0.5
            print(f"{column.name}: {known.mean():.3f} (se {error:.3f}, {len(known)} panels)")
    if not 0.85 <= rows["covers"].mean() <= 0.95:
        sys.exit("Coverage is outside 85% to 95%.")


if __name__ == "__main__":
    main()
