"""The story of a choice model."""

from typing import Any

import polars as pl

from shelfwise.posterior.answer import Answer
from shelfwise.report.story import Listing, Story
from shelfwise.report.wording import counted, money, number, percent, span

_LISTED = 15


def tell(answer: Answer) -> Story:
    products = answer.values["products"].sort("share", descending=True, maintain_order=True)
    first = products.row(0, named=True)
    headline = (
        f"At regular prices {first['name']} leads, with {percent(first['share'])} of purchases "
        f"(90%: {span(first, 'share', percent)})"
    )
    if first["elasticity"] is not None:
        headline += f", and a 1% price rise costs it {number(-first['elasticity'], 2)}% of them"
    sentences = [f"Learnt from {counted(answer.values['households'], 'household')}."]
    if held_out := answer.values.get("held_out"):
        sentences.append(
            f"Log score on {counted(held_out['purchases'], 'held-out purchase')}: "
            f"{held_out['estimate']:,.1f} (se {held_out['se']:,.1f})."
        )
    shown = products.head(_LISTED)
    cells = [
        [
            row["name"],
            money(row["regular_price"]),
            percent(row["share"]),
            span(row, "share", percent),
            number(row["elasticity"]),
            span(row, "elasticity"),
        ]
        for row in shown.iter_rows(named=True)
    ]
    header = ["Product", "Price", "Share", "90% interval", "Elasticity", "90% interval"]
    listing = Listing("Products at their regular prices", header, cells)
    return Story(
        "How do households choose?", headline + ".", sentences, lambda: _shares(shown), [listing]
    )


def _shares(products: pl.DataFrame) -> Any:
    from shelfwise.report import charts

    return charts.intervals(
        products["name"].to_list(),
        products,
        "share",
        title=f"{products['name'][0]} has the largest share at regular prices",
        axis="Share of purchases",
        estimate="share",
        form="%",
    )
