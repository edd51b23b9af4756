"""The explore worker. A laptop, docker-compose and Ray all run this loop."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor

from goexplore.client import Client
from goexplore.errors import InvalidInputError
from goexplore.models import Run
from goexplore.processes import process_name
from goexplore.protocol import Lease, LeaseRequest, Report
from goexplore.serving import POLL_SECONDS, reporting_failure, serve_all_runs
from goexplore_explore.explorer import Explorer

SHORTEST_PAUSE_SECONDS = 0.005
LEASES_PER_TURN = 40
"""After this many, a worker that serves all runs looks for one that needs it more."""


def explore(
    client: Client, run_id: int | None = None, name: str | None = None, stop: threading.Event | None = None
) -> None:
    """Explore one run until its budget is spent or, without `run_id`, whichever run needs it until `stop`."""
    stop = stop or threading.Event()
    name = name or process_name()
    if run_id is None:
        _serve_all_runs(client, name, stop)
    else:
        assignment = Assignment(client, client.run(run_id), name, stop)
        while not stop.is_set() and assignment.take_turn() != "finished":
            pass


def _serve_all_runs(client: Client, name: str, stop: threading.Event) -> None:
    kept: dict[int, Assignment] = {}

    def take_turn(run: Run) -> None:
        """What was learned about a run is kept until another gets a turn, or it fails."""
        assignment = kept.get(run.id) or Assignment(client, run, name, stop)
        kept.clear()
        assignment.take_turn(LEASES_PER_TURN)
        kept[run.id] = assignment

    def is_wanted(run: Run) -> bool:
        return run.status in ("waiting", "exploring") and run.settings.return_by == "restore"

    serve_all_runs(client, stop, is_wanted, take_turn)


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
        with reporting_failure(self._client, self.run.id, self._name):
            status = self._work(max_leases)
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
