"""Tasks that play a stored route: for its rewards, its frames and the cells on its way."""

import time
from collections.abc import Iterator
from math import ceil

import zstandard
from msgspec import Struct

from goexplore.environment import Environment, Traits
from goexplore.merge import digest
from goexplore.pictures import Picture
from goexplore.protocol import Root, Route, Start
from goexplore.returning import Returner
from goexplore_service.images import stacked, to_png
from goexplore_service.simulation.stage import Stage, simulator_for

STRIP_STEPS = 32
"""Frames are drawn this many at a time, from a bookmark, so a seek costs the same anywhere."""
ATARI_FRAMES_PER_SECOND = 60
USUAL_STEPS_PER_SECOND = 15


class Script(Struct):
    """All that it takes to play a route."""

    environment: Environment
    route: Route
    root: Root | None = None
    """Not needed for a route that starts from a seed."""
    actions_per_step: int = 1
    """A policy's episode is stored frame by frame."""


class Bookmark(Struct):
    """A step to come back to. Without a snapshot, that is done by playing from the start."""

    step: int = 0
    snapshot: bytes | None = None
    frame: bytes | None = None


class Stretch(Struct):
    """What was learned by playing on for a while. The last bookmark is where it stopped."""

    bookmarks: list[Bookmark]
    rewards: list[tuple[int, float]]
    state_digest: int
    steps_per_second: float


class Player:
    def __init__(self, script: Script, bookmark: Bookmark) -> None:
        self.simulator = simulator_for(script.environment)
        self._script = script
        self._actions = self.simulator.traits.actions.decode(script.route.actions)
        self.steps = ceil(len(self._actions) / script.actions_per_step)
        self.step = bookmark.step
        if bookmark.snapshot is not None:
            frame = Picture.from_bytes(zstandard.decompress(bookmark.frame)) if bookmark.frame else None
            self.simulator.restore(zstandard.decompress(bookmark.snapshot), frame)
        else:
            self._go_to_start()
            self.simulator.play(self._actions[: bookmark.step * script.actions_per_step])

    def _go_to_start(self) -> None:
        if self._script.root is None:
            self.simulator.reset(self._script.route.seed or 0)
        else:
            Returner(self.simulator, self._script.root).go_to_root(self._script.route.seed)

    @property
    def steps_per_second(self) -> float:
        environment = self._script.environment
        if environment.family == "atari":
            return ATARI_FRAMES_PER_SECOND / (environment.frame_skip * self._script.actions_per_step)
        metadata = getattr(getattr(self.simulator, "env", None), "metadata", {})
        return float(metadata.get("render_fps") or USUAL_STEPS_PER_SECOND)

    def advance(self) -> float:
        first = self.step * self._script.actions_per_step
        self.step += 1
        return self.simulator.play(self._actions[first : first + self._script.actions_per_step])

    def frames(self, last: int, every: int = 1) -> Iterator[Picture]:
        """The present frame, then every `every`th, and that of step `last`."""
        yield self.simulator.frame()
        while self.step < last:
            self.advance()
            if self.step % every == 0 or self.step == last:
                yield self.simulator.frame()

    def bookmark(self) -> Bookmark:
        traits = self.simulator.traits
        if not traits.keeps_snapshots:
            return Bookmark(self.step)
        frame = zstandard.compress(self.simulator.frame().to_bytes()) if traits.has_pictures else None
        return Bookmark(self.step, zstandard.compress(self.simulator.snapshot()), frame)


def traits_of(environment: Environment) -> Traits:
    return simulator_for(environment).traits


def play_on(script: Script, start: Bookmark, marked_steps: set[int], seconds: float) -> Stretch:
    """Play for about `seconds`, with a bookmark at each strip and at each of `marked_steps`."""
    player = Player(script, start)
    deadline = time.monotonic() + seconds
    bookmarks, rewards = [start], []
    while player.step < player.steps:
        if reward := player.advance():
            rewards.append((player.step, reward))
        if player.step % STRIP_STEPS == 0 or player.step in marked_steps or player.step == player.steps:
            bookmarks.append(player.bookmark())
            if time.monotonic() > deadline:
                break
    return Stretch(bookmarks, rewards, digest(player.simulator.snapshot()), player.steps_per_second)


def draw_strip(script: Script, start: Bookmark) -> bytes:
    player = Player(script, start)
    return to_png(stacked(list(player.frames(min(start.step + STRIP_STEPS - 1, player.steps)))))


def keys_at(stage: Stage, script: Script, bookmarks: list[Bookmark]) -> list[int | None]:
    representation = stage.representation(simulator_for(script.environment))
    keys = []
    for bookmark in bookmarks:
        Player(script, bookmark)
        key = representation.key()
        keys.append(None if key is None else digest(key))
    return keys


def read_memory(stage: Stage, cell: Start) -> bytes:
    returner = stage.returner()
    returner.go_to(cell)
    return returner.simulator.ram()


def draw_view(stage: Stage, cell: Start) -> bytes | None:
    returner = stage.returner()
    representation = stage.representation(returner.simulator)
    returner.go_to(cell)
    view = representation.view()
    return None if view is None else to_png(view)
