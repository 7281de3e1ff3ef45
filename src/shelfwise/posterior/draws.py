"""A sampler's draws, with names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from shelfwise.arrays import Floats, Ints
from shelfwise.errors import InputError, nearest_match
from shelfwise.posterior.intervals import central
from shelfwise.sampling.chains import Samples
from shelfwise.sampling.convergence import Convergence


@dataclass(frozen=True)
class Effects:
    """Kept draws of something that each item, group or household has its own value of."""

    values: Floats  # chain, kept draw, then one axis for each entry of `labels`
    labels: Mapping[str, Sequence[str]]

    @property
    def flat(self) -> Floats:
        """With the chains end to end."""
        return self.values.reshape(-1, *self.values.shape[2:])


@dataclass(frozen=True, repr=False)
class Posterior:
    names: tuple[str, ...]
    draws: Floats  # chain, draw, population parameter
    effects: Mapping[str, Effects]
    kept: Ints  # the draw that each kept draw of the effects is
    convergence: Convergence
    divergences: int
    cpu_seconds: float
    energy: Floats | None = None  # chain, draw; only from Hamiltonian Monte Carlo

    @classmethod
    def of(cls, samples: Samples, names: Sequence[str], effects: Mapping[str, Effects]) -> Self:
        return cls(
            names=tuple(names),
            draws=samples.parameters,
            effects=effects,
            kept=samples.kept,
            convergence=samples.convergence,
            divergences=samples.divergences,
            cpu_seconds=samples.cpu_seconds,
            energy=samples.energy,
        )

    @property
    def kept_draws(self) -> int:
        """Of all chains."""
        return len(self.draws) * len(self.kept)

    def __getitem__(self, name: str) -> Floats:
        """Every draw of a population parameter, with the chains end to end."""
        return self.draws[:, :, self._position(name)].ravel()

    def at_kept(self, name: str) -> Floats:
        """The draws of a population parameter that line up with `Effects.flat`."""
        return self.draws[:, self.kept, self._position(name)].ravel()

    def _position(self, name: str) -> int:
        if name not in self.names:
            raise InputError(f"There is no parameter {name!r}.{nearest_match(name, self.names)}")
        return self.names.index(name)

    def summary(self) -> pl.DataFrame:
        flat = self.draws.reshape(-1, len(self.names))
        _, low, high = central(flat)
        return pl.DataFrame(
            {
                "name": self.names,
                "mean": flat.mean(axis=0),
                "sd": flat.std(axis=0, ddof=1),
                "low": low,
                "high": high,
                "rhat": self.convergence.rhat,
                "ess": self.convergence.bulk_ess,
                "tail_ess": self.convergence.tail_ess,
            }
        )

    def diagnostics(self) -> dict[str, Any]:
        return {
            "converged": self.convergence.converged,
            "max_rhat": float(self.convergence.rhat.max()),
            "min_ess": float(self.convergence.bulk_ess.min()),
            "min_tail_ess": float(self.convergence.tail_ess.min()),
            "divergences": self.divergences,
            "sampling_cpu_seconds": self.cpu_seconds,
            "chains": self.draws.shape[0],
            "draws": self.draws.shape[1],
        }
