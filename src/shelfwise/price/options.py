"""The options of a price fit."""

from shelfwise.options import Names, Options, SideFile
from shelfwise.regression.options import RegressionOptions


class PriceOptions(RegressionOptions):
    price: str
    """The column of prices."""


class PriceQuestion(Options):
    """What to ask of a fit: the arguments of `PriceFit.answer`."""

    appraise: SideFile = None
    """A file of items to judge. Without it, each item in the data is judged by the others."""
    explain: Names = ()
    """The id of an item in the data, to see the steps to its fair price and its comparables."""
    collection: SideFile = None
    """A file that lists ids, to see how those items stand against the rest."""
    backtest: bool = False
    """Refit on earlier periods only, and predict each of the last three in turn."""
