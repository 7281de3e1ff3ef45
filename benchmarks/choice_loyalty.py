"""Is true loyalty recovered from short panels, with and without the first-purchase correction?

    python benchmarks/choice_loyalty.py [--panels 20] [--taste-sd 2]

Each panel has 300 households and 4 products, and begins after the households have been shopping.
"""

import argparse
from itertools import product

import numpy as np

from shelfwise.choice.fit import fit_choices
from shelfwise.choice.simulate import simulate_choices


def summary(panels, truth, corrected):
    fits = [fit_choices(one.data, **one.options, first_purchase=corrected) for one in panels]
    draws = [fit.posterior["loyalty"] for fit in fits]
    means = np.array([values.mean() for values in draws])
    covered = sum(0.05 < np.mean(values < truth) < 0.95 for values in draws)
    unsettled = sum(not fit.converged for fit in fits)
    return (
        f"{means.mean():.2f} ± {means.std(ddof=1) / len(fits) ** 0.5:.2f} "
        f"| {covered} of {len(fits)}{f' ({unsettled} not converged)' if unsettled else ''}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--panels", type=int, default=20)
    parser.add_argument("--taste-sd", type=float, default=2)
    arguments = parser.parse_args()
    print("| Trips | True loyalty | Corrected | 90% interval covers | Uncorrected | Covers |")
    for trips, truth in product((5, 10), (0.0, 0.5)):
        panels = [
            simulate_choices(300, trips, loyalty=truth, taste_sd=arguments.taste_sd, seed=seed)
            for seed in range(arguments.panels)
        ]
        cells = " | ".join(summary(panels, truth, corrected) for corrected in (True, False))
        print(f"| {trips} | {truth} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
