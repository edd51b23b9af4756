"""Pseudo-counts from Context Tree Switching (Bellemare et al. 2016; Veness et al. 2012)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from goexplore_explore.bonuses.base import Bonus, Scores
from goexplore_explore.bonuses.counting import GREY_LEVELS, count_bonus, grey_levels, pseudo_count
from goexplore_explore.bonuses.memory import Rollout, Slots

_MAX_FRAMES = 512
_NEIGHBOURS = ((0, 1), (1, 0), (1, 1))  # left, above, above left


class ContextTrees(nn.Module):
    """A tree for each pixel. A node mixes its own counts with the child that the next neighbour picks."""

    def __init__(self, pixels: int, depth: int) -> None:
        super().__init__()
        self._depth = depth
        self._nodes = sum(GREY_LEVELS**level for level in range(depth + 1))
        self.counts = nn.Buffer(torch.full((pixels * self._nodes * GREY_LEVELS,), 1 / GREY_LEVELS))
        self.totals = nn.Buffer(torch.ones(pixels * self._nodes))
        self.stay = nn.Buffer(torch.full((pixels * self._nodes,), 0.5))
        """The weight of a node's own estimate; its child has the rest."""
        self.time = nn.Buffer(torch.ones(()))

    def _paths(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Each pixel's nodes from root to leaf, and its symbol's place in each: [frame, level, pixel]."""
        height, width = pictures.shape[1:]
        path = [torch.zeros_like(pictures)]
        for up, left in _NEIGHBOURS[: self._depth]:
            neighbour = nn.functional.pad(pictures, (left, 0, up, 0))[:, :height, :width]
            path.append(path[-1] * GREY_LEVELS + 1 + neighbour)
        nodes = torch.stack(path, dim=1).flatten(2) + torch.arange(height * width) * self._nodes
        return nodes, nodes * GREY_LEVELS + pictures.flatten(1)[:, None]

    def _mix(self, own: Tensor, stay: Tensor) -> Tensor:
        """The probability that each node on the path gives the symbol."""
        mixed = own.clone()
        for level in reversed(range(self._depth)):
            mixed[..., level, :] = torch.lerp(
                mixed[..., level + 1, :], own[..., level, :], stay[..., level, :]
            )
        return mixed

    def _switched(self, own: Tensor, stay: Tensor, mixed: Tensor) -> Tensor:
        """Bayes' rule on the weights, then a switch between the two at rate 1/(t + 1)."""
        rate = 1 / (float(self.time) + 1)
        return rate + (1 - 2 * rate) * stay * own / mixed

    def update(self, pictures: Tensor) -> None:
        for nodes, symbols in zip(*self._paths(pictures), strict=True):
            counts, totals, stay = self.counts.take(symbols), self.totals.take(nodes), self.stay.take(nodes)
            own = counts / totals
            self.stay.put_(nodes, self._switched(own, stay, self._mix(own, stay)))
            self.counts.put_(symbols, counts + 1)
            self.totals.put_(nodes, totals + 1)
            self.time.add_(1)

    def log_probabilities(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Of each picture: now, and after a trial update on it alone."""
        nodes, symbols = self._paths(pictures)
        counts, totals, stay = self.counts.take(symbols), self.totals.take(nodes), self.stay.take(nodes)
        own = counts / totals
        before = self._mix(own, stay)
        after = self._mix((counts + 1) / (totals + 1), self._switched(own, stay, before))
        return before[:, 0].double().log().sum(1), after[:, 0].double().log().sum(1)


class Cts(Bonus):
    rescored = 256

    def build(self) -> None:
        self.trees = ContextTrees(self.world.size, self.options.depth)

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        rows = self.fresh_rows(min(self.training_samples(), _MAX_FRAMES))
        self.trees.update(grey_levels(self.replay.frames(rows), self.world.shape))

    def measure(self, slots: Slots) -> Tensor:
        counts = []
        for pictures in grey_levels(self.cells.states[slots, 1], self.world.shape).split(
            32
        ):  # fits the cache
            before, after = self.trees.log_probabilities(pictures)
            counts.append(pseudo_count(after - before, after))
        return torch.cat(counts)

    def normalised(self, raw: Scores) -> Scores:
        return count_bonus(raw)
