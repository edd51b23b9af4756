"""Open replays. Each is played once, as far as anyone has asked, and keeps bookmarks for seeking."""

import hashlib
import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from math import ceil, isclose

import msgspec

from goexplore.environment import ActionSpace, DiscreteActions
from goexplore.errors import NotFoundError
from goexplore.replays import Replay, Timeline
from goexplore_service.simulation import playback
from goexplore_service.simulation.playback import STRIP_STEPS, Bookmark, Script, Stretch
from goexplore_service.simulation.pool import SimulatorPool

MAX_OPEN = 16
STRETCH_SECONDS = 0.4


@dataclass
class OpenReplay:
    script: Script
    space: ActionSpace
    score: float
    state_digest: int | None = None
    """Of the stored snapshot, if there is one."""
    marked_steps: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        script = self.script
        self.steps = ceil(len(script.route.actions) / self.space.step_bytes / script.actions_per_step)
        played = (script.environment.model_dump_json(), script.route, script.root, script.actions_per_step)
        expected = (self.score, self.state_digest, sorted(self.marked_steps))
        self.id = hashlib.sha256(msgspec.msgpack.encode((played, expected))).hexdigest()[:24]
        self._lock = threading.Lock()
        self._bookmarks = {0: Bookmark()}
        self._rewards: list[tuple[int, float]] = []
        self._last: Stretch | None = None

    def describe(self) -> Replay:
        actions = self.space.decode(self.script.route.actions)[:: self.script.actions_per_step]
        names = self.space.names if isinstance(self.space, DiscreteActions) else None
        return Replay(
            id=self.id,
            steps=self.steps,
            score=self.score,
            actions=actions if names else [[round(n, 3) for n in a.ravel().tolist()] for a in actions],
            action_names=names,
            strip_steps=STRIP_STEPS,
        )

    def timeline(self, simulators: SimulatorPool) -> Timeline:
        with self._lock:
            last = self._play_on(simulators)
            played = last.bookmarks[-1].step
            return Timeline(
                played=played,
                rewards=self._rewards,
                steps_per_second=last.steps_per_second,
                mismatch=self._mismatch(last) if played == self.steps else None,
            )

    def bookmark(self, simulators: SimulatorPool, step: int) -> Bookmark:
        """`step` starts a strip or is marked."""
        if step > self.steps:
            raise NotFoundError(f"This replay has only {self.steps} steps.")
        while step not in self._bookmarks:
            with self._lock:
                self._play_on(simulators)
        return self._bookmarks[step]

    def _play_on(self, simulators: SimulatorPool) -> Stretch:
        start = self._last.bookmarks[-1] if self._last else Bookmark()
        if self._last is None or start.step < self.steps:
            self._last = simulators.call(
                playback.play_on, self.script, start, self.marked_steps, STRETCH_SECONDS
            )
            self._rewards += self._last.rewards
            self._bookmarks |= {bookmark.step: bookmark for bookmark in self._last.bookmarks}
        return self._last

    def _mismatch(self, last: Stretch) -> str | None:
        score = sum(reward for _, reward in self._rewards)
        if not isclose(score, self.score, rel_tol=1e-9, abs_tol=1e-9):
            return f"The replay scores {score:g}, but {self.score:g} is stored."
        if self.state_digest not in (None, last.state_digest):
            return "The replay ends in another state than the stored snapshot."
        return None


class Replays:
    """The most recently used replays. An id is a hash of the contents, so it never changes its meaning."""

    def __init__(self) -> None:
        self._open: OrderedDict[str, OpenReplay] = OrderedDict()
        self._lock = threading.Lock()

    def open(self, replay: OpenReplay) -> OpenReplay:
        with self._lock:
            replay = self._open.setdefault(replay.id, replay)
            self._open.move_to_end(replay.id)
            if len(self._open) > MAX_OPEN:
                self._open.popitem(last=False)
        return replay

    def get(self, replay_id: str) -> OpenReplay:
        replay = self._open.get(replay_id)
        if replay is None:
            raise NotFoundError("This replay is no longer open; open it again from its cell or episode.")
        return self.open(replay)
