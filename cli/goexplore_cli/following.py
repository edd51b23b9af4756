"""Gives a job its worker, follows it to its end, and prints the result."""

import shlex
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from goexplore.client import Client
from goexplore.errors import GoExploreError
from goexplore.jobs import EvaluationJob, Job, TrainingJob
from goexplore_cli.connecting import Session, service_url, work_through
from goexplore_cli.launcher import launch
from goexplore_cli.output import counted, next_steps, print_json, print_table, readable, say
from goexplore_cli.progress import progress_bar
from goexplore_cli.stopping import stop_on_signals
from goexplore_cli.supervising import POLL_SECONDS, worker_name

STALL_ADVICE = "Training has stalled. More demos, a shorter one (--until-score) or another --seed may help."


@dataclass
class JobCommand:
    """The options that `robustify`, `evaluate` and `job extend` share."""

    url: str | None
    db: str | None
    plugins: Sequence[str] | None
    cores: int | None
    wait: bool
    as_json: bool
    ray: str | None
    host: str

    def see_through(self, queue_job: Callable[[Client], Job]) -> None:
        stop = stop_on_signals()
        queued: Job | None = None

        def queue_once(client: Client) -> Job:
            nonlocal queued
            queued = queued or queue_job(client)
            return queued

        def work(session: Session, job: Job) -> Job:
            if self.wait:
                job = self._follow(session, job, stop)
            if job.status == "failed":
                raise GoExploreError(job.error or f"Job {job.id} failed.")
            if self.wait and isinstance(job, EvaluationJob) and job.status != "finished":
                session.client.cancel_job(job.id)
                raise GoExploreError("The evaluation was stopped before all its episodes were played.")
            print_job(session.client, job, self.as_json)
            return job

        job = work_through(self.url, self.db, self.plugins, self.host, None, stop, queue_once, work)
        if isinstance(job, TrainingJob) and job.policy is not None and not self.as_json:
            say(self._next_steps(job))

    def _follow(self, session: Session, job: Job, stop: threading.Event) -> Job:
        client = session.client
        if isinstance(job, TrainingJob):
            best = max(job.demos, key=lambda demo: demo.score)
            demos = f"{best.score:g} points in {counted(best.length, 'step')}"
            say(f"{'Resuming' if job.frames else 'Training'} {job.name} to match {demos}")
            say(f"Watch it at {session.link}")
        crew = {}
        if service_url(self.url, self.db) and not self.ray:
            say(f"If nothing happens, add a worker: goexplore worker robustify --url {client.url}")
        else:
            cores = [f"--cores={self.cores}"] if self.cores else []
            crew[worker_name(f"job{job.id}")] = ["robustify", f"--job={job.id}", *cores]

        was_stalled = False
        with launch(session, self.plugins, self.ray) as launcher, progress_bar() as show:
            while job.status in ("queued", "running") and not stop.is_set():
                launcher.keep(crew)
                if isinstance(job, TrainingJob):
                    show(job.frames, job.settings.frames, summary(job))
                    if job.stalled and not was_stalled:
                        say(STALL_ADVICE)
                    was_stalled = job.stalled
                else:
                    show(job.played, job.settings.episodes, summary(job))
                stop.wait(POLL_SECONDS)
                job = client.job(job.id)
        return client.job(job.id)

    def _next_steps(self, job: TrainingJob) -> str:
        name = shlex.quote(job.name)
        steps = {"Score it": f"evaluate {name}", "Save its weights": f"download {name} -o policy.safetensors"}
        if not job.converged:
            budget = f" --frames {2 * job.frames}" if job.status == "finished" else ""
            steps["Train it further"] = f"job extend {name}{budget}"
        return next_steps(steps, self.url, self.db, self.plugins)


def summary(job: Job) -> str:
    if isinstance(job, EvaluationJob):
        if job.mean is None:
            return f"{job.played:,} of {job.settings.episodes:,} episodes"
        return f"policy score {readable(job.mean)} over {counted(job.played, 'episode')}"
    if job.latest is None:
        return "starting" if job.status == "running" else "not begun"
    covered = sum(point.covered for point in job.latest.demos) / sum(demo.length for demo in job.demos)
    matched = max(point.match_rate for point in job.latest.demos)
    parts = [
        f"{job.frames:,} frames",
        f"{covered:.0%} of the way back",
        f"{matched:.0%} of true starts match",
    ]
    if job.status == "running":
        parts.append(f"{job.latest.frames_per_second:,.0f} frames/s")
    return ", ".join(parts + ["converged"] * job.converged + ["stalled"] * job.stalled)


def print_job(client: Client, job: Job, as_json: bool) -> None:
    fields: dict[str, Any] = job.model_dump(mode="json") | {"job": job.id}
    facts: dict[str, object] = {"Job": f"{job.id} ({job.status})"}
    if isinstance(job, TrainingJob):
        fields["policy"] = job.name
        facts |= {
            "Policy": job.name,
            "Demo's exploration score": job.demo_score,
            "Training": summary(job),
            "Time": f"{job.seconds:,.0f} s",
        }
    else:
        scores = [episode.score for episode in client.episodes(job.id)]
        fields |= {"policy": job.policy_name, "episodes": len(scores), "scores": scores}
        facts |= {
            "Policy": job.policy_name,
            "Policy score": job.mean,
            "95% interval": job.interval and " to ".join(map(readable, job.interval)),
            "Lowest, highest": f"{readable(min(scores))}, {readable(max(scores))}" if scores else None,
            "Episodes": f"{len(scores):,} ({job.cut_short:,} cut at {job.settings.max_frames:,} frames)",
        }
    if as_json:
        print_json(fields)
    else:
        print_table(None, [fact for fact in (facts | {"Error": job.error}).items() if fact[1] is not None])
