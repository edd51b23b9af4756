"""Representations that know exactly where the player is."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

Position = tuple[Hashable, int, int]
"""An area, and two coordinates from 0 to 511."""


class Locator(NamedTuple):
    """Reads the player's whereabouts from a console's memory."""

    position: Callable[[bytes], Position]
    context: Callable[[bytes], Hashable]
    """What else sets two states apart, such as an inventory."""
    axes: Hashable = None
    """Coordinates can be compared between locators that have the same axes."""
