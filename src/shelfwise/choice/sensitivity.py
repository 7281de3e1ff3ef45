"""Whether a verdict on profit leans on the priors of a choice model."""

import numpy as np

from shelfwise.arrays import Floats
from shelfwise.choice.fit import ChoiceFit
from shelfwise.choice.pricing import price_term
from shelfwise.choice.specification import ChoiceSpecification, PriceTaste
from shelfwise.choice.terms import intercept_name
from shelfwise.posterior.sensitivity import Priors


def leaning_profit(fit: ChoiceFit, profit: Floats, confidence: float) -> list[str]:
    """A warning, if the verdict that these draws pay with that confidence leans on the priors."""
    if not profit.std():
        return []
    clearance = abs(np.quantile(profit, 1 - confidence)) / profit.std()
    return _priors(fit).notes("The verdict leans", profit[None], clearance=clearance)


def _priors(fit: ChoiceFit) -> Priors:
    """Of the tastes' means and sds, and of first purchases."""
    posterior, scores = fit.posterior, _taste_scores(fit, fit.specification)
    for name in posterior.names:
        if name.startswith("first_purchase["):
            scores[name] = posterior.at_kept(name) / fit.specification.first_purchase_sd
    given = fit.options.specification
    return Priors(scores, list(_taste_scores(fit, given)) if given else [])


def _taste_scores(fit: ChoiceFit, given: ChoiceSpecification) -> dict[str, Floats]:
    priors = {
        price_term(fit.options.price_response): given.price,
        **dict.fromkeys(map(intercept_name, fit.shelf["name"]), given.intercepts),
        **given.bends,
        **given.attributes,
        "loyalty": given.loyalty,
    }
    posterior, scores = fit.posterior, {}
    for name, prior in priors.items():
        if prior and name in posterior.names:
            draws = posterior.at_kept(name)
            if isinstance(prior, PriceTaste) and prior.lognormal:
                draws = np.log(-draws)
            scores[name] = (draws - prior.mean) / prior.sd
            if prior.spread:
                scores[f"sd({name})"] = posterior.at_kept(f"sd({name})") / prior.spread
    return scores
