"""Making a demo of a trajectory: replay it, check its score, and cut off what teaches nothing."""

import math

import numpy as np

from goexplore.errors import InvalidInputError
from goexplore.job_protocol import DemoActions
from goexplore.simulators import Simulator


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


def is_same_score(replayed: float, stored: float) -> bool:
    return math.isclose(replayed, stored, rel_tol=1e-6, abs_tol=1e-6)
