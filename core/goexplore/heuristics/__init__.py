"""Heuristics decide which cells to return to. Nothing in this package imports torch."""

from goexplore.heuristics.base import HEURISTICS, BonusRecipe, Choice, Heuristic, Weights, make_heuristic
from goexplore.heuristics.learned import LearnedHeuristic, LearnedOptions, NetworkOptions
from goexplore.heuristics.local import LocalHeuristic

__all__ = [
    "HEURISTICS",
    "BonusRecipe",
    "Choice",
    "Heuristic",
    "LearnedHeuristic",
    "LearnedOptions",
    "LocalHeuristic",
    "NetworkOptions",
    "Weights",
    "make_heuristic",
]
