"""Does the verdict hold under the companion models?"""

import math
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shelfwise.arrays import Floats
from shelfwise.choice.companions import ANCHOR, POOLED
from shelfwise.choice.fit import ChoiceFit
from shelfwise.choice.market import Market
from shelfwise.posterior.intervals import central, interval_columns
from shelfwise.promotion.accounts import Accounts
from shelfwise.promotion.response import respond
from shelfwise.promotion.verdict import Verdict, effective_draws, verdict_of

MAIN = "main"


class Robustness(NamedTuple):
    models: pl.DataFrame  # the main one first
    pooled_breakdown: pl.DataFrame | None  # part, expected, pooled

    @property
    def dissent(self) -> tuple[str, ...]:
        """The models with the opposite verdict. The pooled one is known to mislead."""
        return tuple(name for name in self.models.filter(holds=False)["model"] if name != POOLED)


class _Run(NamedTuple):
    accounts: Accounts
    effective: float


def check_models(
    main: Accounts, effective: float, fit: ChoiceFit, market: Market
) -> Robustness | None:
    """None if the fit has no companions."""
    if fit.companions is None or fit.companion_draws is None:
        return None
    runs, terms = {}, main.terms
    for model, other in fit.companions.markets(market, fit.companion_draws):
        accounts = Accounts(terms, *respond(other, [terms]))
        runs[model.name] = _Run(accounts, effective_draws(accounts.profit, model.chains))
    anchor = runs.pop(ANCHOR, None)
    if fit.companions.sample is not None and anchor is None:
        return None

    bar = terms.promotion.confidence
    verdict = verdict_of(main.profit, effective, bar)
    rows = [_row(MAIN, main.profit, verdict, verdict)]
    for name, run in runs.items():
        if anchor is None:
            profit = run.accounts.profit
            rows.append(_row(name, profit, verdict_of(profit, run.effective, bar), verdict))
        else:
            shift, error = _shift(run, anchor)
            profit = main.profit + shift
            ends = {verdict_of(profit + end, effective, bar) for end in (-2 * error, 2 * error)}
            found = ends.pop() if len(ends) == 1 else "too close to call"
            # The interval carries the error of the shift as well.
            widened = math.sqrt(1 + error**2 / profit.var()) if error and profit.var() else 1
            rows.append(
                _row(name, profit.mean() + (profit - profit.mean()) * widened, found, verdict)
            )

    breakdown = None
    if POOLED in runs:
        ours, pooled = _by_kind(main), _by_kind(runs[POOLED].accounts)
        base = ours if anchor is None else _by_kind(anchor.accounts)
        cells = [(part, ours[part], ours[part] + pooled[part] - base[part]) for part in ours]
        breakdown = pl.DataFrame(cells, ["part", "expected", "pooled"], orient="row")
    return Robustness(pl.DataFrame(rows, schema_overrides={"holds": pl.Boolean}), breakdown)


def _shift(run: _Run, anchor: _Run) -> tuple[float, float]:
    """What a change of model does to the profit on a sample of households, and its error.

    Both see the same households, so most of their uncertainty is shared. What is not is about the
    difference of their variances, as in Hausman's (1978) test, plus Monte Carlo error.
    """
    one, other = run.accounts.profit, anchor.accounts.profit
    noise = one.var() / run.effective + other.var() / anchor.effective
    return one.mean() - other.mean(), math.sqrt(abs(one.var() - other.var()) + noise)


def _row(name: str, profit: Floats, verdict: Verdict, main: Verdict) -> dict[str, Any]:
    is_clear = "too close to call" not in (verdict, main)
    return {
        "model": name,
        "verdict": verdict,
        "holds": verdict == main if is_clear else None,
        "probability_pays": float(np.mean(profit > 0)),
    } | interval_columns("profit", central(profit))


def _by_kind(accounts: Accounts) -> dict[str, float]:
    totals: dict[str, float] = {}
    for (kind, _), amounts in accounts.parts().items():
        totals[kind] = totals.get(kind, 0.0) + float(amounts.mean())
    return totals
