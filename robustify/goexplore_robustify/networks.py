"""The actor-critic network, and the action distributions it puts out."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from goexplore.training_settings import NetworkSettings
from goexplore_robustify.foreground import Foreground
from goexplore_robustify.spaces import HISTORY, Spaces

# Channels of each convolution, and the width of the dense layer.
WIDTHS = {
    "small": ((16, 32), 256),
    "nature": ((32, 64, 64), 512),
    "paper": ((64, 128, 128), 800),
}
KERNELS_AND_STRIDES = ((8, 4), (4, 2), (3, 1))
VECTOR_LIMIT = 10.0
NOISE_MARGIN = 1e-7
"""Uniform noise must stay this far from 0 and 1, which would become infinite samples."""


@dataclass
class Categorical:
    """Sampling takes its noise as an argument, so that it repeats and fits in a CUDA graph."""

    log_probs: Tensor

    def sample(self, uniform: Tensor) -> Tensor:
        gumbel = -(-uniform.log()).log()
        return (self.log_probs + gumbel).argmax(-1)

    def log_prob(self, action: Tensor) -> Tensor:
        return self.log_probs.gather(-1, action.unsqueeze(-1)).squeeze(-1)

    def entropy(self) -> Tensor:
        return -(self.log_probs.exp() * self.log_probs).sum(-1)

    def cloning_loss(self, action: Tensor) -> Tensor:
        return -self.log_prob(action)


@dataclass
class Gaussian:
    mean: Tensor
    log_std: Tensor

    def sample(self, uniform: Tensor) -> Tensor:
        return self.mean + self.log_std.exp() * math.sqrt(2) * torch.erfinv(2 * uniform - 1)

    def log_prob(self, action: Tensor) -> Tensor:
        distance = (action - self.mean) / self.log_std.exp()
        return (-0.5 * distance.square() - self.log_std - 0.5 * math.log(2 * math.pi)).sum(-1)

    def entropy(self) -> Tensor:
        return (self.log_std + 0.5 * math.log(2 * math.pi * math.e)).sum(-1)

    def cloning_loss(self, action: Tensor) -> Tensor:
        """Moves only the mean: a likelihood would shrink the spread, and exploration with it."""
        return (action - self.mean).square().sum(-1)


class ActorCritic(nn.Module):
    """Convolutions for the picture, a dense layer for the vector, then one trunk for both heads."""

    vector_centre: Tensor
    vector_spread: Tensor

    def __init__(self, spaces: Spaces, settings: NetworkSettings) -> None:
        super().__init__()
        self.spaces = spaces
        self.settings = settings
        channels, width = WIDTHS[settings.size or "small"]
        self.memory_size = width if settings.recurrent else 0

        features = 0
        self.foreground = Foreground(spaces.picture_shape)
        self.convolutions = nn.Sequential()
        rows, columns, depth = spaces.picture_shape
        if depth:
            depth *= HISTORY
            for count, (kernel, stride) in zip(channels, KERNELS_AND_STRIDES, strict=False):
                self.convolutions.extend([nn.Conv2d(depth, count, kernel, stride), nn.ReLU(True)])
                rows, columns = (rows - kernel) // stride + 1, (columns - kernel) // stride + 1
                depth = count
            features += rows * columns * depth
        self.vector_layer = nn.Sequential()
        if spaces.vector_size:
            self.vector_layer.extend([nn.Linear(spaces.vector_size, width), nn.ReLU(True)])
            features += width
        self.register_buffer("vector_centre", torch.zeros(spaces.vector_size))
        self.register_buffer("vector_spread", torch.ones(spaces.vector_size))

        self.dense = nn.Sequential(
            nn.Linear(features, width), nn.LayerNorm(width, elementwise_affine=False), nn.ReLU()
        )
        self.gru = nn.GRUCell(width, width) if settings.recurrent else None
        self.actor = nn.Linear(width + self.memory_size, spaces.action_count)
        self.critic = nn.Linear(width + self.memory_size, 1)
        if spaces.continuous:
            self.log_std = nn.Parameter(torch.full((spaces.action_count,), -0.5))

        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                is_head = layer in (self.actor, self.critic)
                nn.init.orthogonal_(layer.weight, 0.01 if is_head else math.sqrt(2))
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def device(self) -> torch.device:
        return self.actor.weight.device

    def fit_vector_range(self, samples: Tensor) -> None:
        """Scale each input so that the samples span -1 to 1. Flags and constants are left alone."""
        low, high = samples.amin(0), samples.amax(0)
        varies = (high > low) & ~((samples == 0) | (samples == 1)).all(0)
        self.vector_centre.copy_(torch.where(varies, (high + low) / 2, low * (low == high)))
        self.vector_spread.copy_(torch.where(varies, (high - low) / 2, 1))

    def forward(
        self, history: Tensor, vector: Tensor, first: Tensor, memory: Tensor, temperature: Tensor
    ) -> tuple[Categorical | Gaussian, Tensor, Tensor]:
        """The action distribution, the value, and the memory after the last step.

        All but `memory` are indexed [step, environment]. `history` holds packed pictures, and
        `first` marks the start of an episode, where the memory is cleared.
        """
        hidden = self._features(history.flatten(0, 1), vector.flatten(0, 1))
        hidden = hidden.unflatten(0, first.shape)
        # The memory and the heads stay in float32: bf16 is too coarse for probability ratios.
        with torch.autocast(hidden.device.type, enabled=False):
            hidden = hidden.float()
            if self.gru is not None:
                memories = []
                for step_input, step_first in zip(hidden, first, strict=True):
                    memory = self.gru(step_input, memory * ~step_first.unsqueeze(-1))
                    memories.append(memory)
                hidden = torch.cat([hidden, torch.stack(memories)], dim=-1)
            output, value = self.actor(hidden), self.critic(hidden).squeeze(-1)
            temperature = temperature.unsqueeze(-1)
            if self.spaces.continuous:
                return Gaussian(output, self.log_std + temperature.log()), value, memory
            return Categorical((output / temperature).log_softmax(-1)), value, memory

    def _features(self, history: Tensor, vector: Tensor) -> Tensor:
        features = []
        if self.convolutions:
            features.append(self.convolutions(self.foreground(history)).permute(0, 2, 3, 1).flatten(1))
        if self.vector_layer:
            scaled = (vector - self.vector_centre) / self.vector_spread
            features.append(self.vector_layer(scaled.clamp(-VECTOR_LIMIT, VECTOR_LIMIT)))
        hidden: Tensor = self.dense(torch.cat(features, dim=1))
        return hidden
