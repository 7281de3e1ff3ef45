"""What each kind of fit's page provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from shelfwise.app.form import Field, Scenario
from shelfwise.posterior.answer import Answer
from shelfwise.posterior.fit import Fit
from shelfwise.report.story import Part, Story


@dataclass(frozen=True)
class View:
    """The answer to one scenario."""

    answer: Answer  # with only the values that the API gives
    story: Story
    parts: Sequence[Part]  # under the story's headline and figures
    verdict: str | None = None
    cautions: Sequence[str] = ()  # the page's own, beside the answer's warnings
    form: Mapping[str, Any] = field(default_factory=dict)  # for a form that changes with the answer


class Page(ABC):
    analysis: ClassVar[str]  # names its template, too
    question: ClassVar[str]
    invitation: ClassVar[str]

    fit: Fit
    fields: Sequence[Field]

    @abstractmethod
    def view(self, scenario: Scenario) -> View:
        """Quick enough to follow a slider."""

    @abstractmethod
    def full_answer(self, scenario: Scenario) -> Answer:
        """As the command would give it, for a report."""
