"""Bonuses that learn from experience in the scorer worker."""

from goexplore_explore.bonuses.base import Bonus, World
from goexplore_explore.bonuses.memory import Rollout, Slots

__all__ = ["Bonus", "Rollout", "Slots", "World"]
