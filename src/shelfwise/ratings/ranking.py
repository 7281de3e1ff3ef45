"""Expected ratings and ranks from draws of each item's quality."""

import numpy as np

from shelfwise.arrays import Floats


def expected_rating(quality: Floats, cutpoints: Floats, levels: Floats) -> Floats:
    """`quality` is shaped (item, draw) and `cutpoints` (draw, cutpoint)."""
    odds_against = np.exp(-np.clip(quality, -300, 300))
    rating = np.full(quality.shape, float(levels[0]))
    for cutpoint, step in zip(cutpoints.T.astype(float), np.diff(levels), strict=True):
        rating += step / (1 + odds_against * np.exp(cutpoint))
    return rating


def ranks(quality: Floats) -> Floats:
    """Within each draw, 1 is best. Items that the model cannot tell apart share their mean rank."""
    ranked = np.empty(quality.shape[::-1], np.float32)
    for draw, row in zip(quality.T, ranked, strict=True):
        _, position, ties = np.unique(-draw, return_inverse=True, return_counts=True)
        row[:] = (np.cumsum(ties) - (ties - 1) / 2)[position]
    return ranked.T
