"""A fit's votes, predictors and draws: what every answer about ratings starts from."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from shelfwise.arrays import Floats, Ints
from shelfwise.ratings.model import outcome_of, predictors_of
from shelfwise.ratings.options import RatingsOptions
from shelfwise.ratings.ranking import summarise
from shelfwise.ratings.shares import Leniency, Shares
from shelfwise.ratings.votes import alike
from shelfwise.regression.design import Design
from shelfwise.regression.features import Features
from shelfwise.regression.fit import RegressionFit
from shelfwise.regression.prediction import Predictor, averaging, chunks, evenly
from shelfwise.regression.specification import Ordered
from shelfwise.sampling.latent.ordinal import OrdinalOutcome

CELLS = 10_000_000  # rows × draws in one answer


class Rated(RegressionFit):
    """A row of `data` stands for all of an item's votes that the model cannot tell apart."""

    options: RatingsOptions
    levels: tuple[float, ...]  # the value of each rating
    level_names: tuple[str, ...]
    votes: pl.DataFrame  # for each row of `data`, the count at each level

    @cached_property
    def counts(self) -> Floats:
        return self.votes.to_numpy(order="c").astype(float)

    @cached_property
    def to_items(self) -> sparse.csr_array:
        """Takes rows to each item's mean over its votes."""
        return averaging(self.item_codes, self.counts.sum(axis=1))

    @cached_property
    def parts(self) -> list[Design]:
        return predictors_of(self.specification, self.coding, self.features, len(self.levels))

    @cached_property
    def outcome(self) -> OrdinalOutcome:
        return outcome_of(self.specification, self.parts, self.counts, self.item_codes)

    @cached_property
    def without_raters(self) -> tuple[Features, sparse.csr_array]:
        """The rows that differ in more than their rater, and weights that take them to items."""
        first, sets = alike(self.features, self.options.rater)
        votes = sets @ self.counts.sum(axis=1)
        return self.features.take(first), averaging(self.item_codes[first], votes)

    @cached_property
    def draws(self) -> Ints:
        """The kept draws behind each item's rating."""
        return evenly(self.posterior.kept_draws, CELLS / len(self.without_raters[0]), least=200)

    def shares_of(self, rows: Features, draws: Ints) -> Shares:
        """If raters like those in the data voted, whoever the rows name."""
        rater, likelihood = self.options.rater, self.specification.likelihood
        assert isinstance(likelihood, Ordered)
        terms, spread = (
            tuple(term for term in given if not rater or getattr(term, "group", None) != rater)
            for given in (self.specification.terms, likelihood.spread)
        )
        general = self.specification.replace(
            terms=terms, likelihood=likelihood.replace(spread=spread)
        )
        parts = predictors_of(general, self.coding, rows, len(self.levels))
        return Shares(parts, self.posterior, self.outcome, draws, self.options.seed, self._leniency)

    @cached_property
    def _leniency(self) -> Leniency | None:
        rater = self.options.rater
        if rater not in self.design.sources:
            return None
        codes = self.coding.codes(str(rater), self.features)
        first = np.unique(codes, return_index=True)[1]
        weights = np.bincount(codes, self.counts.sum(axis=1)) / self.counts.sum()
        predictor = Predictor(self.design.only(rater), self.posterior)
        mean, square = np.zeros((2, self.posterior.kept_draws))
        for some in chunks(len(first), len(mean)):
            effects = predictor.mean(first[some])
            mean, square = mean + weights[some] @ effects, square + weights[some] @ effects**2
        return Leniency(mean, np.sqrt(np.maximum(square - mean**2, 0)))

    @cached_property
    def item_shares(self) -> Shares:
        return self.shares_of(self.without_raters[0], self.draws)

    @cached_property
    def summary(self) -> tuple[pl.DataFrame, Floats]:
        return summarise(self.item_shares.averaged(self.without_raters[1]), np.array(self.levels))

    @property
    def rating_draws(self) -> Floats:
        """Each item's expected rating, shaped (item, draw)."""
        return self.summary[1]

    @cached_property
    def _typical_row(self) -> sparse.csr_array:
        return sparse.csr_array(self.without_raters[1].mean(axis=0)[None])

    def typical_rating(self, gain: Floats) -> Floats:
        """Of a typical item whose quality is raised by `gain`: rows by evenly chosen draws."""
        draws, shares = evenly(self.posterior.kept_draws, gain.shape[1]), self.item_shares
        if len(draws) != len(self.draws):
            shares = self.shares_of(self.without_raters[0], draws)
        parts = np.array([each.combined(self._typical_row) for each in shares.predictors])
        raised = np.eye(len(parts), 1)[:, :, None]
        ratings = [
            np.tensordot(self.levels, shares.given(parts + raised * gain[some]), 1)
            for some in chunks(len(gain), len(draws) * len(self.levels))
        ]
        return np.vstack(ratings)

    def in_stars(self, gain: Floats) -> Floats:
        """What a gain in quality adds to a typical item's rating."""
        ratings = self.typical_rating(np.vstack([np.zeros(gain.shape[1]), gain]))
        return ratings[1:] - ratings[0]
