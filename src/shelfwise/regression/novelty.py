"""How rows to be predicted differ from anything that the fit has seen."""

from collections.abc import Collection

import numpy as np

from shelfwise.arrays import Bools
from shelfwise.errors import nearest_match
from shelfwise.regression.coding import UNSEEN, Coding
from shelfwise.regression.features import BLANK, Features, bare_column
from shelfwise.regression.reading import TableFeatures

_NAMED = 3


def _outside(coding: Coding, features: Features, column: str) -> Bools:
    number, values = coding.numbers[column], features.numbers(column)
    slack = 1e-9 * number.sd
    return (values < number.low - slack) | (values > number.high + slack)


def outside_range(coding: Coding, features: Features) -> Bools:
    flags = [_outside(coding, features, column) for column in coding.numbers]
    return np.any([np.zeros(len(features), bool), *flags], axis=0)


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
            label = features.labels(column).filter(new)[0]
            hint = "" if label == BLANK else nearest_match(label, levels[:5_000])
            note(new, f"{column} is new to the fit ({label!r}), so the interval is wider.{hint}")
    if time in coding.numbers:
        note(features.lacks_time().to_numpy(), f"no {time} is given, so the latest is used.")
    for reason, count in table.dropped.group_by("reason", maintain_order=True).len().iter_rows():
        notes.append(f"Left out of {table.name}: {count:,} {reason}.")
    return [*notes, *features.notes()]
