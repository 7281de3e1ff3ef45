"""Which of several models predicts best."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from shelfwise.errors import InputError
from shelfwise.posterior.fit import Fit


def compare(fits: Mapping[str, Fit] | Sequence[Fit]) -> pl.DataFrame:
    """One row a model, best first: its `elpd`, and its `difference` from the best, each with an se.

    Prices and ratings are scored by leaving each item out, and choices on held-out purchases.
    """
    if not isinstance(fits, Mapping):
        fits = {f"model {number}": fit for number, fit in enumerate(fits, start=1)}
    if len(fits) < 2:
        raise InputError("A comparison needs at least two different fits.")
    first_name, first = next(iter(fits.items()))
    units, columns = _scores(first_name, first).drop("log_density"), []
    for name, fit in fits.items():
        if fit.analysis != first.analysis:
            raise InputError(
                f"{first_name} is a {first.analysis} fit and {name} a {fit.analysis} fit; "
                "only models of the same question can be compared."
            )
        if not fit.converged:
            raise InputError(f"{name} did not converge, so its score cannot be trusted.")
        scores = _scores(name, fit)
        if not scores.drop("log_density").equals(units):
            raise InputError(
                f"{first_name} and {name} were not scored on the same outcomes in the same order "
                f"({units.height:,} and {scores.height:,} of them). Fit both to the same rows."
            )
        columns.append(scores["log_density"].to_numpy())

    pointwise = np.array(columns)  # model, unit
    behind = pointwise - pointwise[pointwise.sum(axis=1).argmax()]
    table = {
        "model": list(fits),
        "elpd": pointwise.sum(axis=1),
        "se": np.sqrt(units.height * pointwise.var(axis=1)),
        "difference": behind.sum(axis=1),
        "difference_se": np.sqrt(units.height * behind.var(axis=1)),
        "method": first.scored_by,
    }
    return pl.DataFrame(table).sort("elpd", descending=True, maintain_order=True)


def _scores(name: str, fit: Fit) -> pl.DataFrame:
    try:
        return fit.scores()
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def compare_scales(fits: Mapping[str, Fit]) -> pl.DataFrame:
    """Each model's standard deviations: a term that explains variation shrinks the others'."""
    scales = pl.col("name").str.starts_with("sd(")
    return pl.concat(
        fit.parameters.filter(scales).select(
            "name", model=pl.lit(model), mean="mean", low="low", high="high"
        )
        for model, fit in fits.items()
    )
