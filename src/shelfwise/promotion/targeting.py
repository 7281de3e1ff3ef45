"""Whom to target: the cut as a coupon, for the households or segments on whom it pays.

They are chosen on half of the chains and valued on the other half. Valuing them on the draws that
chose them would count the luck of those draws as profit.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from shelfwise.arrays import Bools, Floats
from shelfwise.choice.demand import interval_table
from shelfwise.choice.fit import ChoiceFit
from shelfwise.choice.market import Market
from shelfwise.promotion.accounts import Accounts
from shelfwise.promotion.response import household_profits
from shelfwise.promotion.terms import Terms
from shelfwise.promotion.verdict import effective_draws, verdict_of

EVERYONE, HOUSEHOLDS, LAST_PURCHASE = "everyone", "purchase history", "last purchase"


class Targeting(NamedTuple):
    rules: pl.DataFrame  # each way to choose, with the profit of a coupon for those chosen
    segments: pl.DataFrame  # the profit of a coupon for each alone, before the fixed cost
    households: pl.DataFrame


def target(terms: Terms, fit: ChoiceFit, market: Market) -> Targeting:
    coupon = terms.price_alone()
    profits, response = household_profits(market, coupon)
    chains = len(fit.posterior.draws)
    half = len(profits) // chains * (chains // 2)
    expected = profits[:half].mean(axis=0)
    scale = Accounts(coupon, response).households[half:, None]
    worth = profits[half:] * market.drawn_weights[half:] * scale  # draw, household
    weights = market.weights / market.weights.sum()

    groups = _segments(terms, fit, market)
    pays = {key: bool(expected[members] @ weights[members] > 0) for key, members in groups.items()}
    rules: dict[str, Bools] = {EVERYONE: np.ones(len(weights), bool), HOUSEHOLDS: expected > 0}
    for (trait, segment), members in groups.items():
        rules[trait] = rules.get(trait, np.zeros_like(members)) | (members & pays[trait, segment])

    def describe(chosen: list[Bools]) -> tuple[dict[str, object], Floats]:
        masks = np.array(chosen, float).T
        return {
            "households": masks.sum(axis=0).astype(int),
            "reach": weights @ masks,
        }, worth @ masks

    sizes, gains = describe(list(rules.values()))
    gains -= terms.promotion.fixed_cost * np.array([chosen.any() for chosen in rules.values()])
    bar, used = terms.promotion.confidence, chains - chains // 2
    judged = {
        "expected_profit": gains.mean(axis=0),
        "probability_pays": (gains > 0).mean(axis=0),
        "verdict": [verdict_of(gain, effective_draws(gain, used), bar) for gain in gains.T],
    }
    segment_sizes, segment_gains = describe(list(groups.values()))
    traits, labels = zip(*groups, strict=True)
    named = {"trait": traits, "segment": labels, "chosen": list(pays.values())}
    return Targeting(
        interval_table({"by": list(rules)} | sizes | judged, profit=gains),
        interval_table(named | segment_sizes, profit=segment_gains),
        interval_table(
            {"household": fit.households["household"], "chosen": rules[HOUSEHOLDS]},
            profit=profits[half:],
        ),
    )


def _segments(terms: Terms, fit: ChoiceFit, market: Market) -> dict[tuple[str, str], Bools]:
    """By trait and segment. What a household bought last is known even without demographics."""
    ours = market.latest @ terms.own > 0
    groups = {(LAST_PURCHASE, "ours"): ours, (LAST_PURCHASE, "not ours"): ~ours}
    for column in () if fit.segments is None else fit.segments.fill_null("unknown"):
        is_taken = column.name in (EVERYONE, HOUSEHOLDS, LAST_PURCHASE)
        trait = f"{column.name} (trait)" if is_taken else column.name
        for label in sorted(column.unique(), key=_in_order):
            groups[trait, label] = (column == label).to_numpy()
    return {key: members for key, members in groups.items() if members.any()}


def _in_order(label: str) -> tuple[float, str]:
    """Ranges of numbers by where they start, then words."""
    try:
        return float(label.partition(" ")[0].replace(",", "")), label
    except ValueError:
        return np.inf, label
