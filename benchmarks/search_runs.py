"""The runs of the search benchmark: what each strategy means, how one is run, and where results are kept."""

import json
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from goexplore import Client, RunSettings
from goexplore.models import ProgressPoint
from goexplore_explore.worker import explore
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server

RESULTS = Path(__file__).parent / "results" / "search.jsonl"
CURVE_SPACING = 1.05

STRATEGIES: dict[str, dict[str, Any]] = {
    "default": {},
    "domain": {"cells": "domain"},
    "paper-fixed": {"preset": "paper", "cells": "fixed"},
    "paper-dynamic": {"preset": "paper"},
}
_AIMS = ("score", "pace", "frontier", "context", "depth")
ABLATIONS: dict[str, dict[str, Any]] = {
    "screen-cells": {"cell_options": {"use_memory": False}},
    "paper-selection": {"heuristic": "go-explore"},
    "plain-rollouts": {"rollout": {"adaptive": False}},
    "fixed-repeat": {"rollout": {"repeat": 0.95}},
    "long-patience": {"rollout": {"patience": 100}},
    "no-following": {"rollout": {"follow_finds": False}},
    "keep-doomed": {"rollout": {"drop_doomed": False}},
    "no-foresight": {"rollout": {"foresee_deaths": False}},
    "no-journeys": {"rollout": {"journeys": False}},
    "no-waiting": {"rollout": {"wait": False}},
} | {f"no-{aim}-aim": {"heuristic_options": {"aims": [a for a in _AIMS if a != aim]}} for aim in _AIMS}


class Point(NamedTuple):
    frames: int
    score: float | None
    episode_score: float | None
    rooms: int | None
    level: int | None


Goal = Callable[[Point], bool]


class Job(NamedTuple):
    game: str
    strategy: str
    seed: int
    frames: int
    workers: int = 1
    goal: Goal | None = None
    """The job ends early once this holds."""

    @property
    def name(self) -> str:
        return f"{self.game}-{self.strategy}-{self.workers}-{self.seed}"


class Result(NamedTuple):
    game: str
    strategy: str
    seed: int
    workers: int
    frames: int
    cells: int
    curve: list[Point]

    def covers(self, job: Job) -> bool:
        return self.frames >= job.frames or bool(job.goal and job.goal(self.curve[-1]))

    def frames_to(self, goal: Goal) -> int | None:
        return next((point.frames for point in self.curve if goal(point)), None)

    def at(self, frames: int) -> Point:
        return [Point(0, None, None, None, None), *(p for p in self.curve if p.frames <= frames)][-1]


def load_results(path: Path) -> dict[str, Result]:
    """The longest recorded run of each job, by the job's name."""
    results: dict[str, Result] = {}
    for line in path.read_text().splitlines() if path.exists() else ():
        row = json.loads(line)
        result = Result(**row | {"curve": [Point(*point) for point in row["curve"]]})
        name = Job(result.game, result.strategy, result.seed, result.frames, result.workers).name
        if name not in results or result.frames > results[name].frames:
            results[name] = result
    return results


def save_result(path: Path, result: Result) -> None:
    """Append, so that several benchmark processes can share the file."""
    with path.open("a") as file:
        file.write(_line(result))


def tidy_results(path: Path) -> None:
    """Drop the results that longer runs have superseded."""
    draft = path.with_suffix(".tmp")
    draft.write_text("".join(_line(result) for _, result in sorted(load_results(path).items())))
    draft.replace(path)


def _line(result: Result) -> str:
    return json.dumps(result._asdict(), separators=(",", ":")) + "\n"


def run_job(job: Job, databases: Path, stage_frames: int) -> Iterator[Result]:
    """Explore through a real service, with a result every `stage_frames`. An interrupted job carries on."""
    databases.mkdir(parents=True, exist_ok=True)
    # Leases must outlive a machine that is busy with other things.
    config = ServiceConfig(str(databases / f"{job.name}.db"), port=0, lease_seconds=3600)
    chosen = {"env": job.game, "name": job.name, "seed": job.seed, "frames": job.frames}
    with Server(config) as server, Client(server.url) as client:
        run = client.create_run(
            RunSettings.parse((STRATEGIES | ABLATIONS)[job.strategy] | chosen), resume=True
        )
        stop = threading.Event()
        workers = [
            threading.Thread(target=_work, args=(server.url, run.id, f"worker-{number}", stop))
            for number in range(job.workers)
        ]
        for worker in workers:
            worker.start()
        try:
            next_stage = run.frames + stage_frames
            while not stop.wait(1):
                run = client.run(run.id)
                if job.goal and job.goal(_point(run)):
                    break
                if run.frames >= next_stage:
                    next_stage += stage_frames
                    yield _result(job, client, run.id)
        finally:
            stop.set()
            for worker in workers:
                worker.join()
        yield _result(job, client, run.id)


def _work(url: str, run_id: int, name: str, stop: threading.Event) -> None:
    try:
        with Client(url) as client:
            explore(client, run_id, name, stop)
    finally:
        stop.set()


def _result(job: Job, client: Client, run_id: int) -> Result:
    run = client.run(run_id)
    points = [_point(point) for point in (*client.progress(run_id), run) if point.frames <= run.frames]
    return Result(job.game, job.strategy, job.seed, job.workers, run.frames, run.cells, thin(points))


def _point(point: ProgressPoint) -> Point:
    return Point(point.frames, point.best_score, point.best_episode_score, point.rooms, point.level)


def thin(points: list[Point]) -> list[Point]:
    """Keep only changes, and of those within 5% of each other only the last: never earlier than the truth."""
    kept: list[Point] = []
    window_start = 0
    for point in points:
        if kept and point[1:] == kept[-1][1:]:
            continue
        if kept and point.frames < window_start * CURVE_SPACING:
            kept[-1] = point
        else:
            kept.append(point)
            window_start = point.frames
    return kept
