"""Every heuristic side by side. Results are added to benchmarks/results/, and finished runs are skipped.

python -m benchmarks.heuristics explore noisy-tv|montezuma   # equal frames, in lockstep, on one core
python -m benchmarks.heuristics speed                        # frames/s with a worker on every core
python -m benchmarks.heuristics choose                       # 100 of a million cells
python -m benchmarks.heuristics table                        # the table in docs/heuristics.md
"""

import csv
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from goexplore import Client, RunSettings
from goexplore.heuristics import make_heuristic
from goexplore.heuristics.testing import FakeArchive, random_columns
from goexplore.noisy_tv import TV_ROOM
from goexplore.options import parse_count
from goexplore.processes import usable_cores
from goexplore.scoring import HeuristicInfo
from goexplore_cli.comparing import Estimate
from goexplore_cli.launcher import LocalLauncher
from goexplore_explore.lockstep import explore_in_lockstep
from goexplore_service.config import ServiceConfig
from goexplore_service.server import Server

RESULTS = Path(__file__).parent / "results" / "heuristics.csv"
FIELDS = ["benchmark", "heuristic", "seed", "frames", "score", "cells", "rooms", "tv_share", "bonus_updates"]
FIELDS += ["frames_per_second", "milliseconds"]
DEFAULT = RunSettings.model_fields["heuristic"].default
SELECTION_ALONE = {"rollout": {"journeys": False}}
"""Journeys choose goals of their own, which would blur the difference between heuristics."""
WORLDS = {
    "montezuma": {"env": "montezuma_revenge", "cells": "domain", "frames": "100k"} | SELECTION_ALONE,
    "noisy-tv": {
        "env": "NoisyTV-v0",
        "frames": "20k",
        "preset": "paper",
        "lease_steps": 500,
        "rollout": {"steps": 25, "repeat": 0.5},
    },
}

app = typer.Typer(help=__doc__, add_completion=False)
Only = Annotated[str, typer.Option(help="Heuristics, separated by commas. By default all.")]


def entries(only):
    """Each heuristic's settings by label. A label may be a mix, or end in /FEATURES."""
    for label in only.split(",") if only else [info.name for info in HeuristicInfo.all()]:
        name, _, features = label.partition("/")
        yield label, {"heuristic": name, "heuristic_options": {"features": features} if features else {}}


def results():
    return list(csv.DictReader(RESULTS.read_text().splitlines())) if RESULTS.exists() else []


def is_done(**wanted):
    return any(all(row[name] == str(value) for name, value in wanted.items()) for row in results())


def record(**row):
    print(row, flush=True)
    RESULTS.parent.mkdir(exist_ok=True)
    with RESULTS.open("a", newline="") as file:
        writer = csv.DictWriter(file, FIELDS, lineterminator="\n")
        if not file.tell():
            writer.writeheader()
        writer.writerow(row)


@contextmanager
def service():
    with tempfile.TemporaryDirectory() as folder:
        config = ServiceConfig(f"{folder}/runs.db", port=0, lease_seconds=3600)
        with Server(config) as server, Client(server.url) as client:
            yield client


def tv_visits(client, run):
    """Visits to the TV's room, and to all rooms."""
    by_the_tv, everywhere = client.all_cells(run.id, [f"room={TV_ROOM}"]), client.all_cells(run.id)
    return np.array([sum(cell.visits for cell in cells) for cells in (by_the_tv, everywhere)])


@app.command()
def explore(world: str, only: Only = "", seeds: int = 3, frames: str = "") -> None:
    budget = parse_count(frames or WORLDS[world]["frames"])
    with service() as client:
        for seed in range(seeds):
            for label, heuristic in entries(only):
                row = {"benchmark": world, "heuristic": label, "seed": seed, "frames": budget}
                if is_done(**row):
                    continue
                settings = WORLDS[world] | heuristic | {"seed": seed, "frames": budget}
                run = client.create_run(RunSettings.parse(settings))
                if world == "noisy-tv":
                    run, row["tv_share"] = explore_by_the_tv(client, run)
                else:
                    run = explore_in_lockstep(client, run.id)
                figures = {"score": run.best_score, "cells": run.cells, "rooms": run.rooms}
                record(**row, **figures, bonus_updates=run.bonus_updates)
                client.delete_run(run.id)


