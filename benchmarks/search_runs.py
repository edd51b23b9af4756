"""The runs of the search benchmark: what each strategy means, how one is run, and where results are kept."""

import json
import threading
from collections.abc import Iterator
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


class Job(NamedTuple):
    game: str
    strategy: str
    seed: int
    frames: int
    workers: int = 1
    until_level: int | None = None

    @property
    def name(self) -> str:
        return f"{self.game}-{self.strategy}-{self.workers}-{self.seed}"


class Point(NamedTuple):
    frames: int
    score: float | None
    episode_score: float | None
    rooms: int | None
    level: int | None


class Result(NamedTuple):
    game: str
    strategy: str
    seed: int
    workers: int
    frames: int
    cells: int
    curve: list[Point]

    def covers(self, job: Job) -> bool:
        is_early_finish = job.until_level is not None and (self.curve[-1].level or 0) >= job.until_level
        return self.frames >= job.frames or is_early_finish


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


def save_result(path: Path, job: Job, result: Result) -> None:
    results = load_results(path) | {job.name: result}
    lines = [json.dumps(results[name]._asdict(), separators=(",", ":")) + "\n" for name in sorted(results)]
    draft = path.with_suffix(".tmp")
    draft.write_text("".join(lines))
    draft.replace(path)


def run_job(job: Job, databases: Path, stage_frames: int) -> Iterator[Result]:
    """Explore through a real service, with a result every `stage_frames`. An interrupted job carries on."""
    databases.mkdir(parents=True, exist_ok=True)
    # Leases must outlive a machine that is busy with other things.
    config = ServiceConfig(str(databases / f"{job.name}.db"), port=0, lease_seconds=3600)
    chosen = {"env": job.game, "name": job.name, "seed": job.seed, "frames": job.frames}
    with Server(config) as server, Client(server.url) as client:
        run = client.create_run(RunSettings.parse(STRATEGIES[job.strategy] | chosen), resume=True)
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
                if job.until_level is not None and (run.level or 0) >= job.until_level:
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
