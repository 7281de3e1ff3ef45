"""Whole commands at a tenth of the largest sizes and at those sizes, and on one core and two.

    python benchmarks/scale.py [price ratings choice] [--parts growth cores]

The data are simulated, the models are the defaults, and each command writes --out. Linux only.
The exit status is 1 if a run does not converge, or needs 4 GB.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import processes
from stages import STAGES

import shelfwise as sw

LARGEST = {
    "price": (sw.simulate_prices, 1_000_000, lambda items: (items * 3 // 100,)),
    "ratings": (sw.simulate_ratings, 200_000, lambda items: (items * 3 // 100,)),
    "choice": (sw.simulate_choices, 20_000, lambda _: (25, 30)),
}
FLAGS = {"groups": "group", "attributes": "attribute"}
MOST_MEGABYTES = 4_000
_TIMEOUT = 3 * 3600


def command(analysis: str, size: int, folder: Path) -> list:
    simulate, _, shape = LARGEST[analysis]
    simulation = simulate(size, *shape(size))
    simulation.data.write_csv(folder / "data.csv")
    flags = [
        f"--{FLAGS.get(name, name)}={value}"
        for name, given in simulation.options.items()
        for value in (given if isinstance(given, list) else [given])
    ]
    return [analysis, folder / "data.csv", *flags, "--out", folder / "out"]


def measure(analysis: str, size: int, cores: int | None = None) -> dict:
    pinned = [] if cores is None else ["taskset", "-c", f"0-{cores - 1}"]
    with tempfile.TemporaryDirectory() as folder:
        script = [sys.executable, Path(__file__).with_name("stages.py"), "--json"]
        run = processes.run([*pinned, *script, *command(analysis, size, Path(folder))], _TIMEOUT)
        with Path(folder, "out", "result.json").open("rb") as result:
            result.seek(max(os.fstat(result.fileno()).st_size - 2_000_000, 0))
            text = result.read().decode(errors="ignore").split('"diagnostics": ')[-1]
    diagnostics = json.JSONDecoder().raw_decode(text)[0]
    return json.loads(run.output) | diagnostics | {"wall": run.seconds}


def growth(analysis: str) -> bool:
    sizes = LARGEST[analysis][1] // 10, LARGEST[analysis][1]
    runs = []
    for size in sizes:
        runs.append(run := measure(analysis, size))
        run["a_draw"] = run["sampling_cpu_seconds"] / (run["chains"] * run["draws"])
        stages = " | ".join(f"{run['cpu'].get(stage, 0):,.1f}" for stage in STAGES)
        print(
            f"| {analysis} | {size:,} | {run['wall']:,.0f} | {run['peak']:,.0f} | {run['draws']} | "
            f"{run['a_draw'] * 1000:,.1f} | {run['converged']} | {stages} |",
            flush=True,
        )
    time, memory = (runs[1][key] / runs[0][key] for key in ("a_draw", "peak"))
    print(f"{analysis}: ten times the size takes {time:.1f}× a draw, {memory:.1f}× the memory")
    return all(run["converged"] and run["peak"] < MOST_MEGABYTES for run in runs)


def cores(analysis: str) -> None:
    one, two = (measure(analysis, LARGEST[analysis][1] // 10, count) for count in (1, 2))
    sampling, whole = one["sampling_wall"] / two["sampling_wall"], one["wall"] / two["wall"]
    print(f"{analysis}: two cores sample {sampling:.2f}× as fast, and finish {whole:.2f}× as fast")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("analyses", nargs="*", default=list(LARGEST))
    parser.add_argument("--parts", nargs="+", default=["growth", "cores"])
    options, passed = parser.parse_args(), True
    columns = ["Analysis", "Size", "Wall s", "Peak MB", "Draws", "CPU ms a draw", "Converged"]
    print(f"| {' | '.join([*columns, *STAGES])} |")
    for analysis in options.analyses:
        measure(analysis, 200)  # compiles
        if "growth" in options.parts:
            passed &= growth(analysis)
        if "cores" in options.parts:
            cores(analysis)
    return not passed


if __name__ == "__main__":
    sys.exit(main())
