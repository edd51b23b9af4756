"""What a bonus remembers of each cell, in bounded memory."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from goexplore_explore.experience import ENDED, Recording

Slots = NDArray[np.intp]
Keeps = Literal["nothing", "states", "transitions"]

SAMPLES = 4
"""Outgoing transitions kept for each cell."""
MAX_CELLS = 500_000
_FRAMES_KEPT = {"nothing": 0, "states": 2, "transitions": 2 + 3 * SAMPLES}


class Rollout(NamedTuple):
    """The states of one rollout, from its start cell on. A state in which it ended is left out."""

    slots: Slots
    """The cell of each state."""
    frames: NDArray[Any]
    """Flat observations: the one before the start, then one for each state."""
    actions: NDArray[Any]
    """The action taken in each state. The last state has one only if that action ended the rollout."""
    finds: NDArray[np.bool_]
    """Whether each action added or improved a cell."""


class CellMemory:
    """Gives each cell a slot: a row in every table. When full, it reuses the slots unseen for longest."""

    def __init__(self, frame: NDArray[Any], action: NDArray[Any], keeps: Keeps, capacity: int) -> None:
        self.capacity = capacity
        self.count = 0
        self.round = 0
        self.tables: dict[str, NDArray[Any]] = {}
        self._blanks: dict[str, float] = {}
        self._keeps = keeps
        self._slot_of: dict[int, int] = {}
        self.keys = self.table("keys", dtype=np.int64)
        self.seen_in = self.table("_seen_in", dtype=np.int64)
        self.has_state = self.table("_has_state", dtype=bool)
        self.sample_count = self.table("_sample_count", dtype=np.int64)
        # The system hands out these pages only as they are written.
        self.states = np.zeros((capacity, 2 * (keeps != "nothing"), frame.size), frame.dtype)
        """The observation before the cell's own, and its own."""
        samples = SAMPLES * (keeps == "transitions")
        self.sample_frames = np.zeros((capacity, samples, 3, frame.size), frame.dtype)
        self.sample_actions = np.zeros((capacity, samples, *action.shape), action.dtype)

    @staticmethod
    def capacity_for(megabytes: int, frame: NDArray[Any], keeps: Keeps, table_bytes: int) -> int:
        return min(MAX_CELLS, megabytes * 2**20 // (_FRAMES_KEPT[keeps] * frame.nbytes + table_bytes))

    def table(self, name: str, *shape: int, blank: float = 0, dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """An array with a row for each slot. It is saved with the model unless `name` starts with "_"."""
        self.tables[name] = np.zeros((self.capacity, *shape), dtype)
        self._blanks[name] = blank
        return self.tables[name]

    def clear(self) -> None:
        self.count = 0
        self._slot_of.clear()

    def slots(self, keys: Sequence[int]) -> Slots:
        """The slots of known cells."""
        return np.array([self._slot_of[key] for key in keys], np.intp)

    def admit(self, keys: Sequence[int]) -> Slots:
        """Slots for at most `capacity` distinct keys."""
        self.round += 1
        self.seen_in[self.slots([key for key in keys if key in self._slot_of])] = self.round
        new_keys = [key for key in keys if key not in self._slot_of]
        free = np.arange(self.count, min(self.count + len(new_keys), self.capacity))
        if lacking := len(new_keys) - len(free):
            stalest = np.argpartition(self.seen_in[: self.count], lacking - 1)[:lacking]
            for key in self.keys[stalest].tolist():
                del self._slot_of[key]
            free = np.concatenate([free, stalest])
        for name, table in self.tables.items():
            table[free] = self._blanks[name]
        self.keys[free], self.seen_in[free] = new_keys, self.round
        self._slot_of.update(zip(new_keys, free.tolist(), strict=True))
        self.count = len(self._slot_of)
        return self.slots(keys)

    def remember(self, recordings: Sequence[Recording], rng: np.random.Generator) -> list[Rollout]:
        """File the recordings, or as many as there is room for."""
        keys: dict[int, None] = {}
        fitting = []
        for recording in recordings:
            own_keys = dict.fromkeys([recording.start, *recording.keys.tolist()])
            if len(keys) + len(own_keys.keys() - keys.keys()) <= self.capacity:
                keys |= own_keys
                fitting.append(recording)
        self.admit([key for key in keys if key != ENDED])
        return [self._file(recording, rng) for recording in fitting if recording.start != ENDED]

    def _file(self, recording: Recording, rng: np.random.Generator) -> Rollout:
        alive = int(np.append(recording.keys == ENDED, True).argmax())
        slots = self.slots([recording.start, *recording.keys[:alive].tolist()])
        frames = recording.observations.reshape(len(recording.keys) + 1, -1)[np.r_[0, : alive + 1]]
        # What came before a restored state is known only if the step that found it was recorded.
        if self.has_state[slots[0]] and np.array_equal(self.states[slots[0], 1], frames[1]):
            frames[0] = self.states[slots[0], 0]
        rollout = Rollout(slots, frames, recording.actions[: alive + 1], recording.finds[: alive + 1])
        if self._keeps != "nothing":
            self._keep_states(rollout)
        if self._keeps == "transitions":
            self._keep_samples(rollout, rng)
        return rollout

    def _keep_states(self, rollout: Rollout) -> None:
        """A cell's observation is that of its stored state or, until that is seen, the first one in it."""
        slots, first = np.unique(rollout.slots, return_index=True)
        found = np.flatnonzero(rollout.finds[: len(rollout.slots) - 1]) + 1
        steps = np.concatenate([first[~self.has_state[slots]], [0], found])
        self.states[rollout.slots[steps]] = rollout.frames[steps[:, None] + np.arange(2)]
        self.has_state[slots] = True

    def _keep_samples(self, rollout: Rollout, rng: np.random.Generator) -> None:
        # One random step in each cell, or standing still in it would push out all its other samples.
        shuffled = rng.permutation(len(rollout.slots) - 1)
        slots, first = np.unique(rollout.slots[shuffled], return_index=True)
        steps, places = shuffled[first], self.sample_count[slots] % SAMPLES
        self.sample_frames[slots, places] = rollout.frames[steps[:, None] + np.arange(3)]
        self.sample_actions[slots, places] = rollout.actions[steps]
        self.sample_count[slots] += 1

    def has_evidence(self) -> NDArray[np.bool_]:
        """For each slot in use, whether it holds what the bonus needs in order to score it."""
        if self._keeps == "nothing":
            return np.ones(self.count, bool)
        return (self.has_state if self._keeps == "states" else self.sample_count > 0)[: self.count]
