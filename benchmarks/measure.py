"""Run one sampler on one case. `samplers.py` gives each such run a process of its own."""

import argparse
import json
import math
import os
import pickle
import time
from dataclasses import asdict
from pathlib import Path

from cases import CASES, Case
from runs import Run, peak_megabytes, summarise

_CAREFUL = {"target_accept": 0.99, "least": 2000}


def _ours(case: Case, seed: int, started: float, folder: Path) -> Run:
    import ours

    from shelfwise.sampling.compiled import cpu_seconds

    if case.load is None:
        draws, fit = ours.PUBLISHED[case.analysis](seed)
    else:
        fit = case.fit(seed=seed)
        draws = ours.by_name(fit)
    fit.answer()
    wall, compiling = time.time() - started, time.process_time() - cpu_seconds()
    # A ratings fit may choose its model from the votes, so the peers are told which.
    (folder / "model.pickle").write_bytes(pickle.dumps((list(draws), fit.specification)))
    run = Run(fit.posterior.cpu_seconds, wall, wall - compiling, peak_megabytes(), summarise(draws))
    if not fit.converged:
        run.cold, run.warm, run.note = math.inf, math.inf, "not converged"
    return run


def _peer(case: Case, peer: str, seed: int, folder: Path, cap: float, careful: bool) -> Run:
    from peers import problems

    names, specification = pickle.loads((folder / "model.pickle").read_bytes())
    if peer == "bayesm":
        from peers import bayesm

        return bayesm.sample(problems.posed(case, specification), seed, cap, folder)

    from peers import generic, sample

    settings = _CAREFUL if careful else {}
    if case.load is None:
        return sample.published_model(case.analysis, peer, seed, cap, **settings)
    graph, restate = generic.model_of(problems.posed(case, specification))

    def named(posterior: dict) -> dict:
        return dict(zip(names, restate(posterior).transpose(2, 0, 1), strict=True))

    return sample.until_enough(graph, named, seed, cap, **settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("sampler")
    parser.add_argument("folder", type=Path, help="gets run.json")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--core", type=int, required=True)
    parser.add_argument("--started", type=float, required=True, help="Unix time of the launch")
    parser.add_argument("--cap", type=float, required=True, help="CPU seconds, for a peer")
    parser.add_argument("--careful", action="store_true", help="short steps and more draws")
    given = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [given.core])
    case = CASES[given.case]
    if given.sampler == "shelfwise":
        run = _ours(case, given.seed, given.started, given.folder)
    else:
        run = _peer(case, given.sampler, given.seed, given.folder, given.cap, given.careful)
    (given.folder / "run.json").write_text(json.dumps(asdict(run)))


if __name__ == "__main__":
    main()
