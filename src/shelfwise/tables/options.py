"""The options that say how a file is read and which of its rows count."""

from typing import Literal

from shelfwise.options import Names, Options

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]


class TableOptions(Options):
    """How to read a table. Most files need none of these."""

    where: str | None = None
    """Keep only the rows that meet this SQL condition, such as "Pieces > 10"."""

    derive: Names = ()
    """Add a column, as 'NAME=SQL', such as 'Area=Width * Depth'."""

    sheet: str | None = None
    """The sheet to read from a workbook."""

    decimal: DecimalMark | None = None
    """The decimal mark, for a file in which 1,234 or 1.234 could be read either way."""

    date_order: DateOrder | None = None
    """The order of day, month and year, for a file in which 03/04/2021 could be read either way."""

    exact_labels: bool = False
    """Keep labels apart that differ only in letter case or stray spaces."""

    def for_side_file(self) -> "TableOptions":
        """The options that also hold for a second file, such as the items to appraise."""
        return TableOptions(
            decimal=self.decimal, date_order=self.date_order, exact_labels=self.exact_labels
        )
