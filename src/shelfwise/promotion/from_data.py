"""From a purchase panel to a verdict, sampling more where Monte Carlo error could flip it."""

from dataclasses import replace
from typing import Any

import numpy as np

from shelfwise.choice.coefficients import Coefficients
from shelfwise.choice.fit import fit_panel
from shelfwise.choice.model import ChoiceModel
from shelfwise.choice.options import ChoiceOptions
from shelfwise.choice.panel import Panel, read_panel
from shelfwise.promotion.accounts import Accounts
from shelfwise.promotion.evaluate import Evaluation, evaluate
from shelfwise.promotion.options import Promotion
from shelfwise.promotion.reading import read_terms
from shelfwise.promotion.response import Response, respond
from shelfwise.promotion.verdict import effective_draws
from shelfwise.tables.table import Source

_FURTHER_RUNS = 3  # halves the Monte Carlo error


def fit_and_evaluate(promotion: Promotion, data: Source, **options: Any) -> Evaluation:
    """Fit the panel and its companions, as `shelfwise promo` does. See `ChoiceOptions`."""
    settings = ChoiceOptions(**options)
    panel = read_panel(data, settings.replace(companions=settings.companions is not False))
    # A slip in the terms should not have to wait for the sampler.
    read_terms(promotion, panel.products, panel.pricing.regular, panel.attributes, {})
    result = evaluate(promotion, fit_panel(panel))
    for seed in np.random.SeedSequence(settings.seed).generate_state(_FURTHER_RUNS):
        if result.verdict == "too close to call":
            result = _with_another_run(result, panel, int(seed))
    return result


def _with_another_run(result: Evaluation, panel: Panel, seed: int) -> Evaluation:
    """Only its purchases are kept, so memory and the saved fit do not grow."""
    posterior, _ = ChoiceModel(replace(panel, options=panel.options.replace(seed=seed))).sample()
    if not posterior.convergence.converged:
        return result
    market, terms = result.market, result.accounts.terms
    market = replace(
        market,
        coefficients=Coefficients.fitted(posterior, panel.products),
        seed=None if market.seed is None else seed,
    )
    (response,) = respond(market, [terms], each_trip=True)
    effective = effective_draws(Accounts(terms, response).profit, len(posterior.draws))
    both = Response(*map(np.concatenate, zip(result.accounts.response, response, strict=True)))
    return replace(
        result, accounts=Accounts(terms, both), effective_draws=result.effective_draws + effective
    )
