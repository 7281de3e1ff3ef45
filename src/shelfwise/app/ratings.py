"""How good is it really? The page of a ratings fit."""

from dataclasses import replace
from typing import Any

import polars as pl

from shelfwise.app.form import Field, Scenario
from shelfwise.app.page import Page, View
from shelfwise.posterior.answer import Answer
from shelfwise.ratings.fit import RatingsFit
from shelfwise.report import ratings_charts, ratings_tables, telling
from shelfwise.report.story import Part
from shelfwise.report.wording import counted, item_name, likely, span, stars, whole
from shelfwise.tables.labels import fold

_A_PAGE = 10  # items


class RatingsPage(Page):
    analysis = "ratings"
    question = "How good is it really?"
    invitation = "Search the ranking, and see the odds that one item is better than another."

    fit: RatingsFit

    def __init__(self, fit: RatingsFit) -> None:
        self.fit, self._whole = fit, fit.answer()
        ordered = self._whole.values["items"].sort("rating", descending=True, maintain_order=True)
        self._ranking = ordered.with_columns(place=pl.col("rating").rank("min", descending=True))
        words = pl.concat_str(pl.selectors.matches("^(id|name)$"), separator=" ", ignore_nulls=True)
        self._words = fold(ordered.select(words).to_series())
        self.fields = [
            Field("search", "Search the ranking", "text"),
            Field("page", "Page", "number", "1", low=1),
            Field("compare", "Tick two to compare", "ticks"),
        ]

    def _chosen(self, scenario: Scenario) -> list[str]:
        """The higher rated first."""
        chosen = list(dict.fromkeys(scenario.all("compare")))
        if len(chosen) > 2:
            scenario.refuse("compare", "Tick no more than two.")
        for stray in (key for key in chosen if key not in self._ranking["id"]):
            scenario.refuse("compare", f"No rated item has the id {stray!r}.")
        scenario.check()
        return self._ranking["id"].filter(self._ranking["id"].is_in(chosen)).to_list()

    def full_answer(self, scenario: Scenario) -> Answer:
        chosen, answer = self._chosen(scenario), self._whole
        if len(chosen) == 2:
            answer = answer.adding(versus=self.fit.versus(*chosen))
        return answer.adding(steps=self.fit.explain(chosen)) if chosen else answer

    def view(self, scenario: Scenario) -> View:
        page = scenario.number("page", 1)
        answer, chosen = self.full_answer(scenario), self._chosen(scenario)
        values, found = answer.values, self._found(scenario.text("search"))
        pages = max(1, -(-found.height // _A_PAGE))
        page = min(int(page), pages)
        listed = found.slice((page - 1) * _A_PAGE, _A_PAGE)
        picked = self._ranking.filter(pl.col("id").is_in(chosen))

        parts: list[Part] = []
        if len(chosen) == 2:
            parts.append(ratings_charts.rivals(values))
        if chosen:
            parts += ratings_charts.steps(values)
            parts.append(ratings_tables.ranking("In figures", picked, values["top"]))
        elif listed.height:
            best = listed.row(0, named=True)
            title = f"Of those listed, {item_name(best)} rates highest, at {stars(best['rating'])}"
            parts.append(ratings_charts.items("listed", listed, values, title))
            parts.append(ratings_tables.ranking("In figures", listed, values["top"]))

        # A chosen item stays in the form when a search leaves it out.
        lines = pl.concat([picked.join(listed, "id", "anti"), listed]).to_dicts()
        form = {"lines": list(map(_line, lines)), "page": page, "pages": pages}
        given = {"items": listed, "found": found.height, "page": page, "pages": pages}
        given |= {"compared": picked} | {k: values[k] for k in ("versus", "steps") if k in values}
        form["found"] = counted(found.height, "item")
        story = telling.tell(answer)
        if len(chosen) == 1 and answer.converged:
            story = replace(story, headline=self._about(picked.row(0, named=True)), figures=())
        return View(replace(answer, values=given), story, parts, form=form)

    def _about(self, item: dict[str, Any]) -> str:
        return (
            f"The expected rating of {item_name(item)} is {stars(item['rating'])} "
            f"({likely(item, 'rating', stars)}); among {self._ranking.height:,} its true rank is "
            f"likely {span(item, 'rank', whole)}. Tick another to compare."
        )

    def _found(self, search: str) -> pl.DataFrame:
        matches = pl.repeat(True, len(self._words), eager=True)
        for word in set(fold([search])[0].split()):
            matches &= self._words.str.contains(word, literal=True)
        return self._ranking.filter(matches)


def _line(row: dict[str, Any]) -> dict[str, str]:
    return {
        "id": row["id"],
        "place": f"{row['place']:,}",
        "name": item_name(row),
        "rating": stars(row["rating"]),
        "votes": counted(row["count"], "vote"),
    }
