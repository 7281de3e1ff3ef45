"""Comparisons whose tolerance is the Monte Carlo error, as ArviZ estimates it."""

import numpy as np
from arviz_stats.base import array_stats


def assert_same_distribution(ours, theirs, errors=4.5):
    """Both are shaped (chain, draw, parameter)."""
    for parameter in range(ours.shape[2]):
        both = ours[:, :, parameter], theirs[:, :, parameter]
        for statistic, method in ((np.mean, "mean"), (np.std, "sd")):
            error = np.hypot(*(float(array_stats.mcse(draws, method=method)) for draws in both))
            one, other = map(statistic, both)
            assert error < 0.15 * both[1].std(), f"parameter {parameter} is too noisy to test"
            assert abs(one - other) < errors * error, (parameter, method, one, other, error)


def finite_differences(function, point, step=1e-5):
    nudges = step * np.eye(len(point))
    return np.array([(function(point + h) - function(point - h)) / (2 * step) for h in nudges])
