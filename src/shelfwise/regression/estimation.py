"""Hand designs to the sampler, and name what comes back."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from shelfwise.arrays import Floats
from shelfwise.errors import InputError
from shelfwise.memory import require_memory
from shelfwise.posterior.draws import Effects, Posterior
from shelfwise.posterior.options import FitOptions
from shelfwise.regression.design import SPREAD, Design
from shelfwise.regression.specification import HalfNormal
from shelfwise.sampling.chains import kept_bytes
from shelfwise.sampling.latent.gaussian import CollapsedScaleError
from shelfwise.sampling.latent.model import LatentModel, Likelihood, NormalOutcome
from shelfwise.sampling.latent.sampler import sample

_BYTES_AN_EFFECT = 3_000  # in the factors of all chains
_BYTES_AN_ENTRY = 150  # of the design, over all its copies
RESIDUAL = "sd(residual)"
OWN = "likelihood"  # the effects that hold its own parameters, as the sampler has them


@dataclass(frozen=True)
class Outcome:
    """A likelihood, and how its parameters are reported."""

    likelihood: NormalOutcome | Likelihood
    names: Sequence[str]
    # From draws of the predictor at the file's zeros and first levels, and of its own parameters.
    report: Callable[[Floats, Floats], Floats]
    residual_sd: HalfNormal | None = None  # for normal errors
    observations: int = 0  # where a row may hold several


def estimate(parts: Sequence[Design], outcome: Outcome, options: FitOptions) -> Posterior:
    """`parts` are the predictors that the likelihood takes, the centre first."""
    whole = Design([block for part in parts for block in part.blocks], parts[0].rows)
    prior, scales = whole.prior(), list(whole.scales)
    if outcome.residual_sd is not None:
        prior = replace(prior, scale_sd=np.append(prior.scale_sd, outcome.residual_sd.sd))
        scales.append(RESIDUAL)
    coefficients, weights = _coefficients(whole)
    if max(parts[0].rows, outcome.observations) < len(coefficients) + 3:
        raise InputError(
            f"The model has {len(coefficients) + 1} coefficients and only {parts[0].rows} rows to "
            "learn them from. Use fewer attributes, or pool one with --group."
        )
    names = [*outcome.names, *coefficients, *scales]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"Two parameters would be called {name!r}. Rename that column.")
    used = np.unique(weights.indices)
    weights = weights[:, used]

    def summarise(effects: Floats, own: Floats, scale_draws: Floats) -> Floats:
        origin, values = np.hsplit((weights @ effects[:, used].T).T, [1])
        return np.hstack([outcome.report(origin, own), values, scale_draws])

    matrix = sparse.block_diag([part.matrix for part in parts], format="csr")
    require_memory(
        2 * kept_bytes(whole.size) + _BYTES_AN_EFFECT * whole.size + _BYTES_AN_ENTRY * matrix.nnz,
        "Use fewer groups or --linear, or keep fewer rows with --where.",
    )
    try:
        model = LatentModel(matrix, prior, outcome.likelihood, len(parts))
        samples = sample(model, summarise, options.seed, options.draws)
    except CollapsedScaleError:
        raise InputError(
            "The columns in the model reproduce the outcome exactly, which leaves nothing to "
            "judge by. Leave out the column that copies it, or give more rows."
        ) from None

    effects = {
        block.name: Effects(samples.effects[:, :, span], {f"{block.name} level": block.labels})
        for block, span in whole.spans()
    }
    own = samples.effects[:, :, whole.size :]
    if own.size:
        effects[OWN] = Effects(own, {"own parameter": outcome.names[-own.shape[2] :]})
    return Posterior.of(samples, names, effects)


def _coefficients(design: Design) -> tuple[list[str], sparse.csr_array]:
    """As weights on the effects, after a first row that is the origin."""
    names, origin, rows = [], np.zeros((1, design.size)), []
    for block, span in design.spans():
        if block.origin is not None and not block.name.startswith(SPREAD):
            origin[0, span] = block.origin
        for name, weights in block.reported.items():
            names.append(name)
            rows.append(
                sparse.csr_array(np.pad(weights, (span.start, design.size - span.stop))[None])
            )
    return names, sparse.vstack([sparse.csr_array(origin), *rows], format="csr")
