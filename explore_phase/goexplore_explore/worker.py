"""The explore worker. A laptop, docker-compose and Ray all run this loop."""

import logging
import os
import secrets
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from goexplore.client import Client
from goexplore.errors import GoExploreError, InvalidInputError, NotFoundError, UnavailableError
from goexplore.models import Run
from goexplore.protocol import Lease, LeaseRequest, Report
from goexplore_explore.explorer import Explorer

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.2
SHORTEST_PAUSE_SECONDS = 0.005
RETRY_SECONDS = 60
"""After this, a run that refused the worker is tried again: it may have been rebuilt meanwhile."""
LEASES_PER_TURN = 40
"""After this many, a worker that serves all runs looks for one that needs it more."""


def explore(
    client: Client, run_id: int | None = None, name: str | None = None, stop: threading.Event | None = None
) -> None:
    """Explore one run until its budget is spent or, without `run_id`, whichever run needs it until `stop`."""
    stop = stop or threading.Event()
    name = name or f"{socket.gethostname()}-{os.getpid()}"
    if run_id is None:
        _serve_all_runs(client, name, stop)
    else:
        assignment = Assignment(client, client.run(run_id), name, stop)
        while not stop.is_set() and assignment.take_turn() != "finished":
            pass


def _serve_all_runs(client: Client, name: str, stop: threading.Event) -> None:
    assignment: Assignment | None = None
    refused: dict[int, float] = {}
    while not stop.is_set():
        refused = {run_id: at for run_id, at in refused.items() if time.monotonic() < at + RETRY_SECONDS}
        runs = [
            run for run in client.runs() if run.status in ("waiting", "exploring") and run.id not in refused
        ]
        runs = [run for run in runs if run.settings.return_by == "restore"]
        if not runs:
            stop.wait(POLL_SECONDS)
            continue
        run = min(runs, key=lambda run: (run.workers, run.frames))
        try:
            if assignment is None or assignment.run.id != run.id:
                assignment = Assignment(client, run, name, stop)
            assignment.take_turn(LEASES_PER_TURN)
        except UnavailableError:
            raise
        except GoExploreError as error:
            refused[run.id], assignment = time.monotonic(), None
            if not isinstance(error, NotFoundError):
                logger.error("Leaving the run %r: %s", run.name, error)


class Assignment:
    """One worker's dealings with one run."""

    def __init__(self, client: Client, run: Run, name: str, stop: threading.Event) -> None:
        if run.settings.return_by != "restore":
            raise InvalidInputError(f"The run {run.name!r} returns with a policy: use `worker return`.")
        self.run = run
        self._client = client
        self._name = name
        self._stop = stop
        self._process = secrets.token_hex(8)
        self._explorer: Explorer | None = None
        self._revision, self._key_version = 0, 0
        self._pause = SHORTEST_PAUSE_SECONDS

    def take_turn(self, max_leases: int | None = None) -> str:
        """Work until there is nothing to do, and return the last lease's status."""
        try:
            status = self._work(max_leases)
        except (UnavailableError, NotFoundError):
            raise
        except Exception as error:
            with suppress(GoExploreError):
                self._client.leave(self.run.id, self._name, str(error) or repr(error))
            raise
        if status == "wait":
            # Most waits are for another worker's report, and end within moments.
            self._pause = min(2 * self._pause, POLL_SECONDS)
            if not self._stop.wait(self._pause):
                return status
        self._client.leave(self.run.id, self._name)
        return status

    def _work(self, max_leases: int | None) -> str:
        """While one lease is explored, a thread sends the last report and fetches the next lease.

        The order of those calls never varies, so one worker and one seed always give the same archive.
        """
        explorer = self._explorer = self._explorer or Explorer(
            self.run, self._client.root(self.run.id), self._name
        )
        report: Report | None = None
        lease = self._exchange(explorer, None)
        leases = 0
        with ThreadPoolExecutor(1) as network:
            while True:
                explorer.learn(lease)
                if lease.status != "work" and report is not None:
                    lease, report = self._exchange(explorer, report), None
                    continue
                if lease.status != "work" or self._stop.is_set() or leases == max_leases:
                    break
                next_lease = network.submit(self._exchange, explorer, report)
                report = explorer.work(lease)
                lease = next_lease.result()
                leases += 1
                self._pause = SHORTEST_PAUSE_SECONDS
        if report is not None:
            self._client.report(self.run.id, report)
        return lease.status

    def _exchange(self, explorer: Explorer, report: Report | None) -> Lease:
        if report is not None:
            self._client.report(self.run.id, report)
        fingerprint = explorer.simulator.traits.fingerprint
        request = LeaseRequest(
            self._name, self._process, fingerprint, revision=self._revision, key_version=self._key_version
        )
        lease = self._client.lease(self.run.id, request)
        self._revision, self._key_version = lease.revision, lease.key_version
        return lease
