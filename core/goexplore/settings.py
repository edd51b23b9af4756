"""A run's settings: one model for the CLI, TOML files, the API and the UI's forms."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue

from goexplore.options import ANY_CASE, Count, Name, Options, Preset, Seed

PAPER_REPEAT = 0.95


class RolloutSettings(Options):
    """How a worker explores after it has returned to a cell."""

    adaptive: bool = True
    """Whether rollouts adapt to the game. If not, each start gets one rollout of `steps` steps."""
    steps: int = Field(100, ge=1, le=10_000)
    """The steps that a start gets. Adaptive rollouts may take fewer, or more while they set records."""
    repeat: float | None = Field(None, ge=0, lt=1)
    """The chance of keeping the last action. By default adaptive rollouts learn it, and others use 0.95."""
    end_on_life_loss: bool = False
    """Whether losing a life always ends a rollout. If not, adaptive ones play on when stalled."""
    patience: int = Field(16, ge=1, le=10_000)
    """Most adaptive rollouts stop after this many steps without a find."""
    follow_finds: bool = True
    """Whether adaptive rollouts go on from their own finds without asking the service."""
    drop_doomed: bool = True
    """Whether adaptive rollouts discard what they found just before a death."""
    foresee_deaths: bool = True
    """Whether adaptive rollouts learn which byte of memory announces a death, and stop there."""
    wait: bool = True
    """Whether some adaptive rollouts begin by doing nothing, to meet moving hazards at another moment."""
    journeys: bool = True
    """Whether adaptive rollouts chart the player's moves and follow them to exits, rewards and rare spots."""


class RunSettings(Options):
    """Everything that defines a run. Settings that are left out come from the preset."""

    env: Name
    """An Atari game in any usual spelling, or a Gymnasium id."""
    name: Name | None = None
    """The run's unique name. By default it is made from the other settings."""
    group: Name | None = None
    """A label shared by runs that belong to one comparison."""
    preset: Preset = "default"
    """`paper` selects and explores as in "First return, then explore"."""
    cells: Name | None = None
    """The representation. By default `downscaled` for pictures and `grid` otherwise."""
    cell_options: dict[str, JsonValue] = Field(default_factory=dict)
    """Options of the representation."""
    heuristic: Name = "adaptive"
    """The cell-selection heuristic."""
    heuristic_options: dict[str, JsonValue] = Field(default_factory=dict)
    """Options of the heuristic."""
    return_by: Annotated[Literal["restore", "policy", "trajectory"], ANY_CASE] = "restore"
    """How a cell is reached: by restoring its state, or from the start by a policy that follows its route."""
    return_options: dict[str, JsonValue] = Field(default_factory=dict)
    """Options of that policy and its training."""
    frames: Count | None = None
    """The budget of frames in all. Without one, the run goes on until it is stopped."""
    seed: Seed = 0
    """Seeds selection, exploration and a Gymnasium environment's reset."""
    frame_skip: int = Field(4, ge=1, le=16)
    """Frames in one step of an Atari game."""
    env_options: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments of a Gymnasium environment."""
    max_episode_frames: Count = 108_000
    """An episode ends after this many frames, since some games never end."""
    lease_steps: int = Field(1000, ge=1, le=10_000)
    """The most steps that a worker explores between two reports."""
    rollout: RolloutSettings = RolloutSettings()

    def representation(self, default: str) -> str:
        """The representation that these settings mean, given the environment's default."""
        cells = self.cells or default
        return "dynamic" if (self.preset, cells.lower()) == ("paper", "downscaled") else cells

    def with_preset(self) -> Self:
        """These settings, with the preset's values in place of those that were left out."""
        preset = overlay(PRESETS[self.preset], {} if self.return_by == "restore" else _WITH_A_POLICY)
        return self.parse(overlay(preset, self.model_dump(exclude_unset=True)))


# A lease lasts for one batch of PPO, and few cells can be reached in that time, so the rarest count most.
_WITH_A_POLICY = {"heuristic": "beb", "lease_steps": 10_000, "rollout": {"end_on_life_loss": True}}

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "heuristic": "go-explore",
        "max_episode_frames": 400_000,
        "rollout": {"adaptive": False, "steps": 100, "repeat": PAPER_REPEAT, "end_on_life_loss": False},
        "lease_steps": 2000,
    },
}


def overlay(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, table by table."""
    merged = dict(base)
    for name, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(merged.get(name), Mapping)
        merged[name] = overlay(merged[name], value) if both_tables else value
    return merged
