"""The explicit model of prices or ratings: terms, a likelihood, and a prior for each.

Priors are in log price or in logits, and per standard deviation of a numeric column. Where a term
has a `Scale`, a number fixes it and a `HalfNormal` has it estimated.
"""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from shelfwise.options import Names, Options


class Normal(Options):
    mean: float = 0.0
    sd: PositiveFloat


class HalfNormal(Options):
    sd: PositiveFloat


Scale = HalfNormal | PositiveFloat


class Intercept(Options):
    """The level at the mean of every numeric column."""

    kind: Literal["intercept"] = "intercept"
    prior: Normal


class Slope(Options):
    """A straight line in `COL` or `log(COL)`. Blanks share an indicator."""

    kind: Literal["slope"] = "slope"
    column: str
    prior: Normal


class Category(Options):
    """An unpooled effect for each level, reported against the first level in sorted order."""

    kind: Literal["category"] = "category"
    column: str
    sd: PositiveFloat


class Curve(Options):
    """A cubic B-spline on even knots, whose coefficients take normal steps."""

    kind: Literal["curve"] = "curve"
    column: str
    step: Scale
    functions: int = Field(default=10, ge=4, le=100)


class Walk(Options):
    """A level that takes a normal step in each period of the `time` column."""

    kind: Literal["walk"] = "walk"
    step: Scale


class GroupEffect(Options):
    """A partially pooled intercept, or slope, for each level of `COL` or each pair in `A/B`."""

    kind: Literal["group"] = "group"
    group: str
    sd: Scale
    slope: str | None = None
    centre_on: Names = ()
    """Centre the effects on a multiple of each group's mean of these columns."""
    blank: Literal["level", "fixed"] = "level"
    """Whether rows with no group form a level like any other, or share an unpooled effect."""
    coefficient_sd: PositiveFloat = 1.0
    """The prior sd of those multiples, and of that unpooled effect."""


class ItemEffect(Options):
    """A partially pooled effect for each id."""

    kind: Literal["item"] = "item"
    sd: HalfNormal


class NormalErrors(Options):
    """Log price is normal."""

    kind: Literal["normal"] = "normal"
    sd: HalfNormal
    intercept_prior_on: Literal["median", "mean"] = "median"
    """With "mean", log price is centred on the terms less half its variance."""


class OrderedLogit(Options):
    """P(rating ≤ k) = logistic(cutpoint[k] − the terms)."""

    kind: Literal["ordered logit"] = "ordered logit"
    cutpoints: Normal


Term = Intercept | Slope | Category | Curve | Walk | GroupEffect | ItemEffect


class Specification(Options):
    terms: tuple[Annotated[Term, Field(discriminator="kind")], ...]
    likelihood: Annotated[NormalErrors | OrderedLogit, Field(discriminator="kind")]
