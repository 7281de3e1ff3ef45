"""The options that prices and ratings share."""

from typing import Literal, Self

from pydantic import Field, model_validator

from shelfwise.options import Names, SideFile
from shelfwise.posterior.options import FitOptions
from shelfwise.regression.specification import Specification

Period = Literal["year", "quarter", "month", "week", "day"]


class RegressionOptions(FitOptions):
    price: str | None = None
    """The column of prices. It enters as its logarithm."""
    id: str | None = None
    """The column that identifies an item. Without it, rows are numbered from 1."""
    name: str | None = None
    """The column of names to show."""
    size: str | None = None
    """The main measure of how much one gets. It enters as its logarithm."""
    attributes: Names = Field(default=(), alias="attribute")
    """A numeric or categorical column; also 'log(COL)' or 'category(COL)'."""
    groups: Names = Field(default=(), alias="group")
    """A column of partially pooled groups; 'A/B' is one group for each pair of A and B."""
    time: str | None = None
    """The column of years or dates."""
    period: Period | None = None
    """For dates: year, quarter, month, week or day. By default it suits their span."""
    deflator: SideFile = None
    """A monthly or yearly price index: dates in the first column, the index in the second."""
    linear: bool = False
    """Straight lines, group intercepts and near-flat priors, as lme4 or clmm would fit."""
    specification: Specification | None = None
    """An explicit model, in place of the one that the other options imply."""

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.deflator is not None and self.time is None:
            raise ValueError("--deflator needs --time, to know which date each price is from.")
        if self.specification and (self.attributes or self.groups or self.linear):
            raise ValueError(
                "A specification states every term, so leave out attributes, groups and linear."
            )
        return self
