"""Held-out choices under shelfwise and under bayesm's rhierMnlRwMixture, each with its defaults.

    SHELFWISE_DATA=... python benchmarks/choice_bayesm.py [--iterations 20000]

Needs `Rscript` on PATH, with bayesm installed. Both fit the same trips and the same columns. In
bayesm every coefficient, loyalty included, is normal across households.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from shelfwise.choice.fit import fit_choices
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.panel import read_panel

CAMERA = "canon sony nikon panasonic pixels zoom video swivel wifi"
PANELS = {
    "margarine/margarine.csv": {"household": "hhid", "trip": "trip"},
    "choice/cracker.csv": {"household": "id", "attributes": ["feat", "disp"]},
    "choice/camera.csv.gz": {
        "household": "id",
        "trip": "task",
        "product": "alt",
        "none": "5",
        "attributes": CAMERA.split(),
        "intercepts": False,
        "loyalty": False,
    },
}


def design_of(panel):
    trips, products = panel.fitted | panel.held_out, len(panel.products)
    columns = panel.columns(trips)
    if panel.options.intercepts:
        base = np.bincount(panel.bought).argmax()
        for place in np.delete(np.arange(products), base):
            columns[f"product{place}"] = np.tile(np.arange(products) == place, (trips.sum(), 1))
    # bayesm's priors assume columns of order 1, and cracker's prices are in cents.
    columns["price"] = columns["price"] / 10 ** np.round(np.log10(panel.pricing.typical))
    return pl.DataFrame(
        {
            "household": panel.household[trips].repeat(products),
            "held_out": panel.held_out[trips].repeat(products).astype(int),
            "chosen": (panel.bought[trips, None] == np.arange(products)).ravel().astype(int),
        }
        | {name: values.ravel().astype(float) for name, values in columns.items()}
    )


def bayesm_scores(rscript, panel, iterations):
    with tempfile.TemporaryDirectory() as folder:
        design, scores = Path(folder, "design.csv"), Path(folder, "scores.csv")
        design_of(panel).write_csv(design)
        script = Path(__file__).with_suffix(".R")
        subprocess.run([rscript, script, design, scores, str(iterations), "1"], check=True)
        return pl.read_csv(scores).sort("household")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=20_000)
    iterations = parser.parse_args().iterations
    rscript = shutil.which("Rscript") or parser.error("Rscript is not on PATH.")
    data = os.environ.get("SHELFWISE_DATA") or parser.error("SHELFWISE_DATA is not set.")
    print("| Panel | Held out | shelfwise | bayesm | Difference (se) | CPU s, ours | bayesm |")
    for file, options in PANELS.items():
        options = options | {"choice": "choice", "holdout": "last"}
        fit = fit_choices(Path(data, file), **options)
        panel = read_panel(Path(data, file), ChoiceOptions(**options))
        peer = bayesm_scores(rscript, panel, iterations)
        ours, theirs = fit.scores()["log_density"].to_numpy(), peer["log_density"].to_numpy()
        gap = ours - theirs
        print(
            f"| {file} | {len(gap)} | {ours.sum():.1f} | {theirs.sum():.1f} "
            f"| {gap.sum():+.1f} ({gap.std() * len(gap) ** 0.5:.1f}) "
            f"| {fit.posterior.cpu_seconds:.1f} | {peer['cpu_seconds'][0]:.0f} |"
            + ("" if fit.converged else " not converged"),
            flush=True,
        )


if __name__ == "__main__":
    main()
