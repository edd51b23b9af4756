"""The default heuristic, which moves effort between greed and breadth as each pays."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from goexplore.cells import Cells, Ids
from goexplore.heuristics.aims import Aims
from goexplore.heuristics.base import Choice, Heuristic, Weights
from goexplore.heuristics.groups import Effort, Groups, Numbers
from goexplore.merge import END_KEY
from goexplore.options import Options
from goexplore.protocol import ROOT_CELL, Outcome

Aim = Literal["score", "pace", "frontier", "context", "depth"]

POOL_SIZE = 2500
"""Choices are made among about this many cells, so their cost does not grow with the archive."""
LARGEST_POOL = 4 * POOL_SIZE
DRAWN_AFRESH = 500
REUSE_SHARE = 1 / 32
"""One weighing serves for this share of the rollouts under way, which tells only with many workers."""
RECORD_MEMORY_STEPS = 10_000
RECORDS_FOR_FULL_GREED = 4
DEAD_END_FRAMES = 2_000_000
"""After so long without a record, the best routes have probably spent something that they need."""


class AdaptiveOptions(Options):
    aims: list[Aim] = Field(["score", "pace", "frontier", "context", "depth"], min_length=1)
    """The reasons for which a cell may be chosen."""


class Adaptive(Heuristic):
    """Shares effort between score tiers, areas and inventories, and turns greedy while that sets records."""

    name = "adaptive"
    Options = AdaptiveOptions
    resets_counters = "when score rises"

    def __init__(self, options: AdaptiveOptions) -> None:
        super().__init__(options)
        self._effort = Effort()
        self._pool: Ids = np.zeros(0, np.intp)
        self._weighed: tuple[Ids, Numbers] = self._pool, np.zeros(0)
        self._draws_left = 0.0
        self._best_progress = self._best_score = self._best_episode_score = -np.inf
        self._has_new_record = False
        self._newest_find_at = self._record_at = 0
        self._recent_records = 0.0

    def update(self, cells: Cells, changed: Ids) -> None:
        subset = cells.subset(changed)
        if len(changed) == len(cells) and subset.selectable.sum() <= 1:
            self._effort = Effort()  # a refit has begun, and the old groups mean nothing now
        if len(ends := changed[subset.key == END_KEY]) and _lives(cells, ends[0]) >= _lives(cells, ROOT_CELL):
            self._best_episode_score = cells.score[ends[0]]
        self._best_score = subset.score[changed != ROOT_CELL].max(initial=self._best_score)

        subset = cells.subset(changed[subset.selectable])
        groups = Groups(subset)
        self._effort.count(subset, groups)
        best_progress = groups.progress.max(initial=self._best_progress)
        self._newest_find_at = subset.found_at.max(initial=self._newest_find_at)
        if best_progress > self._best_progress > -np.inf:
            self._has_new_record, self._record_at = True, self._newest_find_at
        elif best_progress > self._best_progress:
            self._record_at = subset.found_at[groups.progress == best_progress].min()
        self._best_progress = best_progress
        self._pool = np.union1d(self._pool, subset.ids)
        if len(self._pool) > LARGEST_POOL:
            self._weigh_pool(cells, self._pool)

    def observe(self, cells: Cells, starts: Ids, outcomes: Sequence[Outcome]) -> None:
        self._recent_records *= np.exp(-sum(outcome.steps for outcome in outcomes) / RECORD_MEMORY_STEPS)
        self._recent_records += self._has_new_record
        self._has_new_record = False

    def choose(self, cells: Cells, count: int, rng: np.random.Generator) -> Choice:
        ids, chances = self._weighed
        if self._draws_left < count or not cells.subset(ids).selectable.all():
            afresh = np.append(rng.integers(len(cells), size=DRAWN_AFRESH), ROOT_CELL)
            self._weighed = ids, chances = self._weigh_pool(cells, np.union1d(self._pool, afresh))
            self._draws_left = REUSE_SHARE * cells.subset(ids).pending.sum()
        self._draws_left -= count
        return Choice(rng.choice(ids, count, p=chances))

    def weights(self, cells: Cells) -> Weights:
        return sum(self.parts(cells).values(), np.zeros(len(cells)))

    def parts(self, cells: Cells) -> dict[str, Weights]:
        """In a large archive, cells outside the pool are shown as 0: their real chance is next to none."""
        is_weighed = cells.selectable
        if len(cells) > LARGEST_POOL:
            is_weighed = is_weighed & np.isin(cells.ids, self._pool)
        rows = np.flatnonzero(is_weighed)
        parts: dict[str, Weights] = {aim: np.zeros(len(cells)) for aim in self.options.aims}
        if len(rows):
            for aim, chances in self._chances(cells.subset(cells.ids[rows])).items():
                parts[aim][rows] = chances
        return parts

    def _weigh_pool(self, cells: Cells, ids: Ids) -> tuple[Ids, Numbers]:
        """The chances of the selectable cells among `ids`. The likeliest stay in the pool."""
        ids = ids[cells.subset(ids).selectable]
        if not len(ids):
            self._pool = ids
            return ids, np.zeros(0)
        chances = np.sum(list(self._chances(cells.subset(ids)).values()), axis=0)
        self._pool = ids if len(ids) <= POOL_SIZE else ids[np.argpartition(-chances, POOL_SIZE)[:POOL_SIZE]]
        return ids, chances / chances.sum()

    def _chances(self, cells: Cells) -> dict[str, Numbers]:
        is_dead_end = self._newest_find_at - self._record_at > DEAD_END_FRAMES
        aims = Aims(cells, self._effort, _lives(cells, ROOT_CELL), is_dead_end)
        # Either the best route has run into the end of the episode alive, or every step costs points.
        has_finished = self._best_episode_score > -np.inf
        is_time_short = has_finished and (
            self._best_score < 0 or 0 < self._best_score <= self._best_episode_score
        )
        shares = self._shares(is_time_short, has_own_progress="progress" in cells.feature_names)
        total = sum(shares[aim] for aim in set(self.options.aims))
        return {
            aim: shares[aim] / total * (aims.pace(is_time_short) if aim == "pace" else getattr(aims, aim)())
            for aim in self.options.aims
        }

    def _shares(self, is_time_short: bool, has_own_progress: bool) -> dict[str, float]:
        heat = min(self._recent_records / RECORDS_FOR_FULL_GREED, 1)
        greed = 0.45 + 0.45 * heat
        if is_time_short and not has_own_progress:
            greed, pace = max(greed, 0.7), 0.75
        else:
            pace = 0.01 + 0.25 * heat
        breadth = 1 - greed
        return {
            "score": greed * (1 - pace),
            "pace": greed * pace,
            "frontier": 0.35 * breadth,
            "context": 0.35 * breadth,
            "depth": 0.3 * breadth,
        }


def _lives(cells: Cells, cell: int) -> int:
    return int(cells.subset(np.array([cell])).feature("lives")[0]) if "lives" in cells.feature_names else 0
