"""A whole warm `shelfwise price --linear`, beside a whole `Rscript` run of lme4."""

import json
import shutil
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import processes
from cases import shared

_REPEATS = 3
_TIMEOUT = 180
_LEGO = """"Set type" = 'Normal' AND Pieces > 10 AND RRP > 0 AND "Year released" IS NOT NULL
    AND Theme NOT IN ('Duplo', 'Service Packs', 'Bulk Bricks')"""
# The same models as in peers/lme4.R.
MODELS = {
    "lego": (
        "lego/brickset_01011980_06012021.csv.gz",
        {"price": "RRP", "size": "Pieces", "time": "Year released", "where": _LEGO},
        {"group": ["Theme", "Theme/Subtheme"]},
    ),
    "diamonds": (
        "price/diamonds.csv.gz",
        {"price": "price", "size": "carat"},
        {"group": ["cut", "color", "clarity"]},
    ),
    "seattle": (
        "price/seattle.csv.gz",
        {"price": "sale_price", "size": "tot_sf", "time": "sale_date"},
        {
            "attribute": ["log(lot_sf)", "bldg_grade", "baths", "age", "wfnt", "use_type"],
            "group": ["area"],
        },
    ),
}


def _row(name: str, rscript: str) -> tuple[str, float]:
    """Also gives the gap between the slopes of log size, in lme4's standard errors."""
    file, single, repeated = MODELS[name]
    flags = [*single.items(), *((flag, one) for flag, many in repeated.items() for one in many)]
    ours = [sys.executable, "-m", "shelfwise", "price", shared(file), "--linear"]
    ours += [f"--{flag}={value}" for flag, value in flags]
    theirs = [rscript, Path(__file__).with_name("peers") / "lme4.R", name, shared(file)]
    commands = ours, [*ours, "--json"], theirs

    # Once each, untimed, to compile and to fill the disk's cache.
    _, answer, estimate = (processes.run(command, _TIMEOUT).output for command in commands)
    slopes = {row["name"]: row["mean"] for row in json.loads(answer)["parameters"]}
    slope, error = map(float, estimate.split())
    gap = abs(slopes[f"log({single['size']})"] - slope) / error

    rounds = [[processes.run(command, _TIMEOUT) for command in commands] for _ in range(_REPEATS)]
    text, as_json, lme4 = (
        statistics.median(run.seconds for run in runs) for runs in zip(*rounds, strict=True)
    )
    return (
        f"| {name} | {text:.2f} | {as_json:.2f} | {lme4:.2f} | {text / lme4:.1f}× "
        f"| {rounds[0][0].megabytes:,.0f} | {rounds[0][2].megabytes:,.0f} | {gap:.2f} |"
    ), gap


def compare(say: Callable[[str], None]) -> list[str]:
    """Says the table, and returns what failed."""
    if not (rscript := shutil.which("Rscript")):
        say("Skipped the whole commands beside lme4: Rscript is not on PATH.")
        return []
    say(
        "| Data | shelfwise s | With --json | lme4 s | shelfwise takes | Peak MB | lme4's "
        "| Gap in the size slope, in errors |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    )
    failures = []
    for name in MODELS:
        try:
            row, gap = _row(name, rscript)
        except Exception as error:  # one failure must not cost the other runs
            row, gap = f"| {name} {'| ' * 6}| failed |", 0
            failures.append(f"{name}, beside lme4: {error}")
        say(row)
        if gap > 0.5:
            failures.append(f"{name}: the size slope disagrees with lme4's")
    return failures
