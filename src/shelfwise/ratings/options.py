"""The options of a ratings fit."""

from typing import Self

from pydantic import model_validator

from shelfwise.options import Names, Options, SideFile
from shelfwise.regression.options import RegressionOptions

MOST_LEVELS = 11


class RatingsOptions(RegressionOptions):
    counts: Names = ()
    """The columns of votes for each rating, from the lowest rating to the highest."""
    rating: str | None = None
    """The column of ratings, in a file with one row a rating."""
    rater: str | None = None
    """With --rating, the column of who gave it. Each rater gets a harshness effect."""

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
        return self


class RatingsQuestion(Options):
    """What to ask of a fit: the arguments of `RatingsFit.answer`."""

    predict: SideFile = None
    """A file of items whose ratings to predict. They need no votes."""
