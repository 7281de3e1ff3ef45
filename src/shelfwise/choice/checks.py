"""Further fits that test a model: is its loyalty real, and does the price response bend?"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from shelfwise.choice.demand import interval_table
from shelfwise.choice.options import BENDS
from shelfwise.choice.panel import Panel
from shelfwise.errors import InputError
from shelfwise.posterior.comparison import compare
from shelfwise.posterior.fit import Fit

MODELS = {
    "pooled": {"pooled": True, "loyalty": False},
    "pooled + loyalty": {"pooled": True, "loyalty": True},
    "hierarchical": {"pooled": False, "loyalty": False},
    "hierarchical + loyalty": {"pooled": False, "loyalty": True},
}


class Comparisons:
    """Each has the default priors and holds out the last trips. `notes` names any that failed."""

    def __init__(self, panel: Panel, fit: Callable[[Panel], Fit]) -> None:
        self._panel, self._fit = panel, fit
        self.notes: list[str] = []

    def price_responses(self) -> pl.DataFrame | None:
        forms = {form: {"price_response": form} for form in BENDS}
        return self._compare(self._fits(self._panel, forms, "price response"))

    def loyalty(self) -> pl.DataFrame | None:
        """The four models' scores, with their `loyalty`, its `placebo` and the `excess` over that.

        Shuffling a household's trips keeps its tastes and destroys any effect of order.
        """
        models = {name: changes | {"skip_first_trips": True} for name, changes in MODELS.items()}
        fits = self._fits(self._panel, models, "model")
        loyal = {name: models[name] for name in fits if models[name]["loyalty"]}
        shuffled = self._panel.shuffled(np.random.default_rng(self._panel.options.seed))
        rows = []
        for name, placebo in self._fits(shuffled, loyal, "placebo of the model").items():
            real, sham = (
                fit.posterior.at_kept("loyalty")[:, None] for fit in (fits[name], placebo)
            )
            excess = real[: len(sham)] - sham[: len(real)]
            rows.append(
                interval_table({"model": [name]}, loyalty=real, placebo=sham, excess=excess)
            )
        scores = self._compare(fits)
        if scores is None or not rows:
            return None
        return scores.join(pl.concat(rows), on="model", how="left", maintain_order="left")

    def _fits(
        self, panel: Panel, changes: Mapping[Any, Mapping[str, Any]], kind: str
    ) -> dict[str, Fit]:
        fits = {}
        for name, change in changes.items():
            try:
                options = panel.options.replace(holdout="last", specification=None, **change)
                fit = self._fit(replace(panel, options=options))
            except InputError as error:
                self.notes.append(f"The {kind} {name!r} could not be compared. {error}")
                continue
            if fit.converged:
                fits[name] = fit
            else:
                self.notes.append(f"The {kind} {name!r} did not converge, and is not compared.")
        return fits

    @staticmethod
    def _compare(fits: Mapping[str, Fit]) -> pl.DataFrame | None:
        return compare(fits) if len(fits) > 1 else None


def loyalty_verdict(check: pl.DataFrame) -> str | None:
    """Real if the hierarchical model's loyalty is clearly above both 0 and its placebo."""
    found = check.filter(model="hierarchical + loyalty").drop_nulls("excess")
    if found.is_empty():
        return None
    row = found.row(0, named=True)
    if row["loyalty_low"] > 0 and row["excess_low"] > 0:
        return "real"
    return "variety seeking" if row["loyalty_high"] < 0 and row["excess_high"] < 0 else "not shown"
