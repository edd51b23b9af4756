"""Episodic curiosity through reachability (Savinov et al. 2019)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from goexplore_explore.bonuses.base import Bonus
from goexplore_explore.bonuses.epochs import Epoch
from goexplore_explore.bonuses.memory import Rollout, Slots
from goexplore_explore.bonuses.networks import FEATURES, HIDDEN, mlp
from goexplore_explore.bonuses.replay import Rows

_GAP = 5
_CANDIDATES = 512
_MEMORY = 200


class EpisodicCuriosity(Bonus):
    """The comparator is a distance between embeddings, so all pairs cost one matrix product."""

    def build(self) -> None:
        self.encoder = mlp(self.world.size, HIDDEN, FEATURES)
        self.threshold = nn.Parameter(torch.tensor(2.0))
        self.epoch = Epoch(self.replay, self.options.epoch)

    def _loss(self, rows: Rows) -> Tensor:
        near, left = self.options.near, self.replay.steps_left(rows)
        close = rows + self.rng.integers(1, np.minimum(left, near) + 1)
        # A rollout too short to hold a far state is paired with a state from anywhere.
        later = rows + self.rng.integers(np.minimum(left, _GAP * near + 1), left + 1)
        far = np.where(left > _GAP * near, later, self.rng.choice(self._all_rows, len(rows)))
        embeddings = self.encoder(self.frames(np.stack([rows, close, far])))
        logits = self.threshold - (embeddings[1:] - embeddings[0]).square().sum(2)
        return (nn.functional.softplus(-logits[0]) + nn.functional.softplus(logits[1])).mean()

    def _logits(self, embeddings: Tensor, others: Tensor) -> Tensor:
        """The log odds that each pair is within reach."""
        return self.threshold - torch.cdist(embeddings, others).square()

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        self._all_rows = self.replay.rows()
        self.fit(self._loss, steps_left=1)
        with torch.no_grad():
            candidates = self.encoder(self.frames(self.epoch.advance(_CANDIDATES)))
            is_reachable = (self._logits(candidates, candidates) > 0).numpy(force=True)
        stored: list[int] = []
        for candidate, reaches in enumerate(is_reachable):
            if not reaches[stored].any():
                stored.append(candidate)
        self._memory = candidates[self.rng.permutation(stored)[:_MEMORY]]

    def measure(self, slots: Slots) -> Tensor:
        """1 - F, where F is the best chance of reaching the cell from any memory."""
        return (-self._logits(self.encoder(self.cell_frames(slots)), self._memory).amax(1)).sigmoid()
