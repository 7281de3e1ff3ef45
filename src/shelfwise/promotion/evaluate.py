"""Will this promotion pay?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.choice.demand import interval_table
from shelfwise.choice.fit import ChoiceFit
from shelfwise.choice.market import Market
from shelfwise.choice.offers import extrapolations
from shelfwise.choice.sensitivity import leaning_profit
from shelfwise.errors import InputError
from shelfwise.posterior.answer import Answer
from shelfwise.posterior.intervals import Interval
from shelfwise.promotion import evidence, search, thresholds
from shelfwise.promotion.accounts import Accounts, has_one_sign
from shelfwise.promotion.cautions import cautions, outside_model
from shelfwise.promotion.options import Promotion
from shelfwise.promotion.reading import read_terms
from shelfwise.promotion.response import market_for, respond
from shelfwise.promotion.robustness import Robustness, check_models
from shelfwise.promotion.targeting import Targeting, target
from shelfwise.promotion.terms import Terms
from shelfwise.promotion.verdict import Verdict, chance_error, effective_draws, verdict_of


@dataclass(frozen=True, repr=False)
class Evaluation:
    """An interval is None where its ratio has no meaning, as with a cut of 0.

    `depth_curve`, `best`, `share_for_cost`, `targeting` and `robustness` work through further
    scenarios, when they are first read. The rest costs next to nothing.
    """

    fit: ChoiceFit
    market: Market
    accounts: Accounts
    effective_draws: float

    @property
    def promotion(self) -> Promotion:
        return self.accounts.terms.promotion

    @property
    def verdict(self) -> Verdict | None:
        if not (self.fit.responds_to_price and self.fit.converged):
            return None
        return verdict_of(self.profit_draws, self.effective_draws, self.promotion.confidence)

    @property
    def probability_pays(self) -> float | None:
        return float((self.profit_draws > 0).mean()) if self.fit.responds_to_price else None

    @property
    def profit_draws(self) -> Floats:
        return self.accounts.profit

    @property
    def profit(self) -> Interval:
        return Interval.of(self.profit_draws)

    @property
    def expected_profit(self) -> float:
        return float(self.profit_draws.mean())

    @property
    def break_even_margin(self) -> Interval | None:
        ties = thresholds.levers(self.accounts)["margin"].ties()
        return None if ties is None else Interval.of(ties)

    @property
    def share_gain(self) -> Interval:
        return Interval.of(self.accounts.share_gain)

    @property
    def cannibalised(self) -> Interval | None:
        terms, gain = self.accounts.terms, self.accounts.share_gain
        lost = (-self.accounts.share_change[:, terms.own & ~terms.promoted]).sum(axis=1)
        return Interval.of(lost / gain + 0.0) if has_one_sign(gain) else None

    @property
    def carry_over(self) -> Interval:
        later = self.accounts.response.later
        return Interval.of(later[:, :, self.accounts.terms.own].sum(axis=(1, 2)))

    @property
    def growth_needed(self) -> Interval | None:
        ties = thresholds.levers(self.accounts)["category_growth"].ties()
        return None if ties is None else Interval.of(ties.clip(min=0))

    @property
    def category_growth(self) -> Interval | None:
        """None unless buying nothing is a choice."""
        sold = self.accounts.terms.sold
        growth = self.accounts.gain[:, sold].sum(axis=1) / self.promotion.volume
        return None if sold.all() else Interval.of(growth)

    @property
    def promoted(self) -> tuple[str, ...]:
        return tuple(self.accounts.terms.named(self.accounts.terms.promoted))

    @property
    def terms(self) -> pl.DataFrame:
        """Of each own product, in money and as shares of its regular price."""
        return self.accounts.terms.table()

    @property
    def breakdown(self) -> pl.DataFrame:
        """Where the money goes: `part`, `product`, its `expected` amount and its interval."""
        return self.accounts.breakdown()

    @property
    def carry_over_decay(self) -> pl.DataFrame:
        return self.accounts.decay()

    @property
    def switching(self) -> pl.DataFrame:
        return self.accounts.switching()

    @property
    def what_it_takes(self) -> pl.DataFrame:
        """The value of each lever that would break even, and that would clear the bar."""
        return thresholds.what_it_takes(self.accounts)

    @cached_property
    def depth_curve(self) -> pl.DataFrame:
        self._needs_verdict()
        return search.depth_curve(self.accounts.terms, self.fit, self.market)

    @cached_property
    def best(self) -> search.Action:
        best = search.best_action(self.depth_curve, self.accounts, self._needs_verdict(), self.fit)
        if not best.products or self.fit.companions is None:
            return best
        terms, chosen = self.accounts.terms, self
        if not best.as_proposed:
            terms = terms.at_depth(np.isin(terms.names, best.products), best.depth)
            chosen = _evaluated(terms, self.fit, self.market)
        return replace(best, fails_under=chosen.robustness.dissent if chosen.robustness else ())

    @cached_property
    def share_for_cost(self) -> pl.DataFrame:
        self._needs_verdict()
        return search.share_for_cost(self.accounts.terms, self.fit, self.market)

    @cached_property
    def targeting(self) -> Targeting | None:
        """None unless the promotion is a cut, which a coupon could give."""
        self._needs_verdict()
        terms = self.accounts.terms
        is_cut = terms.cuts.any() and terms.cuts.min() >= 0
        return target(terms, self.fit, self.market) if is_cut else None

    @cached_property
    def robustness(self) -> Robustness | None:
        """None unless the fit has companions."""
        self._needs_verdict()
        return check_models(self.accounts, self.effective_draws, self.fit, self.market)

    @property
    def notes(self) -> tuple[str, ...]:
        notes = list(cautions(self.accounts.terms, self.fit))
        if self.verdict is not None:
            notes += leaning_profit(self.fit, self.profit_draws, self.promotion.confidence)
        return tuple(notes)

    @property
    def warnings(self) -> list[str]:
        return [*self.fit.warnings, *self.notes]

    def answer(self, brief: bool = False) -> Answer:
        """A brief answer leaves out all that needs more than the one scenario."""
        values = self._figures() | self._echo()
        drawn: dict[str, Any] = {"profit_draws": self.profit_draws}
        if not brief:
            values |= self._context()
            if self.verdict is not None:
                values |= self._advice()
                drawn["chance_curves"] = thresholds.chance_curves(self.accounts)
        return Answer("promo", self.fit, values, self.notes, drawn)

    def charts(self) -> Mapping[str, Any]:
        """Those of its `answer`."""
        return self.answer().charts()

    def _repr_html_(self) -> str:
        return self.answer()._repr_html_()

    def _figures(self) -> dict[str, Any]:
        pays = self.probability_pays
        names = (
            "verdict probability_pays profit expected_profit break_even_margin share_gain "
            "cannibalised carry_over growth_needed category_growth breakdown carry_over_decay "
            "switching what_it_takes"
        )
        return {name: getattr(self, name) for name in names.split()} | {
            "probability_error": None if pays is None else chance_error(pays, self.effective_draws),
            "extrapolated": bool(extrapolations(self.fit.shelf, self.accounts.terms.offer.prices)),
            "scenario_draws": len(self.profit_draws),
        }

    def _echo(self) -> dict[str, Any]:
        terms, promotion = self.accounts.terms, self.promotion
        given = (
            "volume promoted_trips confidence retailer_funding pass_through fixed_cost support "
            "weigh_by_trips equal_weights"
        )
        matched = zip(terms.names, terms.matched.tolist(), strict=True)
        return {name: getattr(promotion, name) for name in given.split()} | {
            "carry_over_trips": promotion.carry_over,
            "own": terms.named(terms.own),
            "promoted": list(self.promoted),
            "rival_match": {name: part for name, part in matched if part},
            "off_shelf": terms.named(terms.off_shelf),
            "terms": self.terms,
        }

    def _context(self) -> dict[str, Any]:
        terms, fit = self.accounts.terms, self.fit
        supplied = self.promotion.regular_prices
        return {
            "products": fit.products_at(terms.regular) if supplied else fit.products,
            "regular_prices": evidence.regular_prices(terms, fit),
            "price_history": evidence.of_promoted(fit.prices_seen, terms),
            "price_bands": evidence.of_promoted(fit.price_bands, terms),
            "price_support": evidence.price_support(terms, fit),
            "outside_model": outside_model(terms, fit),
        }

    def _advice(self) -> dict[str, Any]:
        values: dict[str, Any] = {"best": self.best, "share_for_cost": self.share_for_cost}
        if self.depth_curve.height:
            values["depth_curve"] = self.depth_curve
        if self.targeting is not None:
            keys = "targeting", "target_segments", "target_households"
            values |= dict(zip(keys, self.targeting, strict=True))
        if self.robustness is not None and self.fit.companions is not None:
            values["models"], sample = self.robustness.models, self.fit.companions.sample
            values["models_sample"] = len(sample) if sample else None
            if self.robustness.pooled_breakdown is not None:
                values["pooled_breakdown"] = self.robustness.pooled_breakdown
        return values

    def _needs_verdict(self) -> Verdict:
        if (verdict := self.verdict) is None:
            raise InputError(f"This fit gives no advice. {self.fit.warnings[0]}")
        return verdict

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
    names, medians = fit.shelf["name"].to_list(), fit.shelf["regular_price"].to_numpy()
    terms = read_terms(promotion, names, medians, fit.attributes, fit.offer().attributes)
    evidence.check_support(terms, fit)
    return _evaluated(terms, fit, market_for(promotion, fit))


def _evaluated(terms: Terms, fit: ChoiceFit, market: Market) -> Evaluation:
    accounts = Accounts(terms, *respond(market, [terms], each_trip=True))
    effective = effective_draws(accounts.profit, len(fit.posterior.draws))
    return Evaluation(fit, market, accounts, effective)


def compare_promotions(promotions: Mapping[str, Promotion], fit: ChoiceFit) -> pl.DataFrame:
    """A row for each `scenario`, with its verdict, chance of paying and profit."""
    if not promotions:
        raise InputError("A comparison needs at least one promotion.")
    results = [evaluate(promotion, fit) for promotion in promotions.values()]
    keys = {
        "scenario": list(promotions),
        "verdict": pl.Series([result.verdict for result in results], dtype=pl.String),
        "probability_pays": pl.Series([one.probability_pays for one in results], dtype=pl.Float64),
    }
    return interval_table(keys, profit=np.column_stack([one.profit_draws for one in results]))
