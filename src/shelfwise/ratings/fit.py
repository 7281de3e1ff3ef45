"""Fit a model of ratings, and ask it questions."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl

from shelfwise.errors import InputError
from shelfwise.posterior.answer import Answer
from shelfwise.ratings import checks, market, ranking, reasons
from shelfwise.ratings.leave_one_out import left_out
from shelfwise.ratings.model import (
    estimate_ratings,
    outcome_of,
    predictors_of,
    specify,
    starts_with_widths,
)
from shelfwise.ratings.options import TOP, RatingsOptions
from shelfwise.ratings.outside import agreement
from shelfwise.ratings.rated import CELLS, Rated
from shelfwise.ratings.sensitivity import leaning_ratings
from shelfwise.ratings.votes import Votes, alike, read_votes, without_unrated
from shelfwise.regression import contrasts
from shelfwise.regression.coding import Coding
from shelfwise.regression.collection import read_collection
from shelfwise.regression.fit import Ids, shared_fields
from shelfwise.regression.prediction import chunks, evenly
from shelfwise.regression.reading import TableFeatures, columns_named, fitted_rows
from shelfwise.regression.specification import Specification
from shelfwise.tables.table import Source, read_table

_MOST_RIVALS = 100  # each pair is a row


class RatingsFit(Rated):
    analysis: ClassVar[str] = "ratings"
    scored_by: ClassVar[str] = "leave-one-item-out"

    @cached_property
    def items(self) -> pl.DataFrame:
        """In file order: each item's votes, rating, rank, spread and share of each level."""
        table, ratings = self.summary
        ranks = ranking.intervals("rank", ranking.ranks(ratings))
        identities = self.features.identities().unique("id", keep="first", maintain_order=True)
        return identities.with_columns(
            self.left_out["count"],
            self.left_out["outcome"].alias("observed"),
            *table.select(pl.selectors.starts_with("rating")),
            *(pl.Series(name, ends.round().astype(np.int64)) for name, ends in ranks.items()),
            *table.select(~pl.selectors.starts_with("rating")),
            **reasons.divisiveness(self),
        )

    def predict(self, items: Source) -> pl.DataFrame:
        """The rating, spread and shares of items that may have no votes yet."""
        return self._predict(items)[0]

    def top(self, places: int = TOP) -> pl.DataFrame:
        """`items`, with each one's chance of being among that many best."""
        if places < 1:
            raise InputError("The top needs at least one place.")
        return self.items.with_columns(chance_top=ranking.chance_of_top(self.rating_draws, places))

    def versus(self, *ids: str) -> pl.DataFrame:
        """For each pair of these items, the chance that the first is better, and by how much."""
        positions = self.codes_of(ids)
        if not 2 <= len(positions) <= _MOST_RIVALS:
            raise InputError(f"--versus needs the ids of 2 to {_MOST_RIVALS} different items.")
        return ranking.head_to_head(self.items["id"][positions], self.rating_draws[positions])

    def explain(self, ids: Ids) -> pl.DataFrame:
        """The steps from a typical item's rating to that of each of these."""
        return reasons.steps_table(self, self.codes_of(ids))

    @cached_property
    def groups(self) -> pl.DataFrame:
        """What each group, and each rater, adds to a typical item's rating. Best first."""
        return reasons.groups_table(self)

    @cached_property
    def attributes(self) -> pl.DataFrame:
        """What the size, the price and each attribute add to a typical item's rating."""
        return contrasts.attributes_table(self, "effect", self.in_stars)

    @cached_property
    def value_for_money(self) -> pl.DataFrame | None:
        """How much better each item is rated than others at its price, if the fit has prices."""
        return market.for_money(self, self.items)

    @cached_property
    def _checked(self) -> tuple[pl.DataFrame | None, checks.Checks]:
        trend, rows = reasons.over_time(self) or (None, [])
        found = checks.check(self, rows)
        return None if trend is None else trend.hstack(found.periods), found

    @property
    def trend(self) -> pl.DataFrame | None:
        """By period, if the fit has a time: a typical item's rating, and the votes there."""
        return self._checked[0]

    @property
    def fits_the_votes(self) -> bool:
        """False if far more items' counts stray from their fitted shares than chance would have."""
        return self._checked[1].misfits <= 10 * checks.MISFIT_BY_CHANCE * self.left_out.height

    def answer(
        self,
        predict: Source | None = None,
        top: int = TOP,
        versus: Ids = (),
        explain: Ids = (),
        collection: Source | None = None,
        outside: Source | None = None,
        outside_score: str | None = None,
    ) -> Answer:
        if outside is None and outside_score is not None:
            raise InputError("--outside-score names a column of the file given as --outside.")
        items, notes = self.top(top), list[str]()
        values: dict[str, Any] = {"items": items, "top": min(top, items.height)}
        if predict is not None:
            values["predictions"], notes = self._predict(predict)
        elif unrated := self.dropped.get("no ratings"):
            notes.append(
                f"Items with no ratings ({unrated:,}) are not ranked; --predict rates them."
            )
        if versus:
            values["versus"] = self.versus(*([versus] if isinstance(versus, str) else versus))
        if explain:
            values["steps"] = self.explain(explain)
        if collection is not None:
            listed = read_collection(collection, items["id"], self.options)
            values |= market.standing(items, self.rating_draws, *listed)
        if outside is not None:
            found, more = agreement(self, outside, outside_score)
            values, notes = values | found, notes + more
        notes += self._misfit_notes() + leaning_ratings(self)
        return Answer(self.analysis, self, values | self._whole_range(), tuple(notes))

    def _whole_range(self) -> dict[str, Any]:
        is_rater, found = pl.col("group").eq_missing(pl.lit(self.options.rater)), self._checked[1]
        scale = zip(self.level_names, self.levels, strict=True)
        return {
            "scale": [{"level": name, "value": value} for name, value in scale],
            "groups": self.groups.filter(~is_rater),
            "raters": self.groups.filter(is_rater).drop("group") if self.options.rater else None,
            "attributes": self.attributes,
            "trend": self.trend,
            "value_for_money": self.value_for_money,
            "reference_money": self.deflator and self.deflator.reference_label,
            "star_shares": found.star_shares,
            "bands": found.bands,
            "misfits": found.misfits,
            "elpd_loo": self.elpd_loo,
        }

    def _misfit_notes(self) -> list[str]:
        if self.fits_the_votes:
            return []
        misfits = self._checked[1].misfits
        remedy = " Without --linear each item has its own spread." if self.options.linear else ""
        return [
            f"The votes of {misfits:,} of the {self.items.height:,} items split in a way that this "
            f"model cannot fit, so their intervals are too narrow.{remedy}"
        ]

    def _predict(self, items: Source) -> tuple[pl.DataFrame, list[str]]:
        rows, notes = self.new_rows(items, ignored=[self.options.rater or ""])
        shares = self.shares_of(rows, evenly(self.posterior.kept_draws, CELLS / len(rows), 200))
        pieces = map(shares.of_rows, chunks(len(rows), len(shares.draws) * len(self.levels)))
        return rows.identities().hstack(ranking.summarise(pieces, np.array(self.levels))[0]), notes


