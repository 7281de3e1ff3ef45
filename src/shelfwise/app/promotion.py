"""Will this promotion pay? The page of a choice fit."""

from collections.abc import Iterator

from shelfwise.app.form import Field, Scenario
from shelfwise.app.page import Page, View
from shelfwise.choice.amounts import read_total
from shelfwise.choice.fit import ChoiceFit
from shelfwise.errors import InputError
from shelfwise.posterior.answer import Answer
from shelfwise.promotion.evaluate import evaluate
from shelfwise.promotion.options import Promotion
from shelfwise.report import promotion_charts, promotion_tables, telling
from shelfwise.report.promotion_words import Memo
from shelfwise.report.story import Part
from shelfwise.report.wording import joined, money

_EXAMPLE_MARGIN, _EXAMPLE_VOLUME = "30", "10000"
_ALL_RIVALS = ""


class PromotionPage(Page):
    analysis = "promo"
    question = "Will this promotion pay?"
    invitation = "Move the depth, margin and funding of a price cut, and watch the odds."

    fit: ChoiceFit

    def __init__(self, fit: ChoiceFit) -> None:
        self.fit, sold = fit, fit.shelf.drop_nulls("regular_price")
        self._prices = dict(sold.select("name", "regular_price").iter_rows())
        self.fields = list(self._fields(sold["name"][sold["purchases"].arg_max() or 0]))

    def _fields(self, most_bought: str) -> Iterator[Field]:
        currency, products = self.fit.options.currency, {name: name for name in self._prices}

        def share(name: str, label: str, default: str, hint: str = "", **ends: float) -> Field:
            low, high = ends.get("low", 0), ends.get("high", 100)
            return Field(name, label, "slider", default, hint, "%", low, high, ends.get("reach"))

        yield Field("product", "Product", "select", most_bought, choices=products)
        yield share("depth", "Price cut", "10", high=99, reach=50)
        yield share("funding", "Part of the cut that the retailer pays", "0")
        yield share("match", "Part of the cut that rivals match", "0")
        rivals = {_ALL_RIVALS: "All of them"} | products
        yield Field("rival", "Which rivals", "select", choices=rivals)
        yield Field("own", "Your products", "ticks", choices=products)
        for name, price in self._prices.items():
            label = f"Margin on {money(price, currency)}"
            yield share(f"margin.{name}", label, _EXAMPLE_MARGIN)
        hint = "Of all brands, in the promoted period."
        yield Field("volume", "Purchases", "number", _EXAMPLE_VOLUME, hint, low=1, high=1e15)
        hint = "Such as a fee for the display."
        yield Field("fixed_cost", "Fixed cost", "number", "0", hint, low=0, high=1e15)
        yield share("confidence", "How sure you must be", "80", low=50, high=99)

    def _promotion(self, scenario: Scenario) -> Promotion:
        product = scenario.choice("product")
        for stray in set(scenario.all("own")) - set(self._prices):
            scenario.refuse("own", f"There is no product {stray!r} here.")
        own = [name for name in self._prices if name in (product, *scenario.all("own"))]
        rival, match = scenario.choice("rival"), scenario.number("match", 0)
        rivals = [name for name in self._prices if name not in own and rival in (name, _ALL_RIVALS)]
        if match and not rivals:
            problem = f"{rival} is" if rival else "Every product is"
            scenario.refuse("rival", f"{problem} ticked as your own, so it cannot be a rival.")
        terms = {
            "own": own,
            "margins": {name: f"{scenario.number(f'margin.{name}')}%" for name in own},
            "cut": {product: f"{scenario.number('depth')}%"},
            "volume": scenario.number("volume"),
            "retailer_funding": f"{scenario.number('funding', 0)}%",
            "rival_match": dict.fromkeys(rivals if match else (), f"{match}%"),
            "fixed_cost": scenario.number("fixed_cost", 0),
            "confidence": f"{scenario.number('confidence', 80)}%",
        }
        for name in "volume", "fixed_cost":
            try:
                read_total(scenario.text(name))
            except InputError as error:
                scenario.refuse(name, str(error))
        scenario.check()
        return Promotion(**terms)

    def full_answer(self, scenario: Scenario) -> Answer:
        answer = evaluate(self._promotion(scenario), self.fit).answer()
        return answer.noting(*_examples_left(scenario, answer.values["own"]))

    def view(self, scenario: Scenario) -> View:
        answer = evaluate(self._promotion(scenario), self.fit).answer(brief=True)
        parts = [part for part in self._parts(answer) if part]
        cautions = list(_examples_left(scenario, answer.values["own"]))
        return View(answer, telling.tell(answer), parts, answer.values["verdict"], cautions)

    def _parts(self, answer: Answer) -> Iterator[Part]:
        values = answer.values
        memo = Memo(values, self.fit.options.currency)
        if values["verdict"] is not None:
            yield memo.what_it_takes
            yield promotion_charts.profit(memo, answer.evidence["profit_draws"])
            if (values["breakdown"]["expected"] != 0).any():
                yield promotion_charts.breakdown(memo)
            yield promotion_tables.levers(memo)
        yield promotion_tables.terms(memo)
        yield (
            "This is the verdict of one model. Before you decide, open the full report: it looks "
            "for a better offer, and says how far to trust this one and what it leaves out."
        )


def _examples_left(scenario: Scenario, own: list[str]) -> Iterator[str]:
    """A fit knows no margins or volume, and a verdict on made-up ones must say so."""
    left = [name for name in own if scenario.text(f"margin.{name}") == _EXAMPLE_MARGIN]
    examples = [f"a margin of {_EXAMPLE_MARGIN}% on {joined(left)}"] if left else []
    if scenario.text("volume") == _EXAMPLE_VOLUME:
        examples.append(f"{int(_EXAMPLE_VOLUME):,} purchases")
    if examples:
        yield f"Check these, which are only the what-if page’s examples: {'; '.join(examples)}."
