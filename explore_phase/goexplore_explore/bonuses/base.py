"""The interface of a learned bonus, and the round of work that every one shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from math import ceil, prod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from goexplore.environment import ActionSpace
from goexplore_explore.bonuses.adam import Adam
from goexplore_explore.bonuses.memory import SAMPLES, CellMemory, Keeps, Rollout, Slots
from goexplore_explore.bonuses.replay import Replay, Rows
from goexplore_explore.bonuses.statistics import Whitener
from goexplore_explore.experience import Recording

Scores = NDArray[np.floating[Any]]

BATCH = 128
MAX_UPDATES = 128
"""In one round. A scorer that falls behind trains on less instead of falling further behind."""
_WHITENING_SAMPLE = 256
_PROBES = 18


class World(NamedTuple):
    """The observations and actions of a run."""

    shape: tuple[int, ...]
    actions: ActionSpace

    @property
    def is_picture(self) -> bool:
        return len(self.shape) == 2

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def action_size(self) -> int:
        return len(self.actions.codes if self.actions.kind == "discrete" else self.actions.low)

    def encode(self, actions: NDArray[Any]) -> Tensor:
        """A row for each action: one-hot, or scaled to lie between -1 and 1."""
        if self.actions.kind == "discrete":
            return nn.functional.one_hot(torch.as_tensor(actions).long(), self.action_size).float()
        low, high = torch.tensor(self.actions.low), torch.tensor(self.actions.high)
        values = torch.as_tensor(actions).float().reshape(-1, self.action_size)
        return (2 * values - low - high) / (high - low).clamp(min=1e-6)

    def probe_actions(self) -> Tensor:
        """Every action, encoded, or a fixed sample if there are many."""
        rng = np.random.default_rng(0)
        if self.actions.kind == "discrete":
            return self.encode(rng.permutation(self.action_size)[:_PROBES])
        return torch.as_tensor(rng.uniform(-1, 1, (_PROBES, self.action_size))).float()


class Transitions(NamedTuple):
    frames: Tensor
    """Whitened, in threes: before the state, at it, and after the action. Two frames reveal velocity."""
    actions: Tensor


class Bonus(nn.Module, ABC):
    """Learns from rollouts and scores cells. Its parameters, buffers and tables are saved with the run."""

    keeps: ClassVar[Keeps] = "states"
    """What `measure` needs of each cell: its own observation, or also some transitions out of it."""
    rescored: ClassVar[int] = 1024
    """Cells measured in one round."""
    has_fixed_inputs: ClassVar[bool] = False
    """Whether whitening is frozen after the first round, for statistics that must stay comparable."""

    def __init__(self, options: Any, world: World, seed: int = 0) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.options = options
        self.world = world
        self.rng = np.random.default_rng(seed)
        frame = np.zeros(world.size, np.uint8 if world.is_picture else np.float32)
        action = np.zeros((), int) if world.actions.kind == "discrete" else np.zeros(world.actions.shape)
        capacity = CellMemory.capacity_for(options.memory_mb, frame, self.keeps, 200 + 32 * world.action_size)
        self.cells = CellMemory(frame, action, self.keeps, capacity)
        self.replay = Replay(frame, action, self.rng)
        self.whiten = Whitener(world.size, world.is_picture, self.has_fixed_inputs)
        self.raw = self.cells.table("raw", blank=np.nan)
        self.measured_in = self.cells.table("_measured_in", dtype=np.int64)
        self.key_version = nn.Buffer(torch.zeros((), dtype=torch.int64))
        self.build()
        self.optimiser = Adam(self.parameters())

    @abstractmethod
    def build(self) -> None:
        """Make the networks, buffers and tables."""

    @abstractmethod
    def learn(self, rollouts: Sequence[Rollout]) -> None:
        """Learn from a round's rollouts, which are already in `replay` and `cells`."""

    @abstractmethod
    def measure(self, slots: Slots) -> Tensor | Scores:
        """A raw score for each cell, leaving the model as it is."""

    def normalised(self, raw: Scores) -> Scores:
        """Bonuses from raw scores of any age: not negative, or NaN where the raw score is."""
        return raw

    def columns(self) -> dict[str, Scores]:
        """The bonus of every slot in use under "", and any further numbers under their own suffix."""
        return {"": self.normalised(self.raw[: self.cells.count])}

    def use_keys(self, key_version: int) -> None:
        """After a refit the old keys mean nothing, so the cells are forgotten. The model stays."""
        if key_version != int(self.key_version):
            self.key_version.fill_(key_version)
            self.cells.clear()

    def observe(self, recordings: Sequence[Recording]) -> None:
        """One round: remember, learn, then measure the cells that need it most."""
        rollouts = self.cells.remember(recordings, self.rng)
        if not rollouts:
            return
        if self.keeps != "nothing":
            self.replay.add(rollouts)
            self.whiten.update(torch.as_tensor(self.replay.frames(self.fresh_rows(_WHITENING_SAMPLE))))
        self.learn(rollouts)
        if len(slots := self._due(np.array([rollout.slots[0] for rollout in rollouts]))):
            with torch.no_grad():
                self.raw[slots] = torch.as_tensor(self.measure(slots)).numpy(force=True)
            self.measured_in[slots] = self.cells.round

    def _due(self, starts: Slots) -> Slots:
        """Cells just explored from, then unscored, then just seen. A quarter goes to the oldest scores."""
        slots = np.flatnonzero(self.cells.has_evidence())
        if len(slots) <= self.rescored:
            return slots
        is_touched = self.cells.seen_in[slots] == self.cells.round
        urgency = 4 * np.isin(slots, starts) + 2 * np.isnan(self.raw[slots]) + is_touched
        age_rank = self.measured_in[slots] + self.rng.random(len(slots))
        order = np.lexsort((age_rank, -urgency))
        urgent, others = np.split(order, [self.rescored * 3 // 4])
        oldest = others[np.argsort(age_rank[others])[: self.rescored - len(urgent)]]
        return slots.take(np.concatenate([urgent, oldest]))

    def fit(self, loss: Callable[[Rows], Tensor], steps_left: int = 0) -> None:
        """Take this round's optimiser steps, on rows of the replay with `steps_left` steps after them.

        It needs the `learning_rate` and `train_ratio` of `goexplore.heuristics.NetworkOptions`.
        """
        updates = min(ceil(self.training_samples() / BATCH), MAX_UPDATES)
        for rows in self.replay.batches(updates, BATCH, steps_left):
            self.optimiser.step(loss(rows), self.options.learning_rate)

    def training_samples(self) -> int:
        samples: int = ceil(self.options.train_ratio * len(self.replay.rows(self.replay.fresh_from)))
        return samples

    def fresh_rows(self, count: int, steps_left: int = 0) -> Rows:
        """Up to `count` of this round's states, in order."""
        return self.replay.thinned(self.replay.rows(self.replay.fresh_from, steps_left), count)

    def frames(self, rows: Rows) -> Tensor:
        """Whitened observations from the replay."""
        return self._whitened(self.replay.frames(rows))

    def transitions(self, rows: Rows) -> Transitions:
        return Transitions(
            self.frames(rows[:, None] + np.arange(-1, 2)), self.world.encode(self.replay.actions(rows))
        )

    def cell_frames(self, slots: Slots) -> Tensor:
        """Each cell's own observation, whitened."""
        return self._whitened(self.cells.states[slots, 1])

    def cell_states(self, slots: Slots) -> Tensor:
        """The same, each with the observation before it."""
        return self._whitened(self.cells.states[slots])

    def mean_over_samples(self, slots: Slots, score: Callable[[Transitions], Tensor]) -> Tensor:
        """The mean `score` of each cell's outgoing transitions."""
        counts = np.minimum(self.cells.sample_count[slots], SAMPLES)
        owners, places = np.nonzero(np.arange(SAMPLES) < counts[:, None])
        samples = slots[owners], places
        frames = self._whitened(self.cells.sample_frames[samples])
        scores = score(Transitions(frames, self.world.encode(self.cells.sample_actions[samples])))
        return torch.zeros(len(slots)).index_add(0, torch.as_tensor(owners), scores) / torch.as_tensor(counts)

    def _whitened(self, frames: NDArray[Any]) -> Tensor:
        return self.whiten.forward(torch.as_tensor(frames))
