"""The options of a price fit."""

from shelfwise.options import Options, SideFile
from shelfwise.regression.options import RegressionOptions


class PriceOptions(RegressionOptions):
    price: str
    """The column of prices."""


class PriceQuestion(Options):
    """What to ask of a fit: the arguments of `PriceFit.answer`."""

    appraise: SideFile = None
    """A file of items to judge. Without it, each item in the data is judged by the others."""
