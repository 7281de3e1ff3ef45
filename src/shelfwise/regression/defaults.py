"""The terms that the simple options stand for."""

from collections.abc import Sequence

import numpy as np

from shelfwise.regression.coding import varies
from shelfwise.regression.features import Features
from shelfwise.regression.specification import (
    Category,
    GroupEffect,
    HalfNormal,
    Normal,
    Slope,
    Term,
)

NEAR_FLAT = 10.0  # prior sd of a coefficient under --linear, in sds of the outcome
WEAK = 2.5


class DefaultTerms:
    """`unit` is the outcome's spread, so that no prior depends on the file's units."""

    def __init__(self, features: Features, unit: float) -> None:
        self.features, self.unit, self.notes = features, unit, list[str]()
        self.linear = features.options.linear
        self.coefficient_sd = unit * (NEAR_FLAT if self.linear else WEAK)
        self.group_sd = HalfNormal(sd=unit * (WEAK if self.linear else 1))
        self.size = self.varying(features.size)
        self.time = self.varying(features.options.time)

    def _left_out(self, column: str, because: str) -> None:
        self.notes.append(f"{column} is left out of the model, because {because}.")

    def varying(self, column: str | None) -> str | None:
        if column is None or varies(self.features.numbers(column)):
            return column
        self._left_out(column, "it never varies")
        return None

    def coefficients(self, numbers: Sequence[str | None] = ()) -> list[Term]:
        """Lines for the size and `numbers`, a line or levels for each attribute, and none twice."""
        features, terms = self.features, list[Term]()
        lines = [self.size, *numbers, self.time if self.linear else None]
        for attribute in dict.fromkeys(features.options.attributes):
            if features.is_numeric(attribute):
                lines.append(self.varying(attribute))
            elif self._has_levels(attribute):
                terms.append(Category(column=attribute, sd=self.coefficient_sd))
        prior = Normal(sd=self.coefficient_sd)
        distinct = self._distinct([line for line in dict.fromkeys(lines) if line])
        return [*(Slope(column=line, prior=prior) for line in distinct), *terms]

    def _distinct(self, columns: list[str]) -> list[str]:
        kept: dict[str, np.ndarray] = {}
        for column in columns:
            values = self.features.numbers(column)
            scores = (values - np.nanmean(values)) / np.nanstd(values)
            twins = [
                name
                for name, other in kept.items()
                if any(np.allclose(scores, sign * other, equal_nan=True) for sign in (1, -1))
            ]
            if twins:
                self._left_out(column, f"it repeats {twins[0]}")
            else:
                kept[column] = scores
        return list(kept)

    def _has_levels(self, column: str) -> bool:
        levels = self.features.labels(column).n_unique()
        if levels == 1:
            self._left_out(column, "it never varies")
        elif levels == len(self.features):
            self._left_out(column, "no two rows share a value of it")
        return 1 < levels < len(self.features)

    def groups(self, groups: Sequence[str], slope: str | None = None) -> list[Term]:
        terms: list[Term] = []
        partitions: dict[bytes, str] = {}
        for group in filter(self._has_levels, dict.fromkeys(groups)):
            codes = self.features.labels(group).rank("dense").to_numpy() - 1
            first_rows = np.unique(codes, return_index=True)[1]
            twin = partitions.setdefault(first_rows[codes].tobytes(), group)
            if twin != group:
                self._left_out(group, f"it groups the rows just as {twin} does")
                continue
            terms.append(GroupEffect(group=group, sd=self.group_sd))
            if slope is not None:
                terms.append(GroupEffect(group=group, slope=slope, sd=HalfNormal(sd=self.unit / 4)))
        return terms
