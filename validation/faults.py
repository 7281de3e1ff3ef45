"""Faults planted in copies of the sampler, to show that calibration can fail.

The copies live in memory and are never cached, so no fault can reach a real fit.
"""

import importlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from types import ModuleType
from unittest.mock import patch

from shelfwise.regression import estimation
from validation.calibration import Calibration, calibrate
from validation.cases import CASES

_LATENT = "shelfwise.sampling.latent"


@dataclass(frozen=True)
class Fault:
    description: str
    case: str
    plant: Callable[[], AbstractContextManager]

    def calibrate(self, replications: int, seed: int = 1) -> Calibration:
        # A faulty chain may never converge, and its ranks are wanted anyway.
        with self.plant(), patch("shelfwise.sampling.chains.MOST_DRAWS", 500):
            return calibrate(CASES[self.case], replications, seed)


def _copy(name: str, *edits: tuple[str, str]) -> ModuleType:
    source = inspect.getsource(importlib.import_module(name))
    for right, wrong in edits:
        assert right in source, f"{name} no longer has {right!r}. Plant the fault anew."
        source = source.replace(right, wrong)
    source = source.replace("@kernel", '@numba.njit(error_model="numpy")')
    module = ModuleType(name)
    exec(f"import numba\n{source}", vars(module))
    return module


@contextmanager
def _no_jacobian() -> Iterator[None]:
    edit = "(prior.governed[scale] - 1) * log_scales", "prior.governed[scale] * log_scales"
    moves = _copy(f"{_LATENT}.moves")
    moves.condition = _copy(f"{_LATENT}.conditional", edit).condition
    with patch(f"{_LATENT}.sampler.moves", moves):
        yield


@contextmanager
def _no_correction() -> Iterator[None]:
    edit = "np.log(rng.random()) <", "-np.inf <"
    with patch(f"{_LATENT}.sampler.moves", _copy(f"{_LATENT}.moves", edit)):
        yield


@contextmanager
def _wrong_prior() -> Iterator[None]:
    sample = estimation.sample

    def narrowed(model, *arguments, **named):
        prior = replace(model.prior, scale_sd=model.prior.scale_sd / 2)
        return sample(replace(model, prior=prior), *arguments, **named)

    with patch.object(estimation, "sample", narrowed):
        yield


FAULTS = {
    "jacobian": Fault("The Jacobian of a log scale is dropped", "normal-groups", _no_jacobian),
    "metropolis": Fault("Every proposal is accepted", "logit-sparse", _no_correction),
    "prior": Fault(
        "The scales' priors are half as wide as they should be", "normal-groups", _wrong_prior
    ),
}
