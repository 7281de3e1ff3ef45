"""The warning that an answer leans on its priors."""

import numpy as np
import pytest

from shelfwise.posterior.sensitivity import Priors
from validation import leaning


@pytest.mark.parametrize(("prior_sd", "observed"), [(1, 0), (1, 3), (0.5, 2), (10, 3)])
def test_moves_match_a_normal_mean_refitted_in_closed_form(prior_sd, observed):
    def posterior(sd):
        variance = 1 / (1 + sd**-2)
        return observed * variance, np.sqrt(variance)

    (mean, sd), (wide_mean, wide_sd) = posterior(prior_sd), posterior(3 * prior_sd)
    draws = np.random.default_rng(1).normal(mean, sd, 400_000)
    exact = (abs(wide_mean - mean) + 1.645 * (wide_sd - sd)) / sd
    found = Priors({"mean": draws / prior_sd}).moves(draws[None])
    assert found == pytest.approx([exact], rel=0.05, abs=0.003)


def test_priors_that_do_not_bear_on_the_answer_raise_no_warning():
    rng = np.random.default_rng(1)
    scores = {f"sd({at})": np.abs(rng.standard_normal(1000)) for at in range(10)}
    priors = Priors(scores | {"levels": rng.standard_normal((1000, 5))})
    assert priors.notes("It leans", rng.standard_normal((200, 1000))) == []
    assert priors.notes("It leans", np.ones((1, 1000))) == []


@pytest.mark.parametrize(
    ("run", "sizes", "words"),
    [
        (leaning.prices, {"items": 150}, None),
        (
            leaning.prices,
            {"items": 150, "slope_sd": 0.02},
            "contradict the prior of slope(log(size",
        ),
        (leaning.prices, {"items": 150, "slope_sd": 0.002}, "not narrow your prior of slope(log("),
        (leaning.ratings, {"items": 40, "votes": 10}, None),
        (leaning.ratings, {"items": 4, "votes": 1}, "wider priors"),
        (leaning.ratings, {"items": 40, "votes": 10, "item_sd": 0.05}, "sd(item)"),
        (leaning.promotion, {"households": 100}, None),
        (leaning.promotion, {"households": 100, "price_sd": 0.1}, "contradict the prior of price"),
    ],
)
def test_only_a_fit_that_leans_is_warned(run, sizes, words):
    warnings = run(1, **sizes)
    assert warnings == [] if words is None else words in warnings[0]
