"""Inflicts random faults on a real deployment, and then checks that nothing was lost or counted twice."""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.faulty_network import MISHAPS, FaultyNetwork
from goexplore import Client
from goexplore.merge import rank
from goexplore.models import Run
from goexplore.processes import single_threaded_environment
from goexplore.protocol import Report
from goexplore.training_settings import RobustifySettings
from tests.support.databases import Postgres, free_port
from tests.support.services import COMMAND, explored_run, new_run, wait_for

KILLS = ("kill the service", "kill an explorer", "kill the scorer", "kill the trainer")
PATIENCE_SECONDS = 900
EXPECTED_STATUSES = {200, 204, 404, 409, 503}
"""404 is a bonus with no saved model yet, and 409 a job that has passed to another worker."""
MAX_FILLED_BYTES = 2**32


def kinds_of_fault(on_postgres: bool, fills_disk: bool) -> list[str]:
    kinds = [*KILLS, *MISHAPS]
    if fills_disk or not on_postgres:
        kinds.append("fill the disk")
    if on_postgres:
        kinds.append("restart PostgreSQL")
    return kinds


class Deployment:
    """A service and its workers, each a process that is started again when it has been killed."""

    def __init__(self, resources: ExitStack, on_postgres: bool, logs: Path, fills_disk: bool) -> None:
        self._folder = Path(resources.enter_context(tempfile.TemporaryDirectory()))
        self._postgres = resources.enter_context(closing(Postgres())) if on_postgres else None
        self._logs = logs
        self._fills_disk = fills_disk
        database = self._postgres.new_database() if self._postgres else str(self._folder / "faults.db")
        port = free_port()
        self.client = resources.enter_context(Client(f"127.0.0.1:{port}", patience=PATIENCE_SECONDS))
        self.network = resources.enter_context(closing(FaultyNetwork(self.client.url)))
        self.processes: dict[str, psutil.Popen] = {}
        resources.callback(lambda: [self.kill(name) for name in self.processes])
        self._delivered_at_start: dict[str, int] = {}
        self._commands = {"service": ["serve", f"--db={database}", f"--port={port}"]}
        self.start("service")

    def add_worker(self, name: str, *arguments: str) -> None:
        self._commands[name] = ["worker", *arguments, f"--name={name}", f"--url={self.network.url_for(name)}"]
        self.start(name)

    def start(self, name: str) -> None:
        self._delivered_at_start[name] = self.network.deliveries[name]
        with (self._logs / f"{name}.log").open("a") as log:
            command = [*COMMAND, *self._commands[name]]
            self.processes[name] = psutil.Popen(command, stderr=log, env=single_threaded_environment())

    def kill(self, name: str) -> None:
        with suppress(psutil.NoSuchProcess):
            self.processes[name].kill()
        self.processes[name].wait()

    def wait_until(self, condition: Callable[[], object]) -> None:
        def check() -> object:
            for name, process in self.processes.items():
                if process.poll() is not None:
                    # A worker does not wait for a service that it has never reached.
                    if self.is_at_work(name) or "Cannot reach a service" not in self.last_words(name):
                        raise RuntimeError(f"The {name} ended by itself: {self.last_words(name)}")
                    self.start(name)
                elif self.is_at_work(name):
                    process.nice(19)  # on a small machine, those that are starting then get there sooner
            return condition()

        wait_for(check, PATIENCE_SECONDS)

    def last_words(self, name: str) -> str:
        return (self._logs / f"{name}.log").read_text().rstrip().rpartition("\n")[2]

    def is_at_work(self, name: str) -> bool:
        return self.network.deliveries[name] > self._delivered_at_start[name]

    def wait_for_a_report(self) -> None:
        before = len(self.network.acknowledged)
        self.wait_until(lambda: len(self.network.acknowledged) > before)

    def inflict(self, fault: str, chance: random.Random) -> None:
        if fault in MISHAPS:
            self.network.mishaps.append(fault)
            self.wait_until(lambda: not self.network.mishaps)
        elif fault in KILLS:
            name = chance.choice([name for name in self._commands if name.startswith(fault.split()[-1])])
            self.wait_until(lambda: name == "service" or self.is_at_work(name))
            time.sleep(chance.random())
            self.kill(name)
            self.start(name)
        elif fault == "fill the disk":
            refused = self.network.statuses[503]
            with self._full_disk():
                self.wait_until(lambda: self.network.statuses[503] > refused + 2)
            self._restart_postgres()  # it gives up when it cannot write its log
        else:
            time.sleep(chance.random())
            self._restart_postgres()

    def _restart_postgres(self) -> None:
        if self._postgres:
            with suppress(subprocess.CalledProcessError):
                self._postgres.stop()
            self._postgres.start()

    @contextmanager
    def _full_disk(self) -> Iterator[None]:
        """The disk is really filled, or else the kernel refuses every write of the service to SQLite."""
        if self._fills_disk:
            with tempfile.TemporaryFile(buffering=0) as ballast:
                with suppress(OSError):
                    for _ in range(MAX_FILLED_BYTES // 2**20):
                        ballast.write(os.urandom(2**20))
                yield
            return
        service = self.processes["service"]
        soft, hard = service.rlimit(resource.RLIMIT_FSIZE)
        service.rlimit(resource.RLIMIT_FSIZE, (0, hard))
        yield
        service.rlimit(resource.RLIMIT_FSIZE, (soft, hard))


def audit(client: Client, run: Run, reports: Sequence[Report]) -> list[str]:
    """How the stored run differs from what its service acknowledged."""
    problems = []
    if run.frames != (frames := sum(report.frames for report in reports)):
        problems.append(f"{run.name} counts {run.frames:,} frames, but {frames:,} were acknowledged")
    cells = [cell for cell in client.all_cells(run.id) if cell.state != "stale"]
    stored = {int(cell.key, 16): rank(cell.score, cell.length) for cell in cells}
    # A find under an earlier fit has had its key changed since, so only its score can be traced.
    finds = [find for report in reports if report.key_version == run.key_version for find in report.finds]
    if lost := [f for f in finds if f.key not in stored or stored[f.key] < rank(f.score, f.length)]:
        problems.append(f"{run.name} has lost {len(lost)} acknowledged cells")
    if any(find.score > (run.best_score or 0) for report in reports for find in report.finds):
        problems.append(f"{run.name} has lost its best score")
    if aside := [cell for cell in cells if cell.state == "set aside"]:
        problems.append(f"{run.name} has set aside {len(aside)} sound cells")
    if failed := client.verify(run.id).failed:
        problems.append(f"{failed} cells of {run.name} do not replay")
    return problems


def endure(
    faults: Sequence[str],
    on_postgres: bool,
    logs: Path,
    seed: int,
    explorers: int = 2,
    fills_disk: bool = False,
) -> dict[str, object]:
    chance = random.Random(seed)
    with ExitStack() as resources:
        deployment = Deployment(resources, on_postgres, logs, fills_disk)
        client, network = deployment.client, deployment.network
        job = None
        if "kill the trainer" in faults:
            lake = explored_run(client, "FrozenLake-v1", env_options={"is_slippery": False})
            endless = {"demos": [{"run": lake.id}], "frames": "1B", "stop_when_converged": False}
            job = client.robustify(RobustifySettings.parse(endless))
            deployment.add_worker("trainer", "robustify", "--cores=1")
        heuristic = "rnd" if "kill the scorer" in faults else "go-explore"
        if heuristic == "rnd":
            deployment.add_worker("scorer", "score")
        # One run with fixed keys, and one with the default cells, which are refitted as it goes.
        runs = [new_run(client, name="fixed", cells="fixed", heuristic=heuristic, lease_steps=200, seed=seed)]
        if explorers > 1:
            runs.append(new_run(client, name="refitted", lease_steps=200, seed=seed))
        for number in range(explorers):
            deployment.add_worker(f"explorer{number}", "explore", f"--run={runs[number % len(runs)].name}")

        for number, fault in enumerate(faults, 1):
            deployment.wait_for_a_report()
            print(f"{time.strftime('%X')} {number}: {fault}", file=sys.stderr, flush=True)
            deployment.inflict(fault, chance)
            if chance.random() < 0.2:
                network.deliver_held_back()

        deployment.wait_for_a_report()
        workers = deployment.processes.keys() - {"service"}
        deployment.wait_until(lambda: all(map(deployment.is_at_work, workers)))
        for name in workers:
            deployment.kill(name)
        wait_for(network.settle, PATIENCE_SECONDS)
        deployment.kill("service")  # what follows is read from the database
        deployment.start("service")

        runs = [client.run(run.id) for run in runs]
        odd = network.statuses.keys() - EXPECTED_STATUSES
        problems = [f"{network.statuses[status]} answers had status {status}" for status in odd]
        for run in runs:
            problems += audit(
                client, run, [sent for to, sent in network.acknowledged.values() if to == run.id]
            )
        if job and client.find_policy(job.name).frames < network.checkpoint_frames:
            problems.append("an acknowledged checkpoint is lost")
        return {
            "faults": Counter(faults),
            "reports": len(network.acknowledged),
            "finds": sum(len(report.finds) for _, report in network.acknowledged.values()),
            "frames": sum(run.frames for run in runs),
            "cells": sum(run.cells for run in runs),
            "refits": sum(run.key_version for run in runs),
            "trained_frames": network.checkpoint_frames,
            "statuses": network.statuses,
            "problems": problems,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--logs", type=Path, required=True, help="a folder for the processes' logs")
    parser.add_argument("--fill", action="store_true", help="really fill $TMPDIR, a small disk of its own")
    options = parser.parse_args()
    if options.fill and shutil.disk_usage(tempfile.gettempdir()).total > MAX_FILLED_BYTES:
        parser.error("--fill needs TMPDIR to be a file system of its own, of at most 4 GiB")
    options.logs.mkdir(parents=True, exist_ok=True)
    on_postgres = options.database == "postgresql"
    faults = random.Random(options.seed).choices(kinds_of_fault(on_postgres, options.fill), k=options.faults)
    result = endure(faults, on_postgres, options.logs, options.seed, fills_disk=options.fill)
    print(json.dumps(result, indent=2))
    sys.exit(bool(result["problems"]))


if __name__ == "__main__":
    main()
