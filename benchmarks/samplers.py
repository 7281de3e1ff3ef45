"""Effective draws per CPU second on the three published posteriors, beside PyMC with nutpie.

Each run has a process and one thread to itself. ArviZ scores all of them on the same parameters.
The exit status is 1 if the posteriors disagree or a ratio falls below its floor.
"""

import argparse
import multiprocessing
import os
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np

FLOORS = {"price": 4, "ratings": 2, "choice": 3}  # times the hand-tuned model
MOST_ERRORS = 4  # Monte Carlo errors between two means, or two sds that differ by over 10%


@dataclass
class Run:
    seconds: float
    parameters: dict[str, dict[str, float]]

    def speed(self, kind: str = "bulk") -> float:
        return self.least(kind) / self.seconds

    def __str__(self) -> str:
        return f"{self.seconds:.2f} | {self.least('bulk'):,.0f} | {self.speed():,.1f}"

    def least(self, kind: str) -> float:
        return min(parameter[kind] for parameter in self.parameters.values())


def measure(model: str, sampler: str, draws: int, seed: int) -> Run:
    from arviz_stats.base import array_stats

    if sampler == "shelfwise":
        import ours

        ours.sample(model, seed)  # compile, if the cache is cold
        scalars, seconds = ours.sample(model, seed)
    else:
        from peers.sample import sample

        scalars, seconds = sample(model, sampler, draws, seed)
    summaries = {
        name: {
            "mean": values.mean(),
            "sd": values.std(ddof=1),
            "mean_error": float(array_stats.mcse(values, method="mean")),
            "sd_error": float(array_stats.mcse(values, method="sd")),
            "bulk": float(array_stats.ess(values, method="bulk")),
            "tail": float(array_stats.ess(values, method="tail", prob=(0.05, 0.95))),
        }
        for name, values in scalars.items()
    }
    return Run(seconds, summaries)


def in_own_process(*arguments) -> Run:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def disagreement(ours: Run, peer: Run) -> tuple[float, float, list[str]]:
    """The largest gap in means (in errors) and in sds (as a share), and the parameters at fault."""
    assert ours.parameters.keys() == peer.parameters.keys()
    means, sds, faults = [], [], []
    for name, one in ours.parameters.items():
        other = peer.parameters[name]
        errors = {
            key: abs(one[key] - other[key]) / np.hypot(one[f"{key}_error"], other[f"{key}_error"])
            for key in ("mean", "sd")
        }
        means.append(errors["mean"])
        sds.append(abs(one["sd"] / other["sd"] - 1))
        if errors["mean"] > MOST_ERRORS or (sds[-1] > 0.1 and errors["sd"] > MOST_ERRORS):
            faults.append(name)
    return max(means), max(sds), faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=list(FLOORS), default=list(FLOORS))
    parser.add_argument(
        "--peers", nargs="+", choices=["published", "tuned"], default=["published", "tuned"]
    )
    parser.add_argument("--draws", type=int, default=2000, help="a chain, for the peers")
    options = parser.parse_args()
    for library in ("OMP", "OPENBLAS", "NUMBA", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"

    print(
        "| Model | Sampler | CPU s | Least ESS | ESS / CPU s | Ratio | Tail ratio | Largest gaps |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    failures = []
    for model in options.models:
        runs = [in_own_process(model, "shelfwise", 0, seed) for seed in (1, 2, 3)]
        middle = statistics.median_low(run.speed() for run in runs)
        ours = next(run for run in runs if run.speed() == middle)
        print(f"| {model} | shelfwise | {ours} | | | |")
        for variant in options.peers:
            peer = in_own_process(model, variant, options.draws, 2)
            means, sds, faults = disagreement(ours, peer)
            ratio = ours.speed() / peer.speed()
            print(
                f"| {model} | PyMC, {variant} | {peer} | {ratio:,.1f}× "
                f"| {ours.speed('tail') / peer.speed('tail'):,.1f}× "
                f"| {means:.1f} errors, {sds:.0%} |",
                flush=True,
            )
            failures += [f"{model}: {name} disagrees with the {variant} model" for name in faults]
            if variant == "tuned" and ratio < FLOORS[model]:
                failures.append(f"{model}: {ratio:.1f}× is under the floor of {FLOORS[model]}×")
    print("\n".join(failures) or "\nThe posteriors agree, and every ratio clears its floor.")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
