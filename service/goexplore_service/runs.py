"""All the runs in a database. An archive is loaded when it is first needed."""

import threading
from collections import defaultdict
from datetime import UTC, datetime

import numpy as np

from goexplore.compression import Compressor
from goexplore.errors import ConflictError, InvalidInputError, NotFoundError
from goexplore.heuristics import HEURISTICS, make_heuristic
from goexplore.merge import ROOT_KEY
from goexplore.models import Run, RunChanges, RunStatus
from goexplore.protocol import ROOT_CELL, ROOT_SEGMENT
from goexplore.settings import RunSettings, overlay
from goexplore_service.archive.archive import Archive, is_spent, prepared_heuristic
from goexplore_service.archive.progress import best_cell, note_rooms
from goexplore_service.archive.table import FEATURE, CellTable
from goexplore_service.archive.trajectories import ROOT_SEGMENT_ROW
from goexplore_service.run_names import CHANGEABLE, check_resumable, default_name
from goexplore_service.simulation.creation import NewRun, define_run
from goexplore_service.simulation.pool import SimulatorPool
from goexplore_service.storage import runs as storage
from goexplore_service.storage.archive import ArchiveStore
from goexplore_service.storage.database import Database
from goexplore_service.storage.records import Blobs, CellRow, Changes, RunRecord, RunState


