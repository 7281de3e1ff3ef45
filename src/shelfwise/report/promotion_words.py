"""The sentences of a promotion's memo."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from shelfwise.choice.companions import POOLED
from shelfwise.posterior.intervals import Interval
from shelfwise.promotion.options import SWITCHED_ON
from shelfwise.promotion.robustness import MAIN
from shelfwise.promotion.targeting import EVERYONE, HOUSEHOLDS
from shelfwise.report import wording
from shelfwise.report.wording import chance, counted, joined, percent, some_of, span

Row = Mapping[str, Any]
_FEW_TRIPS = 0.01  # of the panel's, near the promoted price
_HOLDS, _DOUBTS = (True, "holds"), ((False, "does not hold"), (None, "is too close to call"))
_WHY_POOLED_DIFFERS = {
    "carry-over": "it mistakes lasting taste for loyalty, and so misjudges who comes back",
    "given away": "it misjudges how many would have bought anyway",
}


def share(value: float) -> str:
    """A share that someone chose, such as a depth: 12.5%, not 12%."""
    return f"{round(100 * value, 1):g}%"


def change_of(depth: float, product: str) -> str:
    return f"{share(depth)} off {product}" if depth >= 0 else f"{share(-depth)} more for {product}"


def few(names: list[str], most: int = 6) -> str:
    return joined(names) if len(names) <= most else some_of(names, most - 1)


def under(models: Sequence[str]) -> str:
    return f"under {'other models' if len(models) > 1 else 'another model'} ({', '.join(models)})"


@dataclass(frozen=True)
class Memo:
    values: Row
    currency: str

    def money(self, value: float | None) -> str:
        return wording.money(value, self.currency)

    def total(self, value: float | None) -> str:
        """A sum over the whole volume, whose cents would be false precision."""
        if value is None or abs(value) < 10:
            return self.money(value and round(value, 9))  # a sum that should be 0 may not be
        return self.money(round(value)).removesuffix(".00")

    def range(self, profit: Interval) -> str:
        if profit.low >= 0:
            return f"{self.total(profit.low)} to {self.total(profit.high)}"
        if profit.high <= 0:
            return f"a loss of {self.total(-profit.high)} to {self.total(-profit.low)}"
        return f"from a loss of {self.total(-profit.low)} to a gain of {self.total(profit.high)}"

    def outcome(self, median: float) -> str:
        return f"{'gains' if median >= 0 else 'loses'} about {self.total(abs(median))}"

    @property
    def bar(self) -> str:
        return share(self.values["confidence"])

    @property
    def is_rise(self) -> bool:
        """Or the like: the loss of an own product from the shelf."""
        cut = self.values["terms"]["cut"].sum()
        return cut < 0 or (cut == 0 and bool({*self.values["off_shelf"]} & {*self.values["own"]}))

    def could_be_margin(self, amount: float) -> bool:
        return bool(0 <= amount <= self.values["terms"]["regular_price"].max())

    def interval(self, key: str) -> Interval | None:
        """None too for a break-even margin that no product could have."""
        found = self.values[key]
        is_idle = key == "break_even_margin" and found and not self.could_be_margin(found.median)
        return None if is_idle else found

    @property
    def deal(self) -> str:
        values, depths = self.values, dict[float, list[str]]()
        for name, depth in values["terms"].select("name", "cut_share").iter_rows():
            if depth:
                depths.setdefault(round(depth, 6), []).append(name)
        changes = [change_of(depth, few(names)) for depth, names in depths.items()]
        if values["off_shelf"]:
            changes.append(f"taking {few(values['off_shelf'])} off the shelf")
        deal = few(changes) or f"a cut of 0 on {few(values['promoted'])}"
        if values["promoted_trips"] > 1:
            deal += f" for {values['promoted_trips']} trips"
        support = [
            key if on == SWITCHED_ON else f"{key} = {on}" for key, on in values["support"].items()
        ]
        if support:
            deal += f" with {joined(support)}"
        if values["rival_match"]:
            deal += f" (matched by {few(list(values['rival_match']))})"
        return deal

    @property
    def headline(self) -> str:
        values, profit = self.values, self.values["profit"]
        own, across = values["own"], ""
        if (values["terms"]["cut"] == 0).any() and (len(own) > 1 or values["off_shelf"]):
            across = f" {'across' if len(own) > 1 else 'on'} {few(own, 12)}"
        if values["verdict"] is None:
            return f"No verdict on {self.deal}{across}: see the notes."
        outcome = "changes nothing"
        if profit.low or profit.high:
            outcome = f"{self.outcome(profit.median)}{across} (90%: {self.range(profit)})"
        beyond = "The panel has not seen such a price. " * values["extrapolated"]
        odds = chance(values["probability_pays"])
        if values["verdict"] == "too close to call":
            odds = f"{values['probability_pays']:.1%}"
        return (
            f"{values['verdict'].capitalize()}: {self.deal} {outcome}. The chance that it pays is "
            f"{odds}, against a bar of {self.bar}. {beyond}{self.doubt}"
        ).strip()

    @property
    def other_models(self) -> list[Row]:
        """The pooled model is shown, but its disagreement is no reason for doubt."""
        models = self.values["models"].to_dicts() if "models" in self.values else []
        return [row for row in models if row["model"] not in (MAIN, POOLED)]

    @property
    def doubt(self) -> str:
        if self.values["verdict"] == "too close to call":
            return ""
        for holds, verb in _DOUBTS:
            if names := [row["model"] for row in self.other_models if row["holds"] is holds]:
                return f"The verdict {verb} {under(names)}."
        return ""

    @property
    def robustness(self) -> str:
        if not self.other_models:
            return "The verdict was not checked against other models: see --companions."
        if self.values["verdict"] == "too close to call":
            verdicts = [f"{row['verdict']} with {row['model']}" for row in self.other_models]
            return f"Other models say: {'; '.join(verdicts)}."
        clauses = [
            f"{verb} {under(names)}"
            for holds, verb in (_HOLDS, *_DOUBTS)
            if (names := [row["model"] for row in self.other_models if row["holds"] is holds])
        ]
        return f"The verdict {joined(clauses)}."

    @property
    def pooled(self) -> str:
        if "pooled_breakdown" not in self.values:
            return ""
        row = self.values["models"].filter(model=POOLED).row(0, named=True)
        said = f"A pooled model, with one taste for all, says that it {self.outcome(row['profit'])}"
        if row["profit_low"] <= self.values["profit"].median <= row["profit_high"]:
            return f"{said}, and its interval holds the main figure."
        gap = (pl.col("pooled") - pl.col("expected")).abs()
        part, ours, pooled = self.values["pooled_breakdown"].top_k(1, by=gap).row(0)
        why = _WHY_POOLED_DIFFERS.get(part, "it misjudges who would switch, and from what")
        if part == "carry-over" and "no loyalty" not in self.values["models"]["model"]:
            why = "it misjudges the later trips"
        return f"{said}: {why} ({part}: {self.total(pooled)}, not {self.total(ours)})."

    def lever(self, name: str, value: float | None) -> str:
        return {"margin": self.money, "fixed_cost": self.total}.get(name, percent)(value)

    def needed(self, row: Row) -> str:
        """What clears the bar, rounded to the side on which it still does."""
        value, is_share = row["clears_bar"], row["lever"] not in ("margin", "fixed_cost")
        step = 0.001 if is_share else 10 ** (math.floor(math.log10(abs(value) or 1)) - 2)
        value = step * (math.ceil if row["direction"] == "at least" else math.floor)(value / step)
        return f"{row['direction']} {share(value) if is_share else self.lever(row['lever'], value)}"

    @property
    def what_it_takes(self) -> str:
        """For a promotion that clears the bar, how far each lever could slip."""
        levers = {row["lever"]: row for row in self.values["what_it_takes"].to_dicts()}
        runs, needs = self.values["verdict"] == "run", []
        phrases = {
            "margin": "a margin of {}",
            "retailer_funding": "the retailer paying {} of the cut",
            "category_growth": "category growth of {} (if all of it is yours)",
            "fixed_cost": "a fixed cost of {}",
        }
        for name, row in levers.items():
            needed = row["clears_bar"]
            if not row["possible"] or (name == "margin" and not self.could_be_margin(needed)):
                continue
            if needed > 0 and not (runs and name == "category_growth"):
                needs.append(phrases[name].format(self.needed(row)))
        if not needs:
            return ""
        options = " or ".join(filter(None, [", ".join(needs[:-1]), needs[-1]]))
        return (
            f"{'It still clears the bar with' if runs else 'To clear the bar it needs'} {options}."
        )

    @property
    def best_title(self) -> str:
        best = self.values["best"]
        if not best.products:
            return f"Best: do nothing, as no product and depth tried clears the {self.bar} bar"
        if best.as_proposed:
            return "Best: the promotion as proposed"
        if not best.depth:
            whom = f" for {few(list(best.products))}" if self.values["support"] else ""
            return f"Best: the same terms{whom}, with no change of price"
        has_more = self.terms or self.values["support"] or self.values["off_shelf"]
        change = change_of(best.depth, few(list(best.products)))
        return f"Best: {change}{' with the other terms unchanged' if has_more else ''}"

    @property
    def best(self) -> str:
        best, sentence = self.values["best"], self.best_title
        if best.products and not best.as_proposed:
            sentence += (
                f", which {self.outcome(best.profit.median)} (90%: {self.range(best.profit)}; "
                f"chance {chance(best.probability_pays)})"
            )
            if best.fails_under:
                sentence += f", but it fails {under(best.fails_under)}"
        edge = " It lies on the edge of the prices seen, beyond which the panel cannot say."
        return f"{sentence}.{edge * best.on_edge}"

    @property
    def coupon(self) -> str:
        rules = self.values["targeting"].filter(pl.col("by") != EVERYONE, verdict="run")
        if rules.is_empty():
            return "No coupon for chosen households or segments clears the bar."
        rule = rules.top_k(1, by="expected_profit").row(0, named=True)
        alone = ", if no rival matches a coupon" * bool(self.values["rival_match"])
        if rule["reach"] > 0.999:
            return f"As a coupon it pays on every household{alone}, so there is no need to choose."
        whom = "households whose purchases say it pays"
        if rule["by"] != HOUSEHOLDS:
            chosen = self.values["target_segments"].filter(trait=rule["by"], chosen=True)
            whom = f"households with {rule['by']} {few(chosen['segment'].to_list())}"
        return (
            f"As a coupon for the {percent(rule['reach'])} of {whom}, it "
            f"{self.outcome(rule['profit'])} ({span(rule, 'profit', self.total)}){alone}."
        )

    def nearness(self, row: Row) -> str:
        near, beyond = row["trips_near"], row["trips_beyond"]
        found = f"{near:,} of {counted(row['trips'], 'trip')} saw {row['name']}"
        found += f" within {self.money(row['within'])} of {self.money(row['price'])}"
        if near >= _FEW_TRIPS * row["trips"]:
            return found
        if beyond >= _FEW_TRIPS * row["trips"]:
            return f"Only {found}, so the model fills a gap between the prices seen"
        return f"{'Only ' * bool(near)}{found}, so this is an extrapolation"

    @property
    def evidence(self) -> str:
        """Of the promoted product with the least."""
        rows = self.values["price_support"].bottom_k(1, by="trips_near").to_dicts()
        return " ".join(f"{self.nearness(row)}." for row in rows)

    @property
    def rivals_prices(self) -> str:
        rivals = self.values["regular_prices"].filter(~pl.col("name").is_in(self.values["own"]))
        prices = [f"{name} {self.money(price)}" for name, price, *_ in rivals.iter_rows()]
        return f"Rivals’ regular prices: {some_of(prices, 12)}." if prices else ""

    @property
    def unusual_medians(self) -> str:
        gap = (pl.col("most_common") / pl.col("median") - 1).abs()
        rows = self.values["regular_prices"].filter("differs").sort(gap, descending=True)
        pairs = [
            f"{row['name']} ({self.money(row['median'])}, not {self.money(row['most_common'])})"
            for row in rows.iter_rows(named=True)
        ]
        if not pairs:
            return ""
        return f"The median is not the most common price of {few(pairs, 4)}: see --regular-price."

    def conditions(self) -> Iterator[str]:
        values = self.values
        if funding := values["retailer_funding"]:
            yield f"the retailer pays {share(funding)} of the cut"
        if values["pass_through"] != 1:
            yield f"{share(values['pass_through'])} of the change reaches the shelf"
        if values["fixed_cost"]:
            yield f"the fixed cost is {self.money(values['fixed_cost'])}"
        for name, part in values["rival_match"].items():
            yield f"{name} matches {share(part)} of the change"
        if values["weigh_by_trips"]:
            yield "households count by how often they buy"
        if values["equal_weights"]:
            yield "the panel is taken as the whole market"

    @property
    def terms(self) -> str:
        conditions = "; ".join(self.conditions())
        return f"Terms: {conditions}." if conditions else ""

    @property
    def outside(self) -> str:
        return f"Outside the model: {some_of(list(self.values['outside_model']), 4)}."
