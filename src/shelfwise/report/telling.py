"""The whole story of any answer: its analysis's own, and the parts that all analyses share."""

from dataclasses import replace

from shelfwise.choice.fit import ChoiceFit
from shelfwise.posterior.answer import Answer
from shelfwise.report import (
    choice,
    choice_charts,
    comparison,
    diagnostics,
    price,
    promotion,
    ratings,
)
from shelfwise.report.method import model_of
from shelfwise.report.story import Sections, Story

_TELLERS = {
    "price": price.tell,
    "ratings": ratings.tell,
    "choice": choice.tell,
    "promo": promotion.tell,
}
_NO_VERDICT = "No verdict: the sampler did not converge, so the figures below are unreliable."


def tell(answer: Answer) -> Story:
    own, fit = _TELLERS[answer.analysis](answer), answer.fit

    def sections() -> Sections:
        told = own.sections()
        replicas = fit.replicas if isinstance(fit, ChoiceFit) else None
        checks = [] if replicas is None else [choice_charts.replicas(replicas)]
        return replace(
            told,
            trust=[*told.trust, *checks, *comparison.parts(answer.values)],
            data=[*diagnostics.left_out(fit), *told.data],
            method=[*model_of(fit), *told.method, *diagnostics.sampler(fit)],
        )

    listings = [*own.listings, *comparison.listings(answer.values)]
    story = replace(own, listings=listings, sections=sections)
    return story if answer.converged else replace(story, headline=_NO_VERDICT, figures=())
