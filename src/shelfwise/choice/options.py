"""The options of a choice model."""

from typing import Literal, Self

from pydantic import Field, model_validator

from shelfwise.choice.specification import ChoiceSpecification
from shelfwise.options import Names
from shelfwise.posterior.options import FitOptions


class ChoiceOptions(FitOptions):
    household: str
    """The column that says who bought."""
    choice: str
    """The column that names the product bought. With --product, it holds 1 for bought, else 0."""
    trip: str | None = None
    """The column of numbers or dates that orders a household's trips. By default, file order."""
    price: str = "price"
    """The stem of the price columns, as in price_Acme or Acme Price. With --product, the column."""
    product: str | None = None
    """The column that names the product, in a file with one row for each product on each trip."""
    attributes: Names = Field(default=(), alias="attribute")
    """The stem or column of something else that sways the choice, such as a display."""
    available: str | None = None
    """The stem or column that says whether a product was on the shelf."""
    holdout: Literal["last"] | None = None
    """Score the model on the last trips of households with three or more, and fit the rest."""
    pooled: bool = False
    """Give all households the same tastes."""
    loyalty: bool = True
    """Let the product bought last time have an extra pull. First trips then only set it."""
    intercepts: bool = True
    """Give each product an appeal of its own. Turn off for unlabelled alternatives in a survey."""
    skip_first_trips: bool = False
    """Set first trips aside even without loyalty, to fit the same rows as a model with it."""
    specification: ChoiceSpecification | None = None
    """Priors in the file's units. By default they are scaled to the data."""

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        seen = {"price", "loyalty", self.price.casefold()}
        for name in self.attributes:
            if name.casefold() in seen:
                raise ValueError(
                    f"The model already has a term called {name!r}. Leave that attribute out, or "
                    "rename its columns."
                )
            seen.add(name.casefold())
        return self
