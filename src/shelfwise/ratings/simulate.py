"""Invent a rated catalogue whose true parameters are known."""

import numpy as np
from scipy.special import expit

from shelfwise.posterior.simulation import Simulation
from shelfwise.regression.catalogue import COLUMN_OPTIONS, invent_catalogue

_CUTPOINTS = np.array([-3.2, -2.0, -0.8, 0.6])
_PIVOT = -0.2  # about where the model puts it for these cutpoints


def simulate_ratings(
    items: int = 1_000,
    brands: int = 30,
    years: int = 10,
    *,
    votes: float = 15,
    size_slope: float = 0.3,
    premium: float = 0.4,
    brand_sd: float = 0.4,
    item_sd: float = 0.5,
    spread_sd: float = 0.15,
    seed: int = 1,
) -> Simulation:
    """Counts of one to five stars. The typical item has `votes` votes; some have far more or fewer.

    The column `true_rating` is what an item's mean would settle at with endless votes.
    """
    rng = np.random.default_rng(seed)
    catalogue = invent_catalogue(items, brands, years, rng)
    quality = (
        size_slope * catalogue.log_size
        + premium * catalogue.premium
        + 0.4 * np.sin(3 * catalogue.year / years)
        + rng.normal(0, brand_sd, brands)[catalogue.brand]
        + rng.normal(0, item_sd, items)
    )
    spread = rng.lognormal(0, spread_sd, (items, 1))
    cutpoints = _PIVOT + (_CUTPOINTS - _PIVOT) / spread
    shares = np.diff(expit(cutpoints - quality[:, None]), prepend=0, append=1)
    counts = rng.multinomial(np.ceil(votes * rng.lognormal(0, 1.1, items)).astype(int), shares)
    stars = {f"stars_{level + 1}": column for level, column in enumerate(counts.T)}
    data = catalogue.columns.with_columns(**stars, true_rating=shares @ np.arange(1, 6))
    truth = {
        "log(size)": size_slope,
        "premium": premium,
        "sd(brand)": brand_sd,
        "sd(item)": item_sd,
        "sd(spread:item)": spread_sd,
    }
    return Simulation(data, truth, {"counts": list(stars), **COLUMN_OPTIONS})
