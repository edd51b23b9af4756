"""Choosing the trajectories that a training learns from."""

from dataclasses import dataclass

from goexplore.environment import Environment
from goexplore.errors import InvalidInputError
from goexplore.job_protocol import DemoActions
from goexplore.jobs import Demo
from goexplore.models import CellQuery
from goexplore.training_settings import RobustifySettings
from goexplore_service.archive import listing
from goexplore_service.archive.archive import Archive
from goexplore_service.archive.progress import best_cell
from goexplore_service.archive.routes import stored_route
from goexplore_service.context import Context
from goexplore_service.simulation.demos import replay_demo
from goexplore_service.simulation.stage import Stage

MAX_DEMO_STEPS = 250_000
"""In all. A worker holds a picture and a snapshot of every step: 16 kB in a grey Atari game."""


@dataclass
class ChosenDemos:
    environment: Environment
    described: list[Demo]
    actions: list[DemoActions]


def choose_demos(service: Context, settings: RobustifySettings) -> ChosenDemos:
    archives = [service.runs.archive(choice.run) for choice in settings.demos]
    first = archives[0].run
    chosen = ChosenDemos(first.definition.environment, [], [])
    for archive in archives:
        if (
            archive.run.definition.environment.model_copy(update={"seed": chosen.environment.seed})
            != chosen.environment
        ):
            raise InvalidInputError(
                f"The runs {first.name!r} and {archive.run.name!r} differ in their environment."
            )

    for choice, archive in zip(settings.demos, archives, strict=True):
        run, environment = archive.run, archive.run.definition.environment
        cell = _default_cell(archive, settings.until_score) if choice.cell is None else choice.cell
        row, route = stored_route(archive, cell)
        trajectory = DemoActions(
            route.actions, environment.seed if route.seed is None else route.seed, row.score
        )
        try:
            demo = service.simulators.call(
                replay_demo,
                Stage.of(run, archive.root),
                trajectory,
                settings.until_score,
                settings.curriculum.skip_detours,
            )
        except InvalidInputError as error:
            raise InvalidInputError(f"Cell {cell} of {run.name!r} makes no demo: {error}") from None
        length = len(demo.actions) // run.definition.traits.actions.step_bytes
        chosen.described.append(
            Demo(
                run=run.id,
                run_name=run.name,
                cell=cell,
                score=demo.score,
                length=length,
                detour_steps=sum(demo.detours),
            )
        )
        chosen.actions.append(demo)
        if sum(demo.length for demo in chosen.described) > MAX_DEMO_STEPS:
            raise InvalidInputError(
                f"The demos have more than {MAX_DEMO_STEPS:,} steps in all: use fewer or shorter ones."
            )
    return chosen


def _default_cell(archive: Archive, until_score: float | None) -> int:
    if until_score is None:
        return best_cell(archive.run.state)
    # The best trajectory often begins with detours that later finds have made needless.
    with archive.lock:
        table = archive.table.frozen()
    shortest = CellQuery(sort="length", descending=False, where=[f"score>={until_score!r}"], limit=1)
    for cell in listing.list_cells(table, shortest).cells:
        return cell.id
    best = archive.run.state.progress.best_score or 0
    raise InvalidInputError(
        f"The run {archive.run.name!r} has only reached a score of {best:g}, not {until_score:g}."
    )
