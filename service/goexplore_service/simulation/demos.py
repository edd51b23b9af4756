"""Checks and cuts a demo."""

from goexplore.demos import make_demo
from goexplore.environment import Environment
from goexplore.job_protocol import DemoActions
from goexplore.simulators import make_simulator


def replay_demo(environment: Environment, trajectory: DemoActions, until_score: float | None) -> DemoActions:
    return make_demo(make_simulator(environment), trajectory, until_score)
