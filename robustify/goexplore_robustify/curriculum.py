"""Where episodes start: windows that move from each goal of a demo back towards its beginning."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from goexplore.training_settings import CurriculumSettings
from goexplore_robustify.course import Course

JUDGED_EPISODES = 100
"""The match rate and the training score are taken over this many recent true starts."""
CONFIRMING_FACTOR = 3
EARLY_TRUE_START_SHARE = 0.03
MASTERED_WEIGHT = 0.1
SMOOTHING = 0.2
MAX_REHEARSED = 100
DETOUR_SHARE_OF_STALL = 1 / 3


class Starts(Struct, array_like=True):
    """Equally likely positions of a demo. Position 0 is the true start."""

    demo: int
    positions: list[int]
    weight: float


class Outcome(Struct, array_like=True):
    demo: int | None
    """None for free play."""
    start: int
    success: bool
    """It reached the first goal after its start."""
    matched: bool
    """It reached the demo's last goal."""
    score: float


@dataclass
class Window:
    """Up to `width` of a segment's possible starts, the latest of which is `last`."""

    possible: NDArray[np.int64]
    goal: int
    width: int
    last: int

    @property
    def starts(self) -> NDArray[np.int64]:
        return self.possible[self.possible <= self.last][-self.width :]

    @property
    def first(self) -> int:
        return int(self.starts[0])

    @property
    def arrived(self) -> bool:
        return bool(self.first == self.possible[0])

    def move(self, success: NDArray[np.float64], threshold: float, retreat: int) -> None:
        """The paper's rule: a window ends where the success rates, summed from the beginning, reach
        `threshold` times its width. So it moves back when it beats the threshold."""
        width = min(self.width, len(self.possible))
        enough = np.flatnonzero(np.cumsum(success[self.possible]) >= threshold * width)
        end = enough[0] if len(enough) else np.searchsorted(self.possible, self.last) + retreat
        self.last = int(self.possible[np.clip(end, width - 1, len(self.possible) - 1)])


class Track:
    """One demo's windows, and how starts from each of its positions have gone."""

    def __init__(self, course: Course, settings: CurriculumSettings) -> None:
        self.course = course
        self._settings = settings
        self.is_used = course.is_direct
        """The positions that episodes start from and that the policy imitates."""
        self.windows = []
        for beginning, goal in pairwise([0, *course.goals]):
            possible = beginning + np.flatnonzero(self.is_used[beginning:goal])
            self.windows.append(Window(possible, goal, settings.window, int(possible[-1])))
        self.latest_success = np.zeros(course.length)
        """The success rate of each position, among the episodes of the last move that tried it."""
        self.smooth_success = np.full(course.length, np.nan)
        self.matches: deque[bool] = deque(maxlen=CONFIRMING_FACTOR * JUDGED_EPISODES)
        self._tries = np.zeros(course.length)
        self._wins = np.zeros(course.length)

    def add(self, outcome: Outcome) -> None:
        self._tries[outcome.start] += 1
        self._wins[outcome.start] += outcome.success
        old = self.smooth_success[outcome.start]
        new = outcome.success if np.isnan(old) else old + SMOOTHING * (outcome.success - old)
        self.smooth_success[outcome.start] = new
        if outcome.start == 0:
            self.matches.append(outcome.matched)

    def move(self) -> None:
        tried = self._tries > 0
        self.latest_success[tried] = self._wins[tried] / self._tries[tried]
        for window in self.windows:
            if tried[window.possible].any():
                window.move(self.latest_success, self._settings.success_threshold, self._settings.retreat)
        self._tries[:] = self._wins[:] = 0

    def use_detours(self) -> None:
        self.is_used = np.ones_like(self.is_used)
        for window in self.windows:
            window.possible = np.arange(window.possible[0], window.goal)

    @property
    def start(self) -> int:
        """The earliest position from which the windows cover the whole rest of the demo."""
        return next((window.first for window in reversed(self.windows) if not window.arrived), 0)

    @property
    def covered(self) -> int:
        return sum(window.goal - window.first for window in self.windows)

    @property
    def match_rate(self) -> float:
        return sum(list(self.matches)[-JUDGED_EPISODES:]) / JUDGED_EPISODES

    @property
    def converged(self) -> bool:
        """The first stretch to touch the target is a lucky one, so it must hold, or be well beaten."""
        allowed_misses = round((1 - self._settings.target_success) * JUDGED_EPISODES, 6)
        has_held = sum(self.matches) >= CONFIRMING_FACTOR * (JUDGED_EPISODES - allowed_misses)
        return has_held or (1 - self.match_rate) * JUDGED_EPISODES <= allowed_misses / CONFIRMING_FACTOR

    def success_in(self, window: Window) -> float:
        return float(np.nan_to_num(self.smooth_success[window.starts]).mean())


