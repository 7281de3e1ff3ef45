"""How near the hot kernels come to this machine's limits of arithmetic and of memory.

    SHELFWISE_DATA=FOLDER OPENBLAS_NUM_THREADS=1 python benchmarks/kernels.py

Work is counted in float32 operations, a fused multiply-add being one, and in the
bytes that a kernel must read. The limits are measured on one core, by loops that do nothing else.
"""

import time
from contextlib import suppress
from unittest.mock import patch

import numba
import numpy as np
from cases import CASES

from shelfwise.regression import estimation
from shelfwise.sampling.choice import density, likelihood
from shelfwise.sampling.choice.lanes import LANES, as_lanes, zeros
from shelfwise.sampling.choice.population import Prior, dimensions
from shelfwise.sampling.choice.sites import SiteAverage
from shelfwise.sampling.latent import cholesky, conditional, design
from shelfwise.sampling.latent.approximation import Approximation

SHAPES = (500, 8, 10), (1000, 25, 30), (20_000, 25, 30)
_FEATURES = 2  # price and loyalty
# For each product on a trip: 2 for each feature, 13 in the exponential, and 4 for the maximum, its
# subtraction, the total and the intercept's slope.
_OPERATIONS_A_CELL = 2 * _FEATURES + 17


@numba.njit(fastmath=True)
def _multiply_and_add(values, rounds):
    """Six sums that do not wait for each other, which fills the pipelines."""
    lanes = as_lanes(values)
    a, b, c, d, e, f, step = lanes[0], lanes[1], lanes[2], lanes[3], lanes[4], lanes[5], lanes[6]
    for _ in range(rounds):
        a, b, c = a * step + step, b * step + step, c * step + step
        d, e, f = d * step + step, e * step + step, f * step + step
    lanes[0] = a + b + c + d + e + f


@numba.njit(fastmath=True)
def _read(values):
    lanes = as_lanes(values)
    total = lanes[0]
    for index in range(1, len(lanes)):
        total += lanes[index]
    lanes[0] = total


def _seconds(function, *arguments) -> float:
    times = []
    for _ in range(12):
        before = time.thread_time()
        function(*arguments)
        times.append(time.thread_time() - before)
    return min(times)


def _an_operation() -> float:
    rounds = 10**6
    return _seconds(_multiply_and_add, zeros(7), rounds) / (6 * rounds * LANES)


def _reading_seconds(size: int) -> float:
    """At this size, so from whichever cache holds it."""
    values = zeros(size // (4 * LANES))
    values += 1
    return _seconds(_read, values)


def _model(households: int, trips: int, products: int):
    rng, count = np.random.default_rng(1), households * trips
    choices = likelihood.Choices(
        features=rng.standard_normal((count, _FEATURES, products), np.float32),
        available=np.ones((count, products), bool),
        bought=rng.integers(products, size=count),
        household=np.arange(count) // trips,
        households=households,
    )
    terms = np.arange(1, products + _FEATURES)
    prior = Prior(terms, np.zeros(len(terms)), np.ones(len(terms)), np.ones(products), 2.0, -1)
    packed, blocks = likelihood.pack(choices)[0], -(-households // LANES)
    average = SiteAverage(packed, prior)
    average.add(zeros(blocks, len(terms)))
    position = np.zeros(dimensions(prior))
    position[len(terms) : len(terms) + products] = 1
    point = density.point_at(prior, position, rng.standard_normal((blocks, products, LANES)))
    return density.Model(packed, prior, average.sites()), point


def choice_distances(households: int, trips: int, products: int) -> list[dict]:
    """For the likelihood, and for the whole gradient: seconds taken, and the least possible."""
    model, point = _model(households, trips, products)
    packed, work = model.trips, density.workspace_for(model.trips, model.prior)
    coefficients, slopes = zeros(*packed.totals.shape[:2]), zeros(*packed.totals.shape[:2])
    on_trips = households * trips * products * _OPERATIONS_A_CELL
    # The factorisation and its reverse, then the solves and products with vectors.
    on_tastes = households * (products**3 / 2 + 10 * products**2)
    kernels = {
        "likelihood": (
            _seconds(likelihood.log_likelihood, packed, coefficients, slopes, work.scratch),
            on_trips,
            packed.features.nbytes,
        ),
        "whole gradient": (
            _seconds(density.log_density, model, point, work),
            on_trips + on_tastes,
            packed.features.nbytes + model.sites.curvature.nbytes,
        ),
    }
    return [
        {
            "kernel": name,
            "seconds": seconds,
            "arithmetic": operations * _an_operation(),
            "memory": _reading_seconds(size),
        }
        for name, (seconds, operations, size) in kernels.items()
    ]


def latent_distances(case: str) -> list[dict]:
    """For a case's default model. An operation in float64 counts as two."""
    with patch.object(estimation, "sample", side_effect=InterruptedError) as sampler:
        with suppress(InterruptedError):
            CASES[case].fit()
        fitted = Approximation(sampler.call_args.args[0])
    system, scales = fitted.system, fitted.log_scales
    effects, factor = fitted.moments(scales).mean, np.empty(system.pattern.start[-1])
    predictor, spare = fitted.design @ effects, np.zeros_like(effects)
    own, entries = effects[system.own], fitted.design.nnz
    first, panel = system.pattern.first, system.pattern.panel_of
    lengths = np.diff(system.pattern.row_start)[panel] - (np.arange(len(panel)) - first[panel])
    counts = getattr(fitted.outcome, "counts", None)
    # An exp or a log takes about 20 operations: a t has 3, and a logit 3 and 2 for each cutpoint.
    cells, a_cell = (len(predictor) // 2, 90) if counts is None else (counts[1:].size, 110)
    kernels = {
        "factorisation": (
            (conditional.condition, system, scales, factor, spare),
            np.sum(lengths**2.0) / 2,
            16 * len(factor),
        ),
        "triangular solve": (
            (lambda: cholesky.solve_upper(system.pattern, factor, effects.copy()),),
            lengths.sum(),
            8 * len(factor),
        ),
        "design product": (
            (design.multiply, system.design, effects),
            entries,
            system.design.weights.nbytes,
        ),
        "likelihood": (
            (fitted.density.log_density, predictor, own, predictor.copy(), own.copy()),
            cells * a_cell,
            16 * len(predictor) + 8 * cells,
        ),
    }
    return [
        {
            "kernel": name,
            "seconds": _seconds(*call),
            "arithmetic": 2 * operations * _an_operation(),
            "memory": _reading_seconds(size),
        }
        for name, (call, operations, size) in kernels.items()
    ]


def main() -> None:
    print("| Data | Kernel | µs | Arithmetic | Memory | Times the limit |")
    print("|---|---|--:|--:|--:|--:|")
    found = {case: latent_distances(case) for case in ("lego-price", "seattle", "lego-ratings")}
    found |= {" × ".join(f"{n:,}" for n in shape): choice_distances(*shape) for shape in SHAPES}
    for data, kernels in found.items():
        for row in kernels:
            times = [row[key] for key in ("seconds", "arithmetic", "memory")]
            cells = " | ".join(f"{seconds * 1e6:,.0f}" for seconds in times)
            print(f"| {data} | {row['kernel']} | {cells} | {times[0] / max(times[1:]):.1f} |")


if __name__ == "__main__":
    main()
