"""The tables of a promotion's memo."""

from collections.abc import Iterator

import polars as pl

from shelfwise.report.promotion_words import Memo, Row, share
from shelfwise.report.story import Listing, listing_of
from shelfwise.report.wording import NONE, chance, number, percent, span, whole

LEVERS = {
    "margin": "Margin on a promoted sale",
    "retailer_funding": "Retailer’s share of the cut",
    "category_growth": "Category growth, all of it ours",
    "fixed_cost": "Fixed cost",
}
_PARTS = {
    "given away": "Given to those who would buy anyway",
    "won from rival": "Won from rivals",
    "won from own": "Moved from our other products",
    "lost on own": "Margin lost on those products",
    "mix": "Shifts among the promoted products",
    "new category sales": "New category sales",
    "carry-over": "Carry-over on later trips",
    "fixed cost": "Fixed cost",
}
_AGAINST_A_RISE = {
    "given away": "Earned from the rise on today’s buyers",
    "won from rival": "Lost to rivals",
    "won from own": "Moved to our other products",
    "lost on own": "Margin earned on those products",
    "new category sales": "Lost category sales",
}


def part_label(memo: Memo, part: str) -> str:
    return (_PARTS | (_AGAINST_A_RISE if memo.is_rise else {}))[part]


def money_by_kind(memo: Memo) -> Listing:
    """Expected amounts, since only those add up."""
    values = memo.values
    table = values.get("pooled_breakdown")
    if table is None:
        table = values["breakdown"].group_by("part", maintain_order=True).agg(pl.sum("expected"))
    rows = [(part_label(memo, part), sums) for part, *sums in table.iter_rows() if any(sums)]
    rows.append(("Profit", list(table.drop("part").sum().row(0))))
    return Listing(
        f"Where the money goes, over {whole(values['volume'])} purchases",
        ["", "Expected", "Pooled model"][: table.width],
        [[label, *map(memo.total, amounts)] for label, amounts in rows],
    )


def figures(memo: Memo) -> Listing:
    values = memo.values
    has_other_own = values["own"] != values["promoted"]
    measures = [
        ("Profit", "profit", memo.total, True),
        ("Break-even margin", "break_even_margin", memo.money, True),
        ("Share gained on a promoted trip", "share_gain", percent, True),
        ("Part of that taken from own products", "cannibalised", percent, has_other_own),
        ("Later purchases gained, a household", "carry_over", lambda one: number(one, 2), True),
        ("Category growth during the promotion", "category_growth", percent, True),
    ]
    rows = [
        [label, form(interval.median), f"{form(interval.low)} to {form(interval.high)}"]
        for label, key, form, applies in measures
        if applies
        and (interval := memo.interval(key)) is not None
        and (interval.low or interval.high)
    ]
    return Listing("The figures", ["", "Median", "90% interval"], rows)


def terms(memo: Memo) -> Listing:
    sign = -1 if memo.is_rise else 1

    def both(row: Row, key: str, sign: int = 1) -> str:
        part = row[f"{key}_share"]
        return f"{memo.money(sign * row[key])} ({NONE if part is None else share(sign * part)})"

    columns = {
        "Own product": lambda row: row["name"],
        "Regular price": lambda row: memo.money(row["regular_price"]),
        "Margin": lambda row: both(row, "margin"),
        "Rise" if memo.is_rise else "Cut": lambda row: (
            both(row, "cut", sign) if row["cut"] else NONE
        ),
        "On the shelf": lambda row: memo.money(row["promoted_price"]),
    }
    return listing_of("Terms", memo.values["terms"], columns)


def levers(memo: Memo) -> Listing:
    def needed(row: Row) -> str:
        if not row["possible"]:
            return "out of reach"
        if row["direction"] == "at least" and row["clears_bar"] <= 0:
            return "none needed"
        if row["lever"] == "margin" and not memo.could_be_margin(row["clears_bar"]):
            return "any"
        return memo.needed(row)

    def tie(row: Row) -> str:
        is_idle = row["lever"] == "margin" and not memo.could_be_margin(row["break_even"])
        if row["break_even_high"] <= 0 or (is_idle and row["direction"] == "at most"):
            return NONE
        median, low, high = (
            memo.lever(row["lever"], row[f"break_even{end}"]) for end in ("", "_low", "_high")
        )
        return f"{median} ({low} to {high})"

    columns = {
        "One at a time": lambda row: LEVERS[row["lever"]],
        "Now": lambda row: memo.lever(row["lever"], row["now"]),
        "To break even (90%)": tie,
        f"To be {memo.bar} sure": needed,
    }
    is_moot = (pl.col("lever") == "fixed_cost") & (pl.col("now") == 0) & ~pl.col("possible")
    table = memo.values["what_it_takes"].drop_nulls("direction").remove(is_moot)
    return listing_of("What would change the answer", table, columns)


def verdicts(memo: Memo, title: str, table: pl.DataFrame, *names: str) -> Listing:
    """`names` are the columns of text that say what each row is."""

    def cells(row: Row) -> Iterator[str]:
        yield from (row[name] for name in names)
        yield row["verdict"] or NONE
        yield memo.total(row["profit"])
        yield span(row, "profit", memo.total)
        yield NONE if row["probability_pays"] is None else chance(row["probability_pays"])

    header = [*map(str.capitalize, names), "Verdict", "Profit", "90% interval", "Chance it pays"]
    return Listing(title, header, [list(cells(row)) for row in table.to_dicts()], len(names) + 1)


def depths(memo: Memo) -> Listing:
    table = memo.values["depth_curve"]
    table = table.with_columns(cut=pl.Series(map(share, table["depth"])))
    return verdicts(memo, "Every depth tried", table, "product", "cut")


def segments(memo: Memo) -> Listing:
    columns = {
        "Trait": lambda row: row["trait"],
        "Segment": lambda row: row["segment"],
        "Chosen": lambda row: "yes" if row["chosen"] else "no",
        "Households": lambda row: percent(row["reach"]),
        "Profit": lambda row: memo.total(row["profit"]),
        "90% interval": lambda row: span(row, "profit", memo.total),
    }
    title = "A coupon for one segment, before any fixed cost"
    return listing_of(title, memo.values["target_segments"], columns, 3)


def share_for_cost(memo: Memo) -> Listing:
    columns = {
        "Product": lambda row: row["name"] + " (under the prices seen)" * row["extrapolated"],
        "Share gained": lambda row: percent(row["share_gain"]),
        "90% interval": lambda row: span(row, "share_gain", percent),
        "Cost of the discount": lambda row: memo.total(row["cost"]),
    }
    table = memo.values["share_for_cost"]
    return listing_of(
        f"{share(table['depth'][0])} off each product in turn, with no other terms", table, columns
    )


def regular_prices(memo: Memo) -> Listing:
    columns = {
        "Product": lambda row: row["name"],
        "Source": lambda row: "supplied" if row["supplied"] else "median",
        "Regular price": lambda row: memo.money(row["regular_price"]),
        "Most common price": lambda row: memo.money(row["most_common"]),
        "During the promotion": lambda row: memo.money(row["promoted_price"]),
    }
    return listing_of("The prices used", memo.values["regular_prices"], columns, 2)
