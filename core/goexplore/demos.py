"""Making a demo of a trajectory: replay it, check its score, and cut off what teaches nothing."""

import math

import numpy as np

from goexplore.errors import InvalidInputError
from goexplore.job_protocol import DemoActions
from goexplore.simulators import Simulator


def make_demo(simulator: Simulator, trajectory: DemoActions, until_score: float | None) -> DemoActions:
    """A demo ends at its highest score or, if no score is above zero, with its episode or last reward."""
    space = simulator.traits.actions
    actions = space.decode(trajectory.actions)
    simulator.reset(trajectory.seed)
    rewards, ended = [], False
    for action in actions:
        if ended:
            raise InvalidInputError("The trajectory does not replay: its episode ends early.")
        reward, ended = simulator.step(action)
        rewards.append(reward)
    check_score(sum(rewards), trajectory.score)

    scores = np.cumsum(rewards)
    highest = scores.max(initial=0)
    if until_score is not None:
        if highest < until_score:
            raise InvalidInputError(f"The trajectory never reaches a score of {until_score:g}.")
        last = int(np.argmax(scores >= until_score))
    elif highest > 0:
        last = int(np.argmax(scores))
    elif ended and any(rewards):
        last = len(actions) - 1
    elif max(rewards, default=0) > 0:
        last = int(np.flatnonzero(np.array(rewards) > 0)[-1])
    else:
        raise InvalidInputError("The trajectory earns nothing that a policy could learn: explore for longer.")
    return DemoActions(space.encode(actions[: last + 1]), trajectory.seed, float(scores[last]))


def check_score(replayed: float, stored: float) -> None:
    if not math.isclose(replayed, stored, rel_tol=1e-6, abs_tol=1e-6):
        raise InvalidInputError(
            f"The trajectory does not replay: it scores {replayed:g} instead of {stored:g}."
        )
