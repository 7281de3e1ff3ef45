"""What a fit of prices and a fit of ratings share."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from shelfwise.arrays import Ints
from shelfwise.errors import InputError, nearest_match
from shelfwise.posterior.fit import Fit
from shelfwise.regression.coding import Coding
from shelfwise.regression.deflator import Deflator
from shelfwise.regression.design import Design
from shelfwise.regression.features import Features
from shelfwise.regression.novelty import novelty_notes, refuse_strangers
from shelfwise.regression.options import RegressionOptions
from shelfwise.regression.periods import Calendar
from shelfwise.regression.reading import TableFeatures, columns_named, require_rows
from shelfwise.regression.specification import Specification
from shelfwise.tables.table import Source, read_table

Ids = str | Sequence[str]


class RegressionFit(Fit):
    options: RegressionOptions
    specification: Specification
    coding: Coding
    deflator: Deflator | None
    units: dict[str, str]  # the currency or percent sign of each column that had one
    data: pl.DataFrame  # the fitted rows, as `Features`
    left_out: pl.DataFrame  # each outcome, and its log_density given all the other items

    @cached_property
    def features(self) -> Features:
        return Features(self.data.to_dict(), self.options)

    @cached_property
    def design(self) -> Design:
        return self.design_of(self.features)

    @cached_property
    def item_codes(self) -> Ints:
        """Of each row of `data`."""
        return self.coding.item_codes(self.features)

    def codes_of(self, ids: Ids) -> Ints:
        """Of the fitted items with these ids, each once."""
        known = {name: code for code, name in enumerate(self.coding.items)}
        wanted = list(dict.fromkeys(map(str, [ids] if isinstance(ids, str | int) else ids)))
        for name in wanted:
            if name not in known:
                hint = nearest_match(name, self.coding.items[:20_000])
                raise InputError(f"None of the items used has the id {name!r}.{hint}")
        return np.array([known[name] for name in wanted], int)

    def design_of(self, features: Features) -> Design:
        return Design.of(self.specification.terms, self.coding, features)

    def scores(self) -> pl.DataFrame:
        return self.left_out

    @property
    def elpd_loo(self) -> dict[str, float]:
        """The expected log density of new items, by leaving each one out."""
        scores = self.left_out["log_density"].to_numpy()
        return {"estimate": float(scores.sum()), "se": float(np.sqrt(len(scores) * scores.var()))}

    def new_rows(
        self, source: Source, ignored: Collection[str] = ()
    ) -> tuple[TableFeatures, list[str]]:
        """Rows to predict, with notes on them. They need not have the `ignored` groups."""
        table = read_table(source, self.options.for_side_file(), columns_named(self.options))
        table.derive_where_possible(self.options.derive)
        require_rows(table, 1)
        latest: Any = None if self.options.time is None else self.features.times().max()
        features = TableFeatures(table, self.options, True, latest)
        features.deflator = self.deflator
        features.log_inflation()
        refuse_strangers(self.coding, self.units, features)
        return features, novelty_notes(self.coding, features, ignored)


def shared_fields(
    features: TableFeatures, specification: Specification, coding: Coding, notes: list[str]
) -> dict[str, Any]:
    """The fields of a `RegressionFit` that follow from its rows."""
    time, period = features.options.time, features.options.period
    if time in coding.numbers and period is None:
        chosen = Calendar.spanning(features.times(), None, str(time)).period
        if chosen != "step":
            notes = [*notes, f"{time} is counted in {chosen}s; --period changes that."]
    return {
        "options": features.options,
        "specification": specification,
        "coding": coding,
        "deflator": features.deflator,
        "units": features.units,
        "data": features.frame(),
        "rows_read": features.table.rows_read,
        "dropped_rows": features.table.dropped,
        "notes": (*features.notes(), *notes),
    }
