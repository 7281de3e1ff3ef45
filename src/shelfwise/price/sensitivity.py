"""Whether fair prices lean on the priors."""

import numpy as np

from shelfwise.price.model import spread_design
from shelfwise.regression.estimation import RESIDUAL
from shelfwise.regression.features import Features
from shelfwise.regression.fit import RegressionFit
from shelfwise.regression.prediction import Predictor, evenly
from shelfwise.regression.sensitivity import MOST_CHECKED, priors_of
from shelfwise.regression.specification import NormalErrors, StudentErrors


def leaning_prices(fit: RegressionFit, asked: Features | None = None) -> list[str]:
    """A warning, if those of the items `asked` about do. By default, of the fitted items."""
    if not fit.converged:
        return []
    posterior, errors = fit.posterior, fit.specification.likelihood
    assert isinstance(errors, NormalErrors | StudentErrors)
    rows = fit.features if asked is None else asked
    rows = rows.take(evenly(len(rows), MOST_CHECKED))
    design, residual = fit.design_of(rows), posterior.at_kept(RESIDUAL)
    spread = spread_design(fit.specification, fit.coding, rows)
    priors = priors_of(fit, [design, spread], {RESIDUAL: residual / errors.sd.sd})

    centre = Predictor(design, posterior)
    log_price = centre.mean()
    noise = np.sqrt(np.zeros_like(log_price) + residual**2 + centre.unseen_variance())
    subject = "The verdict leans" if len(rows) == 1 else "Some verdicts lean"
    return priors.notes(subject, log_price, noise)
