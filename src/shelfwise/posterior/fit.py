"""What every fitted model holds and can do."""

from abc import abstractmethod
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import polars as pl
from pydantic import BaseModel, ConfigDict, InstanceOf

from shelfwise.posterior.answer import Answer
from shelfwise.posterior.draws import Posterior
from shelfwise.posterior.options import FitOptions
from shelfwise.sampling.convergence import MAX_RHAT, MIN_ESS

if TYPE_CHECKING:
    import altair
    import xarray


class Fit(BaseModel):
    """A subclass's fields are its saved format: tables become groups and the rest JSON."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)

    analysis: ClassVar[str]
    scored_by: ClassVar[str]  # how `scores` keeps a row out of its own prediction

    options: FitOptions
    posterior: InstanceOf[Posterior]
    rows_read: int
    dropped_rows: pl.DataFrame  # row, reason
    notes: tuple[str, ...]  # warnings about the data and the model

    @abstractmethod
    def answer(self) -> Answer:
        """The result as the command gives it."""

    @abstractmethod
    def scores(self) -> pl.DataFrame:
        """Out-of-sample `log_density` of each scored unit, beside columns that identify it."""

    @property
    def rows_used(self) -> int:
        return self.rows_read - self.dropped_rows.height

    @property
    def dropped(self) -> dict[str, int]:
        """How many rows were left out for each reason."""
        return dict(self.dropped_rows.group_by("reason", maintain_order=True).len().iter_rows())

    @property
    def converged(self) -> bool:
        return self.posterior.convergence.converged

    @property
    def parameters(self) -> pl.DataFrame:
        return self.posterior.summary()

    @property
    def warnings(self) -> list[str]:
        if self.converged:
            return list(self.notes)
        convergence = self.posterior.convergence
        slowest = self.posterior.names[int(convergence.bulk_ess.argmin())]
        return [
            f"The sampler did not converge, so there is no verdict: R-hat reaches "
            f"{convergence.rhat.max():.3f} (at most {MAX_RHAT}) and the effective sample size "
            f"falls to {convergence.least_ess:.0f} (at least {MIN_ESS}). The slowest parameter "
            f"is {slowest}; a simpler model may settle.",
            *self.notes,
        ]

    def to_arviz(self) -> "xarray.DataTree":
        """The draws and tables as the tree that ArviZ reads."""
        from shelfwise.posterior.storage import to_tree  # xarray is slow to import

        return to_tree(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a NetCDF file that `shelfwise.load` and ArviZ open."""
        from shelfwise.posterior.storage import write_fit

        write_fit(self, Path(path))

    def charts(self) -> Mapping[str, "altair.LayerChart"]:
        """Those of its `answer`."""
        return self.answer().charts()

    def _repr_html_(self) -> str:
        return self.answer()._repr_html_()

    def __repr__(self) -> str:
        state = "converged" if self.converged else "not converged"
        return f"<{type(self).__name__} of {self.rows_used:,} rows, {state}>"

    __str__ = __repr__
