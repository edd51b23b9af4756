"""Gives runs their workers and follows them until they finish."""

import threading

from goexplore.errors import NotFoundError
from goexplore.models import Run
from goexplore.processes import process_name
from goexplore_cli.connecting import Session
from goexplore_cli.launcher import Crew, Launcher
from goexplore_cli.output import counted, readable
from goexplore_cli.progress import progress_bar

POLL_SECONDS = 0.5


def worker_name(role: str) -> str:
    return f"{process_name()}-{role}"


def crew_for(run: Run, workers: int) -> Crew:
    """The workers that a run needs now."""
    if run.status == "finished":
        return {}
    if run.settings.return_by != "restore":
        arguments = ["return", f"--run-id={run.id}", f"--cores={workers}"]
        return {worker_name(f"run{run.id}-return"): arguments} if workers else {}
    crew = {worker_name(f"run{run.id}-{slot}"): ["explore", f"--run-id={run.id}"] for slot in range(workers)}
    if run.needs_scorer:
        crew[worker_name(f"run{run.id}-scorer")] = ["score", f"--run-id={run.id}"]
    return crew


def summary(run: Run) -> str:
    figures = {"frame": run.frames, "cell": run.cells, "room": run.rooms}
    parts = [counted(amount, noun) for noun, amount in figures.items() if amount is not None]
    pace = f"{run.frames_per_second:,.0f} frames/s" if run.status == "exploring" else run.status
    return ", ".join([f"score {readable(run.best_score)}", *parts, pace])


def supervise(session: Session, launcher: Launcher, run: Run, workers: int, stop: threading.Event) -> Run:
    """Explore `run`, and whatever the UI starts meanwhile, until all of it is finished or `stop` is set."""
    client = session.client
    launches = session.server.context.launches if session.server else None
    adopted: set[int] = set()
    has_jobs = False
    with progress_bar() as show:
        while not stop.is_set():
            crew = dict(crew_for(run, workers))
            asked = launches.take() if launches else set()
            adopted |= {launch.run for launch in asked if launch.worker == "explore"}
            if has_jobs or any(launch.worker == "robustify" for launch in asked):
                has_jobs = any(job.status in ("queued", "running") for job in client.jobs())
            if has_jobs:
                crew[worker_name("robustify")] = ["robustify"]
            for run_id in list(adopted):
                try:
                    crew |= crew_for(client.run(run_id), workers)
                except NotFoundError:
                    adopted.remove(run_id)
            if not crew and run.status == "finished":
                break
            launcher.keep(crew)
            show(run.frames, run.settings.frames, summary(run))
            stop.wait(POLL_SECONDS)
            run = client.run(run.id)
    launcher.keep({})
    return client.run(run.id)
