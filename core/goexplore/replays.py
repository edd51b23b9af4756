"""The JSON side of the REST API: replays of cells and of evaluation episodes."""

from typing import Literal

from pydantic import JsonValue

from goexplore.models import Cell, Model

VideoFormat = Literal["mp4", "gif"]


class Replay(Model):
    id: str
    """Stands for these very actions, even once their cell has better ones. If it lapses, open it again."""
    steps: int
    score: float
    """The stored score, which the replay should reach."""
    actions: list[JsonValue]
    """For each step, a position in `action_names`, or a continuous action's numbers."""
    action_names: list[str] | None
    strip_steps: int
    """Strip `n` holds the frames from step `n * strip_steps` on. Step 0 is the start."""


class Timeline(Model):
    """What is known of a replay so far."""

    played: int
    rewards: list[tuple[int, float]]
    """Each step that earned a reward, counted from 1, with that reward."""
    steps_per_second: float
    """The environment's natural pace."""
    mismatch: str | None
    """Once every step is played: how the end differs from what is stored, if it does."""


class Ancestor(Model):
    """A cell that was returned to on the way to another."""

    step: int
    cell: Cell
    is_replaced: bool
    """Whether the ancestor has since been reached in a better way than this."""
