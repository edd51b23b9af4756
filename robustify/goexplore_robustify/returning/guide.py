"""From a cell of the archive to the route that leads there."""

from collections.abc import Callable, Sequence
from random import Random

from goexplore.merge import ROOT_KEY, Rank, rank
from goexplore.models import Cell, Run
from goexplore.protocol import Route
from goexplore.return_settings import return_settings
from goexplore_robustify.returning.routes import Target, Waypoint
from goexplore_robustify.returning.trails import Trail, TrailBook, Way
from goexplore_robustify.returning.walks import Walker


class Guide:
    """Knows the route to each cell, or works it out."""

    def __init__(self, run: Run, book: TrailBook) -> None:
        self.run = run
        self.book = book
        self.settings = return_settings(run.settings)
        self.walker = Walker(run, self.settings, Random(0), {})
        self._retraced: set[tuple[int, Rank]] = set()

    def read_trail(self, data: bytes) -> Trail:
        return Trail.from_bytes(
            data, self.walker.goals, self.run.settings.return_by, self.settings.ppo.discount
        )

    def target(self, key: int, stored: Rank, features: Sequence[int], route: Callable[[], Route]) -> Target:
        """`stored` is the archive's rank of the cell, and `route` fetches its actions."""
        way = self.book.ways.get(key)
        # The cell was imported, or found after the last checkpoint.
        if key != ROOT_KEY and (way is None or way.rank < stored) and (key, stored) not in self._retraced:
            self._retraced.add((key, stored))
            self._retrace(route())
            way = self.book.ways.get(key)
        if way is not None:
            return Target(key, way.trail.route(way.length))
        # In an environment that does not repeat itself, only the cell is known until it is met again.
        return Target(key, [] if key == ROOT_KEY else [Waypoint(key, self.walker.goals.place(key, features))])

    def target_of(self, cell: Cell, route: Callable[[], Route]) -> Target:
        features = [cell.features[name] for name in self.run.feature_names]
        return self.target(int(cell.key, 16), rank(cell.score, cell.length), features, route)

    def _retrace(self, route: Route) -> None:
        walker = self.walker
        seed = self.run.environment.seed if route.seed is None else route.seed
        walker.retrace(seed, self.run.traits.actions.decode(route.actions))
        trail = self.read_trail(walker.trail(len(walker.actions)))
        for find in walker.finds.values():
            self.book.offer(find.key, Way(rank(find.score, find.frames), trail, find.step))
