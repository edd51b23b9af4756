"""Settings of runs that return to cells with a policy. Lengths are in the policy's steps."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from goexplore.options import Options
from goexplore.settings import RunSettings, overlay
from goexplore.training_settings import Device, NetworkSettings, PlaySettings, PPOSettings


class ReturnSettings(Options):
    """A run's `return_options`."""

    window: int = Field(10, ge=1, le=100)
    """Entering any of the route's next this many cells counts as progress."""
    patience: int = Field(40, ge=1, le=100_000)
    """An episode ends this long after the next cell was due, or after exploring last found a new cell."""
    heating: float = Field(0.05, ge=0, le=10)
    """Entropy injection: logits are divided by 1 + (heating x steps overdue)^2."""
    calm_steps: int = Field(10, ge=0, le=100_000)
    """While exploring, a new cell is overdue after this long."""
    random_share: float = Field(0.5, ge=0, le=1)
    """The share of episodes that explore with random actions. The others give the policy new goals."""
    goal_steps: int = Field(15, ge=1, le=100_000)
    """How long the policy gets for each such goal."""
    best_share: float = Field(0.25, ge=0, le=1)
    """The share of episodes that return to the best cell. With `trajectory`, it is reached at the budget."""
    doomed_steps: int = Field(8, ge=0, le=1000)
    """In a game with lives, cells found this shortly before a death are dropped, unless they paid."""
    device: Device = "auto"
    """Where the network runs: auto, cpu or cuda."""
    play: PlaySettings = PlaySettings()
    network: NetworkSettings = NetworkSettings()
    ppo: PPOSettings = PPOSettings()


_DEFAULT = {
    "ppo": {
        "discount": 0.97,
        "entropy_weight": 0.01,
        "imitation": "clone",
        "imitation_weight": 0.3,
        "imitation_share": 0.25,
    }
}
_PAPER = {
    "patience": 1000,
    "heating": 0.01,
    "calm_steps": 50,
    "goal_steps": 100,
    "best_share": 0,
    "doomed_steps": 0,
    "play": {"max_pool": True, "colour": True},
    "network": {"size": "paper", "recurrent": True, "foreground": False},
    "ppo": {
        "rollout_steps": 128,
        "epochs": 4,
        "minibatches": 1,
        "learning_rate": 2.5e-4,
        "discount": 0.99,
        "clip_range": 0.1,
        "entropy_weight": 1e-4,
        "weight_decay": 1e-7,
        "imitation": "advantage",
        "imitation_weight": 0.1,
        "imitation_share": 1 / 16,
    },
}
_TRAJECTORY = {"heating": 0, "random_share": 1, "best_share": 0.5, "ppo": {"imitation": "clone"}}


def return_settings(settings: RunSettings) -> ReturnSettings:
    """The run's `return_options`, with those left out taken from its preset and its way of returning."""
    values: Mapping[str, Any] = _PAPER if settings.preset == "paper" else _DEFAULT
    if settings.return_by == "trajectory":
        values = overlay(values, _TRAJECTORY)
    return ReturnSettings.parse(overlay(values, settings.return_options))
