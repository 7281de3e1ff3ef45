"""What a command gives: the same object feeds the JSON, the tables, the terminal and the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import polars as pl
import pydantic_core

from shelfwise.posterior.intervals import nest_intervals

if TYPE_CHECKING:
    import altair

    from shelfwise.posterior.fit import Fit


@dataclass(frozen=True, repr=False)
class Answer:
    analysis: str  # the command's name
    fit: "Fit"
    values: Mapping[str, Any]  # keys of the JSON; a table among them is exported as CSV too
    notes: tuple[str, ...] = ()  # warnings that the question adds to the fit's own
    evidence: Mapping[str, Any] = field(default_factory=dict)  # for charts; not exported

    @property
    def converged(self) -> bool:
        return self.fit.converged

    @property
    def warnings(self) -> list[str]:
        return [*self.fit.warnings, *self.notes]

    def adding(self, **values: Any) -> "Answer":
        return replace(self, values={**self.values, **values})

    def noting(self, *notes: str) -> "Answer":
        return replace(self, notes=(*self.notes, *notes))

    def tables(self) -> dict[str, pl.DataFrame]:
        own = {key: value for key, value in self.values.items() if isinstance(value, pl.DataFrame)}
        return own | {"parameters": self.fit.parameters, "dropped_rows": self.fit.dropped_rows}

    def to_json(self) -> str:
        """Strict JSON, in which a number that is not finite is null."""
        contents = {
            "analysis": self.analysis,
            **self.values,
            "rows": {
                "read": self.fit.rows_read,
                "used": self.fit.rows_used,
                "dropped": self.fit.dropped,
            },
            "diagnostics": self.fit.posterior.diagnostics(),
            "parameters": self.fit.parameters,
            "warnings": self.warnings,
        }
        entries = (f'"{key}": {_json(value)}' for key, value in contents.items())
        return "{\n" + ",\n".join(entries) + "\n}"

    def to_dict(self) -> dict[str, Any]:
        return pydantic_core.from_json(self.to_json())

    def charts(self) -> Mapping[str, "altair.LayerChart"]:
        """The report's charts by name, as Altair objects to restyle or save."""
        from shelfwise.report.notebook import Charts

        return Charts(self)

    def _repr_html_(self) -> str:
        from shelfwise.report.notebook import as_html

        return as_html(self)

    def __repr__(self) -> str:
        return f"<Answer to {self.analysis}, with the tables {', '.join(self.tables())}>"


def _json(value: Any) -> str:
    if isinstance(value, pl.DataFrame):  # a line a row, without a million Python objects
        return "[" + nest_intervals(value).write_ndjson()[:-1].replace("\n", ",\n") + "]"
    return pydantic_core.to_json(
        value, inf_nan_mode="null", fallback=lambda table: nest_intervals(table).to_dicts()
    ).decode()
