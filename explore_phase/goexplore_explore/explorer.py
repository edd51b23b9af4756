"""Turns leases into reports."""

from math import ceil

from goexplore.errors import InvalidInputError
from goexplore.merge import digest
from goexplore.models import Run
from goexplore.protocol import Lease, NewKey, Report, Root, Start
from goexplore.representations import make_representation
from goexplore.representations.features import FeatureReader
from goexplore.representations.fitted import Fitted
from goexplore.returning import Returner
from goexplore.settings import RolloutSettings
from goexplore.simulators import make_simulator
from goexplore_explore.atlas import Atlas
from goexplore_explore.experience import Recorder
from goexplore_explore.habits import Habits
from goexplore_explore.known import KnownCells
from goexplore_explore.pursuit import Pursuit
from goexplore_explore.rollouts import Rollouts
from goexplore_explore.trails import TrailPacker


class Explorer:
    """One simulator exploring one run. It does no I/O."""

    def __init__(self, run: Run, root: Root, worker: str) -> None:
        self.simulator = make_simulator(run.environment)
        self._worker = worker
        self._returner = Returner(self.simulator, root)
        self._frame_skip = run.environment.frame_skip
        self._max_length = ceil(run.settings.max_episode_frames / self._frame_skip)
        self._cells = run.settings.cells or ""
        self._representation = make_representation(self._cells, run.cell_options, self.simulator)
        self._key_version = run.key_version
        self._known = KnownCells()
        self._habits = Habits(has_lives=self.simulator.lives() > 0)
        self._trails = TrailPacker(self.simulator.traits.actions)
        self._atlas: Atlas | None = None
        self._update_atlas()

    def learn(self, lease: Lease) -> None:
        """Catch up with the archive. Every lease must pass through here, in order, whatever its status."""
        if lease.key_version != self._key_version:
            previous = self._representation
            self._representation = make_representation(self._cells, lease.cell_options, self.simulator)
            if isinstance(self._representation, Fitted) and isinstance(previous, Fitted):
                self._representation.inherit(previous)
            self._key_version = lease.key_version
            self._known = KnownCells()
            self._update_atlas()
        self._known.learn(lease.known)
        self._habits.hear(lease.known)
        if self._atlas:
            for packed in lease.trails:
                for trail in self._trails.unpack(packed):
                    self._atlas.learn(trail, set())

    def work(self, lease: Lease) -> Report:
        report = Report(lease.id, self._worker, lease.key_version, frames=0)
        self._give_keys(lease.stale, report)

        recorder = Recorder(self.simulator) if lease.wants_experience else None
        settings = RolloutSettings.parse(lease.rollout)
        rollouts = Rollouts(
            self._representation, self._known, settings, self._max_length, lease.seed, recorder
        )
        explore = (
            Pursuit(rollouts, self._habits, self._atlas).explore if settings.adaptive else rollouts.explore
        )
        for start in lease.starts:
            steps_left = (lease.frames - report.frames) // self._frame_skip
            if steps_left > 0 and self._return_to(start, report):
                report.frames += explore(start, steps_left) * self._frame_skip
        if self._atlas:
            self._atlas.make_room()
        rollouts.findings.write_to(report, self._returner)

        if lease.wants_trails:
            report.trails = self._trails.pack(rollouts.findings.trails)
        if recorder:
            report.experience = recorder.to_bytes()
        if lease.refit:
            report.refit = self._representation.refit(lease.refit).model_dump(mode="json")
        return report

    def _update_atlas(self) -> None:
        locator = self._representation.locator
        if self._atlas and locator:
            self._atlas.use(locator)
        else:
            self._atlas = Atlas(locator) if locator else None

    def _give_keys(self, stale: list[Start], report: Report) -> None:
        features = FeatureReader(self._representation)
        for cell in stale:
            if self._return_to(cell, report):
                key = self._representation.key()
                report.new_keys.append(
                    NewKey(cell.cell, None if key is None else digest(key), features.read())
                )

    def _return_to(self, cell: Start, report: Report) -> bool:
        try:
            self._returner.go_to(cell)
        except (InvalidInputError, SystemError, MemoryError, ValueError):  # the last three are ALE's refusals
            report.broken.append(cell.cell)
            return False
        return True
