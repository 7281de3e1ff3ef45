"""Other models of the same panel, kept with a fit so that a promotion can be checked on them.

They are only asked for a profit, so they take and keep fewer draws than a fit does, and on a large
panel they see a sample of its households.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel

from shelfwise.arrays import Floats
from shelfwise.choice.coefficients import Coefficients
from shelfwise.choice.market import Market
from shelfwise.choice.model import ChoiceModel
from shelfwise.choice.options import BENDS, ChoiceOptions, ResponseForm
from shelfwise.choice.panel import Panel
from shelfwise.choice.sample import sample_of
from shelfwise.errors import InputError

POOLED, ANCHOR = "pooled", "main model on the sample"
SAMPLE = 1000  # households; a panel of up to one and a half times this is used whole
_KEPT = 50  # draws a chain
_LEAST_DRAWS = 200  # a chain
_TYPICAL_CUT = 0.2
_RESPONSES = {
    "linear": "linear price",
    "log": "log price",
    "deal": "deal effect",
    "reference": "reference prices",
}


class Companion(BaseModel, frozen=True):
    name: str
    price_response: ResponseForm
    chains: int
    draws: int  # of all chains
    shared: tuple[str, ...]
    personal: tuple[str, ...]


class Companions(BaseModel, frozen=True):
    models: tuple[Companion, ...]
    failed: dict[str, str]  # why, by name
    sample: tuple[int, ...] | None  # the places of its households, unless all are used

    def markets(self, main: Market, draws: pl.DataFrame) -> Iterator[tuple[Companion, Market]]:
        """`draws` holds, end to end, the arrays that `_fit` gives for each model."""
        values, start = draws["value"].to_numpy(), 0
        chosen = main.households if self.sample is None else np.array(self.sample)
        latest = main.latest[chosen]

        def take(*shape: int) -> Floats:
            nonlocal start
            first, start = start, start + int(np.prod(shape))
            return values[first:start].reshape(shape).copy()

        for model in self.models:
            shared = take(len(model.shared), model.draws).astype(float)
            coefficients = Coefficients(
                main.coefficients.products,
                dict(zip(model.shared, shared, strict=True)),
                model.personal,
                take(model.draws, len(chosen), len(model.personal)),
            )
            market = replace(
                main,
                coefficients=coefficients,
                pricing=replace(main.pricing, form=model.price_response),
                households=np.arange(len(chosen)),
                latest=latest,
                remembered=take(*latest.shape).astype(float),
                weights=main.weights[chosen],
            )
            yield model, market


def fit_companions(panel: Panel) -> tuple[Companions, pl.DataFrame]:
    changes, sample = _changes(panel.options), None
    counted = np.flatnonzero(panel.demographics.weights)
    if len(counted) > 1.5 * SAMPLE:
        rng = np.random.default_rng(panel.options.seed)
        chosen = np.sort(rng.choice(counted, SAMPLE, replace=False))
        panel, sample = sample_of(panel, chosen), tuple(chosen.tolist())
        changes = {ANCHOR: {"specification": panel.options.specification}} | changes

    models, failed, arrays = [], {}, [np.empty(0, np.float32)]
    for name, change in changes.items():
        try:
            options = panel.options.replace(**{"specification": None} | change, draws=_LEAST_DRAWS)
            model, draws = _fit(name, replace(panel, options=options))
        except InputError as error:
            failed[name] = str(error)
            continue
        models.append(model)
        arrays += [array.astype(np.float32).ravel() for array in draws]
    companions = Companions(models=tuple(models), failed=failed, sample=sample)
    return companions, pl.DataFrame({"value": np.concatenate(arrays)})


def _changes(options: ChoiceOptions) -> dict[str, dict[str, Any]]:
    """Each companion differs from the main model in one respect."""
    changes: dict[str, dict[str, Any]] = {
        "individual tastes" if options.pooled else POOLED: {"pooled": not options.pooled}
    }
    if options.loyalty:
        changes["no loyalty"] = {"loyalty": False}
    others = [form for form in BENDS if form != options.price_response]
    return changes | {_RESPONSES[form]: {"price_response": form} for form in others}


def _watched(panel: Panel) -> list[dict[str, float]]:
    """What a profit turns on: the pull of a typical cut, loyalty, and resentment afterwards.

    How that pull divides between the price and a bend can take many times longer to settle, and a
    cut does not depend on it. Any slowness that does reach a profit widens its Monte Carlo error.
    """
    pricing = panel.pricing
    usual = pricing.usual
    before, after = (pricing.columns(usual * part, usual) for part in (1, 1 - _TYPICAL_CUT))
    watched = [{term: float(np.mean(after[term] - before[term])) for term in after}]
    return (
        watched + [{"loyalty": 1.0}] * panel.options.loyalty + [{"loss": 1.0}] * pricing.remembers
    )


def _fit(name: str, panel: Panel) -> tuple[Companion, list[Floats]]:
    """The shared coefficients, the households' own, and the prices that they remember."""
    model = ChoiceModel(panel)
    posterior, _ = model.sample(_watched(panel))
    if not posterior.convergence.converged:
        raise InputError("Its sampler did not converge.")
    fitted = Coefficients.fitted(posterior, panel.products)
    chains, stored = len(posterior.draws), len(posterior.kept)
    spaced = np.linspace(0, stored - 1, min(_KEPT, stored)).round().astype(int)
    kept = (stored * np.arange(chains)[:, None] + spaced).ravel()
    shared = tuple(term.name for term in model.terms if term.name not in fitted.personal)
    companion = Companion(
        name=name,
        price_response=panel.options.price_response,
        chains=chains,
        draws=len(kept),
        shared=shared,
        personal=tuple(fitted.personal),
    )
    remembered = np.broadcast_to(panel.pricing.usual, panel.latest.shape)
    return companion, [
        np.array([fitted.population[term][kept] for term in shared]),
        fitted.tastes[kept],
        panel.remembered[1] if panel.pricing.remembers else remembered,
    ]
