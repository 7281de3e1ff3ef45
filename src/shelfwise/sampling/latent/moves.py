"""The Markov chain: scales move with the whitened effects held still, then the effects move."""

from typing import NamedTuple, Self

import numpy as np

from shelfwise.arrays import Floats, Ints
from shelfwise.sampling.compiled import kernel, spliced
from shelfwise.sampling.latent.conditional import (
    System,
    Whitening,
    aim,
    condition,
    remainder,
    unwhiten,
)
from shelfwise.sampling.latent.model import Density
from shelfwise.sampling.latent.proposal import Proposal, place

# A quarter turn of a standard normal and fresh noise gives an independent draw. A little more
# lands on the far side of the centre, so that means and medians settle sooner (over-relaxation).
_TURN = 1.9
_DIVERGENT = 1000.0  # nats of energy error
# Of a scale over its prior's. Far below it, rounding can make a density huge and trap a chain.
_FLOOR = 1e-6
SCALE_TRIES, SCALE_MOVES, EFFECT_TRIES, EFFECT_MOVES, DIVERGENCES = range(5)


class Tuning(NamedTuple):
    blocks: int  # that the scales move in
    local_share: float  # of moves that are short, for where the approximations fit badly
    turns: Floats  # the shares of the effects' trajectory that its steps take
    kicks: Floats  # and the weights of the points between and around them

    def with_steps(self, steps: int) -> Self:
        """Kicks sum the remainder along the way, and Gauss–Lobatto points do that best.

        See Laskar and Robutel (2001). Their longest step is less stable, so they are evened out.
        """
        legendre = np.polynomial.Legendre.basis(steps)
        points = np.array([-1, *np.sort(legendre.deriv().roots().real), 1])
        weights = 1 / (steps * (steps + 1) * legendre(points) ** 2)
        even, evenness = np.array([0.5, *np.ones(steps - 1), 0.5]), 0.5 if steps < 4 else 0.25
        return self._replace(
            turns=(1 - evenness) * np.diff(points) / 2 + evenness / steps,
            kicks=(1 - evenness) * weights + evenness * even / steps,
        )


class State(NamedTuple):
    """The first axis has two slots: the chain's point, and room for a proposed one."""

    whitened_scales: Floats
    log_scales: Floats
    factor: Floats
    centre: Floats
    directions: Floats
    effects: Floats
    force: Floats
    scale_weight: Floats  # log of the scales' density over their proposal's
    remainder: Floats
    whitened: Floats  # effect; shared by both slots
    slot: Ints  # one element: which is the chain's point
    tally: Floats  # indexed by the constants above


@spliced
def _whitening(state: State, slot: int) -> Whitening:
    return Whitening(state.factor[slot], state.centre[slot], state.directions[slot])


@kernel
def settle(
    system: System, likelihood: Density | None, proposal: Proposal, state: State, slot: int
) -> float:
    """Work out all that follows from a slot's whitened scales. Return its Metropolis weight."""
    log_scales, whitening = state.log_scales[slot], _whitening(state, slot)
    proposed = place(proposal, state.whitened_scales[slot], log_scales)
    for scale in range(len(log_scales)):
        if np.exp(log_scales[scale]) < _FLOOR * system.prior.scale_sd[scale]:
            return -np.inf
    marginal, normaliser = condition(system, log_scales, whitening.factor, whitening.centre)
    if likelihood is None:
        state.scale_weight[slot] = marginal - proposed
    else:
        state.scale_weight[slot] = normaliser - proposed
        effects = state.effects[slot]
        aim(system, whitening)
        unwhiten(system, whitening, state.whitened, effects)
        state.remainder[slot] = remainder(
            system, likelihood, log_scales, whitening, state.whitened, effects, state.force[slot]
        )
    return state.scale_weight[slot] + state.remainder[slot]


