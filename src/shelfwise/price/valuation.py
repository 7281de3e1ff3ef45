"""Value rows: new ones from the posterior's draws, and fitted items from the other items alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from shelfwise.arrays import Floats, Ints
from shelfwise.posterior.draws import Posterior
from shelfwise.price.model import DF, log_prices, spread_design
from shelfwise.price.predictive import NORMAL_DF, Predictive, draw_moments, log_density
from shelfwise.regression.coding import UNSEEN, Coding
from shelfwise.regression.design import Design
from shelfwise.regression.estimation import RESIDUAL
from shelfwise.regression.features import Features
from shelfwise.regression.prediction import ALL, Predictor, chunks, even_noise, evenly
from shelfwise.regression.specification import Specification
from shelfwise.sampling.latent.leave_out import ItemsLeftOut
from shelfwise.sampling.latent.student import row_scales

_LEFT_OUT_CELLS = 250_000  # rows × draws: many rows pin the scales down, so few draws serve
_NEW_CELLS = 10_000_000


@dataclass(frozen=True)
class Valuation:
    predictive: Predictive
    steps: Floats  # row, step: a typical log price, then what each source adds to it


@dataclass(frozen=True)
class Valuer:
    specification: Specification
    coding: Coding
    posterior: Posterior
    fitted: Features

    @cached_property
    def design(self) -> Design:
        return Design.of(self.specification.terms, self.coding, self.fitted)

    @cached_property
    def _step_of(self) -> Ints:
        """For each effect. The intercept is in step 0."""
        steps = [None, *self.design.sources]
        sizes = [len(block.labels) for block in self.design.blocks]
        return np.repeat([steps.index(block.source) for block in self.design.blocks], sizes)

    def _from_typical(self, parts: Floats, effects: Floats) -> Floats:
        """Measure each source's part from its mean over the fitted rows."""
        averages = np.bincount(self._step_of, self._average_row * effects, parts.shape[1])
        steps = parts - averages
        steps[:, 0] += averages.sum()
        return steps

    @cached_property
    def _average_row(self) -> Floats:
        return self.design.matrix.sum(axis=0) / self.design.rows

    def _df(self, draws: Ints) -> Floats:
        heavy = DF in self.posterior.names
        return self.posterior.at_kept(DF)[draws] if heavy else np.full(len(draws), NORMAL_DF)

    def _scales(self, spread: Predictor, draws: Ints, rows: slice = ALL) -> Floats:
        """Of the errors, shaped (row, draw)."""
        typical, log_spread = self.posterior.at_kept(RESIDUAL)[draws], spread.mean(rows)
        if DF not in self.posterior.names:
            return typical + log_spread
        noise = even_noise(len(draws), self.fitted.options.seed)
        return row_scales(typical, log_spread + np.sqrt(spread.unseen_variance(rows)) * noise)

    def _predictors(self, rows: Features, draws: Ints) -> tuple[Predictor, Predictor]:
        centre = (
            self.design
            if rows is self.fitted
            else Design.of(self.specification.terms, self.coding, rows)
        )
        spread = spread_design(self.specification, self.coding, rows)
        return Predictor(centre, self.posterior, draws), Predictor(spread, self.posterior, draws)

    def value(self, rows: Features) -> Valuation:
        """Of rows in another file. One with a fitted item's id is valued without that item."""
        draws = evenly(self.posterior.kept_draws, _NEW_CELLS / len(rows), least=200)
        centre, spread = self._predictors(rows, draws)
        moments = np.empty((5, len(rows)))
        for some in chunks(len(rows), len(draws)):
            mean, scales = centre.mean(some), self._scales(spread, draws, some)
            variance = np.zeros_like(mean) + centre.unseen_variance(some)
            moments[:, some] = draw_moments(mean, variance, scales, self._df(draws)).mean(axis=2)
        effects = centre.effects.mean(axis=1, dtype=float)
        by_step = sparse.csr_array((effects, (np.arange(len(effects)), self._step_of)))
        steps = self._from_typical((centre.matrix @ by_step).toarray(), effects)

        known = np.flatnonzero(self.coding.item_codes(rows) != UNSEEN)
        if len(known):
            moments[:, known], steps[known], _ = self._leave_out(rows.take(known))
        return Valuation(Predictive.matching(moments), steps)

    def value_fitted(self) -> tuple[Valuation, Floats]:
        """Each fitted row from all the other items, and its log density so."""
        moments, steps, log_densities = self._leave_out()
        return Valuation(Predictive.matching(moments), steps), log_densities

    def _leave_out(self, rows: Features | None = None) -> tuple[Floats, Floats, Floats]:
        """Moments, steps and log densities of the fitted rows, or of other `rows` of those items.

        Given the scales and the t's mixing weights leaving an item out is exact. Importance
        weights then take it out of those too.
        """
        count, items = len(self.fitted), self.coding.item_codes(self.fitted)
        draws = evenly(self.posterior.kept_draws, min(_LEFT_OUT_CELLS / count, 400), least=16)
        centre, spread = self._predictors(self.fitted, draws)
        fitted, scales = centre.mean().T, self._scales(spread, draws).T
        matrix, owners, shown = self.design.matrix, items, slice(0, count)
        new_scales, unseen = scales, np.zeros((len(draws), 1))
        if rows is not None:
            centre, spread = self._predictors(rows, draws)
            matrix, shown = sparse.vstack([matrix, centre.matrix], "csr"), slice(count, None)
            owners = np.concatenate([items, self.coding.item_codes(rows)])
            new_scales, unseen = (
                self._scales(spread, draws).T,
                unseen + np.transpose(centre.unseen_variance()),
            )

        others = ItemsLeftOut(
            matrix, self.design.prior(), owners, np.unique(owners[shown]), self._step_of
        )
        values, padding = log_prices(self.fitted), (0, len(owners) - count)
        sds = np.reshape(
            [self.posterior.at_kept(name)[draws] for name in self.design.scales], (-1, len(draws))
        )
        rng, average, surprise = (
            np.random.default_rng(self.fitted.options.seed),
            _Average(),
            _Average(),
        )
        with threadpool_limits(1):
            for draw, df in enumerate(self._df(draws)):
                weights = scales[draw] ** -2
                if df < NORMAL_DF:
                    squares = (values - fitted[draw]) ** 2 * weights
                    weights = weights * rng.chisquare(df + 1, count) / (df + squares)
                parts, variance, effects = others.given(
                    sds[:, draw], np.pad(values, padding), np.pad(weights, padding)
                )
                mean = parts.sum(axis=1)
                log_weights = -log_density(
                    values - mean[:count], variance[:count], scales[draw], df
                )
                surprise.add(np.zeros((0, count)), log_weights)
                by_item = np.bincount(items, log_weights) / np.bincount(items)
                moments = draw_moments(
                    mean[shown], variance[shown] + unseen[draw], new_scales[draw], df
                )
                steps = self._from_typical(parts[shown], effects)
                average.add(np.vstack([moments, steps.T]), by_item[owners[shown]])
        return average.mean[:5], average.mean[5:].T, np.log(len(draws)) - surprise.log_weight


class _Average:
    """A running mean with a log weight for each column, so that no draw need be kept."""

    def __init__(self) -> None:
        self.mean, self.log_weight = np.zeros((1, 1)), np.full(1, -np.inf)

    def add(self, values: Floats, log_weights: Floats) -> None:
        self.log_weight = np.logaddexp(self.log_weight, log_weights)
        self.mean = self.mean + (values - self.mean) * np.exp(log_weights - self.log_weight)
