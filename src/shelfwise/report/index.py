"""Many categories' answers side by side: a summary table, a page and a screen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.report import telling
from shelfwise.report.bundle import asset
from shelfwise.report.page import templates
from shelfwise.report.story import Listing
from shelfwise.report.terminal import say, show_listing, standard_output
from shelfwise.report.wording import counted, joined, some_of

Status = Literal["ok", "not converged", "failed"]
_ON_SCREEN = 20  # categories
_NOTES = 8


@dataclass(frozen=True)
class Entry:
    """One category's line. It is kept as JSON."""

    status: Status
    answer: str  # its report's headline, or why it has none
    rows_read: int
    rows_used: int | None = None
    warnings: Sequence[str] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)


def entry_of(answer: Answer) -> Entry:
    return Entry(
        "ok" if answer.converged else "not converged",
        telling.tell(answer).headline,
        answer.fit.rows_read,
        answer.fit.rows_used,
        answer.warnings,
        _figures(answer) if answer.converged else {},
    )


def _figures(answer: Answer) -> dict[str, Any]:
    values = answer.values

    def leader(table: str, label: str, by: str, *intervals: str) -> dict[str, Any]:
        row = values[table].sort(by, descending=True, maintain_order=True).row(0, named=True)
        ends = [name + end for name in (by, *intervals) for end in ("", "_low", "_high")]
        return {"leader": row[label], **{name: row[name] for name in ends}}

    if answer.analysis == "price":
        verdicts = values["appraisals"]["verdict"]
        return {
            "appraised": len(verdicts),
            "bargains": int((verdicts == "bargain").sum()),
            "overpriced": int((verdicts == "overpriced").sum()),
            **{key: values["accuracy"][key] for key in ("mean_absolute_error", "coverage")},
        }
    if answer.analysis == "ratings":
        return {"items": values["items"].height, **leader("items", "id", "rating")}
    if answer.analysis == "choice":
        return {
            "households": values["households"],
            **leader("products", "name", "share", "elasticity"),
        }
    if values["verdict"] is None:
        return {}
    profit = values["profit"]
    return {
        **{key: values[key] for key in ("verdict", "probability_pays")},
        "profit": profit.median,
        "profit_low": profit.low,
        "profit_high": profit.high,
    }


@dataclass(frozen=True)
class Index:
    question: str
    column: str
    entries: Mapping[str, Entry]
    folders: Mapping[str, str]  # of the categories that have one
    notes: Sequence[str]

    @property
    def headline(self) -> str:
        counts, total = Counter(entry.status for entry in self.entries.values()), len(self.entries)
        if counts["ok"] == total:
            return f"Every {self.column} has an answer of its own: {total:,} in all."
        troubles = {"did not converge": counts["not converged"], "failed": counts["failed"]}
        rest = joined([f"{count:,} {verb}" for verb, count in troubles.items() if count])
        return f"By {self.column}, there are answers for {counts['ok']:,} of {total:,}: {rest}."

    def summary(self) -> pl.DataFrame:
        rows = [
            {
                "category": name,
                "status": entry.status,
                "rows_read": entry.rows_read,
                "rows_used": entry.rows_used,
                "warnings": None if entry.status == "failed" else len(entry.warnings),
                "answer": None if entry.status == "failed" else entry.answer,
                "error": entry.answer if entry.status == "failed" else None,
                "folder": self.folders.get(name),
                **entry.figures,
            }
            for name, entry in self.entries.items()
        ]
        words = ("answer", "error", "folder")
        table = pl.DataFrame(rows, infer_schema_length=None)
        return table.select(pl.exclude(words), pl.col(words).cast(pl.String))

    def warnings(self) -> list[str]:
        """Each of the categories' own, once, the most widespread first."""
        where: dict[str, list[str]] = {}
        for name, entry in self.entries.items():
            for warning in entry.warnings:
                where.setdefault(warning, []).append(name)
        ordered = sorted(where, key=lambda warning: -len(where[warning]))
        told = [f"({some_of(where[warning], 3)}) {warning}" for warning in ordered[:_NOTES]]
        rest = len(ordered) - len(told)
        return told + [f"The reports and the JSON have {counted(rest, 'more note')}."] * bool(rest)

    def listing(self) -> Listing:
        """The answers that fit a screen. Failures are errors, and are told apart."""
        rows = [[name, one.answer] for name, one in self.entries.items() if one.status != "failed"]
        title = self.question
        if len(rows) > _ON_SCREEN:
            title += f" The first {_ON_SCREEN} of {len(rows):,}; --out and --json give them all."
        return Listing(title, [self.column, "Answer"], rows[:_ON_SCREEN], text_columns=2)


def show_index(index: Index) -> None:
    console = standard_output()
    say(console, index.headline, "bold")
    if (listing := index.listing()).rows:
        show_listing(console, listing)
    for note in (*index.notes, *index.warnings()):
        say(console, f"Note: {note}", "yellow")


def render_index(index: Index) -> str:
    return templates().get_template("index.html").render(index=index, style=asset("report.css"))
