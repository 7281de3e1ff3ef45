"""Open a saved fit of any kind."""

from os import PathLike
from pathlib import Path
from typing import Any

from shelfwise.choice.fit import ChoiceFit
from shelfwise.price.fit import PriceFit
from shelfwise.ratings.fit import RatingsFit


def load(path: str | PathLike[str]) -> Any:
    """The `PriceFit`, `RatingsFit` or `ChoiceFit` that `save` or `--out` wrote."""
    from shelfwise.posterior.storage import read_fit  # xarray is slow to import

    return read_fit(Path(path), [PriceFit, RatingsFit, ChoiceFit])
