"""What to do instead: other products and depths, within the prices that the panel has seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats
from shelfwise.choice.demand import interval_table
from shelfwise.choice.fit import ChoiceFit
from shelfwise.choice.market import Market
from shelfwise.posterior.intervals import Interval
from shelfwise.promotion.accounts import Accounts
from shelfwise.promotion.response import respond
from shelfwise.promotion.terms import Terms
from shelfwise.promotion.verdict import Verdict, effective_draws, verdict_of

_DEPTHS = np.r_[0.01, 0.025, 0.05, 0.075, 0.1, 0.125, np.arange(3, 20) / 20]
_USUAL_DEPTH = 0.1  # for comparing products, when the promotion is not a cut
_TINY = 1e-9


@dataclass(frozen=True)
class Action:
    """The best thing to do. With no `products`, it is to do nothing."""

    products: tuple[str, ...]
    depth: float  # of the regular price; negative for a rise
    expected_profit: float
    profit: Interval
    probability_pays: float | None
    on_edge: bool = False  # of the prices seen, so that going further might pay more
    as_proposed: bool = False
    fails_under: tuple[str, ...] = ()  # companion models by which it should not be run


def depth_curve(terms: Terms, fit: ChoiceFit, market: Market) -> pl.DataFrame:
    """Each own product alone, and the promoted ones together. The other terms stay as they are."""
    groups = list(np.eye(len(terms.names), dtype=bool)[terms.own & ~terms.off_shelf])
    if terms.promoted.sum() > 1 and terms.cuts.any():
        groups.append(terms.promoted)
    lowest, highest = fit.shelf["lowest_price", "highest_price"].to_numpy().T
    tables = [_curve(terms, fit, market, group, lowest, highest) for group in groups]
    return pl.concat(tables) if tables else pl.DataFrame()


def _curve(
    terms: Terms, fit: ChoiceFit, market: Market, group: Bools, lowest: Floats, highest: Floats
) -> pl.DataFrame:
    # How far each price falls for a unit of depth. A matching rival's must stay in range too.
    fall = terms.regular.prices - terms.at_depth(group, 1).offer.prices
    moves = fall > 0
    deepest = np.min((terms.prices - lowest)[moves] / fall[moves], initial=1) * moves.any()
    dearest = np.min((highest - terms.prices)[moves] / fall[moves], initial=1) * moves.any()
    ladder = [0.0, *_up_to(deepest)]
    if (terms.cuts < 0).any():
        ladder += [-depth for depth in _up_to(dearest)]
    if (group == terms.promoted).all() and -dearest < terms.depth < deepest:
        ladder.append(terms.depth)
    depths = np.unique(np.round(ladder, 10))

    deals = [terms.at_depth(group, depth) for depth in depths]
    profits = [Accounts(*one).profit for one in zip(deals, respond(market, deals), strict=True)]
    chains, bar = len(fit.posterior.draws), terms.promotion.confidence
    keys = {
        "product": " + ".join(terms.named(group)),
        "depth": depths,
        "price": [deal.offer.prices[group].mean() for deal in deals],
        "on_edge": (depths != 0) & ((depths > deepest - _TINY) | (depths < _TINY - dearest)),
        "expected_profit": np.mean(profits, axis=1),
        "probability_pays": np.mean(np.array(profits) > 0, axis=1),
        "verdict": [verdict_of(one, effective_draws(one, chains), bar) for one in profits],
    }
    return interval_table(keys, profit=np.array(profits).T)


def _up_to(edge: float) -> list[float]:
    return [*_DEPTHS[edge - 0.004 > _DEPTHS], edge] if edge > _TINY else []


def best_action(
    curve: pl.DataFrame, proposal: Accounts, verdict: Verdict, fit: ChoiceFit
) -> Action:
    """The highest expected profit among doing nothing and all that clearly pass the bar."""
    terms, profit = proposal.terms, proposal.profit
    actions = [Action((), 0.0, 0.0, Interval(0.0, 0.0, 0.0), None)]
    for row in curve.filter(verdict="run").iter_rows(named=True) if curve.height else ():
        name = row["product"]
        products = [name] if name in terms.names else terms.named(terms.promoted)
        actions.append(_action(tuple(products), row))
    lowest, highest = fit.shelf["lowest_price", "highest_price"].to_numpy().T
    prices, moved = terms.offer.prices, terms.cuts != 0
    is_seen = ((prices > lowest * (1 - _TINY)) & (prices < highest * (1 + _TINY)))[moved].all()
    if verdict == "run" and is_seen:
        products, depth = terms.named(terms.promoted), terms.depth
        changes_only_shelf = not (terms.cuts.any() or terms.support)
        # It takes the place of its twin on the curve, which may rest on fewer draws.
        twins = [
            action
            for action in actions
            if np.allclose(action.depth * terms.regular.prices * terms.promoted, terms.cuts)
            and (action.products == tuple(products) or (action.products and changes_only_shelf))
        ]
        pays, on_edge = float((profit > 0).mean()), any(twin.on_edge for twin in twins)
        actions = [action for action in actions if action not in twins]
        actions.append(
            Action(tuple(products), depth, profit.mean(), Interval.of(profit), pays, on_edge, True)
        )
    return max(actions, key=lambda action: action.expected_profit)


def _action(products: tuple[str, ...], row: dict[str, Any]) -> Action:
    profit = Interval(row["profit"], row["profit_low"], row["profit_high"])
    figures = row["expected_profit"], profit, row["probability_pays"], row["on_edge"]
    return Action(products, row["depth"], *figures)


def share_for_cost(terms: Terms, fit: ChoiceFit, market: Market) -> pl.DataFrame:
    """The same depth off each product in turn, rivals' too. It needs no margins."""
    depth = terms.depth if terms.depth > 0 else _USUAL_DEPTH
    plain = terms.price_alone()
    plain = replace(plain, promotion=plain.promotion.replace(carry_over=0))
    priced = terms.prices > 0
    deals = [plain.at_depth(one, depth) for one in np.eye(len(priced), dtype=bool)[priced]]
    books = [Accounts(*one) for one in zip(deals, respond(market, deals), strict=True)]
    cost = np.column_stack([book.sales @ book.terms.cuts for book in books])
    extra = np.column_stack([book.gain @ book.terms.promoted for book in books])
    prices = terms.prices * (1 - depth)
    keys = {
        "name": terms.named(priced),
        "own": terms.own[priced],
        "depth": depth,
        "price": prices[priced],
        "extrapolated": (prices < fit.shelf["lowest_price"].to_numpy())[priced],
    }
    return interval_table(
        keys,
        share_gain=np.column_stack([book.share_gain for book in books]),
        cost=cost,
        cost_per_extra_purchase=cost / extra.clip(min=1e-100),
    ).sort("cost_per_extra_purchase", maintain_order=True)
