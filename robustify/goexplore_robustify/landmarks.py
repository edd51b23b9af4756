"""A dense reward for passing a demo's cells, where the demo has several segments.

One segment often comes back through the places of another. While the way out earns nothing, the policy takes
the rewarded way back there too, and never finds out otherwise.
"""

import numpy as np
from numpy.typing import NDArray

from goexplore.job_protocol import DemoCells
from goexplore.merge import digest
from goexplore.representations import make_representation
from goexplore.simulators import Simulator
from goexplore_robustify.course import Course

NO_CELL = 0


class CellReader:
    """The key that the demo's run would give the simulator's state."""

    def __init__(self, cells: DemoCells | None, simulator: Simulator) -> None:
        self._representation = cells and make_representation(cells.name, cells.options, simulator)

    def key(self) -> int:
        key = self._representation.key() if self._representation else None
        return NO_CELL if key is None else digest(key)


class Landmarks:
    """How far along the demo each of its cells lies: 1.25 is a quarter of the way through segment 1."""

    def __init__(self, course: Course, keys: NDArray[np.int64]) -> None:
        self._ways: dict[tuple[int, int], float] = {}
        is_advance = course.is_direct & np.diff(keys[:-1], prepend=NO_CELL).astype(bool)
        for segment, (beginning, goal) in enumerate(zip([0, *course.goals], course.goals, strict=False)):
            advances = np.cumsum(is_advance[beginning:goal])
            for key, count in zip(keys[beginning:goal].tolist(), advances.tolist(), strict=True):
                if key != NO_CELL:
                    self._ways[segment, key] = segment + count / (advances[-1] + 1)

    def way(self, segment: int, key: int) -> float:
        return self._ways.get((segment, key), segment)
