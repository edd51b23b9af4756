"""What a worker has found during one lease, and the report that it becomes."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from goexplore.environment import Action
from goexplore.pictures import Picture
from goexplore.protocol import VISIT, Find, Outcome, Report, Segment
from goexplore.returning import Returner
from goexplore_explore.trails import Trail


@dataclass(slots=True)
class Path:
    """The actions of one rollout, which continue a stored segment or an earlier rollout."""

    parent: "int | Path"
    start: int
    actions: list[Action]
    used_steps: int = 0
    position: int = 0

    def branch(self, length: int) -> "Path":
        """A new path from the state `length` steps from the root."""
        return Path(self if length > self.start else self.parent, length, [])


@dataclass(slots=True)
class Found:
    """A state worth keeping. It is compressed only if nothing better turns up before the report."""

    key: int
    score: float
    length: int
    path: Path
    features: list[int]
    snapshot: bytes
    frame: Picture | None
    is_news: bool
    """Whether it is more than a slightly shorter way to a known cell."""


class Findings:
    def __init__(self) -> None:
        self.paths: list[Path] = []
        self.found: dict[int, Found] = {}
        self.visits: Counter[int] = Counter()
        self.outcomes: list[Outcome] = []
        self.trails: list[Trail] = []
        """The rollouts that other workers should chart too."""

    def write_to(self, report: Report, returner: Returner) -> None:
        traits = returner.simulator.traits
        for found in self.found.values():
            found.path.used_steps = max(found.path.used_steps, found.length - found.path.start)
        for path in reversed(self.paths):
            if path.used_steps and isinstance(parent := path.parent, Path):
                parent.used_steps = max(parent.used_steps, path.start - parent.start)
        for path in self.paths:
            if path.used_steps:
                path.position = len(report.segments)
                parent_id = -1 - path.parent.position if isinstance(path.parent, Path) else path.parent
                actions = traits.actions.encode(path.actions[: path.used_steps])
                report.segments.append(Segment(parent_id, path.start, actions))
        report.finds = [
            Find(
                found.key,
                found.score,
                found.length,
                found.path.position,
                found.features,
                returner.snapshots.pack(found.snapshot) if traits.keeps_snapshots else None,
                found.frame and returner.frames.pack(found.frame.to_bytes()),
            )
            for found in self.found.values()
        ]
        report.visits = np.array(list(self.visits.items()), VISIT).tobytes()
        report.outcomes = self.outcomes
