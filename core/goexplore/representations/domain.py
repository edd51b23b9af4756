"""Cells from the player's position, for the two games whose RAM we can read."""

import struct

from pydantic import Field

from goexplore.errors import InvalidInputError
from goexplore.options import Options
from goexplore.representations.base import Representation
from goexplore.representations.located import Locator, Position
from goexplore.representations.places import PLACE_READERS, Place
from goexplore.simulators import Simulator

_KEY = struct.Struct("<5i")

MONTEZUMA_KEYS = 0x0E
_MONTEZUMA_DYING = 55
_MONTEZUMA_OBJECTS = 67
"""From here on, half a byte for each room says which of its objects are still there."""
_KEY_ROOMS = (1, 7, 8, 14)
_DOOR_ROOMS = (1, 5, 17)
"""Each has two doors. The level's exit lies behind both of the last room's."""

_PITFALL_DYING = 30
_PITFALL_FLOORS = (114, 168)


class DomainOptions(Options):
    cell_width: int = Field(8, ge=1, le=160)
    cell_height: int = Field(16, ge=1, le=210)


class Domain(Representation):
    """Level, room and position on a grid; in Montezuma's Revenge also the keys taken and the doors opened."""

    name = "domain"
    Options = DomainOptions

    def __init__(self, simulator: Simulator, options: DomainOptions) -> None:
        super().__init__(simulator, options)
        game = simulator.environment.name
        if game not in PLACE_READERS:
            raise InvalidInputError(f"Domain cells exist only for {' and '.join(PLACE_READERS)}, not {game}.")
        self._read_place = PLACE_READERS[game]
        self._is_montezuma = game == "montezuma_revenge"
        self._dying = _MONTEZUMA_DYING if self._is_montezuma else _PITFALL_DYING
        self._width, self._height = options.cell_width, options.cell_height
        extra_names = ("keys", "context", "progress") if self._is_montezuma else ()
        self.feature_names = (*Place._fields, "column", "row", *extra_names)
        self.locator = Locator(self._position, self._context)

    def key(self) -> bytes | None:
        ram = self.simulator.ram()
        if ram[self._dying]:
            return None
        place = self._read_place(ram)
        context = _montezuma_context(ram, place) if self._is_montezuma else 0
        return _KEY.pack(place.level, place.room, place.x // self._width, self._row(place), context)

    def features(self) -> tuple[int, ...]:
        ram = self.simulator.ram()
        place = self._read_place(ram)
        on_grid = (*place, place.x // self._width, self._row(place))
        if not self._is_montezuma:
            return on_grid
        return (*on_grid, _keys_held(place), _montezuma_context(ram, place), _montezuma_progress(ram, place))

    def _position(self, ram: bytes) -> Position:
        place = self._read_place(ram)
        return (place.level, place.room), place.x, place.y

    def _context(self, ram: bytes) -> int:
        return _montezuma_context(ram, self._read_place(ram)) if self._is_montezuma else 0

    def _row(self, place: Place) -> int:
        if self._is_montezuma:
            return (place.y - 2) // self._height
        # Floors get rows of their own, or a fall that has just begun would displace a safe foothold.
        return place.y // self._height * 2 + (place.y in _PITFALL_FLOORS)


def _objects(ram: bytes, room: int) -> int:
    return ram[_MONTEZUMA_OBJECTS + room // 2] >> (0 if room % 2 else 4) & 0xF


def _keys_held(place: Place) -> int:
    return (place.inventory & MONTEZUMA_KEYS).bit_count()


def _montezuma_context(ram: bytes, place: Place) -> int:
    """The level, the keys held, and one bit for each key not yet taken and each door not yet opened."""
    context = place.level << 2 | _keys_held(place)
    for room in _KEY_ROOMS:
        context = context << 1 | _objects(ram, room) & 1
    for room in _DOOR_ROOMS:
        context = context << 2 | _objects(ram, room) >> 2
    return context


def _montezuma_progress(ram: bytes, place: Place) -> int:
    """Nearness to the level's exit. It ignores the score, which rewards spending keys on the wrong doors."""
    first, second, last = (2 - (_objects(ram, room) >> 2).bit_count() for room in _DOOR_ROOMS)
    keys_taken = _keys_held(place) + first + second + last
    # One door leads out of the first room. A second leaves no key to spare, and a third leaves too few.
    spending = (0, 1, -1, -12, -12)[first + second]
    return 64 * place.level + 3 * keys_taken + 4 * last + spending