@spliced
def _move_scales(
    system: System,
    likelihood: Density | None,
    proposal: Proposal,
    tuning: Tuning,
    state: State,
    rng: np.random.Generator,
) -> None:
    """A turn in the proposal's coordinates keeps the proposal, so only weights enter the ratio."""
    scales = state.log_scales.shape[1]
    block_of = np.zeros(scales, np.int64)
    for scale in range(scales):  # an inside-out shuffle of evenly sized blocks
        other = int(rng.random() * (scale + 1))
        block_of[scale] = block_of[other]
        block_of[other] = scale % tuning.blocks
    for block in range(min(tuning.blocks, scales)):
        here = state.slot[0]
        local = rng.random() < tuning.local_share
        turn = 20.0 ** -rng.random() if local else _TURN if tuning.blocks == 1 else np.pi / 2
        for scale in range(scales):
            value = state.whitened_scales[here, scale]
            if block_of[scale] == block:
                value = np.cos(turn) * value + np.sin(turn) * rng.standard_normal()
            state.whitened_scales[1 - here, scale] = value
        weight = settle(system, likelihood, proposal, state, 1 - here)
        accepted = np.log(rng.random()) < weight - state.scale_weight[here] - state.remainder[here]
        if accepted:
            state.slot[0] = 1 - here
        if not local:
            state.tally[SCALE_TRIES] += 1
            state.tally[SCALE_MOVES] += accepted


@spliced
def _redraw_effects(system: System, state: State, rng: np.random.Generator) -> None:
    here, whitened = state.slot[0], state.whitened
    cos, sin = np.cos(_TURN), np.sin(_TURN)
    for effect in range(len(whitened)):
        whitened[effect] = cos * whitened[effect] + sin * rng.standard_normal()
    unwhiten(system, _whitening(state, here), whitened, state.effects[here])


@spliced
def _move_effects(
    system: System, likelihood: Density, tuning: Tuning, state: State, rng: np.random.Generator
) -> None:
    """Split HMC (Shahbaba et al. 2014): turn the Gaussian part exactly, and kick with the rest."""
    here, size = state.slot[0], len(state.whitened)
    local = rng.random() < tuning.local_share / 2
    turn = _TURN * (20.0 ** -rng.random() if local else 0.9 + 0.2 * rng.random())
    position, momentum = state.whitened.copy(), np.empty(size)
    effects, force = state.effects[1 - here], state.force[1 - here]
    change, kick = -state.remainder[here], turn * tuning.kicks[0]
    for effect in range(size):
        noise = rng.standard_normal()
        change += (position[effect] ** 2 + noise**2) / 2
        momentum[effect] = noise + kick * state.force[here, effect]

    value, whitening = 0.0, _whitening(state, here)
    for step in range(len(tuning.turns)):
        cos, sin = np.cos(turn * tuning.turns[step]), np.sin(turn * tuning.turns[step])
        for effect in range(size):
            at, towards = position[effect], momentum[effect]
            position[effect], momentum[effect] = cos * at + sin * towards, cos * towards - sin * at
        unwhiten(system, whitening, position, effects)
        value = remainder(
            system, likelihood, state.log_scales[here], whitening, position, effects, force
        )
        kick = turn * tuning.kicks[step + 1]
        for effect in range(size):
            momentum[effect] += kick * force[effect]

    change += value
    for effect in range(size):
        change -= (position[effect] ** 2 + momentum[effect] ** 2) / 2
    accepted = np.log(rng.random()) < change
    if accepted:
        state.remainder[here] = value
        for effect in range(size):
            state.whitened[effect] = position[effect]
            state.effects[here, effect] = effects[effect]
            state.force[here, effect] = force[effect]
    state.tally[DIVERGENCES] += not change > -_DIVERGENT
    if not local:
        state.tally[EFFECT_TRIES] += 1
        state.tally[EFFECT_MOVES] += accepted


@kernel
def iterate(
    system: System,
    likelihood: Density | None,
    proposal: Proposal,
    tuning: Tuning,
    state: State,
    rng: np.random.Generator,
    log_scales: Floats,
    effects: Floats,
) -> None:
    """Fill in one row of `log_scales` and of `effects` an iteration."""
    for draw in range(len(effects)):
        _move_scales(system, likelihood, proposal, tuning, state, rng)
        if likelihood is None:
            _redraw_effects(system, state, rng)
        else:
            _move_effects(system, likelihood, tuning, state, rng)
        here = state.slot[0]
        for scale in range(log_scales.shape[1]):
            log_scales[draw, scale] = state.log_scales[here, scale]
        for effect in range(effects.shape[1]):
            effects[draw, effect] = state.effects[here, effect]
