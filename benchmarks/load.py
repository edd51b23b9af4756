"""How much worker traffic one service takes, and how it fares as an archive grows to a million cells."""

import argparse
import math
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks import synthetic, traffic
from benchmarks.commands import COMMAND, service
from goexplore import Client
from goexplore.models import Run
from goexplore.protocol import LeaseRequest, Report
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server


def recorded_run(client: Client, recording: list[Report]) -> Run:
    """A run that holds the segments which the recorded reports continue."""
    run = traffic.aged_run(client)
    for report in recording:
        client.report(run.id, report)
    return run


def milliseconds(seconds: list[float], percentile: int) -> str:
    return f"{1000 * np.percentile(seconds, percentile):.1f} ms"


def load(database: str, recording: list[Report], rates: list[float], seconds: float) -> None:
    with service(database) as (process, client, port):
        run = recorded_run(client, recording)
        for rate in rates:
            busy_before = sum(process.cpu_times()[:2])
            timings = traffic.replay(port, run, recording, 128, rate, seconds)
            busy = (sum(process.cpu_times()[:2]) - busy_before) / timings.seconds
            print(
                f"Offered {rate:,.0f} frames/s, took {timings.frames / timings.seconds:,.0f} "
                f"in {len(timings.reports) / timings.seconds:.0f} reports/s on {busy:.2f} cores; "
                f"99th percentile: lease {milliseconds(timings.leases, 99)}, "
                f"report {milliseconds(timings.reports, 99)}"
            )
        client.delete_run(run.id)


def growth(database: str, recording: list[Report], seconds: float) -> None:
    with service(database) as (_, client, _):
        run = recorded_run(client, recording)
    for cells in (100_000, 1_000_000):
        with Server(ServiceConfig(database, port=0)) as server:
            synthetic.grow(server, run.id, cells)
        started = time.perf_counter()
        with service(database) as (process, client, port):
            client.lease(run.id, LeaseRequest("first", "first", run.traits.fingerprint))
            restart = time.perf_counter() - started
            timings = traffic.replay(port, run, recording, 1, math.inf, seconds)
            joining, worker_memory = join(client, run)
            print(
                f"{cells:,} cells: median lease {milliseconds(timings.leases, 50)}, "
                f"report {milliseconds(timings.reports, 50)}; restart to first lease {restart:.1f} s; "
                f"service {process.memory_info().rss / 1e6:.0f} MB; "
                f"a new worker reports after {joining:.1f} s and holds {worker_memory:.0f} MB"
            )


def join(client: Client, run: Run) -> tuple[float, float]:
    started, frames = time.perf_counter(), client.run(run.id).frames
    with psutil.Popen([*COMMAND, "worker", "explore", f"--url={client.url}", f"--run={run.id}"]) as worker:
        while client.run(run.id).frames == frames and worker.poll() is None:
            time.sleep(0.05)
        result = time.perf_counter() - started, worker.memory_info().rss / 1e6
        worker.terminate()
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["load", "growth"])
    parser.add_argument("database", help="an empty one: a SQLite path or a PostgreSQL URL")
    parser.add_argument("--rates", type=float, nargs="+", default=[1e6, math.inf], help="frames/s to offer")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--recording", type=Path, help="keeps the recorded traffic for the next time")
    options = parser.parse_args()
    reports = traffic.record(1_000_000, options.recording)
    if options.part == "load":
        load(options.database, reports, options.rates, options.seconds)
    else:
        growth(options.database, reports, options.seconds)
