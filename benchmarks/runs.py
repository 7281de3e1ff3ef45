"""One sampler's run on one case, and how two runs compare."""

import math
import resource
import sys
from dataclasses import dataclass, field

LEAST_ESS = 100  # below it, an estimate of the ESS is too noisy to divide by
CONVERGED_ESS = 400
MOST_ERRORS = 4  # Monte Carlo errors between two means, or two sds that differ by over 10%
_MOST_RHAT = 1.05  # for a peer's Monte Carlo errors to mean anything


@dataclass
class Run:
    cpu: float  # seconds of set-up, warm-up and sampling
    cold: float  # wall seconds to a converged answer; infinite if there was none
    warm: float
    megabytes: float
    parameters: dict[str, dict[str, float]] = field(default_factory=dict)
    note: str = ""

    def ess(self, kind: str = "bulk") -> float:
        return min((parameter[kind] for parameter in self.parameters.values()), default=0)

    @property
    def reached(self) -> bool:
        return self.ess() >= LEAST_ESS

    def speed(self, kind: str = "bulk") -> float:
        """For a run that stopped short of the least ESS, the most that it could have been."""
        return max(self.ess(kind), 0 if self.reached else LEAST_ESS) / self.cpu


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2 ** (20 if sys.platform == "darwin" else 10)


def summarise(draws: dict) -> dict[str, dict[str, float]]:
    """ArviZ scores every sampler alike. Each parameter's draws are shaped (chain, draw)."""
    import numpy as np
    from arviz_stats.base import array_stats

    return {
        name: {
            "mean": float(values.mean()),
            "sd": float(values.std(ddof=1)),
            "mean_error": float(array_stats.mcse(values, method="mean")),
            "sd_error": float(array_stats.mcse(values, method="sd")),
            "bulk": float(array_stats.ess(values, method="bulk")),
            "tail": float(array_stats.ess(values, method="tail", prob=(0.05, 0.95))),
            "rhat": float(array_stats.rhat(values)) if len(values) > 1 else math.nan,
        }
        if np.ptp(values, axis=1).all()
        else {"bulk": 0, "tail": 0}  # ArviZ gives a chain that never moves a perfect score
        for name, values in draws.items()
    }


def peer_run(draws: dict, cpu: float, warm_up: float, start_up: float, compiling: float) -> Run:
    """A peer's time to an answer is the time that its pace needs for an ESS of 400."""
    run = Run(cpu, math.inf, math.inf, peak_megabytes(), summarise(draws))
    if run.reached:
        run.warm = start_up + warm_up + (cpu - warm_up) * CONVERGED_ESS / run.ess()
        run.cold = run.warm + compiling
    return run


def comparable(peer: Run) -> bool:
    return peer.reached and max(one["rhat"] for one in peer.parameters.values()) <= _MOST_RHAT


def disagreement(ours: Run, peer: Run) -> tuple[float, float, list[str]]:
    """The largest gap in means (in errors) and in sds (as a share), and the parameters at fault."""
    assert ours.parameters.keys() == peer.parameters.keys()
    means, sds, faults = [], [], []
    for name, one in ours.parameters.items():
        other = peer.parameters[name]
        errors = {
            key: abs(one[key] - other[key]) / math.hypot(one[f"{key}_error"], other[f"{key}_error"])
            for key in ("mean", "sd")
        }
        means.append(errors["mean"])
        sds.append(abs(one["sd"] / other["sd"] - 1))
        if errors["mean"] > MOST_ERRORS or (sds[-1] > 0.1 and errors["sd"] > MOST_ERRORS):
            faults.append(name)
    return max(means), max(sds), faults
