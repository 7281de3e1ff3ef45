"""Is this price fair? The page of a price fit."""

import math
import re
from dataclasses import replace

import polars as pl

from shelfwise.app.form import ELSEWHERE, Field, FieldError, Scenario
from shelfwise.app.item import item_fields
from shelfwise.app.page import Page, View
from shelfwise.posterior.answer import Answer
from shelfwise.price.fit import PriceFit
from shelfwise.report import price_charts, price_tables, telling
from shelfwise.report.story import Part
from shelfwise.report.wording import money_in
from shelfwise.tables.columns import CellError

_GIVEN = ("appraisals", "steps", "comparables", "peers", "accuracy")


class PricePage(Page):
    analysis = "price"
    question = "Is this price fair?"
    invitation = "Describe an item, and see its fair price, the reasons and the items most like it."

    fit: PriceFit

    def __init__(self, fit: PriceFit) -> None:
        self.fit, self.fields = fit, item_fields(fit)

    def full_answer(self, scenario: Scenario) -> Answer:
        item = pl.DataFrame([_cell(scenario, field) for field in self.fields])
        if not any(value.strip() for _, value in scenario.query):
            scenario.refuse(ELSEWHERE, "Describe the item: fill in at least one field.")
        scenario.check()
        try:
            answer = self.fit.answer(item)
        except CellError as error:
            name = error.column if error.column in scenario.fields else ELSEWHERE
            raise FieldError({name: error.problem[0].upper() + error.problem[1:]}) from None
        # The library speaks of rows by number, and here there is only one.
        asked = answer.evidence["asked"].with_columns(id=pl.lit("this item"))
        notes = tuple(re.sub(r"^Item 1: ", "", note) for note in answer.notes)
        return replace(answer, notes=notes, evidence={**answer.evidence, "asked": asked})

    def view(self, scenario: Scenario) -> View:
        answer, currency = self.full_answer(scenario), self.fit.options.currency
        values, item = answer.values, answer.evidence["asked"].row(0, named=True)
        parts: list[Part] = [
            price_charts.one_item(item, answer.evidence["density"], currency),
            price_charts.steps(price_tables.first_steps(values), currency),
            price_tables.comparables(values, money_in(currency)),
        ]
        given = replace(answer, values={key: values[key] for key in _GIVEN})
        return View(given, telling.tell(answer), parts, item["verdict"])


def _cell(scenario: Scenario, field: Field) -> pl.Series:
    """Numbers are read here, since the fitted file's decimal mark is not the form's."""
    if field.kind == "number":
        return pl.Series(field.name, [scenario.number(field.name, math.nan)]).fill_nan(None)
    return pl.Series(field.name, [scenario.text(field.name) or None], pl.String)
