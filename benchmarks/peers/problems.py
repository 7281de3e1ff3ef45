"""The arrays and priors that shelfwise hands to its own samplers, for a peer to sample instead."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple
from unittest import mock


class Panel(NamedTuple):
    choices: Any
    prior: Any
    restate: Callable  # from rows of means, sds, correlations and shifts to the reported parameters


class Regression(NamedTuple):
    parts: list  # the design of each predictor
    outcome: Any


class _PosedError(Exception):
    """Leaves the fit at the point where it would start to sample."""


def posed(case, specification) -> Panel | Regression:
    def panel(choices, prior, _seed, _draws, restate, watched):
        raise _PosedError(Panel(choices, prior, restate))

    def regression(parts, outcome, *_):
        raise _PosedError(Regression(list(parts), outcome))

    if case.analysis == "choice":
        patches = {"choice.model.sample_choices": panel}
    else:
        patches = {f"{case.analysis}.model.estimate": regression}
    if case.analysis == "ratings":
        patches["ratings.fit.specify"] = lambda *_, **__: (specification, [])
    try:
        with ExitStack() as stack:
            for target, replacement in patches.items():
                stack.enter_context(mock.patch(f"shelfwise.{target}", replacement))
            case.fit()
    except _PosedError as stop:
        return stop.args[0]
    raise RuntimeError("The fit never reached its sampler.")
