"""Representations map a simulator's state to a cell's key."""

from goexplore.representations.base import REPRESENTATIONS, FitStatus, Representation, make_representation

__all__ = ["REPRESENTATIONS", "FitStatus", "Representation", "make_representation"]
