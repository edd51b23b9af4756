"""The return worker: one for each run that returns with a policy."""

import secrets
import threading
import time
from collections.abc import Sequence
from functools import partial

from goexplore.client import Client
from goexplore.errors import InvalidInputError
from goexplore.models import Run
from goexplore.processes import process_name
from goexplore.protocol import LeaseRequest
from goexplore.return_settings import return_settings
from goexplore.serving import POLL_SECONDS, reporting_failure, serve_all_runs
from goexplore_robustify.devices import Machine
from goexplore_robustify.returning.learner import Learner
from goexplore_robustify.returning.routes import Target

CHECKPOINT_SECONDS = 30


def explore_by_policy(
    client: Client,
    run_id: int | None = None,
    name: str | None = None,
    stop: threading.Event | None = None,
    cores: int | None = None,
    plugins: Sequence[str] = (),
) -> None:
    """Explore one run until its budget is spent or, without `run_id`, any that is waiting until `stop`."""
    stop = stop or threading.Event()
    work = partial(_work, client, name or process_name(), stop, cores, plugins)
    if run_id is None:
        serve_all_runs(
            client, stop, lambda run: run.status == "waiting" and run.settings.return_by != "restore", work
        )
    else:
        work(client.run(run_id))


def _work(
    client: Client, name: str, stop: threading.Event, cores: int | None, plugins: Sequence[str], run: Run
) -> None:
    if run.settings.return_by == "restore":
        raise InvalidInputError(f"The run {run.name!r} restores its cells, so it needs explore workers.")
    with reporting_failure(client, run.id, name):
        machine = Machine.find(return_settings(run.settings).device, cores, plugins)
        learner = Learner(run, client.root(run.id), machine, client.return_policy(run.id))
        with learner.trainer:
            _take_leases(client, name, stop, run, learner)
            client.save_return_policy(run.id, learner.checkpoint())
    client.leave(run.id, name)


def _take_leases(client: Client, name: str, stop: threading.Event, run: Run, learner: Learner) -> None:
    request = LeaseRequest(name, secrets.token_hex(8), learner.guide.walker.game.simulator.traits.fingerprint)
    saved_at = time.monotonic()
    while not stop.is_set():
        lease = client.lease(run.id, request)
        request.revision = lease.revision
        learner.learn(lease)
        if lease.status == "finished":
            return
        if lease.status == "wait":
            stop.wait(POLL_SECONDS)
            continue
        run = client.run(run.id)
        budget_spent = run.frames / run.settings.frames if run.settings.frames else 1.0
        client.report(run.id, learner.work(lease, name, _best(client, run, learner), budget_spent))
        if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
            client.save_return_policy(run.id, learner.checkpoint())
            saved_at = time.monotonic()


def _best(client: Client, run: Run, learner: Learner) -> Target | None:
    """The best cell, once there is a score to return for. It may end an episode, which no lease does."""
    cell = client.cell(run.id, run.best_cell)
    if cell.score <= 0 and not (cell.is_episode_end and cell.score):
        return None
    return learner.guide.target_of(cell, partial(client.route, run.id, cell.id))
