"""Invent a priced catalogue whose true parameters are known."""

import numpy as np

from shelfwise.posterior.simulation import Simulation
from shelfwise.regression.catalogue import COLUMN_OPTIONS, invent_catalogue


def simulate_prices(
    items: int = 2_000,
    brands: int = 40,
    years: int = 10,
    *,
    size_slope: float = 0.8,
    premium: float = 0.25,
    brand_sd: float = 0.3,
    brand_slope_sd: float = 0.1,
    year_sd: float = 0.03,
    residual_sd: float = 0.2,
    seed: int = 1,
) -> Simulation:
    """Log price is a line in log size for each brand, plus a premium and a walk over the years."""
    rng = np.random.default_rng(seed)
    catalogue = invent_catalogue(items, brands, years, rng)
    slopes = rng.normal(size_slope, brand_slope_sd, brands)[catalogue.brand]
    log_price = (
        rng.normal(3.5, brand_sd, brands)[catalogue.brand]
        + slopes * catalogue.log_size
        + premium * catalogue.premium
        + rng.normal(0, year_sd, years).cumsum()[catalogue.year]
        + rng.normal(0, residual_sd, items)
    )
    truth = {
        "log(size)": size_slope,
        "premium": premium,
        "sd(brand)": brand_sd,
        "sd(brand:log(size))": brand_slope_sd,
        "sd(walk(year))": year_sd,
        "sd(residual)": residual_sd,
    }
    data = catalogue.columns.with_columns(price=np.maximum(np.exp(log_price).round(2), 0.01))
    return Simulation(data, truth, {"price": "price", **COLUMN_OPTIONS})
