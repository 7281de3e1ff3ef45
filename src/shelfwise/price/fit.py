"""Fit a model of prices, and appraise items with it."""

from typing import Any, ClassVar

import numpy as np
import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.price.leave_one_out import appraise_fitted
from shelfwise.price.model import specify
from shelfwise.price.options import PriceOptions
from shelfwise.price.predictive import Mixture, judge, with_verdicts
from shelfwise.regression.coding import Coding
from shelfwise.regression.design import RESIDUAL, Design
from shelfwise.regression.fit import RegressionFit, require_information, shared_fields
from shelfwise.regression.prediction import Predictor, chunks
from shelfwise.regression.reading import check_deflator, columns_named, fitted_rows
from shelfwise.tables.table import Source, read_table


class PriceFit(RegressionFit):
    analysis: ClassVar[str] = "price"
    scored_by: ClassVar[str] = "leave-one-out"

    options: PriceOptions
    appraisals: pl.DataFrame  # of the fitted rows, each judged by the others

    def appraise(self, items: Source | None = None) -> pl.DataFrame:
        """Each item's fair price and verdict, in file order. By default, the fitted items'."""
        return self.answer(items).values["appraisals"]

    def answer(self, appraise: Source | None = None) -> Answer:
        appraisals, notes = (self.appraisals, []) if appraise is None else self._appraise(appraise)
        values = {"appraisals": appraisals, "elpd_loo": self.elpd_loo}
        return Answer(self.analysis, self, values, tuple(notes), {"is_new": appraise is not None})

    def _appraise(self, items: Source) -> tuple[pl.DataFrame, list[str]]:
        column = self.options.price
        features, design, notes = self._new_rows(items, column)
        if features.table.find(column):
            features.numbers(f"log({column})")  # refuses a price that is not above 0
            price = features.table.numbers(column)
        else:
            price = np.full(len(features), np.nan)
            notes.append(f"{features.table.name} has no column {column!r}, so there is no verdict.")
        predictor = Predictor(design.blocks, self.posterior, len(features))
        variance, log_inflation = self.posterior.at_kept(RESIDUAL) ** 2, features.log_inflation()
        parts = []
        for rows in chunks(len(features), len(variance)):
            sd = np.sqrt(variance + predictor.unseen_variance(rows))
            parts.append(judge(Mixture(predictor.mean(rows), sd), price[rows], log_inflation[rows]))
        appraisals = features.identities().hstack(pl.concat(parts))
        return with_verdicts(appraisals, self.converged), notes


def fit_prices(data: Source, **options: Any) -> PriceFit:
    """Fit log prices to a table's columns. The options are those of `PriceOptions`."""
    settings = PriceOptions(**options)
    column = settings.price
    whole = read_table(data, settings, columns_named(settings, column))
    kept = whole.filtered()
    kept = kept.without(np.isnan(kept.numbers(column)), f"no {column}")
    features = fitted_rows(whole, kept, settings, column)
    identities, late = features.identities(), check_deflator(features)
    log_price, price = features.numbers(f"log({column})"), features.table.numbers(column)

    specification, notes = specify(features, log_price)
    coding = Coding()
    design = Design(specification, coding, features)
    require_information(design, len(features))
    outcome = design.normal_outcome(log_price)
    posterior, approximation = design.fit(outcome, settings.seed, settings.draws)

    scales = np.column_stack([posterior[name] for name in design.scales])
    judged = identities.hstack(
        appraise_fitted(approximation, scales, price, features.log_inflation())
    )
    return PriceFit(
        **shared_fields(features, design, coding, [*late, *notes]),
        posterior=posterior,
        appraisals=with_verdicts(judged.drop("log_density"), posterior.convergence.converged),
        left_out=judged.select(outcome="price", log_density="log_density"),
    )
