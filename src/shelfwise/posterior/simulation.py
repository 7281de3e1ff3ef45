"""What a simulator returns."""

from dataclasses import dataclass
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Simulation:
    data: pl.DataFrame
    truth: dict[str, float]  # by parameter name
    options: dict[str, Any]  # name the columns of `data` for the fit function
