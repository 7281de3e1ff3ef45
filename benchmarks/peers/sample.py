"""Sample a PyMC model with nutpie, until it has enough effective draws or its time is up."""

import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import nutpie
from arviz_stats.base import array_stats
from runs import LEAST_ESS, Run, peer_run

from peers import data, published, tuned
from shelfwise.sampling.convergence import assess

LOADERS = {"price": data.load_price, "ratings": data.load_ratings, "choice": data.load_choice}
_CHAINS = 2  # not four, so that warm-up takes less of the time allowed
_LEAST_DRAWS = 1000  # a chain, as nutpie's default: fewer would charge it too much for warm-up
_TUNED_DRAWS = 2000
_MOST_DRAWS = 50_000


def published_model(model: str, variant: str, seed: int, cap: float, **more) -> Run:
    graph = getattr({"published": published, "tuned": tuned}[variant], model)(LOADERS[model]())

    def named(posterior: dict) -> dict:
        scalars = {name: values for name, values in posterior.items() if values.ndim == 2}
        for name in posterior.keys() - scalars.keys():
            dimensions = graph.named_vars_to_dims.get(name)
            labels = graph.coords[dimensions[0]] if dimensions else range(posterior[name].shape[2])
            for place, label in enumerate(labels):
                scalars[f"{name}[{label}]"] = posterior[name][:, :, place]
        return scalars

    settings = {"least": _TUNED_DRAWS, **tuned.SAMPLER[model]} if variant == "tuned" else {}
    return until_enough(graph, named, seed, cap, **settings | more)


def _least_ess(scalars: dict) -> float:
    """ArviZ is slow, so it only confirms the slowest few."""
    draws = np.stack(list(scalars.values()), axis=2)
    if not (rough := assess(draws).bulk_ess).all():
        return 0
    return min(array_stats.ess(draws[:, :, at], method="bulk") for at in rough.argsort()[:5])


def until_enough(
    graph,
    named: Callable[[dict], dict],
    seed: int,
    cap: float,
    least: int = _LEAST_DRAWS,
    **settings,
) -> Run:
    """Variables whose names begin with _ are not kept. `named` turns the others into scalars."""
    variables = graph.free_RVs + graph.deterministics
    names = [v.name for v in variables if not v.name.startswith("_") and v.name != "cov"]
    start_up = time.process_time()
    compiled = nutpie.compile_pymc_model(graph, var_names=names)
    compiling = time.process_time() - start_up

    def clock() -> float:
        """The chains have their own threads, and this one's checks are not theirs to pay for."""
        return time.process_time() - time.thread_time()

    def draws_of(trace) -> dict:
        posterior = {name: trace["posterior"][name].to_numpy() for name in names}
        first = posterior[names[0]]
        # A chain that is behind is padded with NaN.
        length = int(np.isfinite(first).all(axis=(0, *range(2, first.ndim))).sum())
        return named({name: values[:, :length] for name, values in posterior.items()})

    progress, start, warm_up = [], clock(), None
    sampler = nutpie.sample(
        compiled,
        draws=_MOST_DRAWS,
        chains=_CHAINS,
        cores=_CHAINS,
        seed=seed,
        blocking=False,
        progress_bar=False,
        progress_rate=50,
        progress_callback=lambda chains: progress.__setitem__(slice(None), chains),
        **settings,
    )
    taken, trace = [0], None
    while clock() - start < cap and trace is None:
        with suppress(TimeoutError):
            trace = sampler.wait(timeout=0.05)
        taken = [one.finished_draws - one.total_draws + _MOST_DRAWS for one in progress] or [0]
        if warm_up is None and sum(taken) > 0:
            warm_up = clock() - start
        if min(taken) >= least and trace is None:
            so_far, cpu = sampler.inspect(), clock() - start
            if (ess := _least_ess(draws_of(so_far))) >= LEAST_ESS:
                sampler.cancel()
                trace = so_far
                break
            least = min(taken) * np.clip(1.2 * LEAST_ESS / max(ess, 1), 1.15, 2)
    else:
        cpu = clock() - start
        trace = sampler.abort() if trace is None else trace
    if min(taken) < 20:
        run = peer_run({}, cpu, cpu, start_up, compiling)
        run.note = "still warming up"
        return run

    # The draws of the chain that is ahead go unscored, so their steps go uncharged.
    steps = trace["sample_stats"]["n_steps"].to_numpy()
    scored = steps[:, : (steps > 0).sum(axis=1).min()].sum() / steps.sum()
    warm_up = warm_up or cpu
    charged = warm_up + (cpu - warm_up) * scored
    return peer_run(draws_of(trace), charged, warm_up, start_up, compiling)
