"""Heuristics x seeds at equal frames: their runs, table and plot."""

import json
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from goexplore.client import Client
from goexplore.errors import ConflictError, InvalidInputError, unknown_name
from goexplore.heuristics import HEURISTICS, make_heuristic
from goexplore.merge import digest
from goexplore.models import Run
from goexplore.settings import RunSettings
from goexplore_cli.launcher import LocalLauncher
from goexplore_cli.progress import progress_bar
from goexplore_cli.supervising import POLL_SECONDS, worker_name

MEASURES = {"best_score": "Exploration score", "cells": "Cells", "rooms": "Rooms"}
_PLOT_POINTS = 100

Groups = dict[str, list[Run]]
"""Runs by heuristic."""


class Estimate(NamedTuple):
    mean: float
    margin: float | None
    """Half the width of Student's 95% interval. One seed gives none."""

    @classmethod
    def of(cls, values: Sequence[float]) -> "Estimate":
        count = len(values)
        margin = stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / count**0.5 if count > 1 else None
        return cls(float(np.mean(values)), None if margin is None else float(margin))

    def __str__(self) -> str:
        digits = 0 if abs(self.mean) >= 100 else 1
        return " ± ".join(f"{value:,.{digits}f}" for value in self if value is not None)


def create_runs(client: Client, values: Mapping[str, Any], names: Sequence[str], seeds: int) -> list[Run]:
    """Create or resume every run. In `values`, `heuristic_options` holds a table for each heuristic."""
    base = RunSettings.parse(values)
    for fixed in base.model_fields_set & {"name", "heuristic"}:
        raise InvalidInputError(f"A comparison sets each run's {fixed} itself; leave that setting out.")
    if base.frames is None:
        raise InvalidInputError("A comparison needs a budget for each run, such as --frames 1M.")
    options = _options_by_heuristic(names, base.heuristic_options)
    given = base.model_dump(mode="json", exclude_unset=True)
    fingerprint = f"{digest(json.dumps(given, sort_keys=True).encode()):016x}"[-6:]
    group = base.group or f"{base.env.rpartition('/')[2]}-{fingerprint}"

    planned = {
        f"{group}-{name}-seed{seed}": {"heuristic": name, "heuristic_options": options[name], "seed": seed}
        for seed in range(base.seed, base.seed + seeds)
        for name in options
    }
    existing = {run.name: run for run in client.runs()}
    for name in planned.keys() & existing.keys():
        if existing[name].frames > base.frames:
            raise ConflictError(f"The run {name!r} is past {base.frames:,} frames; use another --group.")
    runs: list[Run] = []
    try:
        for name, own in planned.items():
            runs.append(
                client.create_run(RunSettings.parse(given | own | {"group": group, "name": name}), True)
            )
    except (InvalidInputError, ConflictError):  # as for a heuristic that does not suit the environment
        for run in runs:
            if run.name not in existing:
                client.delete_run(run.id)
        raise
    return runs


def _options_by_heuristic(names: Sequence[str], tables: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {HEURISTICS.canonical(name): {} for name in names}
    for name, table in tables.items():
        if not isinstance(table, Mapping):
            raise InvalidInputError(f"Say whose option {name!r} is, as in heuristic_options.rnd.{name}.")
        if HEURISTICS.canonical(name) not in options:
            raise InvalidInputError(unknown_name("compared heuristic", name, options))
        options[HEURISTICS.canonical(name)] = table
    for name, table in options.items():
        make_heuristic(name, table)  # refused before any run is made
    return options


def finish_runs(
    client: Client, launcher: LocalLauncher, runs: Sequence[Run], workers: int, stop: threading.Event
) -> list[Run]:
    """Share the runs between workers and wait for them. Returns them as they then are."""
    ids = [run.id for run in runs]
    # Dealt out heuristic by heuristic, so that no worker gets all the slow ones.
    waiting = sorted(
        (run for run in runs if run.status != "finished"), key=lambda run: run.settings.heuristic
    )
    shares = {
        worker_name(f"compare{slot}"): waiting[slot::workers] for slot in range(min(workers, len(waiting)))
    }
    with progress_bar() as show:
        while True:
            runs = [client.run(run_id) for run_id in ids]
            left = {run.id for run in runs if run.status != "finished"}
            if not left or stop.is_set():
                return runs
            launcher.keep(
                {
                    name: ["lockstep", *(f"--run-id={run.id}" for run in share)]
                    for name, share in shares.items()
                    if any(run.id in left for run in share)
                }
            )
            done, total = sum(run.frames for run in runs), sum(run.settings.frames or 0 for run in runs)
            show(done, total, f"{len(runs) - len(left)} of {len(runs)} runs, {done:,} frames")
            stop.wait(POLL_SECONDS)


def by_heuristic(runs: Sequence[Run]) -> Groups:
    groups: Groups = {}
    for run in runs:
        groups.setdefault(run.settings.heuristic, []).append(run)
    return groups


def estimates(runs: Sequence[Run]) -> dict[str, Estimate]:
    """Each measure that all these runs have."""
    values = {measure: [getattr(run, measure) for run in runs] for measure in MEASURES}
    return {measure: Estimate.of(found) for measure, found in values.items() if None not in found}


def plot(client: Client, groups: Groups, file: Path) -> None:
    """Each measure against frames: the mean of the seeds, in a band from the worst to the best."""
    from matplotlib.figure import Figure

    runs = [run for group in groups.values() for run in group]
    measures = list(estimates(runs))
    frames = np.linspace(0, max(run.frames for run in runs), _PLOT_POINTS)
    figure = Figure(figsize=(4.5 * len(measures) + 2, 4.5), layout="constrained")
    panels = figure.subplots(1, len(measures), squeeze=False)[0]
    for index, (name, group) in enumerate(groups.items()):
        histories = [client.progress(run.id) for run in group]
        style = ("-", "--", ":", "-.")[index // 10 % 4]  # there are ten colours
        for panel, measure in zip(panels, measures, strict=True):
            curves = np.array([_curve(history, measure, frames) for history in histories])
            [line] = panel.plot(frames, curves.mean(axis=0), style, label=name)
            panel.fill_between(frames, curves.min(0), curves.max(0), color=line.get_color(), alpha=0.15, lw=0)
            panel.set(xlabel="Frames", title=MEASURES[measure])
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside right center", ncols=1 + len(groups) // 18
    )
    figure.suptitle(f"{runs[0].settings.env}: mean and range over seeds", parse_math=False)
    figure.savefig(file, dpi=120)


def _curve(history: Sequence[Any], measure: str, frames: np.ndarray) -> np.ndarray:
    """The latest known value at each of `frames`."""
    values = np.array([None, *(getattr(point, measure) for point in history)], float)
    return values.take(np.searchsorted([point.frames for point in history], frames, side="right"))
