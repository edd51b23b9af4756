"""Checks and cuts a demo."""

from goexplore.demos import find_detours, make_demo
from goexplore.job_protocol import DemoActions, DemoCells
from goexplore_service.simulation.stage import Stage, simulator_for


def replay_demo(
    stage: Stage, trajectory: DemoActions, until_score: float | None, skip_detours: bool
) -> DemoActions:
    simulator = simulator_for(stage.environment)
    demo = make_demo(simulator, trajectory, until_score)
    demo.cells = DemoCells(stage.cells, stage.cell_options)
    if skip_detours:
        demo.detours = find_detours(simulator, stage.representation(simulator), demo)
    return demo
