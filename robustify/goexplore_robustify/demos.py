"""Demos, replayed into tables on disk that every process maps into memory."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goexplore.demos import is_same_score
from goexplore.errors import InvalidInputError
from goexplore.job_protocol import DemoActions
from goexplore.simulators import make_simulator
from goexplore.training_settings import CurriculumSettings
from goexplore_robustify.course import Course
from goexplore_robustify.game import Game
from goexplore_robustify.landmarks import CellReader
from goexplore_robustify.pool import Step
from goexplore_robustify.spaces import HISTORY


@dataclass(frozen=True)
class DemoTable:
    """One demo. Position p is the state after p steps, and `actions[p]` leads on from it."""

    actions: NDArray[Any]
    is_detour: NDArray[np.bool_]
    scores: NDArray[np.float64]
    lives: NDArray[np.int64]
    keys: NDArray[np.int64]
    truncated: NDArray[np.bool_]
    pictures: NDArray[np.uint8]
    vectors: NDArray[np.float32]
    snapshot_bytes: NDArray[np.uint8]
    snapshot_edges: NDArray[np.int64]

    @classmethod
    def replay(cls, game: Game, demo: DemoActions) -> "DemoTable":
        actions = game.spaces.actions.decode(demo.actions)
        # A few games start differently at another frame skip, so the root comes from the run's own.
        origin = make_simulator(game.environment)
        origin.reset(demo.seed)
        game.simulator.restore(origin.snapshot(), origin.frame() if origin.traits.has_pictures else None)
        steps = [Step(*game.observe())]
        lives, snapshots = [game.simulator.lives()], [game.simulator.snapshot()]
        reader = CellReader(demo.cells, game.simulator)
        keys = [reader.key()]
        for action in actions:
            steps.append(game.step(action, sticky=False))
            lives.append(game.simulator.lives())
            keys.append(reader.key())
            snapshots.append(game.simulator.snapshot())
        scores = np.cumsum([step.reward for step in steps])
        if not is_same_score(scores[-1], demo.score):
            raise InvalidInputError(f"A demo scores {scores[-1]:g} on this worker instead of {demo.score:g}.")
        return cls(
            actions=game.spaces.from_simulator(actions),
            is_detour=np.frombuffer(demo.detours or bytes(len(actions)), np.bool_),
            scores=scores,
            lives=np.array(lives),
            keys=np.array(keys, np.int64),
            truncated=np.array([step.truncated for step in steps]),
            pictures=np.stack([step.picture for step in steps]),
            vectors=np.stack([step.vector for step in steps]),
            snapshot_bytes=np.frombuffer(b"".join(snapshots), np.uint8),
            snapshot_edges=np.cumsum([0, *map(len, snapshots)]),
        )

    def save(self, folder: Path) -> None:
        folder.mkdir()
        for field in fields(self):
            np.save(folder / field.name, getattr(self, field.name))

    @classmethod
    def open(cls, folder: Path) -> "DemoTable":
        return cls(
            *(np.asarray(np.load(folder / f"{field.name}.npy", mmap_mode="c")) for field in fields(cls))
        )

    def __len__(self) -> int:
        return len(self.actions)

    def course(self, settings: CurriculumSettings) -> Course:
        return Course(self.scores, settings, bool(self.truncated[-1]), self.is_detour)

    def snapshot(self, position: int) -> bytes:
        return self.snapshot_bytes[
            self.snapshot_edges[position] : self.snapshot_edges[position + 1]
        ].tobytes()

    def history(self, position: int) -> list[NDArray[np.uint8]]:
        return list(self.pictures[max(0, position - HISTORY + 1) : position + 1])
