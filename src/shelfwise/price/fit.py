"""Fit a model of prices, and ask it questions."""

from dataclasses import asdict
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl

from shelfwise.errors import InputError
from shelfwise.posterior.answer import Answer
from shelfwise.price import market, reasons
from shelfwise.price.appraisal import accuracy, accuracy_by_size, appraisals_of, density_of
from shelfwise.price.backtest import backtest as rolling_test
from shelfwise.price.leakage import refuse_leaks
from shelfwise.price.model import estimate_prices, log_prices, specify
from shelfwise.price.options import PriceOptions
from shelfwise.price.predictive import Predictive
from shelfwise.price.sensitivity import leaning_prices
from shelfwise.price.valuation import Valuation, Valuer
from shelfwise.regression import contrasts
from shelfwise.regression.coding import Coding
from shelfwise.regression.collection import read_collection
from shelfwise.regression.features import Features
from shelfwise.regression.fit import Ids, RegressionFit, shared_fields
from shelfwise.regression.novelty import outside_range
from shelfwise.regression.reading import columns_named, fitted_rows, refuse_stray_times
from shelfwise.tables.table import Source, read_table


class _Asked(NamedTuple):
    rows: Features
    valuation: Valuation
    appraisals: pl.DataFrame
    notes: tuple[str, ...] = ()


