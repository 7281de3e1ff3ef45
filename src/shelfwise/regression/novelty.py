"""How rows to be predicted differ from anything that the fit has seen."""

from collections.abc import Collection, Mapping

import numpy as np

from shelfwise.arrays import Bools
from shelfwise.errors import nearest_match
from shelfwise.regression.coding import UNSEEN, Coding
from shelfwise.regression.features import BLANK, Features, bare_column
from shelfwise.regression.reading import TableFeatures

_NAMED = 3
_ABSURD = 20  # times the range of the data, beyond its end


def _outside(coding: Coding, features: Features, column: str) -> Bools:
    number, values = coding.numbers[column], features.numbers(column)
    slack = 1e-9 * number.sd
    return (values < number.low - slack) | (values > number.high + slack)


def outside_range(coding: Coding, features: Features) -> Bools:
    flags = [_outside(coding, features, column) for column in coding.numbers]
    return np.any([np.zeros(len(features), bool), *flags], axis=0)


def refuse_strangers(coding: Coding, units: Mapping[str, str], features: TableFeatures) -> None:
    """Values in another currency, or so far from the data that they must be slips."""
    table = features.table
    for column, unit in units.items():
        if table.find(column) and (other := table.unit(column)) not in (None, unit):
            problem = (
                f"It is in {str(other).upper()}, and the fitted data in {unit.upper()}. Convert it."
            )
            raise table.error(int(np.isfinite(table.numbers(column)).argmax()), column, problem)
    for column, number in coding.numbers.items():
        values, slack = features.numbers(column), _ABSURD * (number.high - number.low)
        slack = max(slack, 100) if column == features.options.time else slack
        if (absurd := (values < number.low - slack) | (values > number.high + slack)).any():
            problem = (
                "It lies so far outside the fitted data that they say nothing of it. Correct it."
            )
            raise table.error(
                int(absurd.argmax()), table.find(column) or bare_column(column), problem
            )


def novelty_notes(coding: Coding, features: TableFeatures, ignored: Collection[str]) -> list[str]:
    notes, table, time = [], features.table, features.options.time

    def note(rows: Bools, text: str) -> None:
        if rows.any():
            more = f" and {rows.sum() - _NAMED:,} more" if rows.sum() > _NAMED else ""
            notes.append(
                f"Item {', '.join(features.ids().filter(rows).head(_NAMED))}{more}: {text}"
            )

    for column, number in coding.numbers.items():
        name = bare_column(column)
        note(_outside(coding, features, column), f"{name} is outside the range of the data.")
        blank = np.isnan(features.numbers(column)) & (not number.has_blanks)
        note(blank, f"{name} is blank, so the interval is wider.")
    for column, levels in coding.levels.items():
        if column not in ignored and (new := coding.codes(column, features) == UNSEEN).any():
            labels = features.labels(column).filter(new).unique(maintain_order=True)
            shown = ", ".join(map(repr, labels.head(_NAMED))) + (
                ", …" if len(labels) > _NAMED else ""
            )
            hint = nearest_match(labels[0], levels[:5_000]) if labels[0] != BLANK else ""
            note(new, f"{column} is new to the fit ({shown}), so the interval is wider.{hint}")
    if time in coding.numbers:
        lack = f"{time} is blank" if table.find(time) else f"{table.name} has no column {time!r}"
        note(features.lacks_time().to_numpy(), f"{lack}, so the latest time in the data is used.")
    for reason, count in table.dropped.group_by("reason", maintain_order=True).len().iter_rows():
        notes.append(f"Left out of {table.name}: {count:,} {reason}.")
    return [*notes, *features.notes()]
