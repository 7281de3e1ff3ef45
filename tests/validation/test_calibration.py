"""A short run of the calibration. It catches gross faults; `make validate` catches subtle ones."""

from unittest.mock import patch

import numpy as np
import pytest
from scipy.special import ndtr

from shelfwise.sampling.latent.cut import WholePrecision
from validation.calibration import FALSE_ALARMS, calibrate, threshold, uniformity
from validation.cases import CASES
from validation.faults import FAULTS

SHORT = {"jacobian": 10, "metropolis": 70, "prior": 25}  # replications
ONE_OF_EACH_SAMPLER = ["normal-groups", "student", "logit-items", "choice-tastes"]


@pytest.mark.parametrize("name", CASES)
def test_ranks_are_uniform(name):
    """The other cases run only so that their simulators keep step with the models."""
    found = calibrate(CASES[name], 20 if name in ONE_OF_EACH_SAMPLER else 1)
    # So few replications give the statistic a longer tail than its chi-square.
    assert found.worst[1] > threshold([found]) / len(CASES) / 10, found.worst


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_caught(name):
    found = FAULTS[name].calibrate(SHORT[name])
    assert found.worst[1] < threshold([found]) / len(CASES) / 10, found.worst


def test_the_test_of_uniformity_has_its_size_and_power():
    scores = np.random.default_rng(1).standard_normal((2000, 500))
    p_values = np.array([uniformity(ndtr(row)) for row in scores])
    for level in (0.01, 0.1, 0.5):
        error = np.sqrt(level * (1 - level) / len(scores))
        assert np.mean(p_values < level) == pytest.approx(level, abs=3.5 * error)
    for spoilt in (scores[:200] + 0.25, scores[:200] * 1.2, scores[:200] / 1.25):
        assert np.mean([uniformity(ndtr(row)) < FALSE_ALARMS / 250 for row in spoilt]) > 0.6


@pytest.mark.parametrize("name", ["normal-cut", "logit-cut"])
def test_links_really_are_cut(name):
    stretch = WholePrecision.stretch
    with patch.object(WholePrecision, "stretch", autospec=True, side_effect=stretch) as spy:
        calibrate(CASES[name], 1)
    assert spy.called