class Runs:
    def __init__(self, database: Database, simulators: SimulatorPool, lease_seconds: float) -> None:
        self._database = database
        self._simulators = simulators
        self._lease_seconds = lease_seconds
        self._archives: dict[int, Archive] = {}
        self._creating = threading.Lock()
        self._loading: dict[int, threading.RLock] = defaultdict(threading.RLock)

    def records(self) -> list[RunRecord]:
        with self._database.read() as connection:
            stored = storage.load_runs(connection)
        return [archive.run if (archive := self._archives.get(run.id)) else run for run in stored]

    def record(self, run_id: int) -> RunRecord:
        archive = self._archives.get(run_id)
        return archive.run if archive else self._stored(run_id)

    def archive(self, run_id: int) -> Archive:
        archive = self._archives.get(run_id)
        if archive and not archive.is_in_doubt:
            return archive
        self.record(run_id)
        with self._loading[run_id]:
            archive = self._archives.get(run_id)
            if archive and archive.is_in_doubt:
                with archive.write_lock:
                    with self._database.read() as connection:
                        storage.await_writes(connection, run_id)
                    archive.is_closed |= self._stored(run_id).state.revision != archive.run.state.revision
                    archive.is_in_doubt = False
            if archive is None or archive.is_closed:
                archive = Archive(self._database, self._stored(run_id), self._lease_seconds)
                self._archives[run_id] = archive
            return archive

    def create(self, asked: RunSettings, resume: bool = False) -> RunRecord:
        by_name = {run.name: run for run in self.records()}
        settings = asked.with_preset()
        if resume and asked.name and asked.name in by_name:
            settings = _as_resumed(by_name[asked.name].settings, asked)
        new = self._simulators.call(define_run, settings)
        name = asked.name or default_name(asked, new)
        with self._creating:
            existing = next((run for run in self.records() if run.name == name), None)
            if existing is None:
                return self._insert(name, new)
        if not resume:
            raise ConflictError(f"A run called {name!r} exists already.")
        check_resumable(name, existing.settings, asked, new.settings)
        changes = new.settings.model_dump(include=CHANGEABLE & asked.model_fields_set)
        self.change(existing.id, RunChanges.parse(changes | {"paused": False}))
        return self.record(existing.id)

    def change(self, run_id: int, changes: RunChanges) -> None:
        archive = self.archive(run_id)
        with archive.write_lock:
            old = archive.run.settings
            given = changes.model_dump(exclude_unset=True)
            is_paused = given.pop("paused", archive.run.state.is_paused)
            if given.keys() & {"heuristic", "heuristic_options"}:
                name = given["heuristic"] = HEURISTICS.canonical(given.get("heuristic", old.heuristic))
                kept = old.heuristic_options if name == old.heuristic else {}
                options = HEURISTICS[name].Options.parse(kept | changes.heuristic_options)
                given["heuristic_options"] = options.model_dump(mode="json")
            archive.change(old.model_copy(update=given), is_paused)

    def delete(self, run_id: int) -> None:
        self.record(run_id)
        with self._loading[run_id]:
            archive = self._archives.get(run_id)
            with archive.write_lock if archive else self._creating:
                with self._database.write() as connection:
                    storage.delete_run(connection, run_id)
                if archive:
                    archive.is_closed = True
                    del self._archives[run_id]

    def describe(self, run: RunRecord) -> Run:
        workers, has_stale_cells = [], False
        if archive := self._archives.get(run.id):
            with archive.lock:
                workers = [worker for worker in archive.book.workers() if worker.status == "working"]
                has_stale_cells = archive.table.stale_count > 0
        state = run.state
        return Run(
            **dict(state.progress),
            **dict(run.definition),
            id=run.id,
            name=run.name,
            status=_status(run, bool(workers), has_stale_cells),
            settings=run.settings,
            created_at=datetime.fromtimestamp(run.created_at, UTC),
            best_cell=best_cell(state),
            key_version=state.key_version,
            cell_options=state.cell_options,
            needs_scorer=_needs_scorer(run.settings),
            bonus_updates=state.bonus_updates,
            workers=len(workers),
            frames_per_second=sum(worker.frames_per_second for worker in workers),
        )

    def _stored(self, run_id: int) -> RunRecord:
        with self._database.read() as connection:
            for run in storage.load_runs(connection, run_id):
                return run
        raise NotFoundError(f"There is no run {run_id}.")

    def _insert(self, name: str, new: NewRun) -> RunRecord:
        settings = new.settings.model_copy(update={"name": name})
        root_cell = CellRow(
            id=ROOT_CELL,
            key=ROOT_KEY,
            key_version=0,
            score=0.0,
            length=0,
            segment=ROOT_SEGMENT,
            tie_break=0,
            found_at=0,
            revision=1,
            is_shadowed=False,
            is_set_aside=False,
            features=np.array(new.root_features, FEATURE).tobytes(),
        )
        table = CellTable(new.definition, key_version=0)
        table.put([root_cell])
        prepared_heuristic(settings, new.definition.traits, table.view())  # refuses one that does not fit

        state = RunState(cell_options=settings.cell_options)
        note_rooms(state, list(table.feature_columns), [new.root_features])
        blobs = Blobs(
            Compressor(new.root.snapshot, "snapshot").pack(new.root.snapshot),
            Compressor(new.root.frame, "frame").pack(new.root.frame),
        )
        changes = Changes(state, {ROOT_CELL: root_cell}, {ROOT_CELL: blobs}, [ROOT_SEGMENT_ROW])
        changes.is_progress_point = True
        with self._database.write() as connection:
            run = storage.insert_run(connection, name, settings, new.definition, state, new.root)
            ArchiveStore(connection, run.id).save(changes)
        return run


def _status(run: RunRecord, has_workers: bool, has_stale_cells: bool) -> RunStatus:
    if is_spent(run) and not has_stale_cells:
        return "finished"
    if run.state.is_paused:
        return "paused"
    return "exploring" if has_workers else "waiting"


def _needs_scorer(settings: RunSettings) -> bool:
    try:
        return make_heuristic(settings.heuristic, settings.heuristic_options).wants_experience
    except InvalidInputError:  # a run can be listed without its plug-ins
        return False


def _as_resumed(stored: RunSettings, asked: RunSettings) -> RunSettings:
    """The asked settings, with those left out taken from the run."""
    given = asked.model_dump(exclude_unset=True)
    # Options belong to their plug-in, so those of another one are not inherited.
    replaced = {"cells": "cell_options", "heuristic": "heuristic_options", "env": "env_options"}
    inherited = stored.model_dump(exclude={options for name, options in replaced.items() if name in given})
    return RunSettings.parse(overlay(inherited, given))
