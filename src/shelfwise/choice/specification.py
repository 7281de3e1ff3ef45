"""The priors of a choice model, in the file's own units."""

from pydantic import Field

from shelfwise.options import Options


class Taste(Options):
    """The prior of one coefficient of the utility."""

    mean: float = 0.0
    """Centre of the normal prior on the population's mean."""
    sd: float = Field(gt=0)
    """Standard deviation of that prior."""
    spread: float | None = Field(default=None, gt=0)
    """Scale of the half-normal prior on the sd between households. Without it, they share one."""


class PriceTaste(Taste):
    """The prior of the price coefficient."""

    lognormal: bool = False
    """The prior is of log(−coefficient), so that every household prefers a lower price."""


class ChoiceSpecification(Options):
    """Priors for the terms that the options put in the model. Any left out get their defaults."""

    base: str | None = None
    """The product whose intercept is 0. By default it is the most bought."""
    intercepts: Taste | None = None
    """The prior of every other product's intercept."""
    price: PriceTaste | None = None
    """The prior of the price coefficient."""
    attributes: dict[str, Taste] = Field(default_factory=dict)
    """The prior of each attribute's coefficient, by its name or that of one level."""
    bends: dict[str, Taste] = Field(default_factory=dict)
    """The prior of `deal`, or of `gain` and `loss`."""
    loyalty: Taste | None = None
    """The prior of the pull of the product bought last time."""
    first_purchase_sd: float = Field(default=2.5, gt=0)
    """Of the normal prior on how much more a household likes the product that it first bought."""
    trait_sd: float = Field(default=1.0, gt=0)
    """Of the normal prior on what one sd of a trait adds to a standardised coefficient.

    For a log-normal price it is half of this.
    """
    lkj: float = Field(default=2.0, ge=1)
    """Shape of the LKJ prior on the correlations of tastes. Larger values favour weaker ones."""
