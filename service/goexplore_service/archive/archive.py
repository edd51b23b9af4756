"""One run's archive: hands out leases and merges reports."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from goexplore.cells import Cells, Ids
from goexplore.environment import Traits
from goexplore.errors import ConflictError, NotFoundError, UnavailableError
from goexplore.heuristics import Choice, Heuristic, make_heuristic
from goexplore.protocol import PROTOCOL_VERSION, Lease, LeaseRequest, Receipt, Report, Start
from goexplore.representations import REPRESENTATIONS
from goexplore.settings import RunSettings
from goexplore_service.archive import counters
from goexplore_service.archive.checks import ReportChecker
from goexplore_service.archive.dispatch import Dispatcher
from goexplore_service.archive.experience import ExperienceBuffer
from goexplore_service.archive.leases import LeaseBook, OpenLease
from goexplore_service.archive.merging import Merge
from goexplore_service.archive.progress import note_progress
from goexplore_service.archive.suspects import Suspects
from goexplore_service.archive.table import FEATURE, CellTable
from goexplore_service.archive.trails import TrailExchange
from goexplore_service.archive.trajectories import route_to
from goexplore_service.storage import runs
from goexplore_service.storage.archive import ArchiveStore
from goexplore_service.storage.database import Database
from goexplore_service.storage.records import RunRecord


class Archive:
    """`write_lock` orders changes and is held through their commit. `lock` guards memory, and only briefly,
    so that leases and the UI never wait for the disk. Take `write_lock` first."""

    def __init__(self, database: Database, run: RunRecord, lease_seconds: float) -> None:
        self.run = run
        self.lock = threading.RLock()
        self.write_lock = threading.RLock()
        self.table = CellTable(run.definition, run.state.key_version)
        self.book = LeaseBook(lease_seconds)
        self._suspects = Suspects(self.table, self.book)
        self.experience = ExperienceBuffer()
        self._trails = TrailExchange()
        self.is_in_doubt = False
        """A commit failed and may yet have happened, so memory may be behind the database."""
        self.is_closed = False
        self._database = database
        self._heuristic: Heuristic | None = None
        with database.read_at_one_moment() as connection:
            store = ArchiveStore(connection, run.id)
            self.root = store.root()
            for rows in store.all_cells():
                self.table.put(rows)
            for packed in store.counter_log():
                counters.write(self.table, counters.from_log(packed))
        self.checker = ReportChecker(run.definition, self.root)
        self.dispatcher = Dispatcher(run, self.table, self.book)

    @property
    def heuristic(self) -> Heuristic:
        """Made on first use, so that a run can be browsed without its plug-ins. Use it under `lock`."""
        with self.lock:
            if self._heuristic is None:
                self._heuristic = prepared_heuristic(
                    self.run.settings, self.run.definition.traits, self.table.view()
                )
            return self._heuristic

    @contextmanager
    def store(self) -> Iterator[ArchiveStore]:
        with self._database.read() as connection:
            yield ArchiveStore(connection, self.run.id)

    def check_cell(self, cell: int) -> int:
        if not 0 <= cell < self.table.count:
            raise NotFoundError(f"The run {self.run.name!r} has no cell {cell}.")
        return cell

    def lease(self, request: LeaseRequest) -> Lease:
        self._check_worker(request)
        with self.lock:
            lapsed = self.book.greet(request.worker, request.process)
        self._release_lapsed(lapsed)

        with self.lock:
            state, settings = self.run.state, self.run.settings
            known = self.dispatcher.known_cells(request)
            lease = Lease("wait", state.revision, state.key_version, state.cell_options, known)
            lease.trails = self._trails.news_for(request)
            frames, stale = self.dispatcher.frames(), self.dispatcher.stale_cells()
            if state.is_paused or not (frames or len(stale)):
                lease.status = "finished" if is_spent(self.run) and not self.table.stale_count else "wait"
                return lease
            if self._suspects.must_report_first(request.worker):
                return lease
            suspect = self._suspects.next_for(request.worker, may_explore=frames > 0)
            if suspect is None:
                choice, lease.refit = self.dispatcher.choose(self.heuristic, frames), self.dispatcher.refit()
            else:
                frames, choice, stale = self._trial(suspect, frames)
            granted = OpenLease(request.worker, frames, choice.ids, stale, is_refit=lease.refit is not None)
            granted.is_trial = suspect is not None
            self.book.grant(granted)
            self._add_pending(choice.ids, 1)
            lease.status, lease.id, lease.frames = "work", granted.id, frames
            lease.seed = int(self.dispatcher.rng.integers(2**63))
            lease.rollout = settings.rollout.model_dump()
            lease.wants_experience = self.heuristic.wants_experience
            lease.wants_trails = any(other.worker != request.worker for other in self.book.open.values())
        try:
            lease.starts = self.starts(choice.ids.tolist(), with_frames=lease.wants_experience)
            lease.stale = self.starts(stale.tolist(), with_frames=True)
        except UnavailableError:
            with self.lock:
                self._release(self.book.open.pop(granted.id, None))
            raise
        for start, arm in zip(lease.starts, () if choice.arms is None else choice.arms, strict=False):
            start.arm = int(arm)
        return lease

    def _trial(self, cell: int, frames: int) -> tuple[int, Choice, Ids]:
        """A lease's frames, starts and stale cells: one rollout from this cell, or its new key."""
        only, none = np.array([cell], np.intp), np.zeros(0, np.intp)
        if self.table["is_stale"][cell]:
            return 0, Choice(none), only
        return min(frames, self.run.settings.rollout.steps * self._frame_skip), Choice(only), none

    def starts(self, ids: Sequence[int], with_frames: bool) -> list[Start]:
        """What a simulator needs to return to each cell."""
        if not ids:
            return []
        with self.store() as store:
            cells = store.cells(set(ids))
            segments = store.ancestry(
                {row.segment for row, blobs in cells.values() if blobs.snapshot is None}
            )
        step_bytes = self.run.definition.traits.actions.step_bytes
        return [
            Start(
                row.id,
                row.key,
                row.score,
                row.length,
                row.segment,
                np.frombuffer(row.features, FEATURE).tolist(),
                blobs.snapshot,
                route=None if blobs.snapshot else route_to(segments, row.segment, row.length, step_bytes),
                frame=blobs.frame if with_frames else None,
            )
            for row, blobs in map(cells.__getitem__, ids)
        ]

    def report(self, report: Report) -> Receipt:
        self.checker.check_contents(report)
        with self.store() as store:
            parents = store.segments(
                {s.parent for s in report.segments if s.parent is not None and s.parent >= 0}
            )
        segments = self.checker.link_segments(report, parents)
        resets_counters = self.heuristic.resets_counters

        with self.write_lock:
            with self._transaction() as store:
                is_repeat = store.has_report(report.lease)
                if not is_repeat:
                    merge = Merge(self.table, self.run.state, report.frames)
                    merge.add_report(report, segments, resets_counters)
                    self._refit(merge, report)
                    with self.lock:
                        seconds = self.book.uncounted_seconds()
                    note_progress(merge, report.finds, list(self.table.feature_columns), seconds)
                    store.save(merge.changes, report.lease)
            with self.lock:
                lease = self.book.close(report.lease, report.worker, 0 if is_repeat else report.frames)
                if is_repeat:
                    self._release(lease)
                    return Receipt(is_repeat=True)
                self._apply(merge, lease)
                self.experience.add(report.experience)
                self._trails.add(report, self.run.state.revision)
        return Receipt(len(merge.added), len(merge.improved - merge.added))

    def leave(self, worker: str, error: str | None) -> None:
        with self.lock:
            held = self.book.leave(worker, error)
        self._release_lapsed(held)

    def change(self, settings: RunSettings, is_paused: bool) -> None:
        with self.write_lock:
            old = self.run.settings
            is_new = (settings.heuristic, settings.heuristic_options) != (
                old.heuristic,
                old.heuristic_options,
            )
            if is_new:
                with self.lock:
                    # Refuses one that does not fit.
                    prepared_heuristic(settings, self.run.definition.traits, self.table.view())
            state = self.run.state.model_copy(update={"is_paused": is_paused})
            with self._database.write() as connection:
                runs.update_run(connection, self.run.id, settings, state)
            with self.lock:
                self.run.settings, self.run.state = settings, state
                if is_new:
                    self._heuristic = None

    def amend(self, merge: Merge) -> None:
        """Store changes that come from no report. Hold `write_lock` from the making of `merge` on."""
        with self._transaction() as store:
            store.save(merge.changes)
        with self.lock:
            self._apply(merge, None)

    def set_bonus(self, name: str, ids: Ids, values: NDArray[np.float32]) -> None:
        """Bonuses live in memory; their count is stored with the next report."""
        with self.write_lock, self.lock:
            self.table.set_bonus(name, ids, values)
            self.run.state.bonus_updates += 1
            self.heuristic.update(self.table.view(), ids)

    def _check_worker(self, request: LeaseRequest) -> None:
        if request.protocol != PROTOCOL_VERSION:
            raise ConflictError(
                f"The worker speaks protocol {request.protocol}, the service {PROTOCOL_VERSION}."
            )
        if request.fingerprint != (needed := self.run.definition.traits.fingerprint):
            raise ConflictError(f"The worker has {request.fingerprint}, but the run needs {needed}.")

    @contextmanager
    def _transaction(self) -> Iterator[ArchiveStore]:
        if self.is_closed or self.is_in_doubt:
            raise UnavailableError("The run is being reloaded or deleted.")
        try:
            with self._database.write() as connection:
                yield ArchiveStore(connection, self.run.id)
        except UnavailableError:
            self.is_in_doubt = True
            raise

    def _refit(self, merge: Merge, report: Report) -> None:
        state = merge.changes.state
        if report.refit is not None and report.key_version == state.key_version:
            representation = REPRESENTATIONS[self.run.settings.cells or ""]
            options = representation.Options.parse(report.refit).model_dump(mode="json")
            state.frames_at_last_fit = state.progress.frames
            if options != state.cell_options:
                state.cell_options = options
                state.key_version += 1

    def _apply(self, merge: Merge, lease: OpenLease | None) -> None:
        """Bring memory into line with what has been committed."""
        heuristic, table = self.heuristic, self.table
        self.run.state = merge.changes.state
        changed = [table.put(list(merge.changes.cells.values())), counters.write(table, merge.counters)]
        self._suspects.clear([*merge.starts.tolist(), *merge.changes.cells])
        if lease is not None:
            self._suspects.clear(lease.cells if lease.is_trial else ())
            np.subtract.at(table["pending"], lease.starts, 1)
            changed.append(lease.starts)
            used = min(int(np.isin(merge.starts, lease.starts).sum()), len(lease.starts))
            self.dispatcher.note_usage(sum(o.steps for o in merge.outcomes) * self._frame_skip, used)
        if self.run.state.key_version != table.key_version:
            table.switch_keys(self.run.state.key_version)
            changed.append(table.view().ids)
        # Last, so that a faulty plug-in cannot leave the table behind the database.
        heuristic.update(table.view(), np.unique(np.concatenate(changed)))
        heuristic.observe(table.view(), merge.starts, merge.outcomes)

    @property
    def _frame_skip(self) -> int:
        return self.run.definition.environment.frame_skip

    def _add_pending(self, ids: Ids, change: int) -> None:
        heuristic = self.heuristic
        np.add.at(self.table["pending"], ids, change)
        heuristic.update(self.table.view(), np.unique(ids))

    def _release(self, lease: OpenLease | None) -> None:
        if lease is not None:
            self._add_pending(lease.starts, -1)

    def _release_lapsed(self, leases: Sequence[OpenLease]) -> None:
        """Free leases that will get no report, and set aside cells that keep killing their workers."""
        if not leases:
            return
        with self.write_lock:
            with self.lock:
                for lease in leases:
                    self._release(lease)
                # A policy walks to its cells, so no snapshot can harm it.
                poisoned = self._suspects.accuse(leases if self.run.settings.return_by == "restore" else ())
            if poisoned:
                merge = Merge(self.table, self.run.state)
                merge.set_aside(poisoned)
                self.amend(merge)


def is_spent(run: RunRecord) -> bool:
    """Whether the budget leaves no room for another step."""
    budget, frame_skip = run.settings.frames, run.definition.environment.frame_skip
    return budget is not None and budget - run.state.progress.frames < frame_skip


def prepared_heuristic(settings: RunSettings, traits: Traits, cells: Cells) -> Heuristic:
    heuristic = make_heuristic(settings.heuristic, settings.heuristic_options)
    heuristic.check(traits)
    heuristic.update(cells, cells.ids)
    heuristic.weights(cells)
    return heuristic
