"""Set up, warm up and run the chains of a latent-Gaussian model."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtri

from shelfwise.arrays import Floats
from shelfwise.sampling.chains import Batch, Runner, Samples, running
from shelfwise.sampling.latent import moves
from shelfwise.sampling.latent.approximation import Approximation
from shelfwise.sampling.latent.model import LatentModel
from shelfwise.sampling.latent.moves import State, Tuning
from shelfwise.sampling.latent.proposal import Proposal, first_proposal

# Population parameters, from draws of the effects, the likelihood's own parameters and the scales.
Summarise = Callable[[Floats, Floats, Floats], Floats]

_FIRST_DRAWS = 500
_COSTLY = 400_000  # entries in the design and the factor, past which half as many come first
_WARM_UP_ROUNDS = (25, 50, 100, 200)
_GOOD_FIT = 0.65  # acceptance at which warm-up has nothing left to learn
_CLOSE_FIT = 0.8  # and at which later draws have nothing to teach either
_BLOCK_ACCEPTANCE = 0.5
_EFFECT_ACCEPTANCE = 0.87
_MOST_STEPS = 64
_FIRST_TUNING = Tuning(1, 0.05, np.empty(0), np.empty(0)).with_steps(2)


class _Chain:
    def __init__(
        self,
        approximation: Approximation,
        summarise: Summarise,
        proposal: Proposal,
        rng: np.random.Generator,
    ) -> None:
        self._approximation, self._summarise, self._rng = approximation, summarise, rng
        self._likelihood, system = approximation.density, approximation.system
        self._proposal, self.tuning = proposal, _FIRST_TUNING
        scales, size = len(approximation.log_scales), len(approximation.position)
        self.state = State(
            whitened_scales=1.3 * rng.standard_normal((2, scales)),
            log_scales=np.empty((2, scales)),
            factor=np.empty((2, system.pattern.start[-1])),
            centre=np.empty((2, size)),
            directions=np.empty((2, *system.stretch.pulls.shape)),
            effects=np.empty((2, size)),
            force=np.empty((2, size)),
            scale_weight=np.zeros(2),
            remainder=np.zeros(2),
            whitened=rng.standard_normal(size),
            slot=np.zeros(1, np.int64),
            tally=np.zeros(5),
        )
        self.history: list[Floats] = []  # of the log scales
        for _ in range(50):
            if np.isfinite(self._settle()):
                break
            self.state.whitened_scales[:] /= 2
            self.state.whitened[:] /= 2
        self._iterate(0)  # compile on the main thread, where Ctrl-C can stop it

    def _settle(self) -> float:
        system, slot = self._approximation.system, int(self.state.slot[0])
        return moves.settle(system, self._likelihood, self._proposal, self.state, slot)

    def retune(self, proposal: Proposal, tuning: Tuning) -> None:
        self._proposal, self.tuning = proposal, tuning
        slot = self.state.slot[0]
        self.state.whitened_scales[slot] = proposal.whiten(self.state.log_scales[slot])
        self.state.tally[:] = 0
        self._settle()

    def _iterate(self, count: int) -> Floats:
        log_scales = np.empty((count, self.state.log_scales.shape[1]))
        latent = np.empty((count, len(self.state.whitened)))
        moves.iterate(
            self._approximation.system,
            self._likelihood,
            self._proposal,
            self.tuning,
            self.state,
            self._rng,
            log_scales,
            latent,
        )
        self.history.append(log_scales)
        return latent

    def warm_up(self, count: int) -> None:
        self._iterate(count)

    def advance(self, count: int) -> Batch:
        self.state.tally[:] = 0
        latent = self._iterate(count).take(self._approximation.position, axis=1)
        effects, own = np.hsplit(latent, [latent.shape[1] - len(self._approximation.system.own)])
        if self._likelihood is not None:
            own = self._likelihood.reported(own)
        return Batch(
            parameters=self._summarise(effects, own, np.exp(self.history[-1])),
            effects=np.hstack([effects, own], dtype=np.float32),
            divergences=int(self.state.tally[moves.DIVERGENCES]),
        )


def sample(
    model: LatentModel, summarise: Summarise, seed: int, draws: int | None = None
) -> Samples:
    """The kept draws hold the effects and then the likelihood's own parameters."""
    with running(seed) as runner:
        approximation = Approximation(model)
        proposal = first_proposal(approximation)
        chains = [_Chain(approximation, summarise, proposal, rng) for rng in runner.generators]
        close = _warm_up(runner, chains, proposal)

        def learn() -> None:
            refitted = _refitted(proposal, chains)
            for chain in chains:
                chain.retune(refitted, chain.tuning)

        entries = int(approximation.system.pattern.start[-1])
        entries += 0 if approximation.density is None else model.design.nnz
        draws = draws or _FIRST_DRAWS // (1 + (entries > _COSTLY))
        return runner.sample(chains, draws, learn=None if close else learn)


def _refitted(first: Proposal, chains: Sequence[_Chain]) -> Proposal:
    history = np.stack([np.concatenate(chain.history) for chain in chains])
    return first.refitted(history[:, min(history.shape[1] // 4, _WARM_UP_ROUNDS[0]) :])


def _misfit(acceptance: float, aim: float) -> float:
    """The sd of the log Metropolis ratio, over the sd that would meet the aim."""
    return float(ndtri(np.clip(acceptance, 0.01, 0.98) / 2) / ndtri(aim / 2))


def _warm_up(runner: Runner, chains: Sequence[_Chain], first: Proposal) -> bool:
    """Learn from all chains until both moves work well. True if the first proposal is close."""
    scales, tuning, proposal = len(first.knots), chains[0].tuning, first
    for length in _WARM_UP_ROUNDS:
        runner.warm_up([chain.warm_up for chain in chains], length)
        tally = np.sum([chain.state.tally for chain in chains], axis=0) + 1e-9
        scale_rate = tally[moves.SCALE_MOVES] / tally[moves.SCALE_TRIES]
        effect_rate = tally[moves.EFFECT_MOVES] / tally[moves.EFFECT_TRIES]
        scales_fit = scale_rate > _GOOD_FIT and tuning.blocks == 1
        effects_fit = effect_rate > 0.8 and tally[moves.DIVERGENCES] < 1
        if scales_fit and effects_fit:
            break
        before = tuning.blocks, tuning.local_share
        if not effects_fit:
            # The error in energy falls about as the cube of the steps. A divergence calls for more.
            growth = _misfit(effect_rate, _EFFECT_ACCEPTANCE) ** (1 / 3)
            growth = max(growth, 1.5 if tally[moves.DIVERGENCES] >= 1 else 1.26)
            tuning = tuning.with_steps(min(round(growth * len(tuning.turns)), _MOST_STEPS))
        if not scales_fit:
            proposal = _refitted(first, chains)
            # The variance of the log weights grows in proportion to the size of a block.
            misfit = _misfit(scale_rate, _BLOCK_ACCEPTANCE)
            blocks = int(np.clip(round(tuning.blocks * min(misfit**2, 3)), 1, scales))
            tuning = tuning._replace(blocks=blocks, local_share=0.1 if scale_rate > 0.3 else 0.5)
        for chain in chains:
            chain.retune(proposal, tuning)
        if effects_fit and before == (tuning.blocks, tuning.local_share) and scale_rate > 0.4:
            break
    return proposal is first and scale_rate > _CLOSE_FIT
