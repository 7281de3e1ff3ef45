"""Would the answer change if the priors were three times as wide? Worked out with no refit.

Widening a normal or half-normal prior raises it to a power (Kallioinen et al. 2023). Importance
weights cannot reach as far as a ninth, so coefficients are taken as jointly normal, squared scales
as gamma, and the answer's mean and variance as linear in them.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from shelfwise.arrays import Floats
from shelfwise.posterior.intervals import LEVELS

_LOST = 1 - 1 / 3**2  # of each prior's precision
_COMMON_MOVE, _LONE_MOVE = 0.25, 1.0  # in sds: too far for many of the quantities, or for any
_MANY = 0.25
_MOST_SCALE_GAIN = 3.0  # beyond it, a scale goes where the draws say nothing of the data
_DOUBT = 1.5  # Monte Carlo errors, taken off each estimate
_MOST_CONFLICT = 4.5  # sds between a prior and the data
_LEAST_HOLD, _FULL_HOLD = 0.1, 0.8  # a posterior's variance over its prior's
_LEAST_ROOM = 0.1  # the draws cannot measure a smaller share of the precision for the data
_HALF_NORMAL_VARIANCE = 1 - 2 / np.pi


@dataclass(frozen=True)
class Priors:
    # By parameter: its draws less its prior's centre, over its prior's scale. The draw is axis 0.
    scores: Mapping[str, Floats]
    chosen: Collection[str] = ()  # those that the user set

    def notes(
        self, subject: str, values: Floats, noise: Floats | None = None, clearance: float = 0
    ) -> list[str]:
        """A warning, if the quantities lean on the priors. See `moves` for the arrays.

        A verdict that is `clearance` sds from changing can bear that many times the move.
        """
        start = f"{subject} on the prior and not only on the data"
        if name := self._contradicted():
            return [f"{start}: the data contradict the prior of {name}. Check it, or widen it."]
        moves = self.moves(values, noise) / max(clearance, 1)
        if np.mean(moves > _COMMON_MOVE) > _MANY or moves.max() > _LONE_MOVE:
            worst = np.argsort(moves)[-1 - len(moves) // 20 :]
            few = values[worst], None if noise is None else noise[worst]
            name = max(self.scores, key=lambda one: self._only(one).moves(*few).mean())
            return [
                f"{start}: wider priors, above all for {name}, would shift or widen the answer. "
                "Give more data, or fewer terms."
            ]
        if name := self._untouched():
            return [
                f"The data do not narrow your prior of {name}, so the answer takes it on trust."
            ]
        return []

    def moves(self, values: Floats, noise: Floats | None = None) -> Floats:
        """How far an end of each quantity's interval would move, in its sds.

        `values` are shaped (quantity, draw). For a prediction, `noise` is its sd about each one.
        """
        noise = np.zeros_like(values) if noise is None else noise
        gaps = values - values.mean(axis=1, keepdims=True)
        squares = gaps**2 + noise**2
        variance = np.maximum(squares.mean(axis=1), np.finfo(float).tiny)

        # Parameters that loosen add to the variance. Squaring one estimate would overstate that.
        directions, gains, _ = self._widening
        halves = zip(np.array_split(gaps, 2, axis=1), np.array_split(directions, 2), strict=True)
        one, other = (half @ along / len(along) for half, along in halves)
        growth = (np.maximum(one * other @ gains, 0) + self._shift(squares)) / variance
        widening = np.abs(np.sqrt(np.maximum(1 + growth, 0)) - 1)
        return np.abs(self._shift(gaps)) / np.sqrt(variance) + ndtri(max(LEVELS)) * widening

    @cached_property
    def _widening(self) -> tuple[Floats, Floats, Floats]:
        """Coefficients on their principal axes, each axis's gain, and each draw's added weight."""
        nothing = np.empty((len(next(iter(self.scores.values()))), 0))
        normal, scales = (
            np.column_stack([nothing, *(v for k, v in self.scores.items() if _is_sd(k) == kind)])
            for kind in (False, True)
        )
        centres = normal.mean(axis=0)
        along, sizes, axes = np.linalg.svd(normal - centres, full_matrices=False)
        directions, gains = along * sizes, _gain(sizes**2 / len(normal))
        squares = scales**2 - np.mean(scales**2, axis=0)
        holds = squares.var(axis=0) / np.mean(2 * scales**2, axis=0)
        of_scales = squares @ np.minimum(_gain(holds), _MOST_SCALE_GAIN) / 2
        return directions, gains, directions @ (gains * (axes @ centres)) + of_scales

    def _shift(self, draws: Floats) -> Floats:
        """Of each row's mean, as far as it stands clear of Monte Carlo error."""
        terms = (draws - draws.mean(axis=1, keepdims=True)) * self._widening[2]
        shift, error = terms.mean(axis=1), terms.std(axis=1) / np.sqrt(terms.shape[1])
        return np.sign(shift) * np.maximum(np.abs(shift) - _DOUBT * error, 0)

    def _only(self, name: str) -> "Priors":
        return Priors({name: self.scores[name]})

    def _contradicted(self) -> str | None:
        """A prior that holds its parameter far from the data, perhaps even when widened."""
        conflicts = {}
        for name, draws in self.scores.items():
            hold = draws.var(axis=0)
            conflict = np.abs(draws.mean(axis=0)) / np.sqrt(np.maximum(1 - hold, _LEAST_ROOM))
            conflicts[name] = np.max(conflict * (hold > _LEAST_HOLD))
        worst = max(conflicts, key=lambda name: conflicts[name])
        return worst if conflicts[worst] > _MOST_CONFLICT else None

    def _untouched(self) -> str | None:
        """A prior so tight that it fixes its parameter leaves no other trace, however wrong."""
        for name in self.chosen:
            whole = _HALF_NORMAL_VARIANCE if _is_sd(name) else 1
            if np.min(self.scores[name].var(axis=0)) > _FULL_HOLD * whole:
                return name
        return None


def _is_sd(name: str) -> bool:
    return name.startswith("sd(")


def _gain(holds: Floats) -> Floats:
    """The more of the precision a prior holds, the further its parameter goes when it lets go."""
    return _LOST / (1 - _LOST * np.minimum(holds, 1))
