"""Cells from the player's position, for the two games whose RAM we can read."""

import struct

from pydantic import Field

from goexplore.errors import InvalidInputError
from goexplore.options import Options
from goexplore.representations.base import Representation
from goexplore.representations.places import PLACE_READERS, Place
from goexplore.simulators import Simulator

MONTEZUMA_KEYS = 0x0E
_MONTEZUMA_DYING = 55
_KEY = struct.Struct("<5h")


class DomainOptions(Options):
    cell_width: int = Field(8, ge=1, le=160)
    cell_height: int = Field(16, ge=1, le=210)


class Domain(Representation):
    """Level, room, position on a grid and keys held."""

    name = "domain"
    Options = DomainOptions

    def __init__(self, simulator: Simulator, options: DomainOptions) -> None:
        super().__init__(simulator, options)
        game = simulator.environment.name
        if game not in PLACE_READERS:
            raise InvalidInputError(f"Domain cells exist only for {' and '.join(PLACE_READERS)}, not {game}.")
        self._read_place = PLACE_READERS[game]
        self._is_montezuma = game == "montezuma_revenge"
        self.feature_names = (*Place._fields, *(("column", "row", "keys") if self._is_montezuma else ()))
        self._width, self._height = options.cell_width, options.cell_height

    def key(self) -> bytes | None:
        ram = self.simulator.ram()
        if self._is_montezuma and ram[_MONTEZUMA_DYING]:
            return None
        level, room, x, y, inventory = self._read_place(ram)
        return _KEY.pack(level, room, x // self._width, y // self._height, inventory & MONTEZUMA_KEYS)

    def features(self) -> tuple[int, ...]:
        place = self._read_place(self.simulator.ram())
        if not self._is_montezuma:
            return place
        keys = (place.inventory & MONTEZUMA_KEYS).bit_count()
        return (*place, place.x // self._width, place.y // self._height, keys)