def fit_ratings(data: Source, **options: Any) -> RatingsFit:
    """Fit ratings to a table's columns. The options are those of `RatingsOptions`."""
    settings = RatingsOptions(**options)
    named = columns_named(settings, *settings.counts, settings.rating, settings.rater)
    whole = read_table(data, settings, named)
    rows = fitted_rows(without_unrated(whole.filtered(), settings), settings, least=2)
    votes, row_items = read_votes(rows.table, settings), Coding().item_codes(rows)
    levels, totals = len(votes.levels), np.bincount(row_items, votes.counts.sum(axis=1))
    widths = starts_with_widths(settings, levels, totals)
    fit = _fit(rows, votes, settings, *specify(rows, settings, levels, totals.max(), widths))
    if not widths:
        fuller, notes = specify(rows, settings, levels, totals.max(), widths=True)
        if fuller != fit.specification and not fit.fits_the_votes:
            return _fit(rows, votes, settings, fuller, notes)
    return fit


def _fit(
    rows: TableFeatures,
    votes: Votes,
    settings: RatingsOptions,
    specification: Specification,
    notes: list[str],
) -> RatingsFit:
    coding, levels = Coding(), len(votes.levels)
    parts = predictors_of(specification, coding, rows, levels)  # reads each column that it needs
    if settings.price is not None:
        rows.numbers(f"log({settings.price})")
    first, sets = alike(rows)
    cells, counts = rows.take(first), (sets @ votes.counts).toarray()
    items = coding.item_codes(cells)
    if len(cells) < len(rows):
        parts = predictors_of(specification, coding, cells, levels)
    outcome = outcome_of(specification, parts, counts, items)
    posterior = estimate_ratings(parts, outcome, settings)

    totals = np.bincount(items, counts.sum(axis=1))
    scores = {
        "count": totals.astype(np.int64),
        "outcome": np.bincount(items, counts @ votes.levels) / totals,
        "log_density": left_out(parts, posterior, outcome, items),
    }
    fields = shared_fields(rows, specification, coding, [*votes.notes, *notes])
    return RatingsFit(
        **fields | {"data": cells.frame()},
        posterior=posterior,
        levels=tuple(votes.levels),
        level_names=tuple(votes.labels),
        votes=pl.from_numpy(counts.astype(np.int64), orient="row"),
        left_out=pl.DataFrame(scores),
    )
