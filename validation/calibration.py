"""Simulation-based calibration (Talts et al. 2018).

If the truth is drawn from the prior, its rank among a right sampler's draws is uniform. A sampler
that ignored the data would pass that too, but not in the log likelihood (Modrák et al. 2023).
"""

import time
import zlib
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import stats

import shelfwise as sw
from validation.cases import Case
from validation.trial import State, Trial

FALSE_ALARMS = 0.01  # the chance that right samplers fail a whole run
LOG_LIKELIHOOD = "log likelihood"
_DRAWS = 100  # to rank among: few enough to be close to independent
_DEGREE = 4


@dataclass(frozen=True)
class Calibration:
    ranks: dict[str, np.ndarray]  # from 0 to 1, one a replication
    refused: int  # data sets, each replaced by another
    unconverged: int  # fits, which are ranked with the rest
    cpu_seconds: float

    @property
    def p_values(self) -> dict[str, float]:
        return {name: uniformity(ranks) for name, ranks in self.ranks.items()}

    @property
    def worst(self) -> tuple[str, float]:
        return min(self.p_values.items(), key=lambda pair: pair[1])

    @property
    def coverage(self) -> float:
        """Of central 90% intervals, over all the quantities."""
        return float(np.mean(np.abs(np.array(list(self.ranks.values())) - 0.5) < 0.45))


def uniformity(ranks: np.ndarray) -> float:
    """The p-value of Neyman's smooth test, whose terms are bias, width, skew and tails."""
    means = legvander(2 * ranks - 1, _DEGREE)[:, 1:].mean(axis=0)
    statistic = len(ranks) * means**2 @ (2 * np.arange(1, _DEGREE + 1) + 1)
    return float(stats.chi2.sf(statistic, _DEGREE))


def threshold(calibrations: list[Calibration]) -> float:
    """Bonferroni's, for every quantity in a run."""
    return FALSE_ALARMS / sum(len(calibration.ranks) for calibration in calibrations)


def calibrate(case: Case, replications: int, seed: int = 1) -> Calibration:
    rng = np.random.default_rng([seed, zlib.crc32(case.name.encode())])
    ranks, refused, unconverged, start = defaultdict(list), 0, 0, time.process_time()
    with ExitStack() as forced:
        for path, value in case.forcing.items():
            forced.enter_context(patch(path, value))
        while len(ranks[LOG_LIKELIHOOD]) < replications:
            trial = case.simulate(rng)
            try:
                posterior = trial.posterior(seed=int(rng.integers(2**31)))
            except sw.InputError:  # a refusal depends on the data alone, so it biases no rank
                refused += 1
                if refused > 5 + replications / 5:
                    raise
                continue
            unconverged += not posterior.convergence.converged
            thinned = slice(None, None, posterior.kept_draws // _DRAWS)
            drawn = _quantities(trial, trial.state_of(posterior, thinned))
            for name, (truth,) in _quantities(trial, trial.truth).items():
                below, tied = np.sum(drawn[name] < truth), np.sum(drawn[name] == truth)
                ranks[name].append((below + (tied + 1) * rng.random()) / (len(drawn[name]) + 1))
    arrays = {name: np.array(values) for name, values in ranks.items()}
    return Calibration(arrays, refused, unconverged, time.process_time() - start)


def _quantities(trial: Trial, state: State) -> State:
    """Every population parameter, and the first and last of each array of effects."""
    quantities = {LOG_LIKELIHOOD: trial.log_likelihood(state)}
    for name, values in state.items():
        if values.ndim == 1:
            quantities[name] = values
        elif values[0].size > 1:
            first, *_, last = values.reshape(len(values), -1).T
            quantities |= {f"{name}, first": first, f"{name}, last": last}
    return quantities
