"""The priors of a fit's terms, for the check of whether its answers lean on them."""

from collections.abc import Iterable, Mapping

from shelfwise.arrays import Floats, Ints
from shelfwise.posterior.sensitivity import Priors
from shelfwise.regression.design import Design
from shelfwise.regression.fit import RegressionFit
from shelfwise.regression.prediction import ALL
from shelfwise.regression.specification import HalfNormal

MOST_CHECKED = 200  # items, evenly spaced


def priors_of(
    fit: RegressionFit,
    parts: Iterable[Design],
    own: Mapping[str, Floats],
    draws: Ints | slice = ALL,
) -> Priors:
    """Of coefficients and estimated scales, after the scores of the likelihood's `own`."""
    posterior, scores, curves = fit.posterior, dict(own), set()
    for block in (block for part in parts for block in part.blocks):
        if isinstance(block.sd, HalfNormal):
            name = f"sd({block.name})"
            scores[name] = posterior.at_kept(name) / block.sd.sd
            if block.parents is not None:
                curves.add(name)  # data seldom say how smooth a curve is, and it seldom matters
        elif block.reported or block.origin is not None:
            scores[block.name] = (posterior.effects[block.name].flat - block.mean) / block.sd
    chosen = [name for name in scores if name not in curves] if fit.options.specification else []
    return Priors({name: values[draws] for name, values in scores.items()}, chosen)
