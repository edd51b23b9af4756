"""Where to go next: to an exit or reward that this context has not reached, or to a rarely seen spot."""

from collections import Counter
from collections.abc import Container, Hashable
from random import Random
from statistics import median

from goexplore_explore.charts import Chart, Goal, Kind

LANDMARK_WEIGHT, SPOT_WEIGHT = 4.0, 0.3
GLIMPSE_FACTOR = 4
"""For a spot that has been seen only just before a death: a hazard may hide more behind it."""
MAX_PROMISE = 10
DEPARTURE_TRIES = {"exit": 0.2, "reward": 0.5}
"""Setting out counts for less than arriving, so a hard exit is tried many times."""
SOONER_STEPS = 60
"""Coming this much sooner makes a landmark worth reaching again."""
MAX_TRIES_KEPT = 20_000


class Goals:
    def __init__(self) -> None:
        self.arrivals: Counter[Kind] = Counter()
        self._departures: Counter[Kind] = Counter()
        self._tries: dict[Hashable, tuple[float, int]] = {}
        """For an area, context and landmark: the tries, and how many steps from the root they began."""
        self._rarity: dict[Hashable, float] = {}

    def keep_only(self, areas: Container[Hashable]) -> None:
        self._rarity = {area: rarity for area, rarity in self._rarity.items() if area in areas}
        if len(self._tries) > MAX_TRIES_KEPT:
            self._tries = {}

    def note_try(self, area: Hashable, context: Hashable, goal: Goal, length: int, tries: float = 1) -> None:
        key = area, context, goal
        earlier = self._tries_of(key, length)
        self._tries[key] = earlier + tries, self._tries[key][1] if earlier else length

    def promise(self, area: Hashable) -> float:
        """How many rarely seen spots an area has, as a multiple of the usual."""
        if area not in self._rarity:
            return 1
        return min(self._rarity[area] / median(self._rarity.values()), MAX_PROMISE)

    def choose(
        self, area: Hashable, context: Hashable, chart: Chart, length: int, random: Random, staying: float
    ) -> Goal | None:
        """`staying` is the weight of having no goal."""
        rarities = [
            (1 if spot in chart.survived else GLIMPSE_FACTOR) / (visits + 2) ** 2
            for spot, visits in chart.visits.items()
        ]
        self._rarity[area] = sum(rarities)
        counts = Counter(goal.kind for goal in chart.landmarks)
        by_kind = {
            kind: LANDMARK_WEIGHT * self._trust(kind) / max(1, count / 3) for kind, count in counts.items()
        }
        weights: dict[Goal | None, float] = {
            goal: by_kind[goal.kind] / (1 + self._tries_of((area, context, goal), length)) ** 2
            for goal in chart.landmarks
        }
        weights |= {Goal("spot", None): SPOT_WEIGHT * self._trust("spot") * self.promise(area), None: staying}
        (goal,) = random.choices(list(weights), list(weights.values()))
        if goal is None:
            return None
        self._departures[goal.kind] += 1
        if goal.kind != "spot":
            self.note_try(area, context, goal, length, DEPARTURE_TRIES[goal.kind])
            return goal
        (spot,) = random.choices(list(chart.visits), rarities)
        chart.visits[spot] += 1
        return Goal("spot", spot)

    def _trust(self, kind: Kind) -> float:
        """Where moves do not repeat or rewards move about, few goals are reached, and so few are set."""
        return min(1, 2.5 * (self.arrivals[kind] + 4) / (self._departures[kind] + 8)) ** 2

    def _tries_of(self, key: Hashable, length: int) -> float:
        tries, earliest = self._tries.get(key, (0, length))
        return 0 if length < earliest - SOONER_STEPS else tries
