"""Fit a model of ratings, and rank and predict items with it."""

from typing import Any, ClassVar

import numpy as np
import polars as pl

from shelfwise.arrays import Floats, Ints
from shelfwise.posterior.answer import Answer
from shelfwise.posterior.draws import Posterior
from shelfwise.posterior.intervals import central, interval_columns
from shelfwise.ratings.leave_one_out import item_log_likelihood, leave_out
from shelfwise.ratings.model import specify
from shelfwise.ratings.options import RatingsOptions
from shelfwise.ratings.ranking import expected_rating, ranks
from shelfwise.ratings.votes import read_votes, without_unrated
from shelfwise.regression.coding import Coding
from shelfwise.regression.design import Design
from shelfwise.regression.estimation import OWN, Outcome, estimate
from shelfwise.regression.fit import RegressionFit, shared_fields
from shelfwise.regression.prediction import Predictor, averaging, chunks, even_noise, evenly
from shelfwise.regression.reading import columns_named, fitted_rows
from shelfwise.regression.specification import OrderedLogit
from shelfwise.regression.terms import ITEM
from shelfwise.sampling.latent.ordinal import OrdinalOutcome
from shelfwise.tables.table import Source, read_table

_RANKED_CELLS = 10_000_000  # items × draws
_LEFT_OUT_CELLS = 1_000_000  # rows × draws


class RatingsFit(RegressionFit):
    analysis: ClassVar[str] = "ratings"
    scored_by: ClassVar[str] = "leave-one-item-out"

    options: RatingsOptions
    levels: tuple[float, ...]  # the value of each rating
    items: pl.DataFrame  # in file order: count, observed, rating and rank

    def predict(self, items: Source) -> pl.DataFrame:
        """The expected rating of items that may have no votes yet."""
        return self.answer(items).values["predictions"]

    def answer(self, predict: Source | None = None) -> Answer:
        values, notes = {"items": self.items, "elpd_loo": self.elpd_loo}, list[str]()
        if predict is not None:
            values["predictions"], notes = self._predict(predict)
        return Answer(self.analysis, self, values, tuple(notes))

    def _predict(self, items: Source) -> tuple[pl.DataFrame, list[str]]:
        raters = [self.options.rater] if self.options.rater else []
        features, notes = self.new_rows(items, ignored=raters)
        terms = [t for t in self.specification.terms if getattr(t, "group", None) not in raters]
        predictor = Predictor(Design.of(terms, self.coding, features), self.posterior)
        cutpoints = self.posterior.effects[OWN].flat
        noise, parts = even_noise(len(cutpoints), self.options.seed), []
        for rows in chunks(len(features), len(noise)):
            quality = predictor.mean(rows) + np.sqrt(predictor.unseen_variance(rows)) * noise
            parts.append(central(expected_rating(quality, cutpoints, np.array(self.levels)).T))
        ratings = interval_columns("rating", np.hstack(parts))
        return features.identities().with_columns(**ratings), notes


def fit_ratings(data: Source, **options: Any) -> RatingsFit:
    """Fit ratings to a table's columns. The options are those of `RatingsOptions`."""
    settings = RatingsOptions(**options)
    named = columns_named(settings, *settings.counts, settings.rating, settings.rater)
    whole = read_table(data, settings, named)
    kept = without_unrated(whole.filtered(), settings)
    features = fitted_rows(whole, kept, settings)
    counts, levels = read_votes(features.table, settings)

    specification, notes = specify(features, settings)
    coding = Coding()
    design = Design.of(specification.terms, coding, features)
    assert isinstance(specification.likelihood, OrderedLogit)
    prior = specification.likelihood.cutpoints
    outcome = OrdinalOutcome.of(counts, prior.mean, prior.sd)
    names = [f"cutpoint[{level}]" for level in range(1, len(levels))]
    reported = Outcome(outcome, names, lambda origin, cutpoints: cutpoints - origin)
    posterior = estimate([design], reported, settings)

    items = coding.item_codes(features)
    summary = _summarise_items(design, posterior, settings.rater, items, counts, levels)
    return RatingsFit(
        **shared_fields(features, specification, coding, notes),
        posterior=posterior,
        levels=levels,
        items=features.identities().unique("id", keep="first", maintain_order=True).hstack(summary),
        left_out=summary.select("count", outcome="observed").with_columns(
            log_density=_left_out(design, posterior, outcome, items)
        ),
    )


def _summarise_items(
    design: Design,
    posterior: Posterior,
    rater: str | None,
    items: Ints,
    counts: Floats,
    levels: Floats,
) -> pl.DataFrame:
    """An item's quality is the mean over its votes, as a rater of typical harshness would see it."""
    votes = counts.sum(axis=1)
    totals = np.bincount(items, votes)
    cutpoints = posterior.effects[OWN].flat
    draws = evenly(len(cutpoints), _RANKED_CELLS / len(totals), least=200)
    predictor = Predictor(design.without(rater), posterior, draws)
    quality = predictor.combined(averaging(items, votes))
    ratings = [
        central(expected_rating(quality[rows], cutpoints[draws], levels).T)
        for rows in chunks(*quality.shape)
    ]
    return pl.DataFrame(
        {
            "count": totals.astype(np.int64),
            "observed": np.bincount(items, counts @ levels) / totals,
            **interval_columns("rating", np.hstack(ratings)),
            **interval_columns("rank", central(ranks(quality).T).round().astype(np.int64)),
        }
    )


def _left_out(design: Design, posterior: Posterior, outcome: OrdinalOutcome, items: Ints) -> Floats:
    cutpoints = posterior.effects[OWN].flat.astype(float)
    draws = evenly(len(cutpoints), min(_LEFT_OUT_CELLS / len(items), 500), least=50)
    predictors = Predictor(design.without(ITEM), posterior, draws).mean().T
    if ITEM in posterior.effects:
        effects, sds = posterior.effects[ITEM].flat, posterior.at_kept(f"sd({ITEM})")
    else:
        effects = np.broadcast_to(0.0, (len(cutpoints), items.max() + 1))
        sds = np.zeros(len(cutpoints))
    log_likelihood = [
        item_log_likelihood(outcome, items, predictor, cutpoints[draw], effects[draw], sds[draw])
        for draw, predictor in zip(draws, predictors, strict=True)
    ]
    return leave_out(np.array(log_likelihood)) + np.bincount(items, outcome.log_orderings())
