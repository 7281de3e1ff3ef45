"""An answer as one HTML file, with its charts drawn in: no script, and nothing to fetch."""

import base64
from os import PathLike
from pathlib import Path
from typing import Protocol

from shelfwise.files import write_atomically
from shelfwise.posterior.answer import Answer
from shelfwise.report import telling


class Answerable(Protocol):
    def answer(self) -> Answer: ...


def render_page(answer: Answer) -> str:
    import jinja2
    import vl_convert

    story = telling.tell(answer)
    drawn, pictures = story.chart(), []
    for chart in drawn if isinstance(drawn, list) else [drawn]:
        description = chart.to_dict(validate=False)
        svg = vl_convert.vegalite_to_svg(description, allowed_base_urls=[])
        pictures.append((description["title"]["text"], base64.b64encode(svg.encode()).decode()))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("shelfwise.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template("report.html").render(
        story=story,
        pictures=pictures,
        warnings=answer.warnings,
        rows=telling.rows_sentence(answer.fit),
        sampling=telling.sampling_sentence(answer.fit),
        parameters=telling.parameter_listing(answer.fit),
    )


def write_report(result: Answer | Answerable, path: str | PathLike[str]) -> None:
    """Write the report of a fit, of a promotion's evaluation, or of an `Answer` from either."""
    answer = result if isinstance(result, Answer) else result.answer()
    write_atomically(Path(path), render_page(answer).encode())
