"""The terms that the simple options stand for. Those that the data do not support shrink away."""

import math
from collections.abc import Sequence

import numpy as np

from shelfwise.regression.coding import varies
from shelfwise.regression.features import Features
from shelfwise.regression.specification import (
    Bend,
    Category,
    GroupEffect,
    HalfNormal,
    Normal,
    Slope,
    Term,
)

NEAR_FLAT = 10.0  # prior sd of a coefficient under --linear, in sds of the outcome
WEAK = 2.5
_ROWS_FOR_CURVES = 25  # that a group needs on average for curves of its own
_MOST_CURVED_LEVELS = 1_000  # each level takes dozens of effects
_MOST_INTERACTING = 6  # with more numeric attributes, their interactions cost too much
_MANY_LEVELS = 10
_MOST_DRIFT_KNOTS = 48


class DefaultTerms:
    """`unit` is the outcome's spread, so that no prior depends on the file's units."""

    def __init__(
        self,
        features: Features,
        unit: float,
        more_numbers: Sequence[str] = (),
        more_groups: Sequence[str] = (),
    ) -> None:
        self.features, self.unit, self.notes = features, unit, list[str]()
        options = features.options
        self.coefficient_sd = unit * (NEAR_FLAT if options.linear else WEAK)
        self.group_sd = self.scale(WEAK if options.linear else 1)

        attributes = list(dict.fromkeys(options.attributes))
        numeric = [column for column in attributes if features.is_numeric(column)]
        numbers = self._distinct([features.size, options.time, *more_numbers, *numeric])
        self.size = features.size if features.size in numbers else None
        self.time = options.time if options.time in numbers else None
        self.numbers = [column for column in numbers if column not in (self.size, self.time)]
        self.categories = [c for c in attributes if c not in numeric and self._has_levels(c)]
        scattered = [] if options.linear else list(filter(self._is_scattered, self.categories))
        self.categories = [column for column in self.categories if column not in scattered]
        self.groups = self._distinct_groups([*options.groups, *more_groups, *scattered])

    def scale(self, share: float) -> HalfNormal:
        return HalfNormal(sd=self.unit * share)

    def lines(self) -> list[Term]:
        """Slopes, the levels of attributes and groups' intercepts: all that --linear has."""
        columns = [self.size, *self.numbers, self.time if self.features.options.linear else None]
        prior = Normal(sd=self.coefficient_sd)
        return [
            *(Slope(column=column, prior=prior) for column in columns if column),
            *(Category(column=column, sd=self.coefficient_sd) for column in self.categories),
            *(GroupEffect(group=group, sd=self.group_sd) for group in self.groups),
        ]

    def bendable(self, columns: Sequence[str | None]) -> list[str]:
        """Those with more than two values."""
        values = {column: self.features.numbers(column) for column in columns if column}
        return [c for c, v in values.items() if len(np.unique(v[~np.isnan(v)])) > 2]

    def bends(self) -> list[Term]:
        """Curves in the size and in each numeric attribute, with more knots for more rows."""
        knots = int(np.clip(math.sqrt(len(self.features)) / 4, 6, 32))
        return [
            Bend(column=c, knots=knots if c == self.size else min(knots, 14), step=self.scale(0.1))
            for c in self.bendable([self.size, *self.numbers])
        ]

    def size_interactions(self) -> list[Term]:
        """How much size is worth may depend on each numeric attribute, and on each group."""
        if self.size is None:
            return []
        columns, small = self._interacting(), self.scale(0.05)
        curved = self.large_groups() if self.bendable([self.size]) else []
        return [
            *(Bend(column=column, slope=self.size, knots=6, step=small) for column in columns),
            *(GroupEffect(group=g, slope=self.size, sd=self.scale(0.25)) for g in self.groups),
            *(Bend(column=self.size, group=group, knots=8, step=small) for group in curved),
        ]

    def drifts(self, groups: Sequence[str], with_size: bool) -> list[Term]:
        """Each group's level, and its size slope, wander from about one year to the next."""
        if self.time is None:
            return []
        times = self.features.numbers(self.time)
        distinct = np.unique(times[~np.isnan(times)])
        knots = min(int(np.clip(np.ptp(distinct) + 1, 3, _MOST_DRIFT_KNOTS)), len(distinct))
        steps = {None: 0.1} | ({self.size: 0.05} if with_size and self.size else {})
        return [
            Bend(column=self.time, group=group, slope=slope, knots=knots, step=self.scale(step))
            for group in groups
            for slope, step in steps.items()
        ]

    def drifting_slopes(self) -> list[Term]:
        """What the size and each numeric attribute are worth changes slowly."""
        slopes = [self.size, *self._interacting()] if self.bendable([self.time]) else []
        return [
            Bend(column=str(self.time), slope=slope, knots=4, step=self.scale(0.05))
            for slope in filter(None, slopes)
        ]

    def _interacting(self) -> list[str]:
        columns = self.bendable(self.numbers)
        return columns if len(columns) <= _MOST_INTERACTING else []

    def large_groups(self) -> list[str]:
        most = min(len(self.features) / _ROWS_FOR_CURVES, _MOST_CURVED_LEVELS)
        return [group for group in self.groups if self.features.labels(group).n_unique() <= most]

    def _left_out(self, column: str, because: str) -> None:
        self.notes.append(f"{column} is left out of the model, because {because}.")

    def _distinct(self, columns: Sequence[str | None]) -> list[str]:
        kept: dict[str, np.ndarray] = {}
        for column in filter(None, dict.fromkeys(columns)):
            values = self.features.numbers(column)
            if not varies(values):
                self._left_out(column, "it never varies")
                continue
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

    def _is_scattered(self, column: str) -> bool:
        levels = self.features.labels(column).n_unique()
        scattered = levels > _MANY_LEVELS and levels > min(
            len(self.features) / 10, 10 * _MANY_LEVELS
        )
        if scattered:
            self.notes.append(f"{column} has {levels:,} levels, so it is pooled like a group.")
        return scattered

    def _distinct_groups(self, groups: Sequence[str]) -> list[str]:
        """Also thins the categories: no two columns may split the rows in the same way."""
        partitions: dict[bytes, str] = {}

        def is_first(column: str) -> bool:
            codes = self.features.labels(column).rank("dense").to_numpy() - 1
            partition = np.unique(codes, return_index=True)[1][codes].tobytes()
            if partition in partitions:
                self._left_out(column, f"it splits the rows just as {partitions[partition]} does")
                return False
            partitions[partition] = column
            return True

        kept = [
            group for group in dict.fromkeys(groups) if self._has_levels(group) and is_first(group)
        ]
        self.categories = list(filter(is_first, self.categories))
        return kept
