"""Counts over hashes of the observation (Tang et al. 2017)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from goexplore_explore.bonuses.base import Bonus, Scores
from goexplore_explore.bonuses.counting import count_bonus
from goexplore_explore.bonuses.memory import Rollout, Slots
from goexplore_explore.bonuses.networks import HIDDEN, mlp
from goexplore_explore.bonuses.replay import Rows

_CODE_SIZE = 64
_CODE_NOISE = 0.3
_SWAP_GROWTH = 1.25
_AT_ONCE = 4096


class SignHash(nn.Module):
    """sign(Ax), with A standard normal."""

    def __init__(self, size: int, bits: int) -> None:
        super().__init__()
        self.projection = nn.Buffer(torch.randn(size, bits))

    def forward(self, values: Tensor) -> Tensor:
        return values @ self.projection > 0


class SimHash(Bonus):
    """A cell's count is the steps spent in all the cells that share its code."""

    has_fixed_inputs = True

    def build(self) -> None:
        self.hash = SignHash(self.hashed_size(), self.options.bits)
        self.codes = self.cells.table("codes", blank=-1, dtype=np.int64)
        self.visits = self.cells.table("visits", dtype=np.float64)

    def hashed_size(self) -> int:
        return self.world.size

    def hashed(self, frames: Tensor) -> Tensor:
        return frames

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        visited = np.concatenate([rollout.slots for rollout in rollouts])
        np.add.at(self.visits, visited, 1)
        self.encode(np.unique(visited))

    def encode(self, slots: Slots) -> None:
        for start in range(0, len(slots), _AT_ONCE):
            some = slots[start : start + _AT_ONCE]
            bits = self.hash(self.hashed(self.cell_frames(some))).numpy(force=True)
            self.codes[some] = bits @ (1 << np.arange(self.options.bits))

    def measure(self, slots: Slots) -> Scores:
        _, groups = np.unique(self.codes[: self.cells.count], return_inverse=True)
        return np.bincount(groups, self.visits[: self.cells.count])[groups[slots]].astype(float)

    def columns(self) -> dict[str, Scores]:
        return {"": count_bonus(self.measure(np.arange(self.cells.count)))}


def binary_penalty(code: Tensor) -> Tensor:
    """The mean of min(b^2, (1 - b)^2), which is zero only for a code of 0s and 1s."""
    return torch.minimum(code, 1 - code).square().mean()


class AeHash(SimHash):
    """Codes drift as the autoencoder learns, so a frozen copy hashes, and now and then all is hashed anew."""

    def build(self) -> None:
        super().build()
        self.encoder = mlp(self.world.size, HIDDEN, _CODE_SIZE)
        self.decoder = mlp(_CODE_SIZE, HIDDEN, self.world.size)
        self.frozen = mlp(self.world.size, HIDDEN, _CODE_SIZE).requires_grad_(False)
        self._next_swap = 0.0

    def hashed_size(self) -> int:
        return _CODE_SIZE

    def hashed(self, frames: Tensor) -> Tensor:
        return torch.sign(self.frozen(frames))  # the rounded code, centred

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        self.fit(self._loss)
        if self.cells.round >= self._next_swap:
            self._next_swap = self.cells.round * _SWAP_GROWTH
            self.frozen.load_state_dict(self.encoder.state_dict())
            self.encode(np.flatnonzero(self.cells.has_evidence()))
        super().learn(rollouts)

    def _loss(self, rows: Rows) -> Tensor:
        frames = self.frames(rows)
        code = self.encoder(frames).sigmoid()
        noisy = code + _CODE_NOISE * (2 * torch.rand_like(code) - 1)
        surprise = (self.decoder(noisy - 0.5) - frames).square().sum(1).mean() / 2
        loss: Tensor = surprise + self.options.binary_weight * binary_penalty(code)
        return loss
