"""The fields that describe an item to a price fit: one for each column of its model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from shelfwise.app.form import Field
from shelfwise.errors import InputError
from shelfwise.price.fit import PriceFit
from shelfwise.regression.features import BLANK, Features, bare_column, split_form

_NEW = "(something else)"
_MOST_IN_A_MENU, _MOST_SUGGESTED = 300, 5_000


def item_fields(fit: PriceFit) -> list[Field]:
    """They start as an item of middling price, but of the latest date and with no asking price."""
    middling = np.argsort(fit.appraisals["price"].to_numpy())[len(fit.appraisals) // 2]
    example = fit.features.take(np.array([middling]))
    fields = {field.name: field for field in (*_numbers(fit, example), *_labels(fit, example))}
    if fit.options.time is not None:
        fields.pop(fit.options.time, None)
    for name in _derivable(fit, list(fields.values())):
        del fields[name]
    hint = "Add one, for a verdict."
    asking = Field(fit.options.price, "Asking price", "number", hint=hint, positive=True)
    return [*fields.values(), *_time(fit), asking]


def _time(fit: PriceFit) -> Iterator[Field]:
    if (name := fit.options.time) is not None:
        times = fit.features.times()
        latest = fit.features.take(np.array([times.arg_max()])).shown(name)[0]
        yield Field(name, name, "number" if times.dtype.is_numeric() else "date", latest)


def _numbers(fit: PriceFit, example: Features) -> Iterator[Field]:
    for expression, coding in fit.coding.numbers.items():
        form, name = split_form(expression)
        start = example.shown(expression)[0].replace(BLANK, "")
        values = fit.features.numbers(expression)
        if not form and np.isin(values[~np.isnan(values)], [0, 1]).all():
            yes, no = ("yes", "no") if coding.worded else ("1", "0")
            choices = {yes: "Yes", no: "No", "": "Not known"}
            yield Field(name, name, "select", start, choices=choices)
        else:
            ends = np.exp([coding.low, coding.high]) if form == "log" else [coding.low, coding.high]
            low, high = (
                np.format_float_positional(end, 6, fractional=False, trim="-") for end in ends
            )
            hint = f"The data run from {low} to {high}."
            yield Field(name, name, "number", start, hint, positive=form == "log")


def _labels(fit: PriceFit, example: Features) -> Iterator[Field]:
    for expression, levels in fit.coding.levels.items():
        names = bare_column(expression).split("/")
        pairs = [_halves(level) for level in (example.labels(expression)[0], *levels)]
        if any(len(pair) != len(names) for pair in pairs) or len(names) == 1:
            # One column, whose name may hold a slash.
            names = [bare_column(expression)]
            pairs = [[level] for level in (example.labels(expression)[0], *levels)]
        for name, (start, *known) in zip(names, zip(*pairs, strict=True), strict=True):
            yield _choice(name, start, sorted(set(known), key=str.casefold))


def _halves(label: str) -> list[str]:
    return [part.replace(r" \/", " /") for part in label.split(" / ")]


def _choice(name: str, start: str, known: list[str]) -> Field:
    choices = {"" if level == BLANK else level: level for level in known[:_MOST_SUGGESTED]}
    field = Field(name, name, "text", "" if start == BLANK else start, choices=choices)
    if len(known) > _MOST_IN_A_MENU:
        return replace(field, hint="Type to see suggestions.")
    return replace(field, kind="select", choices=choices | {_NEW: _NEW})


def _derivable(fit: PriceFit, fields: list[Field]) -> Iterator[str]:
    """Columns that --derive works out from other fields. Asking too would let them disagree."""
    derived = {formula.partition("=")[0].strip().strip('"') for formula in fit.options.derive}
    row = pl.DataFrame({field.name: [field.default] for field in fields})
    for name in [name for name in row.columns if name in derived]:
        rest = pl.DataFrame([column for column in row if column.name != name])
        try:
            fit.appraise(rest)
        except InputError:
            continue
        row = rest
        yield name
