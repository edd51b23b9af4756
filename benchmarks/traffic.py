"""Records a real worker's reports, and replays them from many connections on loopback."""

import http.client
import random
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from goexplore import Client, RunSettings, protocol
from goexplore.merge import FIRST_KEY
from goexplore.models import Run
from goexplore.protocol import MAX_REPORT_FRAMES, VISIT, LeaseRequest, Receipt, Report
from goexplore_explore.worker import explore
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server

# Leases of the size that the service gives 128 workers, which hold two each.
SETTINGS = RunSettings(env="montezuma_revenge", cells="domain", name="load", lease_steps=5000)
AGE_FRAMES = 100_000_000


def aged_run(client: Client) -> Run:
    """A new run that has counted enough frames to be past the short leases of its start."""
    run = client.create_run(SETTINGS)
    for number in range(AGE_FRAMES // MAX_REPORT_FRAMES):
        client.report(run.id, Report(f"age-{number}", "age", 0, MAX_REPORT_FRAMES))
    return run


class _Recorder(Client):
    reports: list[Report]

    def report(self, run_id: int, report: Report) -> Receipt:
        self.reports.append(report)
        return super().report(run_id, report)


def record(frames: int, cache: Path | None) -> list[Report]:
    if cache and cache.exists():
        return protocol.decode(cache.read_bytes(), list[Report])
    with (
        TemporaryDirectory() as folder,
        Server(ServiceConfig(f"{folder}/record.db", port=0, lease_seconds=3600)) as server,
        _Recorder(server.url) as client,
    ):
        client.reports = []
        run = client.change_run(aged_run(client).id, frames=AGE_FRAMES + frames)
        client.reports.clear()
        explore(client, run.id)
    if cache:
        cache.write_bytes(protocol.encode(client.reports))
    return client.reports


def fresh_reports(recording: list[Report]) -> Iterator[Report]:
    """The recording for ever. Each pass has keys of its own, so it adds and improves as much as the first."""
    while True:
        salt = random.getrandbits(60) << 2
        for report in recording:
            visits = np.frombuffer(report.visits, VISIT).copy()
            visits["key"][visits["key"] >= FIRST_KEY] ^= salt
            finds, outcomes = (
                [replace(item, key=item.key ^ salt) if item.key >= FIRST_KEY else item for item in items]
                for items in (report.finds, report.outcomes)
            )
            yield replace(report, visits=visits.tobytes(), finds=finds, outcomes=outcomes)


class _LeaseHeader(Struct):
    id: str
    revision: int


@dataclass
class Timings:
    frames: int = 0
    seconds: float = 0.0
    leases: list[float] = field(default_factory=list)
    reports: list[float] = field(default_factory=list)


def replay(
    port: int, run: Run, recording: list[Report], connections: int, rate: float, seconds: float
) -> Timings:
    """Offer `rate` frames/s for `seconds`. A connection that falls behind goes on without pausing."""
    reports, lock, timings = fresh_reports(recording), threading.Lock(), Timings()

    def post(connection: http.client.HTTPConnection, path: str, message: object, log: list[float]) -> bytes:
        body, sent_at = protocol.encode(message), time.perf_counter()
        connection.request("POST", f"/api/v1/runs/{run.id}/{path}", body)
        response = connection.getresponse()
        answer = response.read()
        log.append(time.perf_counter() - sent_at)
        if response.status != 200:
            raise RuntimeError(answer)
        return answer

    def work(number: int) -> None:
        # The standard library's client takes a third of httpx's time, which matters on shared cores.
        connection = http.client.HTTPConnection("127.0.0.1", port)
        request = LeaseRequest(f"load-{number}", "replay", run.traits.fingerprint, revision=first_revision)
        held: deque[str] = deque()
        while True:
            with lock:
                due, report = started + timings.frames / rate, next(reports)
                if max(due, time.perf_counter()) > started + seconds:
                    return
                timings.frames += report.frames
            time.sleep(max(due - time.perf_counter(), 0))
            while len(held) < 2:  # like a worker, which fetches one lease ahead
                lease = protocol.decode(post(connection, "leases", request, timings.leases), _LeaseHeader)
                request.revision = lease.revision
                held.append(lease.id)
            report = replace(report, lease=held.popleft(), worker=request.worker)
            post(connection, "reports", report, timings.reports)

    with Client(f"127.0.0.1:{port}") as client:
        first_revision = client.lease(
            run.id, LeaseRequest("probe", "replay", run.traits.fingerprint)
        ).revision
        client.leave(run.id, "probe")
    started = time.perf_counter()
    with ThreadPoolExecutor(connections) as pool:
        list(pool.map(work, range(connections)))
    timings.seconds = time.perf_counter() - started
    return timings