class Curriculum:
    def __init__(self, courses: Sequence[Course], settings: CurriculumSettings) -> None:
        self.tracks = [Track(course, settings) for course in courses]
        self._settings = settings
        self.scores: deque[float] = deque(maxlen=JUDGED_EPISODES)
        self._updates = 0
        self._best_progress = 0.0
        self._best_at = 0

    def update(self, outcomes: Iterable[Outcome]) -> None:
        """Take in the outcomes of one batch, and move the windows when it is time."""
        for outcome in outcomes:
            if outcome.demo is not None:
                self.tracks[outcome.demo].add(outcome)
            if outcome.start == 0:
                self.scores.append(outcome.score)
        self._updates += 1
        if self._updates % (self._settings.move_every * len(self.tracks)) == 0:
            for track in self.tracks:
                track.move()
        progress = sum(track.covered / track.course.length + track.match_rate for track in self.tracks)
        if progress > self._best_progress:
            self._best_progress, self._best_at = progress, self._updates
        elif self._updates - self._best_at >= DETOUR_SHARE_OF_STALL * self._settings.stall_updates:
            # A loop may have done something that the cells do not show.
            for track in self.tracks:
                if track.start > 0:
                    track.use_detours()

    def starts(self) -> list[Starts]:
        """Demos get equal shares. Within one, the windows that fail most get the most starts."""
        settings, starts = self._settings, []
        for demo, track in enumerate(self.tracks):
            true_share = min(settings.true_start_share, 1 if track.start == 0 else EARLY_TRUE_START_SHARE)
            starts.append(Starts(demo, [0], true_share))
            needs = [
                MASTERED_WEIGHT + 1 - window.arrived * track.success_in(window) for window in track.windows
            ]
            for window, need in zip(track.windows, needs, strict=True):
                share = (1 - true_share) * need / sum(needs)
                rehearsal = share * settings.rehearsal_share
                starts.append(Starts(demo, window.starts.tolist(), share - rehearsal))
                later = window.possible[window.possible >= window.last]
                starts.append(Starts(demo, later[:: len(later) // MAX_REHEARSED + 1].tolist(), rehearsal))
        return starts

    @property
    def mean_score(self) -> float | None:
        return fmean(self.scores) if self.scores else None

    @property
    def converged(self) -> bool:
        best = max(track.course.scores[-1] for track in self.tracks)
        return any(track.converged for track in self.tracks if track.course.scores[-1] == best)

    @property
    def stalled(self) -> bool:
        return not self.converged and self._updates - self._best_at >= self._settings.stall_updates

    def state(self) -> dict[str, Any]:
        return {
            "counters": [self._updates, self._best_progress, self._best_at],
            "scores": list(self.scores),
            "tracks": [
                {
                    "windows": [window.last for window in track.windows],
                    "uses_detours": bool(track.is_used.all()),
                    "latest_success": track.latest_success.tolist(),
                    "smooth_success": track.smooth_success.tolist(),
                    "matches": list(track.matches),
                }
                for track in self.tracks
            ],
        }

    def load_state(self, state: dict[str, Any]) -> None:
        self._updates, self._best_progress, self._best_at = state["counters"]
        self.scores.extend(state["scores"])
        for track, saved in zip(self.tracks, state["tracks"], strict=True):
            if saved["uses_detours"]:
                track.use_detours()
            for window, last in zip(track.windows, saved["windows"], strict=True):
                window.last = last
            track.latest_success[:] = saved["latest_success"]
            track.smooth_success[:] = saved["smooth_success"]
            track.matches.extend(saved["matches"])
