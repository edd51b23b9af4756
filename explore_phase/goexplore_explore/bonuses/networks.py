"""Small networks that the bonuses share. They are dense, which is some 30 times cheaper than the papers'."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from goexplore_explore.bonuses.base import Transitions, World

HIDDEN = 128
FEATURES = 32
_ACTION_SCALE = 5


def mlp(*sizes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), nn.LeakyReLU()]
    return nn.Sequential(*layers[:-1])


class Encoder(nn.Module):
    """Whitened frames -> features. On its own it is the pixels themselves, and learns nothing."""

    def __init__(self, world: World) -> None:
        super().__init__()
        self.size = world.size
        self.network: nn.Module = nn.Identity()

    def forward(self, frames: Tensor) -> Tensor:
        features: Tensor = self.network(frames)
        return features

    def loss(self, transitions: Transitions, features: Tensor) -> Tensor:
        """What trains the features, given those of the transitions' frames."""
        return torch.zeros(())


class Projection(Encoder):
    """A fixed random linear map, which roughly keeps distances and angles."""

    def __init__(self, world: World, size: int) -> None:
        super().__init__(world)
        self.size = size
        self.network = linear = nn.Linear(world.size, size, bias=False).requires_grad_(False)
        nn.init.normal_(linear.weight, std=world.size**-0.5)


class RandomFeatures(Encoder):
    """A fixed random network."""

    def __init__(self, world: World, size: int = FEATURES) -> None:
        super().__init__(world)
        self.size = size
        self.network = mlp(world.size, HIDDEN, size).requires_grad_(False)
        for parameter in self.network.parameters():
            if parameter.dim() == 2:
                nn.init.kaiming_normal_(parameter)  # keeps the features near unit size


class Autoencoder(Encoder):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.size = FEATURES
        self.network = mlp(world.size, HIDDEN, FEATURES)
        self.decoder = mlp(FEATURES, HIDDEN, world.size)

    def loss(self, transitions: Transitions, features: Tensor) -> Tensor:
        return functional.mse_loss(self.decoder(features[:, 1]), transitions.frames[:, 1])


class Vae(Autoencoder):
    """The features are the posterior's mean."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.log_variance = nn.Linear(FEATURES, FEATURES)

    def loss(self, transitions: Transitions, features: Tensor) -> Tensor:
        mean, frames = features[:, 1], transitions.frames[:, 1]
        log_variance = self.log_variance(mean).clamp(-10, 2)
        sample = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        surprise = (self.decoder(sample) - frames).square().sum(1) / 2
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum(1) / 2
        bound: Tensor = (surprise + divergence).mean()
        return bound / frames.shape[1]


class InverseFeatures(Encoder):
    """Features from which the action can be told, so they need not keep what actions do not affect."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.size = FEATURES
        self.network = mlp(world.size, HIDDEN, FEATURES)
        self.inverse_model = mlp(2 * FEATURES, HIDDEN, world.action_size)
        self._is_discrete = world.actions.kind == "discrete"

    def loss(self, transitions: Transitions, features: Tensor) -> Tensor:
        guess = self.inverse_model(torch.cat([features[:, 1], features[:, 2] - features[:, 1]], dim=1))
        return (functional.cross_entropy if self._is_discrete else functional.mse_loss)(
            guess, transitions.actions
        )


class ForwardModel(nn.Module):
    """The features of two frames and an action -> those of the next frame."""

    def __init__(self, features: int, actions: int) -> None:
        super().__init__()
        self.change = mlp(2 * features + actions, HIDDEN, features)

    def forward(self, features: Tensor, actions: Tensor) -> Tensor:
        change: Tensor = self.change(dynamics_inputs(features, actions))
        return features[:, 1] + change

    def errors(self, features: Tensor, actions: Tensor) -> Tensor:
        """Each transition's mean squared error. No gradient reaches the features, or they would collapse."""
        features = features.detach()
        return (self.forward(features, actions) - features[:, 2]).square().mean(1)


def dynamics_inputs(features: Tensor, actions: Tensor) -> Tensor:
    """Position, velocity and action. The action is magnified, or the many features would drown it."""
    return torch.cat([features[:, 1], features[:, 1] - features[:, 0], _ACTION_SCALE * actions], dim=1)
