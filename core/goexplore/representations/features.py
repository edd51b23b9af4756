"""The whole numbers stored with each cell."""

from goexplore.representations.base import Representation
from goexplore.representations.places import PLACE_READERS, Place


class FeatureReader:
    """The representation's features, then labels: the player's place, where the game has one.

    Labels are for maps and room counts. Heuristics never see them.
    """

    def __init__(self, representation: Representation) -> None:
        self._representation = representation
        has_own_place = set(Place._fields) & set(representation.feature_names)
        self._read_place = (
            None if has_own_place else PLACE_READERS.get(representation.simulator.environment.name)
        )
        self.label_names = list(Place._fields) if self._read_place else []

    def read(self) -> list[int]:
        labels = self._read_place(self._representation.simulator.ram()) if self._read_place else ()
        return [*map(int, self._representation.features()), *labels]
