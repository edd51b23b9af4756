"""The interface of a representation."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from goexplore.options import Options
from goexplore.pictures import Picture
from goexplore.registry import Registry
from goexplore.representations.located import Locator
from goexplore.simulators import Simulator


class FitStatus(NamedTuple):
    """What the service knows when it decides whether a representation should be fitted again."""

    frames: int
    frames_at_last_fit: int
    cells: int
    is_flooded: bool = False
    """Since the last fit, every few steps have lately made a new cell."""


class Representation(ABC):
    """State -> cell key. A subclass that sets `name` can be chosen with `--cells`.

    The key must depend on the state and the options alone, so that any worker computes the same one.
    """

    name: ClassVar[str]
    Options: ClassVar[type[Options]] = Options
    feature_names: Sequence[str] = ()
    """Names of the whole numbers that `features` returns. With `x` and `y`, the UI draws a map."""
    locator: Locator | None = None
    """With one, adaptive rollouts learn the ways through each area and follow them."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            REPRESENTATIONS.register(cls.name, cls)

    def __init__(self, simulator: Simulator, options: Any) -> None:
        self.simulator = simulator
        self.options = options

    @abstractmethod
    def key(self) -> bytes | None:
        """The current state's key, or None if the player is dying, which ends the rollout."""

    def features(self) -> Sequence[int]:
        return ()

    def view(self) -> Picture | None:
        """What the key keeps of the current frame, for the UI."""
        return None

    @classmethod
    def is_refit_due(cls, options: Any, status: FitStatus) -> bool:
        """Asked by the service before each lease. If so, one worker calls `refit` after its rollouts."""
        return False

    def refit(self, status: FitStatus) -> Any:
        """New options. If they differ from the current ones, every cell gets a new key."""
        return self.options


REPRESENTATIONS = Registry[Representation](
    "representation",
    "goexplore.representations",
    {
        "domain": "goexplore.representations.domain:Domain",
        "downscaled": "goexplore.representations.downscaled:Downscaled",
        "dynamic": "goexplore.representations.dynamic:Dynamic",
        "fixed": "goexplore.representations.fixed:Fixed",
        "grid": "goexplore.representations.grid:Grid",
        "minigrid": "goexplore.representations.worlds:MiniGridCells",
        "mujoco": "goexplore.representations.worlds:MujocoCells",
        "tiles": "goexplore.noisy_tv:Tiles",
    },
)


def make_representation(name: str, options: Mapping[str, Any], simulator: Simulator) -> Representation:
    representation = REPRESENTATIONS[name]
    return representation(simulator, representation.Options.parse(options))
