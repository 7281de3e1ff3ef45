"""A panel under bayesm's hierarchical logit, as near to shelfwise's model as it allows.

The trips and columns are the same, and price is log-normal. But bayesm has its own priors, lets
every coefficient vary by household, and takes nothing from a household's first purchase. It is
scored on the parameters that both models have.
"""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import processes
from runs import LEAST_ESS, Run, peer_run

from peers.problems import Panel

_PROHIBITIVE = 50  # sds of price: bayesm has no other way to take a product off the shelf
_FIRST_SECONDS = 25


def sample(panel: Panel, seed: int, cap: float, folder: Path) -> Run:
    choices, prior, _ = panel
    trips, products = choices.available.shape
    intercepts = np.broadcast_to(np.eye(products), (trips, products, products))
    columns = np.concatenate([intercepts, choices.features], axis=1)[:, prior.terms]
    columns[:, prior.logged] += _PROHIBITIVE * ~choices.available
    design = pl.from_numpy(columns.mT.reshape(trips * products, -1), orient="row").with_columns(
        household=choices.household.repeat(products),
        chosen=(choices.bought[:, None] == np.arange(products)).ravel().astype(int),
    )
    design.write_csv(folder / "design.csv")
    seconds = min(_FIRST_SECONDS, cap)
    while True:  # a chain cannot be extended, so the short ones are pilots and go uncharged
        run = _chain(folder, prior.logged + 1, len(prior.spread), seconds, seed)
        if run.reached or seconds == cap:
            return run
        seconds *= max(1.5 * LEAST_ESS / max(run.ess(), 1), 2)
        seconds = cap if seconds > cap / 2 else seconds


def _chain(folder: Path, price_column: int, tastes: int, seconds: float, seed: int) -> Run:
    command = [shutil.which("Rscript"), Path(__file__).with_suffix(".R"), folder]
    finished = processes.run([*command, price_column, tastes, seconds, seed], 4 * seconds + 60)
    cpu, warm_up, start_up = map(float, finished.output.split())
    draws = {one.name: one.to_numpy()[None] for one in pl.read_csv(folder / "draws.csv")}
    run = peer_run(draws, cpu, warm_up, start_up, compiling=0)
    run.megabytes = finished.megabytes
    return run
