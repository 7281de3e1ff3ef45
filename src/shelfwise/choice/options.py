"""The options of a choice model, and the questions that a fit answers."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from shelfwise.choice.specification import ChoiceSpecification
from shelfwise.options import Names, Options, SideFile
from shelfwise.posterior.options import FitOptions

ResponseForm = Literal["linear", "log", "deal", "reference"]
BENDS: dict[ResponseForm, tuple[str, ...]] = {  # the terms that each form adds to the price's own
    "linear": (),
    "log": (),
    "deal": ("deal",),
    "reference": ("gain", "loss"),
}


def read_pairs(given: Any) -> Any:
    """From 'NAME=VALUE' strings or a mapping, to a mapping of text."""
    if isinstance(given, str):
        given = [given]
    if isinstance(given, list | tuple):
        entries = [str(entry).rpartition("=")[::2] for entry in given]
    elif isinstance(given, Mapping):
        entries = list(given.items())
    else:
        return given
    pairs = {}
    for key, value in entries:
        name = str(key).strip()
        if not name:
            raise ValueError(f"{value!r} has no name. Write NAME=VALUE, as in Acme=20%.")
        if name in pairs:
            raise ValueError(f"{name!r} is given two values. Keep one.")
        pairs[name] = str(value).strip()
    return pairs


Pairs = Annotated[dict[str, str], BeforeValidator(read_pairs)]
Label = Annotated[str, BeforeValidator(str)]  # a code may come as a number


def bare_name(name: str) -> str:
    """The stem or column in 'category(NAME)', or else the name itself."""
    found = re.fullmatch(r"category\((.+)\)", name, re.IGNORECASE)
    return found[1].strip() if found else name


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
    codes: Pairs = Field(default_factory=dict, alias="code")
    """The product that a code stands for, as in 1=Acme."""
    none: Label | None = None
    """The choice that means buying nothing. It has no price, and lets the category grow."""
    attributes: Names = Field(default=(), alias="attribute")
    """The stem or column of something else that sways the choice; also 'category(STEM)'."""
    available: str | None = None
    """The stem or column that says whether a product was on the shelf."""
    shelf_prices: SideFile = None
    """A price list by store and week, for data that hold only what was bought."""
    match: Names = ()
    """A column that links a purchase to the price list, or OURS=THEIRS. By default, all shared."""
    week_start: str | None = None
    """The price list's column of the dates on which weeks begin, to link to the date in --trip."""
    demographics: SideFile = None
    """A file with a row for each household. Its columns shift the mean of each taste."""
    traits: Names = Field(default=(), alias="trait")
    """A column of --demographics to use (by default, all), or of the data if there is no file."""
    weight: str | None = None
    """The column, in --demographics or the data, of a household's weight in the market."""
    price_response: ResponseForm = "linear"
    """linear, log, deal (adds the depth of a discount) or reference (adds gains and losses)."""
    memory: float = Field(default=0.6, ge=0, lt=1)
    """The weight that a reference price keeps from one trip to the next."""
    price_taste: Literal["lognormal", "normal"] = "lognormal"
    """lognormal makes every household prefer a lower price; normal does not."""
    shared: Names = ()
    """An attribute, or price or intercepts, whose coefficient is the same for all households."""
    independent: bool = False
    """Make a household's tastes independent of one another, not correlated."""
    holdout: Literal["last"] | None = None
    """Score the model on the last trips of households with three or more, and fit the rest."""
    pooled: bool = False
    """Give all households the same tastes."""
    loyalty: bool = True
    """Let the product bought last time have an extra pull. First trips then only set it."""
    first_purchase: bool = True
    """With loyalty, let a first purchase reveal taste. Without that, short panels overstate it."""
    intercepts: bool = True
    """Give each product an appeal of its own. Turn off for unlabelled alternatives in a survey."""
    skip_first_trips: bool = False
    """Set first trips aside even without loyalty, to fit the same rows as a model with it."""
    check_loyalty: bool = False
    """Also compare models with and without loyalty and tastes, and refit on shuffled trips."""
    compare_responses: bool = False
    """Also compare the four price responses on held-out purchases."""
    companions: bool | None = None
    """Also fit and save the models that a promotion is checked against. By default, promo does."""
    specification: ChoiceSpecification | None = None
    """Priors in the file's units. By default they are scaled to the data."""

    @property
    def stems(self) -> list[str]:
        """Of everything that is read for each product."""
        named = self.price, self.available, *map(bare_name, self.attributes)
        return [stem for stem in named if stem]

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        seen = {"price", "log(price)", "loyalty", "intercepts", self.price.casefold()}
        seen.update(BENDS[self.price_response])
        for name in map(bare_name, self.attributes):
            if name.casefold() in seen:
                raise ValueError(
                    f"The model already has a term called {name!r}. Leave that attribute out, or "
                    "rename its columns."
                )
            seen.add(name.casefold())
        sharable = ["intercepts", "price", *map(bare_name, self.attributes)]
        for name in self.shared:
            if bare_name(name) not in sharable:
                raise ValueError(f"--shared takes {', '.join(sharable)}, not {name!r}.")
        return self


class ChoiceQuestion(Options):
    """What to ask of a fit: the arguments of `ChoiceFit.answer`."""

    at: Pairs = Field(default_factory=dict)
    """A price to try: PRODUCT=1.99, or a change to its regular price such as -10% or +0.20."""
    scenario: SideFile = None
    """A shelf to try: a file with a row for each product on it, its price and any attributes."""
    predict: Names = ()
    """The id of a household, to predict its next trip from its own history."""
    new_household: bool = False
    """Predict the trip of a household that is not in the panel."""
    profile: Pairs = Field(default_factory=dict)
    """What is known of the new household, as in Income=50."""
    each_household: bool = False
    """List every household's coefficients."""
