import numpy as np
import pytest
from scipy.special import log_softmax

from shelfwise.sampling.choice.likelihood import Choices


@pytest.fixture
def random_choices():
    def make(households, trips, products=4, features=3, gaps=True, seed=0):
        rng = np.random.default_rng(seed)
        bought = rng.integers(products, size=trips)
        available = rng.random((trips, products)) > 0.25 * gaps
        available[np.arange(trips), bought] = True
        return Choices(
            features=rng.normal(size=(trips, features, products)).astype(np.float32),
            available=available,
            bought=bought,
            household=rng.integers(households, size=trips),
            households=households,
        )

    return make


@pytest.fixture
def plain_likelihood():
    def of_each_trip(choices, coefficients):
        """In float64, from coefficients shaped (..., household, coefficient)."""
        products = choices.available.shape[1]
        own = coefficients[..., choices.household, :]
        slopes = np.einsum("...tf,tfp->...tp", own[..., products:], choices.features.astype(float))
        utility = np.where(choices.available, own[..., :products] + slopes, -np.inf)
        return log_softmax(utility, axis=-1)[..., np.arange(len(choices.bought)), choices.bought]

    return of_each_trip
