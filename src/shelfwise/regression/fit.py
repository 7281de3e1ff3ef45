"""What a fit of prices and a fit of ratings share."""

from datetime import datetime

import numpy as np
import polars as pl

from shelfwise.errors import InputError, nearest_match
from shelfwise.posterior.fit import Fit
from shelfwise.regression.coding import UNSEEN, Coding
from shelfwise.regression.deflator import Deflator
from shelfwise.regression.design import Design
from shelfwise.regression.features import BLANK, Features
from shelfwise.regression.options import RegressionOptions
from shelfwise.regression.reading import check_deflator, columns_named, require_rows
from shelfwise.regression.specification import GroupEffect, Specification
from shelfwise.tables.table import Source, read_table


class RegressionFit(Fit):
    options: RegressionOptions
    specification: Specification
    coding: Coding
    deflator: Deflator | None
    latest_time: float | datetime | None  # at which a new row with no time is judged
    left_out: pl.DataFrame  # id, outcome, and its log_density given all the other items

    def scores(self) -> pl.DataFrame:
        return self.left_out

    @property
    def elpd_loo(self) -> dict[str, float]:
        """The expected log density of new items, by leaving each one out."""
        scores = self.left_out["log_density"].to_numpy()
        return {"estimate": float(scores.sum()), "se": float(np.sqrt(len(scores) * scores.var()))}

    def _new_rows(
        self, source: Source, price: str | None, rater: str | None = None
    ) -> tuple[Features, Design, list[str]]:
        """Rows to predict, with notes. They get the derived columns that they lack, but no filter."""
        table = read_table(source, self.options.for_side_file(), columns_named(self.options, price))
        require_rows(table, 1)
        features = Features(
            table=table,
            options=self.options,
            price=price,
            all_rows=table.row_numbers,
            deflator=self.deflator,
            is_new=True,
            undated=None if self.latest_time is None else pl.Series([self.latest_time]),
        )
        terms = [
            term
            for term in self.specification.terms
            if not (isinstance(term, GroupEffect) and term.group == rater)
        ]
        design = Design(self.specification.replace(terms=terms), self.coding, features)
        notes = [*check_deflator(features), *self._novelty(features, rater), *table.notes]
        if table.dropped.height:
            rows = ", ".join(
                f"{row} ({reason})" for row, reason in table.dropped.head(5).iter_rows()
            )
            notes.append(f"{table.dropped.height:,} rows of {table.name} are not items: {rows}.")
        return features, design, notes

    def _novelty(self, features: Features, rater: str | None) -> list[str]:
        notes, ids, time = [], features.ids(), self.options.time

        def note(rows: np.ndarray, text: str) -> None:
            if rows.any():
                more = f" and {rows.sum() - 3:,} more" if rows.sum() > 3 else ""
                notes.append(f"Item {', '.join(ids.filter(rows).head(3))}{more}: {text}.")

        for column, number in self.coding.numbers.items():
            values = features.numbers(column)
            slack = 1e-9 * number.sd
            outside = (values < number.low - slack) | (values > number.high + slack)
            note(outside, f"{column} is outside the range of the data, so this extrapolates")
            note(
                np.isnan(values) & (not number.has_blanks),
                f"{column} is blank; the interval is wider",
            )
        for column, levels in self.coding.levels.items():
            if column != rater and (new := self.coding.codes(column, features) == UNSEEN).any():
                label = features.labels(column).filter(new)[0]
                hint = "" if label == BLANK else nearest_match(label, levels[:5_000])
                note(new, f"{column} is new to the fit ({label!r}); the interval is wider")
                notes[-1] += hint
        if time is not None and self.latest_time is not None:
            given = features.table.find(time)
            blank = features.table.times(time).is_null() if given else ids.is_not_null()
            note(blank.to_numpy(), f"no {time} is given, so the latest in the data is used")
        return notes


def shared_fields(
    features: Features, design: Design, coding: Coding, notes: list[str]
) -> dict[str, object]:
    """The fields of a `RegressionFit` that follow from its rows."""
    table = features.table
    if coding.calendar is not None and coding.calendar.period != "step":
        notes = [*notes, f"{features.options.time} is counted in {coding.calendar.period}s."]
    return {
        "options": features.options,
        "specification": design.specification,
        "coding": coding,
        "deflator": features.deflator,
        "latest_time": None if features.options.time is None else features.times().max(),
        "rows_read": table.rows_read,
        "dropped_rows": table.dropped,
        "notes": (*table.notes, *notes),
    }


def require_information(design: Design, rows: int) -> None:
    """Refuse a model whose unpooled coefficients alone could match every row."""
    coefficients = 1 + sum(len(block.reported) for block in design.blocks)
    if rows < coefficients + 2:
        raise InputError(
            f"The model has {coefficients} coefficients and only {rows} rows to learn them from. "
            "Use fewer attributes, or pool one with --group."
        )
