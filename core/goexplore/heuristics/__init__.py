"""Heuristics decide which cells to return to. Nothing in this package imports torch."""

from goexplore.heuristics.base import HEURISTICS, Choice, Heuristic, Weights, make_heuristic
from goexplore.heuristics.local import LocalHeuristic

__all__ = ["HEURISTICS", "Choice", "Heuristic", "LocalHeuristic", "Weights", "make_heuristic"]
