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


class Bend(Options):
    """Straight pieces that take a normal step from knot to knot, and are 0 at the middle knot.

    Knots follow the column's quantiles, or are even in time. With `group`, each level has its own.
    """

    kind: Literal["bend"] = "bend"
    column: str
    step: Scale
    knots: int = Field(default=12, ge=2, le=100)
    group: str | None = None
    slope: str | None = None
    """Bend this column's slope, and not the level."""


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
    from_commonest: bool = False
    """Hold the commonest level at 0, so that the others are measured from it."""
    blank: Literal["level", "fixed"] = "level"
    """Whether rows with no group form a level like any other, or share an unpooled effect."""
    coefficient_sd: PositiveFloat = 1.0
    """The prior sd of those multiples, and of that unpooled effect."""


class ItemEffect(Options):
    """A partially pooled effect for each id."""

    kind: Literal["item"] = "item"
    sd: HalfNormal


Term = Intercept | Slope | Category | Curve | Bend | Walk | GroupEffect | ItemEffect
Terms = tuple[Annotated[Term, Field(discriminator="kind")], ...]


class NormalErrors(Options):
    """Log price is normal."""

    kind: Literal["normal"] = "normal"
    sd: HalfNormal
    intercept_prior_on: Literal["median", "mean"] = "median"
    """With "mean", log price is centred on the terms less half its variance."""


class StudentErrors(Options):
    """Log price is Student-t, with estimated degrees of freedom."""

    kind: Literal["student"] = "student"
    sd: HalfNormal
    """The prior of the typical row's scale."""
    spread: Terms = ()
    """Terms of the log of a row's scale, relative to the typical one."""


class Ordered(Options):
    """What the two likelihoods of ratings share."""

    cutpoints: Normal
    spread: Terms = ()
    """Terms of the log of a row's spread: all the gaps between its cutpoints are divided by it."""
    widths: HalfNormal | None = None
    """Give each item an effect on the log of each gap, so that its shares can take any shape."""


class OrderedLogit(Ordered):
    """P(rating ≤ k) = logistic(cutpoint[k] − the terms)."""

    kind: Literal["ordered logit"] = "ordered logit"


class OrderedProbit(Ordered):
    """P(rating ≤ k) = Φ(cutpoint[k] − the terms)."""

    kind: Literal["ordered probit"] = "ordered probit"


class Specification(Options):
    terms: Terms
    likelihood: Annotated[
        NormalErrors | StudentErrors | OrderedLogit | OrderedProbit, Field(discriminator="kind")
    ]
