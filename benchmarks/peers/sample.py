"""Sample one of the PyMC models with nutpie."""

import time

import numpy as np
import nutpie

from peers import data, published, tuned

LOADERS = {"price": data.load_price, "ratings": data.load_ratings, "choice": data.load_choice}


def sample(model: str, variant: str, draws: int, seed: int) -> tuple[dict[str, np.ndarray], float]:
    """Population parameters, each shaped (chain, draw), and the CPU seconds after compilation."""
    module = {"published": published, "tuned": tuned}[variant]
    graph = getattr(module, model)(LOADERS[model]())
    variables = graph.free_RVs + graph.deterministics
    names = [v.name for v in variables if not v.name.startswith("_") and v.name != "cov"]
    compiled = nutpie.compile_pymc_model(graph, var_names=names)
    settings = tuned.SAMPLER[model] if variant == "tuned" else {}

    start = time.process_time()
    trace = nutpie.sample(
        compiled, draws=draws, chains=4, cores=1, seed=seed, progress_bar=False, **settings
    )
    seconds = time.process_time() - start

    scalars = {}
    for name in names:
        values = trace["posterior"][name]
        if values.ndim == 2:
            scalars[name] = values.to_numpy()
        else:
            for place, label in enumerate(values[values.dims[2]].to_numpy()):
                scalars[f"{name}[{label}]"] = values.to_numpy()[:, :, place]
    return scalars, seconds