class PriceFit(RegressionFit):
    analysis: ClassVar[str] = "price"
    scored_by: ClassVar[str] = "leave-one-out"

    options: PriceOptions
    appraisals: pl.DataFrame  # of the fitted rows, each judged by the other items
    predictive: pl.DataFrame  # behind those: the fields of `Predictive`
    log_steps: pl.DataFrame  # and a typical price, then the step for each of `design.sources`

    def appraise(self, items: Source | None = None) -> pl.DataFrame:
        """Each item's fair price and verdict, in file order. By default, the fitted items'."""
        return self.appraisals if items is None else self._value(items).appraisals

    def explain(self, items: Source | None = None, *, ids: Ids = ()) -> pl.DataFrame:
        """The steps from a typical price to the fair price of new `items`, or of fitted `ids`."""
        return self._steps(self._asked_about(items, ids))

    def comparables(self, items: Source | None = None, *, ids: Ids = ()) -> pl.DataFrame:
        """The fitted items most like each of the new `items`, or of the fitted `ids`."""
        return self._comparables(self._asked_about(items, ids))

    @cached_property
    def premiums(self) -> pl.DataFrame:
        """How much more each group's items cost than the average, other things being equal."""
        return contrasts.groups_table(self, "premium", np.expm1)

    @cached_property
    def attributes(self) -> pl.DataFrame:
        """What the size and each attribute add to a price."""
        return contrasts.attributes_table(self, "premium", np.expm1)

    @cached_property
    def price_index(self) -> pl.DataFrame | None:
        """Quality-adjusted prices over time, if the fit has a time."""
        return market.price_index(self, self.appraisals)

    def backtest(self) -> pl.DataFrame:
        """Refit on earlier periods only, and predict each of the last three in turn."""
        return rolling_test(self.features, self.appraisals["price"])

    def answer(
        self,
        appraise: Source | None = None,
        explain: Ids = (),
        collection: Source | None = None,
        backtest: bool = False,
    ) -> Answer:
        values: dict[str, Any] = {"appraisals": self.appraisals}
        evidence: dict[str, Any] = {"asked": None, "items": self._items(), "options": self.options}
        notes: tuple[str, ...] = ()
        if appraise is not None or explain:
            asked = self._asked_about(appraise, explain)
            groups = self.premiums["group"].unique(maintain_order=True).to_list()
            values |= {
                "appraisals": self.appraisals if appraise is None else asked.appraisals,
                "steps": self._steps(asked),
                "comparables": self._comparables(asked),
                "peers": reasons.peers_table(asked.rows, self.features, groups),
            }
            density = density_of(asked.appraisals["fair_price"][0], asked.valuation.predictive)
            evidence, notes = (
                evidence | {"asked": asked.appraisals, "density": density},
                asked.notes,
            )
        notes += tuple(leaning_prices(self, asked.rows if "steps" in values else None))
        if collection is not None:
            listed = read_collection(collection, self.appraisals["id"], self.options)
            values |= market.standing(self.appraisals, *listed)
        values |= self._whole_range()
        if backtest:
            values["backtest"] = self.backtest()
        return Answer(self.analysis, self, values, notes, evidence)

    def _items(self) -> pl.DataFrame:
        """The appraisals, with each row's size and time."""
        rows, columns = self.features, {}
        if rows.size is not None:
            columns["size"] = np.exp(rows.numbers(rows.size))
        if self.options.time is not None:
            columns["time"] = rows.numbers(self.options.time)
        return self.appraisals.with_columns(pl.DataFrame(columns, nan_to_null=True).get_columns())

    def _whole_range(self) -> dict[str, Any]:
        size = self.features.size
        values = {
            **market.mispriced(self.appraisals),
            "premiums": self.premiums,
            "attributes": self.attributes,
            "price_index": self.price_index,
            "shared_levels": contrasts.shared_levels(self),
            "reference_money": self.deflator and self.deflator.reference_label,
            "elpd_loo": self.elpd_loo,
            "accuracy": accuracy(self.appraisals),
        }
        if size is not None:
            values["accuracy_by_size"] = accuracy_by_size(
                self.appraisals, self.features.numbers(size)
            )
        return values

    def _value(self, items: Source) -> _Asked:
        rows, notes = self.new_rows(items)
        column, price = self.options.price, np.full(len(rows), np.nan)
        if rows.table.find(column):
            log_prices(rows)  # refuses a price that is not above 0
            price = rows.table.numbers(column)
        else:
            notes.append(f"{rows.table.name} has no column {column!r}, so there is no verdict.")
        valuer = Valuer(self.specification, self.coding, self.posterior, self.features)
        valuation, outside = valuer.value(rows), outside_range(self.coding, rows)
        appraisals = appraisals_of(rows, valuation, price, outside, self.converged)
        return _Asked(rows, valuation, appraisals, tuple(notes))

    def _asked_about(self, items: Source | None, ids: Ids) -> _Asked:
        if (items is None) == (not ids):
            raise InputError(
                "Give either new items to appraise or fitted ids to explain, not both."
            )
        if items is not None:
            return self._value(items)
        at = np.concatenate(
            [np.flatnonzero(self.item_codes == code) for code in self.codes_of(ids)]
        )
        predictive = Predictive(
            **{column.name: column.to_numpy() for column in self.predictive[at]}
        )
        valuation = Valuation(predictive, self.log_steps[at].to_numpy())
        return _Asked(self.features.take(at), valuation, self.appraisals[at])

    def _steps(self, asked: _Asked) -> pl.DataFrame:
        deflated = self.deflator is not None
        return reasons.steps_table(asked.rows, self.design.sources, asked.valuation.steps, deflated)

    def _comparables(self, asked: _Asked) -> pl.DataFrame:
        importance = dict(zip(self.design.sources, self.log_steps.std().row(0)[1:], strict=True))
        return reasons.comparables_table(asked.rows, self.features, importance, self.appraisals)


def fit_prices(data: Source, **options: Any) -> PriceFit:
    """Fit log prices to a table's columns. The options are those of `PriceOptions`."""
    settings = PriceOptions(**options)
    whole = read_table(data, settings, columns_named(settings))
    kept = whole.filtered()
    kept = kept.without(np.isnan(kept.numbers(settings.price)), f"no {settings.price}")
    rows = fitted_rows(kept, settings)
    specification, notes = specify(rows)
    refuse_leaks(rows)
    refuse_stray_times(rows)
    coding = Coding()
    posterior = estimate_prices(specification, coding, rows)

    valuation, log_density = Valuer(specification, coding, posterior, rows).value_fitted()
    price, inside = rows.table.numbers(settings.price), np.zeros(len(rows), bool)
    return PriceFit(
        **shared_fields(rows, specification, coding, notes),
        posterior=posterior,
        appraisals=appraisals_of(rows, valuation, price, inside, posterior.convergence.converged),
        predictive=pl.DataFrame(asdict(valuation.predictive)),
        log_steps=pl.from_numpy(valuation.steps, orient="row"),
        left_out=pl.DataFrame({"outcome": price, "log_density": log_density}),
    )
