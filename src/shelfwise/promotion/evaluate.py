"""Will this promotion pay?"""

import math
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.choice.fit import ChoiceFit
from shelfwise.choice.offers import extrapolations
from shelfwise.errors import InputError
from shelfwise.posterior.answer import Answer
from shelfwise.posterior.intervals import Interval, central, interval_columns
from shelfwise.promotion.options import Promotion
from shelfwise.promotion.response import Response, respond
from shelfwise.promotion.terms import Terms
from shelfwise.sampling.convergence import assess

Verdict = Literal["run", "do not run", "too close to call"]
_CLEAR_MARGIN = 2  # Monte Carlo errors between the chance of a profit and the user's bar
_FORGOTTEN = 0.05  # of the dip in a reference price


@dataclass(frozen=True, repr=False)
class Evaluation:
    """An interval is None where its ratio has no meaning, as with a cut of 0."""

    promotion: Promotion
    fit: ChoiceFit
    verdict: Verdict | None
    probability_pays: float | None
    profit: Interval
    break_even_margin: Interval | None
    share_gain: Interval
    cannibalised: Interval | None
    carry_over: Interval
    growth_needed: Interval | None
    category_growth: Interval | None  # None unless buying nothing is a choice
    promoted: tuple[str, ...]
    terms: pl.DataFrame  # of each own product, in money and as shares of its regular price
    switching: pl.DataFrame  # name, own, share_change, lift
    profit_draws: Floats
    notes: tuple[str, ...]

    @property
    def warnings(self) -> list[str]:
        return [*self.fit.warnings, *self.notes]

    def answer(self) -> Answer:
        values = {
            "verdict": self.verdict,
            "probability_pays": self.probability_pays,
            "profit": self.profit,
            "break_even_margin": self.break_even_margin,
            "share_gain": self.share_gain,
            "cannibalised": self.cannibalised,
            "carry_over": self.carry_over,
            "growth_needed": self.growth_needed,
            "category_growth": self.category_growth,
            "own": self.terms["name"].to_list(),
            "promoted": list(self.promoted),
            "terms": self.terms,
            "volume": self.promotion.volume,
            "carry_over_trips": self.promotion.carry_over,
            "confidence": self.promotion.confidence,
            "equal_weights": self.promotion.equal_weights,
            "switching": self.switching,
            "products": self.fit.products,
        }
        return Answer("promo", self.fit, values, self.notes, {"profit_draws": self.profit_draws})

    def __repr__(self) -> str:
        profit = self.profit
        return (
            f"<Evaluation: {self.verdict or 'no verdict'}; profit {profit.median:,.0f} "
            f"({profit.low:,.0f} to {profit.high:,.0f})>"
        )


def evaluate(promotion: Promotion, fit: ChoiceFit) -> Evaluation:
    """Work out the promotion's profit for every household, in each kept draw of the fit."""
    if not isinstance(fit, ChoiceFit):
        raise InputError(f"A promotion needs a fit of choices, not a {type(fit).__name__}.")
    terms = Terms.of(promotion, fit.shelf["name"].to_list(), fit.shelf["regular_price"].to_numpy())
    shoppers = fit.market(promotion.equal_weights).shoppers(fit.offer().attributes)
    response = respond(shoppers, terms.cuts, promotion.carry_over)
    promoted, other_own = terms.promoted, terms.own & ~terms.promoted

    extra = response.gain + response.later
    promoted_share = (response.regular + response.gain)[:, promoted]
    given_away = promoted_share @ terms.cuts[promoted]
    # The volume counts purchases, and some trips may end in none.
    sold = ~np.isnan(terms.prices)
    buying = response.regular[:, sold].sum(axis=1)
    profit = (extra @ terms.margins - given_away) / buying
    share_gain = response.gain[:, promoted].sum(axis=1)
    deal_margin = (
        promoted_share @ (terms.margins - terms.cuts)[promoted] / promoted_share.sum(axis=1)
    )

    probability = float((profit > 0).mean()) if fit.responds_to_price else None
    verdict = None
    if probability is not None and fit.converged:
        verdict = _verdict(profit.reshape(len(fit.posterior.draws), -1), promotion.confidence)
    return Evaluation(
        promotion=promotion,
        fit=fit,
        verdict=verdict,
        probability_pays=probability,
        profit=Interval.of(promotion.volume * profit),
        break_even_margin=_ratio(
            given_away - extra[:, other_own] @ terms.margins[other_own],
            extra[:, promoted].sum(axis=1),
        ),
        share_gain=Interval.of(share_gain),
        cannibalised=_ratio((-response.gain[:, other_own]).sum(axis=1), share_gain),
        carry_over=Interval.of(response.later[:, terms.own].sum(axis=1)),
        growth_needed=_ratio(np.maximum(-profit, 0), deal_margin),
        category_growth=None if sold.all() else _ratio(response.gain[:, sold].sum(axis=1), buying),
        promoted=tuple(compress(terms.names, promoted)),
        terms=terms.table(),
        switching=_switching(terms, response),
        profit_draws=promotion.volume * profit,
        notes=_cautions(terms, fit, promotion.carry_over),
    )


def _verdict(profit: Floats, confidence: float) -> Verdict:
    """From draws shaped (chain, draw)."""
    pays = (profit > 0).mean()
    if 0 < pays < 1:
        effective = max(assess(profit[:, :, None]).bulk_ess[0], 1)
        error = math.sqrt(confidence * (1 - confidence) / min(effective, profit.size))
        if abs(pays - confidence) < _CLEAR_MARGIN * error:
            return "too close to call"
    return "run" if pays >= confidence else "do not run"


def _ratio(numerator: Floats, denominator: Floats) -> Interval | None:
    """None unless the denominator is positive in nearly every draw."""
    positive = denominator > 1e-12
    if positive.mean() < 0.95:
        return None
    return Interval.of(numerator[positive] / denominator[positive])


def _switching(terms: Terms, response: Response) -> pl.DataFrame:
    """A lift above 1 means that a product loses more than its size alone implies."""
    others = ~terms.promoted
    lost, held = response.gain[:, others], response.regular[:, others]
    lifts = np.full((3, len(others)), np.nan)
    if terms.cuts.any():
        with np.errstate(divide="ignore", invalid="ignore"):
            lift = lost / lost.sum(axis=1, keepdims=True) * held.sum(axis=1, keepdims=True) / held
            lifts[:, others] = central(lift)
    columns = interval_columns("share_change", central(response.gain))
    columns |= interval_columns("lift", lifts)
    return pl.DataFrame({"name": terms.names, "own": terms.own} | columns, nan_to_null=True)


def _cautions(terms: Terms, fit: ChoiceFit, later_trips: int) -> tuple[str, ...]:
    notes = []
    if fit.pooled:
        notes.append(
            "A pooled model can give the opposite verdict with full confidence. Decide on the fit "
            "without --pooled."
        )
    if terms.own.all():
        notes.append(
            "Every product in the panel is your own, so the cut has no rival to win sales from."
        )
    memory = fit.options.memory
    if fit.remembered is not None and memory**later_trips > _FORGOTTEN:
        needed = math.ceil(math.log(_FORGOTTEN) / math.log(memory)) if memory else 1
        notes.append(
            f"The cut is still remembered after {later_trips} later trips, so part of its cost is "
            f"not counted. Use --carry-over {needed} or more."
        )
    return (*notes, *extrapolations(fit.shelf, terms.prices - terms.cuts))
