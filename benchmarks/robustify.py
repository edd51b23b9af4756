"""Montezuma's Revenge from exploring to a policy score, once for each seed.

Everything is kept in one database, so running the command again goes on where it stopped.
"""

import argparse
import json
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.commands import COMMAND
from goexplore import Client
from goexplore.jobs import EvaluationJob, Job, TrainingJob
from goexplore.models import Run
from goexplore.training_settings import EvaluationSettings, RobustifySettings
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server

GAME = "montezuma_revenge"


@contextmanager
def service(folder: Path) -> Iterator[Client]:
    folder.mkdir(parents=True, exist_ok=True)
    config = ServiceConfig(str(folder / "goexplore.db"), port=0, lease_seconds=3600)
    with Server(config) as server, Client(server.url) as client:
        yield client


def explore(client: Client, seed: int, score: float, stride: int, *options: str) -> Run:
    """Explore `stride` frames at a time until the run has reached `score`."""
    name = f"explored{seed}"
    run = next((run for run in client.runs() if run.name == name), None)
    while run is None or (run.best_score or 0) < score:
        frames = stride + (run.frames if run else 0)
        arguments = [
            f"--name={name}",
            f"--seed={seed}",
            f"--frames={frames}",
            f"--url={client.url}",
            *options,
        ]
        subprocess.run([*COMMAND, "run", GAME, *arguments], check=True, capture_output=True)
        run = client.find_run(name)
    return run


def work(
    client: Client, job: Job, cores: int | None = None, until_seconds: float = float("inf")
) -> tuple[Job, float]:
    """Run a worker until the job ends or has trained for that long in all. Also returns its CPU seconds."""
    arguments = [f"--url={client.url}", f"--job={job.id}", "--name=benchmark"] + [f"--cores={cores}"] * bool(
        cores
    )
    cpu_seconds = {}
    with psutil.Popen([*COMMAND, "worker", "robustify", *arguments]) as worker:
        try:
            while job.status in ("queued", "running") and getattr(job, "seconds", 0) < until_seconds:
                if worker.poll() is not None:
                    sys.exit("The worker died.")
                for process in [worker, *worker.children()]:
                    with suppress(psutil.NoSuchProcess):
                        cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
                time.sleep(0.5)
                job = client.job(job.id)
        finally:
            worker.send_signal(signal.SIGINT)
    job = client.job(job.id)
    if job.error:
        sys.exit(job.error)
    return job, sum(cpu_seconds.values())


def evaluate(
    client: Client, training: TrainingJob, cores: int | None = None, **settings: object
) -> EvaluationJob:
    return work(client, client.evaluate(EvaluationSettings(policy=training.policy, **settings)), cores)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--until-score", type=float, default=100)
    parser.add_argument("--frames", default="1.5M", help="the training's budget")
    parser.add_argument("--minutes", type=float, default=10, help="the training's limit of wall time, in all")
    parser.add_argument("--cores", type=int)
    parser.add_argument("--stop-after", choices=["exploring", "training"])
    parser.add_argument("--folder", type=Path, default=Path("benchmark-results/robustify"))
    options = parser.parse_args()

    with service(options.folder) as client:
        for seed in options.seeds:
            run = explore(client, seed, options.until_score, 250_000)
            result = {"seed": seed, "explored_frames": run.frames}
            if options.stop_after != "exploring":
                settings = RobustifySettings(
                    demos=[{"run": run.id}],
                    name=f"score{options.until_score:g}-seed{seed}",
                    until_score=options.until_score,
                    frames=options.frames,
                    seed=seed,
                )
                job, cpu_seconds = work(
                    client, client.robustify(settings, True), options.cores, 60 * options.minutes
                )
                result |= job.model_dump(include={"frames", "seconds", "converged"}) | {
                    "cpu_seconds_now": round(cpu_seconds),
                    "demo_steps": job.demos[0].length,
                    **job.latest.demos[0].model_dump(),
                }
            if options.stop_after is None:
                evaluation = evaluate(client, job, options.cores, seed=seed)
                scores = [episode.score for episode in client.episodes(evaluation.id)]
                result |= evaluation.model_dump(include={"mean", "interval"})
                result["reached"] = sum(score >= options.until_score for score in scores)
            print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
