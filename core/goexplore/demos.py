"""Making a demo of a trajectory: replay it, check its score, and cut off what teaches nothing."""

import math

import numpy as np

from goexplore.errors import InvalidInputError
from goexplore.job_protocol import DemoActions
from goexplore.representations import Representation
from goexplore.simulators import Simulator

MAX_DETOUR_SHARE = 0.85
"""More than this means that the cells are too coarse to tell a loop from progress."""


def make_demo(simulator: Simulator, trajectory: DemoActions, until_score: float | None) -> DemoActions:
    """A demo ends at its highest score or, if no score is above zero, with its episode or last reward.

    An error's message completes the sentence "This trajectory makes no demo:".
    """
    space = simulator.traits.actions
    actions = space.decode(trajectory.actions)
    simulator.reset(trajectory.seed)
    rewards, ended = [], False
    for action in actions:
        if ended:
            raise InvalidInputError("its episode ends early when replayed.")
        reward, ended = simulator.step(action)
        rewards.append(reward)
    if not is_same_score(sum(rewards), trajectory.score):
        raise InvalidInputError(f"it scores {sum(rewards):g} when replayed, not {trajectory.score:g}.")

    scores = np.cumsum(rewards)
    highest = scores.max(initial=0)
    if until_score is not None:
        if highest < until_score:
            raise InvalidInputError(f"it never reaches a score of {until_score:g}.")
        last = int(np.argmax(scores >= until_score))
    elif highest > 0:
        last = int(np.argmax(scores))
    elif ended and any(rewards):
        last = len(actions) - 1
    elif max(rewards, default=0) > 0:
        last = int(np.flatnonzero(np.array(rewards) > 0)[-1])
    else:
        raise InvalidInputError("it neither earns a reward nor finishes with one, so explore for longer.")
    return DemoActions(space.encode(actions[: last + 1]), trajectory.seed, float(scores[last]))


def find_detours(simulator: Simulator, representation: Representation, demo: DemoActions) -> bytes:
    """One byte for each step: 1 if it lies on a loop that enters a cell again with the same score.

    Search wanders, and cutting its loops out would upset the timing of all that follows. But a policy
    needs no replay, so training can simply pass over them.
    """
    simulator.reset(demo.seed)
    places, score = [], 0.0
    for step, action in enumerate(simulator.traits.actions.decode(demo.actions)):
        key = representation.key()
        places.append((step if key is None else key, score))
        score += simulator.step(action)[0]
    entries = [step for step, place in enumerate(places) if step == 0 or place != places[step - 1]]
    last_entry = {places[step]: step for step in entries}
    detours, resumed_at = bytearray(len(places)), 0
    for step in entries:
        if step >= resumed_at:
            resumed_at = last_entry[places[step]]
            detours[step:resumed_at] = b"\1" * (resumed_at - step)
    return bytes(detours) if sum(detours) <= MAX_DETOUR_SHARE * len(detours) else b""


def is_same_score(replayed: float, stored: float) -> bool:
    return math.isclose(replayed, stored, rel_tol=1e-6, abs_tol=1e-6)
