"""A page's fields, and a scenario as the query string that fills them in."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from shelfwise.errors import InputError, nearest_match

ELSEWHERE = ""  # the key of a message that belongs to no field


@dataclass(frozen=True)
class Field:
    name: str  # its key in the query
    label: str
    kind: Literal["number", "slider", "select", "text", "date", "ticks"]
    default: str = ""  # what the page starts with
    hint: str = ""
    unit: str = ""
    low: float | None = None
    high: float | None = None
    reach: float | None = None  # where a slider ends, if its box takes more
    positive: bool = False
    choices: Mapping[str, str] | None = None  # each value with its label


class FieldError(InputError):
    def __init__(self, messages: Mapping[str, str]) -> None:
        super().__init__(" ".join(messages.values()))
        self.messages = messages


class Scenario:
    """Reading a bad value records its message, so that `check` can give them all at once."""

    def __init__(self, fields: Iterable[Field], query: Sequence[tuple[str, str]]) -> None:
        self.fields, self.query = {field.name: field for field in fields}, list(query)
        self._messages: dict[str, str] = {}
        for name in dict(query):
            if name not in self.fields:
                hint = nearest_match(name, self.fields)
                self.refuse(ELSEWHERE, f"This page has no field {name!r}.{hint}")
            elif self.fields[name].kind != "ticks" and len(self.all(name)) > 1:
                self.refuse(name, "This is given twice. Keep one.")

    def with_defaults(self) -> "Scenario":
        given = dict(self.query)
        unset = (one for one in self.fields.values() if one.default and one.name not in given)
        return Scenario(self.fields.values(), [*self.query, *((f.name, f.default) for f in unset)])

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.query if key == name]

    def text(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def choice(self, name: str) -> str:
        value, choices = self.text(name), self.fields[name].choices or {}
        if value not in choices:
            hint = nearest_match(value, choices)
            self.refuse(name, f"There is no {value!r} here.{hint}" if value else "Choose one.")
        return value

    def number(self, name: str, otherwise: float | None = None) -> float:
        """A blank is refused, unless there is an `otherwise`."""
        field, text = self.fields[name], self.text(name).strip()
        if not text and otherwise is not None:
            return otherwise
        try:
            value = float(text.removesuffix(field.unit))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            self.refuse(name, "Enter a number, such as 12 or 12.5, with no commas.")
        elif field.positive and value <= 0:
            self.refuse(name, "Enter a number above 0.")
        elif field.low is not None and value < field.low:
            self.refuse(name, f"Enter {field.low:,.15g}{field.unit} or more.")
        elif field.high is not None and value > field.high:
            self.refuse(name, f"Enter {field.high:,.15g}{field.unit} or less.")
        return value

    def refuse(self, name: str, message: str) -> None:
        self._messages.setdefault(name, message)

    def check(self) -> None:
        if self._messages:
            raise FieldError(self._messages)
