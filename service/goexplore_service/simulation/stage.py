"""What tasks in the pool need to know about a run, and the simplest of those tasks."""

from functools import lru_cache
from typing import Any

from msgspec import Struct

from goexplore.environment import Environment
from goexplore.protocol import Root, Start
from goexplore.representations import Representation, make_representation
from goexplore.returning import Returner
from goexplore.simulators import Simulator, make_simulator
from goexplore_service.storage.records import RunRecord


class Stage(Struct):
    environment: Environment
    root: Root
    cells: str
    cell_options: dict[str, Any]
    key_version: int

    @classmethod
    def of(cls, run: RunRecord, root: Root) -> "Stage":
        state = run.state
        cells = run.settings.cells or ""
        return cls(run.definition.environment, root, cells, state.cell_options, state.key_version)

    def returner(self) -> Returner:
        return Returner(simulator_for(self.environment), self.root)

    def representation(self, simulator: Simulator) -> Representation:
        return make_representation(self.cells, self.cell_options, simulator)


def simulator_for(environment: Environment) -> Simulator:
    """This process's own simulator of an environment, in whatever state the last task left it."""
    return _simulator(environment.model_dump_json())


@lru_cache(maxsize=4)
def _simulator(environment_json: str) -> Simulator:
    return make_simulator(Environment.model_validate_json(environment_json))


def render_cell(stage: Stage, cell: Start) -> bytes:
    returner = stage.returner()
    returner.go_to(cell)
    return returner.simulator.frame().to_bytes()


def snapshot_cell(stage: Stage, cell: Start) -> bytes:
    returner = stage.returner()
    returner.go_to(cell)
    return returner.simulator.snapshot()
