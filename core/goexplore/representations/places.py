"""Where the player is in Montezuma's Revenge and Pitfall, read from RAM."""

from collections.abc import Callable
from typing import NamedTuple


class Place(NamedTuple):
    level: int
    """Counted from 1."""
    room: int
    x: int
    """In screen pixels, like `y`."""
    y: int
    inventory: int


def montezuma_place(ram: bytes) -> Place:
    # The game counts y upwards.
    return Place(level=ram[57] + 1, room=ram[3], x=ram[42] + 4, y=320 - ram[43], inventory=ram[65])


def _pitfall_rooms() -> dict[int, int]:
    """Pitfall names its 255 rooms by a shift register. This numbers them rightwards from the start."""
    rooms, register = {}, 0xC4
    for room in range(255):
        rooms[register] = room
        register = (register << 1 & 0xFF) | (register & 0b10111000).bit_count() % 2
    return rooms


_PITFALL_ROOMS = _pitfall_rooms()


def pitfall_place(ram: bytes) -> Place:
    return Place(level=1, room=_PITFALL_ROOMS[ram[1]], x=ram[97] + 4, y=ram[105] + 82, inventory=0)


PLACE_READERS: dict[str, Callable[[bytes], Place]] = {
    "montezuma_revenge": montezuma_place,
    "pitfall": pitfall_place,
}
