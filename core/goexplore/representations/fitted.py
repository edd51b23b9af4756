"""Representations that are fitted to what rollouts see."""

from goexplore.representations.base import Representation


class Fitted(Representation):
    """A worker shows it every rollout, so that `refit` needs no frames of its own."""

    def begin_rollout(self, length: int) -> None:
        """The simulator stands at a cell, `length` steps from the root."""

    def note_step(self, reward: float) -> None:
        """A step was taken, and the player is alive."""

    def end_rollout(self, doomed_steps: int) -> None:
        """The rollout is over, and its last `doomed_steps` led to a death."""

    def inherit(self, previous: "Fitted") -> None:
        """Keep whatever is still useful of what the previous version has seen."""
