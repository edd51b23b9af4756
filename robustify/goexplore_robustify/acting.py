"""Playing: a network chooses the actions of a pool, and what happens is kept for learning."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from goexplore_robustify.devices import Graphed, Lane, mixed_precision
from goexplore_robustify.networks import NOISE_MARGIN, ActorCritic
from goexplore_robustify.pool import Pool

COPIED_FROM_POOL = ("vector", "first", "reward", "terminated", "ended", "trainable", "temperature")


@dataclass
class Experience:
    """Tensors indexed [step, environment]. A row is an observation, with what led to it and what
    the network made of it: the reward for `action[t]` is `reward[t + 1]`."""

    history: Tensor
    vector: Tensor
    first: Tensor
    reward: Tensor
    terminated: Tensor
    ended: Tensor
    trainable: Tensor
    temperature: Tensor
    memory: Tensor
    """The network's memory before it saw this observation."""
    action: Tensor
    log_prob: Tensor
    value: Tensor

    @classmethod
    def zeros(cls, network: ActorCritic, steps: int, environments: int) -> "Experience":
        spaces = network.spaces

        def column(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            device = network.device
            return torch.zeros(steps, environments, *shape, dtype=dtype, device=device)

        action_type = torch.float32 if spaces.continuous else torch.int64
        return cls(
            history=column(*spaces.picture_shape, dtype=torch.int32),
            vector=column(spaces.vector_size),
            first=column(dtype=torch.bool),
            reward=column(),
            terminated=column(dtype=torch.bool),
            ended=column(dtype=torch.bool),
            trainable=column(dtype=torch.bool),
            temperature=column() + 1,
            memory=column(network.memory_size),
            action=column(*spaces.action_shape, dtype=action_type),
            log_prob=column(),
            value=column(),
        )

    def columns(self) -> list[Tensor]:
        return [getattr(self, field.name) for field in fields(self)]

    def __getitem__(self, index: Any) -> "Experience":
        return Experience(*(column[index] for column in self.columns()))

    def copy_(self, source: "Experience") -> None:
        for ours, theirs in zip(self.columns(), source.columns(), strict=True):
            ours.copy_(theirs)


class Actor:
    """Keeps a pool busy with a network's actions. Between calls, the next steps are under way."""

    def __init__(self, pool: Pool, network: ActorCritic, random: np.random.Generator) -> None:
        self.pool = pool
        self.network = network
        self._random = random
        device = network.device
        self.lane = Lane(device, urgent=True)
        self._precision = mixed_precision(device, bool(network.convolutions))
        self._now = Experience.zeros(network, 1, pool.size)
        self._groups = [self._now[:, rows] for rows in pool.groups]
        self._picture = torch.zeros_like(self._now.history, dtype=torch.uint8)
        self._next_memory = torch.zeros_like(self._now.memory)
        self._noise = torch.zeros(1, pool.size, network.spaces.action_count, device=device)
        self._decide = [
            Graphed(partial(self._decide_for, group), device) for group in range(len(pool.groups))
        ]
        for group in range(len(pool.groups)):
            pool.start(group)

    @property
    def settled(self) -> bool:
        return all(decide.settled for decide in self._decide)

    @torch.no_grad()
    def step(self, record: Experience | None = None) -> None:
        """Advance every environment by a step, and fill in one row of experience if given."""
        for group, rows in enumerate(self.pool.groups):
            self.pool.wait(group)
            self._upload(group)
            self._decide[group]()
            self.pool.buffers.action[rows] = self._groups[group].action[0].cpu().numpy()
            self.pool.start(group)
        if record is not None:
            record.copy_(self._now[0])

    def _upload(self, group: int) -> None:
        buffers, rows, now = self.pool.buffers, self.pool.groups[group], self._groups[group]
        for name in COPIED_FROM_POOL:
            getattr(now, name).copy_(torch.from_numpy(getattr(buffers, name)[rows]))
        self._picture[0, rows].copy_(torch.from_numpy(buffers.picture[rows]))
        now.history.bitwise_left_shift_(8).bitwise_or_(self._picture[:, rows])
        for row in np.flatnonzero(buffers.first[rows]):
            now.history[0, row].copy_(torch.from_numpy(buffers.history[rows][row]))
        noise = self._noise[0, rows]
        uniform = self._random.uniform(NOISE_MARGIN, 1 - NOISE_MARGIN, noise.shape)
        noise.copy_(torch.from_numpy(uniform.astype(np.float32)))

    def _decide_for(self, group: int) -> None:
        rows, now = self.pool.groups[group], self._groups[group]
        now.memory.copy_(self._next_memory[:, rows])
        with self._precision:
            policy, value, memory = self.network(
                now.history, now.vector, now.first, now.memory[0], now.temperature
            )
        now.action.copy_(policy.sample(self._noise[:, rows]))
        now.log_prob.copy_(policy.log_prob(now.action))
        now.value.copy_(value)
        self._next_memory[0, rows].copy_(memory)
