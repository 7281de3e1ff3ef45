"""Whether ratings lean on the priors."""

from shelfwise.ratings.rated import Rated
from shelfwise.regression.estimation import OWN
from shelfwise.regression.prediction import evenly
from shelfwise.regression.sensitivity import MOST_CHECKED, priors_of
from shelfwise.regression.specification import Ordered


def leaning_ratings(fit: Rated) -> list[str]:
    """A warning, if they do."""
    if not fit.converged:
        return []
    likelihood, ratings = fit.specification.likelihood, fit.rating_draws
    assert isinstance(likelihood, Ordered)
    prior = likelihood.cutpoints
    cutpoints = (fit.posterior.effects[OWN].flat - prior.mean) / prior.sd
    priors = priors_of(fit, fit.parts, {"the cutpoints": cutpoints}, fit.draws)
    checked = ratings[evenly(len(ratings), MOST_CHECKED)].astype(float)
    return priors.notes("Some ratings lean", checked)