def explore_by_the_tv(client, run):
    """The finished run, and the TV room's share of the visits in its second half."""
    client.change_run(run.id, frames=run.settings.frames // 2)
    explore_in_lockstep(client, run.id)
    earlier = tv_visits(client, run)
    client.change_run(run.id, frames=run.settings.frames)
    run = explore_in_lockstep(client, run.id)
    by_the_tv, everywhere = (tv_visits(client, run) - earlier).tolist()
    return run, round(by_the_tv / everywhere, 3)


@app.command()
def speed(only: Only = "", frames: str = "120k") -> None:
    """Workers and the scorer stay up between runs, so their start is not counted. The default runs often."""
    crew = {f"explore{slot}": ["explore"] for slot in range(usable_cores())} | {"scorer": ["score"]}
    with service() as client, LocalLauncher(client.url, None, None) as launcher:

        def timed_run(heuristic):
            settings = {"env": "montezuma_revenge", "frames": frames} | SELECTION_ALONE | heuristic
            run = client.create_run(RunSettings.parse(settings))
            while run.status != "finished":
                launcher.keep(crew)
                time.sleep(0.25)
                run = client.run(run.id)
            client.delete_run(run.id)
            figures = {"frames": run.frames, "bonus_updates": run.bonus_updates}
            return figures | {"frames_per_second": round(run.frames / run.seconds)}

        timed_run({"heuristic": "rnd"})  # loads torch
        waiting = [entry for entry in entries(only) if not is_done(benchmark="speed", heuristic=entry[0])]
        for index, (label, heuristic) in enumerate(entry for entry in waiting if entry[0] != DEFAULT):
            if index % 8 == 0:
                record(benchmark="speed", heuristic=DEFAULT, **timed_run({}))
            record(benchmark="speed", heuristic=label, **timed_run(heuristic))


@app.command()
def choose(only: Only = "") -> None:
    """The median CPU time of choosing 100 cells and then telling the heuristic that they are leased."""
    rng = np.random.default_rng(0)
    for label, settings in entries(only):
        if is_done(benchmark="choose", heuristic=label):
            continue
        heuristic = make_heuristic(settings["heuristic"], settings["heuristic_options"])
        archive = FakeArchive(heuristic, 10**6, random_columns(heuristic, 10**6, rng))
        seconds = []
        for _ in range(9):
            began = time.thread_time()
            archive.set(np.unique(heuristic.choose(archive.cells, 100, rng).ids), {"pending": 1})
            seconds.append(time.thread_time() - began)
        record(benchmark="choose", heuristic=label, milliseconds=round(1000 * float(np.median(seconds)), 1))


@app.command()
def table() -> None:
    found = defaultdict(list)
    for row in results():
        world = WORLDS.get(row["benchmark"])
        if world and int(row["frames"]) != parse_count(world["frames"]):
            continue
        for name in FIELDS[4:]:
            if row[name]:
                found[row["benchmark"], row["heuristic"], name].append(float(row[name]))

    def by_seed(label, name):
        return " / ".join(f"{value:,.0f}" for value in found["montezuma", label, name]) or "-"

    def estimate(benchmark, label, name):
        return str(Estimate.of(values)) if (values := found[benchmark, label, name]) else "-"

    def mean(benchmark, label, name, pattern, unit=1):
        return pattern.format(np.mean(values) / unit) if (values := found[benchmark, label, name]) else "-"

    pace = np.mean(found["speed", DEFAULT, "frames_per_second"] or 1)
    labels = {row["heuristic"] for row in results()}
    print("| Heuristic | Cells | Rooms | Score | TV: room | TV: visits | Frames/s | Refreshes | Choice, ms |")
    print("|---" * 9 + "|")
    for label in sorted(labels, key=lambda label: -np.mean(found["montezuma", label, "cells"] or 0)):
        cells = [
            f"`{label}`",
            estimate("montezuma", label, "cells"),
            by_seed(label, "rooms"),
            by_seed(label, "score"),
            estimate("noisy-tv", label, "score"),
            mean("noisy-tv", label, "tv_share", "{:.0%}"),
            mean("speed", label, "frames_per_second", "{:.0%}", pace),
            mean("speed", label, "bonus_updates", "{:.0f}"),
            mean("choose", label, "milliseconds", "{:.1f}"),
        ]
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    app()
