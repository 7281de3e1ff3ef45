"""One simulated data set, and the truth behind it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl

from shelfwise.posterior.draws import Posterior

# Parameters and effects by name. The first axis is the draw; the truth is a single draw.
State = dict[str, np.ndarray]


class _SampledError(BaseException):
    """Carries the draws out of a fit."""


@dataclass(frozen=True)
class Trial:
    fit: Callable[..., Any]  # such as sw.fit_prices
    data: pl.DataFrame
    options: dict[str, Any]
    truth: State
    labels: dict[str, list[list[str]]]  # of each array of effects, for each axis after the draw
    log_likelihood: Callable[[State], np.ndarray]

    def posterior(self, **options: Any) -> Posterior:
        """Stops at the draws, since leave-one-out would take most of so small a fit's time."""
        make = Posterior.of

        def stop(*arguments: Any, **named: Any) -> None:
            raise _SampledError(make(*arguments, **named))

        try:
            with patch.object(Posterior, "of", stop):
                return self.fit(self.data, **self.options, **options).posterior
        except _SampledError as sampled:
            return sampled.args[0]

    def state_of(self, posterior: Posterior, draws: slice = slice(None)) -> State:
        """Some of its kept draws, laid out like the truth."""
        state = {name: posterior.at_kept(name)[draws] for name in posterior.names}
        for name, axes in self.labels.items():
            effects = posterior.effects[name]
            values = effects.flat[draws].astype(float)
            for axis, (wanted, held) in enumerate(zip(axes, effects.labels.values(), strict=True)):
                assert sorted(wanted) == sorted(held), (name, wanted, held)
                values = values.take([list(held).index(label) for label in wanted], axis + 1)
            state[effects_key(name)] = values
        assert state.keys() == self.truth.keys(), state.keys() ^ self.truth.keys()
        return state


def effects_key(name: str) -> str:
    return f"effects of {name}"
