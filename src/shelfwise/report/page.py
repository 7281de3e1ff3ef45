"""An answer as one HTML file that holds all it needs. The reader's browser draws the charts."""

import base64
import hashlib
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from itertools import count, groupby
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from shelfwise.errors import printable
from shelfwise.files import write_atomically
from shelfwise.posterior.answer import Answer
from shelfwise.report import telling
from shelfwise.report.bundle import asset, vega_bundle
from shelfwise.report.chart import Chart
from shelfwise.report.story import Listing

if TYPE_CHECKING:
    import jinja2

_HEADINGS = {
    "answer": "",
    "why": "Why",
    "trust": "How far to trust it",
    "data": "What the data looked like",
    "method": "Method and diagnostics",
}
_FIRST_ROWS = 10
_LONG = 15  # rows: a table with more shows its first, and can be searched and sorted


class Answerable(Protocol):
    def answer(self) -> Answer: ...


@cache
def templates() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("shelfwise.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment


def _printable(listing: Listing) -> Listing:
    rows = [
        row if "".join(row).isprintable() else list(map(printable, row)) for row in listing.rows
    ]
    return replace(listing, rows=rows)


def render_page(answer: Answer) -> str:
    story, numbers, sections = telling.tell(answer), count(), []
    contents: dict[str, dict[int, Any]] = {"charts": {}, "tables": {}}
    for key, parts in vars(story.sections()).items():
        numbered = [(next(numbers), part) for part in parts]
        for number, part in numbered:
            if isinstance(part, Chart):
                contents["charts"][number] = part.spec()
            elif isinstance(part, Listing) and len(part.rows) > _LONG:
                contents["tables"][number] = _printable(part).rows
        runs = groupby(numbered, lambda pair: type(pair[1]).__name__)
        if numbered or key == "answer":
            sections.append((key, _HEADINGS[key], [(kind, list(run)) for kind, run in runs]))

    # The block keeps our names apart from the bundle's. The policy lets only this script run.
    script = f"{vega_bundle()}\n{{\n{asset('charts.js')}{asset('report.js')}}}"
    return (
        templates()
        .get_template("report.html")
        .render(
            story=story,
            sections=sections,
            warnings=answer.warnings,
            contents=contents,
            first_rows=_FIRST_ROWS,
            currency=answer.fit.options.currency,
            version=version("shelfwise"),
            style=asset("report.css"),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )


def write_report(result: Answer | Answerable, path: str | PathLike[str]) -> None:
    """Write the report of a fit, of a promotion's evaluation, or of an `Answer` from either."""
    answer = result if isinstance(result, Answer) else result.answer()
    write_atomically(Path(path), render_page(answer).encode())
