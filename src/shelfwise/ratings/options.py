"""The options of a ratings fit."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from shelfwise.options import Names, Options, SideFile
from shelfwise.regression.options import RegressionOptions

MOST_LEVELS = 11
TOP = 10

# Levels and ids are often numbers in Python and in study files.
Labels = Annotated[
    Names,
    BeforeValidator(
        lambda value: tuple(map(str, value)) if isinstance(value, list | tuple | range) else value
    ),
]


class RatingsOptions(RegressionOptions):
    counts: Names = ()
    """The columns of votes for each rating, from the lowest rating to the highest."""
    rating: str | None = None
    """The column of ratings, in a file with one row a rating."""
    rater: str | None = None
    """With --rating, the column of who gave it. Each rater gets a harshness effect."""
    levels: Labels = ()
    """The scale from worst to best: words such as poor fair good, or numbers such as 0 1 2 3."""
    link: Literal["logit", "probit"] = "logit"
    """logit (the default) or probit."""

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if bool(self.counts) == (self.rating is not None):
            raise ValueError(
                "Give either --counts, once for each rating from lowest to highest, "
                "or --rating for a file with one row a rating."
            )
        if self.counts and not 2 <= len(set(self.counts)) == len(self.counts) <= MOST_LEVELS:
            raise ValueError(f"--counts needs from 2 to {MOST_LEVELS} different columns.")
        if self.rater is not None and self.rating is None:
            raise ValueError("--rater needs --rating: counts do not say who voted.")
        distinct = {level.strip().lower() for level in self.levels}
        if self.levels and not 2 <= len(distinct) == len(self.levels) <= MOST_LEVELS:
            raise ValueError(
                f"--levels needs from 2 to {MOST_LEVELS} different levels, such as "
                "--levels poor fair good."
            )
        if self.levels and self.counts and len(self.levels) != len(self.counts):
            raise ValueError("--levels needs one level for each column of --counts.")
        if self.specification and self.link != "logit":
            raise ValueError("A specification states the link: use OrderedProbit, not link.")
        return self


class RatingsQuestion(Options):
    """What to ask of a fit: the arguments of `RatingsFit.answer`."""

    predict: SideFile = None
    """A file of items whose ratings to predict. They need no votes."""
    top: int = Field(default=TOP, ge=1)
    """Give each item's chance of being among this many best. By default, 10."""
    versus: Labels = ()
    """The ids of two or more items, for the chance that each is better than each other."""
    explain: Labels = ()
    """The id of an item, to see its rating built up step by step."""
    collection: SideFile = None
    """A file that lists ids, to see how those items stand against the rest."""
    outside: SideFile = None
    """A file of outside scores, such as critics', with the fit's id column or a group's column."""
    outside_score: str | None = None
    """The column of scores in that file, if it has several columns of numbers."""
