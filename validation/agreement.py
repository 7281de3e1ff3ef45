"""Our posteriors beside long runs of PyMC with nutpie, and our diagnostics beside ArviZ's."""

import importlib
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats

from shelfwise.sampling.convergence import assess
from validation.hard_cases import HARD_CASES, LOG_EXCESS
from validation.regressions import DF

MOST_ERRORS, MOST_SD_GAP = 4, 0.1
MOST_RHAT_GAP, MOST_ESS_GAP = 1e-4, 0.05
PUBLISHED = {"lego-price": 5_000, "lego-ratings": 2_000, "margarine": 4_000}  # the peer's draws
NAMES = [*PUBLISHED, *HARD_CASES]

Draws = dict[str, np.ndarray]  # each is (chain, draw)
_ROOT = Path(__file__).parent.parent
_CACHE = _ROOT / ".validation_cache"
_BENCHMARKS = {"lego-price": "price", "lego-ratings": "ratings", "margarine": "choice"}
_HARD_DRAWS = 5_000
_SEEDS = 1, 2, 3, 4  # of default fits, pooled


@dataclass(frozen=True)
class Agreement:
    parameters: int
    our_ess: float  # the least
    peer_ess: float
    mean_gap: float  # the largest, in Monte Carlo errors
    sd_gap: float  # as a share
    rhat_gap: float  # between our diagnostics and ArviZ's, on our draws
    ess_gap: float  # bulk or tail, as a share

    @property
    def passed(self) -> bool:
        posterior = self.mean_gap <= MOST_ERRORS and self.sd_gap <= MOST_SD_GAP
        return posterior and self.rhat_gap <= MOST_RHAT_GAP and self.ess_gap <= MOST_ESS_GAP


def agree(name: str, refresh: bool = False) -> Agreement:
    """The peer's summaries are kept from run to run, unless `refresh`."""
    file = _CACHE / f"{name}.json"
    if refresh or not file.exists():
        _CACHE.mkdir(exist_ok=True)
        file.write_text(json.dumps(summarise(_peer(name))))
    return compare(our_draws(name), json.loads(file.read_text()))


def summarise(draws: Draws) -> dict[str, dict[str, float]]:
    return {
        name: {
            "mean": values.mean(),
            "sd": values.std(ddof=1),
            "error": float(array_stats.mcse(values, method="mean")),
            "rhat": float(array_stats.rhat(values)),
            "bulk": float(array_stats.ess(values, method="bulk")),
            "tail": float(array_stats.ess(values, method="tail", prob=(0.05, 0.95))),
        }
        for name, values in draws.items()
    }


def compare(draws: Draws, peer_summary: dict[str, dict[str, float]]) -> Agreement:
    assert draws.keys() == peer_summary.keys(), draws.keys() ^ peer_summary.keys()
    ours, peer = (
        {key: np.array([summary[name][key] for name in draws]) for key in summary[min(draws)]}
        for summary in (summarise(draws), peer_summary)
    )
    found = assess(np.stack(list(draws.values()), axis=2))
    ess_ratios = np.array([found.bulk_ess / ours["bulk"], found.tail_ess / ours["tail"]])
    return Agreement(
        parameters=len(draws),
        our_ess=ours["bulk"].min(),
        peer_ess=peer["bulk"].min(),
        mean_gap=np.max(abs(ours["mean"] - peer["mean"]) / np.hypot(ours["error"], peer["error"])),
        sd_gap=np.max(abs(ours["sd"] / peer["sd"] - 1)),
        rhat_gap=np.max(abs(found.rhat - ours["rhat"])),
        ess_gap=np.max(abs(ess_ratios - 1)),
    )


def _benchmark(module: str):
    if (folder := str(_ROOT / "benchmarks")) not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(module)


def our_draws(name: str) -> Draws:
    if name in HARD_CASES:
        posterior = HARD_CASES[name]().fit().posterior
        draws = dict(zip(posterior.names, posterior.draws.transpose(2, 0, 1), strict=True))
        if DF in draws:
            draws[LOG_EXCESS] = np.log(draws.pop(DF) - 4)
        return draws
    in_peers_terms = getattr(_benchmark("ours"), f"_{_BENCHMARKS[name]}")
    runs = [in_peers_terms(seed)[0] for seed in _SEEDS]
    length = min(values.shape[1] for run in runs for values in run.values())
    return {key: np.vstack([run[key][:, :length] for run in runs]) for key in runs[0]}


def _peer(name: str) -> Draws:
    import pymc as pm

    if name in HARD_CASES:
        with pm.Model() as graph:
            HARD_CASES[name]().peer()
        return _sample(graph, draws=_HARD_DRAWS, target_accept=0.995)
    tuned, model = _benchmark("peers.tuned"), _BENCHMARKS[name]
    load: Callable = getattr(_benchmark("peers.data"), f"load_{model}")
    return _sample(getattr(tuned, model)(load()), draws=PUBLISHED[name], **tuned.SAMPLER[model])


def _sample(graph, **settings) -> Draws:
    import nutpie

    variables = graph.free_RVs + graph.deterministics
    names = [v.name for v in variables if not v.name.startswith("_") and v.name != "cov"]
    compiled = nutpie.compile_pymc_model(graph, var_names=names)
    trace = nutpie.sample(compiled, chains=4, cores=1, seed=1, progress_bar=False, **settings)
    scalars = {}
    for name in names:
        values = trace["posterior"][name]
        if values.ndim == 2:
            scalars[name] = values.to_numpy()
        else:
            for at, label in enumerate(values[values.dims[2]].to_numpy()):
                scalars[f"{name}[{label}]"] = values.to_numpy()[:, :, at]
    return scalars
