"""An answer in a notebook: its tables as HTML, and its charts as Altair objects."""

from collections.abc import Iterator, Mapping
from itertools import chain, count
from typing import TYPE_CHECKING

from shelfwise.errors import nearest_match
from shelfwise.posterior.answer import Answer
from shelfwise.report import diagnostics, telling
from shelfwise.report.chart import Chart
from shelfwise.report.page import templates

if TYPE_CHECKING:
    import altair


def as_html(answer: Answer) -> str:
    notes = diagnostics.rows_sentence(answer.fit), diagnostics.sampling_sentence(answer.fit)
    template = templates().get_template("notebook.html")
    return template.render(story=telling.tell(answer), closing=notes, warnings=answer.warnings)


class Charts(Mapping[str, "altair.LayerChart"]):
    """A report's charts by name, in its order. Each is made when it is looked up."""

    def __init__(self, answer: Answer) -> None:
        self._charts: dict[str, Chart] = {}
        for part in chain(*vars(telling.tell(answer).sections()).values()):
            if isinstance(part, Chart):
                names = chain([part.name], (f"{part.name}:{number}" for number in count(2)))
                self._charts[next(name for name in names if name not in self._charts)] = part

    def __getitem__(self, name: str) -> "altair.LayerChart":
        if name not in self._charts:
            raise KeyError(f"There is no chart {name!r}.{nearest_match(str(name), self._charts)}")
        return self._charts[name].to_altair()

    def __contains__(self, name: object) -> bool:
        return name in self._charts

    def __iter__(self) -> Iterator[str]:
        return iter(self._charts)

    def __len__(self) -> int:
        return len(self._charts)

    def __repr__(self) -> str:
        return "\n".join(f"{name!r}: {chart.title!r}" for name, chart in self._charts.items())
