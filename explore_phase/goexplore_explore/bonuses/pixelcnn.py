"""Pseudo-counts from a PixelCNN's prediction gain (Ostrovski et al. 2017)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from goexplore_explore.bonuses.base import Bonus, Scores
from goexplore_explore.bonuses.counting import GREY_LEVELS, count_bonus, grey_levels, pseudo_count
from goexplore_explore.bonuses.memory import Rollout, Slots

_MAPS = 16
_KERNEL = 7
_EARLIER = _KERNEL**2 // 2
_SQUARES_DECAY = 0.95
_MAX_FRAMES = 64


class Network(nn.Module):
    """A masked 7x7 convolution, then two gated 1x1 residual blocks."""

    def __init__(self, shape: tuple[int, ...], levels: int = GREY_LEVELS) -> None:
        super().__init__()
        self._levels = levels
        self.masked = nn.Linear(_EARLIER, _MAPS)
        # Without it the model could not tell where in the picture a sprite is.
        self.position = nn.Parameter(torch.zeros(shape[0] * shape[1], _MAPS))
        self.gates = nn.ModuleList(nn.Linear(_MAPS, 2 * _MAPS) for _ in range(2))
        self.head = nn.Linear(_MAPS, levels)

    def forward(self, picture: Tensor) -> Tensor:
        """The picture's log probability."""
        values = (picture[None] + 1) * (2 / self._levels)
        # A patch is listed row by row, so its first half is exactly the pixels before its centre.
        patches = functional.unfold(values, _KERNEL, padding=_KERNEL // 2)[:_EARLIER]
        maps = self.masked(patches.T) + self.position
        for gate in self.gates:
            signal, opening = gate(maps).chunk(2, dim=1)
            maps = maps + signal.tanh() * opening.sigmoid()
        return -functional.cross_entropy(self.head(maps.relu()), picture.flatten(), reduction="sum")


class PixelCnn(Bonus):
    """RMSProp is written out so that a trial update can leave both weights and optimiser untouched."""

    rescored = 24

    def build(self) -> None:
        self.network = Network(self.world.shape)
        self.squares = nn.Buffer(torch.ones(sum(weight.numel() for weight in self.network.parameters())))
        self.updates = nn.Buffer(torch.zeros(()))

    def _step(self, picture: Tensor) -> tuple[Tensor, dict[str, Tensor], Tensor]:
        """The picture's log probability, then the weights and mean squares after one step on it."""
        weights = dict(self.network.named_parameters())
        with torch.enable_grad():
            before = self.network(picture)
            gradient = nn.utils.parameters_to_vector(torch.autograd.grad(before, list(weights.values())))
        squares = torch.lerp(gradient**2, self.squares, _SQUARES_DECAY)
        steps = self.options.learning_rate * gradient / (squares + 1e-4).sqrt()
        pieces = zip(weights.items(), steps.split([w.numel() for w in weights.values()]), strict=True)
        return before.detach(), {name: w.detach() + step.view_as(w) for (name, w), step in pieces}, squares

    def learn(self, rollouts: Sequence[Rollout]) -> None:
        rows = self.fresh_rows(min(self.training_samples(), _MAX_FRAMES))
        for picture in grey_levels(self.replay.frames(rows), self.world.shape):
            _, weights, squares = self._step(picture)
            self.network.load_state_dict(weights)
            self.squares.copy_(squares)
            self.updates.add_(1)

    def measure(self, slots: Slots) -> Tensor:
        gains = []
        for picture in grey_levels(self.cells.states[slots, 1], self.world.shape):
            before, weights, _ = self._step(picture)
            gains.append(functional_call(self.network, weights, picture) - before)
        return torch.stack(gains)

    def normalised(self, raw: Scores) -> Scores:
        """N = 1 / (exp(c n^-1/2 gain) - 1), after n updates."""
        gains = self.options.gain_scale * torch.as_tensor(raw) / self.updates.clamp(min=1).sqrt()
        return count_bonus(pseudo_count(gains).numpy(force=True))
