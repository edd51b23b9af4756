"""Five reasons to return to a cell. Each shares effort between groups first, then between a group's cells.

A cost is a negative logarithm of a weight, so a factor on a cost is a power of a count.
"""

import numpy as np

from goexplore.cells import Cells, Ids
from goexplore.heuristics.groups import Effort, Groups, Numbers

LIFE_COST = 5.0
TRAILING_COST = 3.0
"""What any cell pays for lacking the best score, on top of what its rank costs."""
WITHIN_GROUP_SHARPNESS = 1.4


class Aims:
    """Each method gives every one of `cells` its chance of being chosen for that aim."""

    def __init__(self, cells: Cells, effort: Effort, starting_lives: int, is_dead_end: bool) -> None:
        """At a dead end, a high score counts for nothing."""
        self._cells = cells
        self._effort = effort
        self._groups = groups = Groups(cells)
        self._rank = np.zeros(len(cells)) if is_dead_end else _log_rank(-groups.progress)
        self._trailing = TRAILING_COST * (self._rank > 0)
        self._lives_lost = LIFE_COST * np.maximum(starting_lives - groups.lives, 0)
        self._use = np.log(1 + cells.seen / 2 + cells.chosen + cells.pending)
        self._doom = np.log1p(cells.deaths * ((cells.deaths == cells.chosen) & (cells.wins == 0)))
        self._spot = np.log(2 + effort.spot[groups.spot])
        self._zone = np.log(3 + effort.zone[groups.zone])

    def score(self) -> Numbers:
        """Go on from the highest scores, and back down the ranks as they fail to lead anywhere."""
        tiers = self._groups.tier
        behind = 2 * self._rank + self._trailing
        group_cost = behind + np.log(10 + self._effort.tier[tiers]) + self._lives_lost
        return _chances(tiers, group_cost, self._use + self._doom + (self._spot + self._zone) / 2)

    def pace(self, is_time_short: bool) -> Numbers:
        """Go on from the best and earliest cells of each stage, so that quicker routes spread forwards."""
        stages, cells = self._groups.stage, self._cells
        group_cost = 2 * np.log(3 + self._effort.stage[stages]) + self._lives_lost
        lag = cells.length - _group_minimum(stages, cells.length.astype(float))
        behind = np.where(cells.score < 0, _log_rank_within(stages, -cells.score), np.log1p(lag / 20))
        cost = 2 * behind + np.log(1 + cells.chosen + cells.pending) / 2 + self._doom
        return _chances(stages, group_cost + (0 if is_time_short else 2 * self._rank), cost)

    def frontier(self) -> Numbers:
        """Go to the spots that rollouts have reached least often, whatever was carried there."""
        areas = self._groups.area
        group_cost = np.log(10 + self._effort.area[areas]) + 0.3 * self._rank + 2 * self._lives_lost
        behind = 2 * _log_rank_within(areas, self._rank)
        return _chances(areas, group_cost, self._use / 2 + self._doom + 1.5 * self._spot + behind)

    def context(self) -> Numbers:
        """Carry each inventory to where it has not been, even if it scores less than another."""
        contexts = self._groups.context
        group_cost = np.log(10 + self._effort.context[contexts]) + self._rank + 2 * self._lives_lost
        return _chances(contexts, group_cost, self._use + self._doom + self._spot / 2 + self._zone)

    def depth(self) -> Numbers:
        """Go to the zones that take longest to reach, where the known world probably ends."""
        zones = self._groups.zone
        distance = _group_minimum(zones, self._cells.length.astype(float))
        group_cost = 3 * _log_rank(-distance) + 2 * self._rank + self._zone + 2 * self._lives_lost
        return _chances(zones, group_cost, self._use / 2 + self._doom + self._spot)


def _chances(groups: Ids, group_cost: Numbers, cell_cost: Numbers) -> Numbers:
    """A group weighs as much as its best cell, however many it has."""
    members = np.unique(groups, return_inverse=True)[1]
    cost = group_cost + cell_cost
    best = _lowest(members, cost)
    within = np.exp(WITHIN_GROUP_SHARPNESS * (best[members] - cost))
    shares = np.exp(best.min() - best)
    chances: Numbers = within * (shares / shares.sum() / np.bincount(members, within))[members]
    return chances


def _lowest(members: Ids, values: Numbers) -> Numbers:
    lowest = np.full(members.max() + 1, np.inf)
    np.minimum.at(lowest, members, values)
    return lowest


def _group_minimum(groups: Ids, values: Numbers) -> Numbers:
    members = np.unique(groups, return_inverse=True)[1]
    return _lowest(members, values)[members]


def _log_rank(values: Numbers) -> Numbers:
    """0 for the lowest value; equal values share a rank."""
    ranks: Numbers = np.log1p(np.unique(values, return_inverse=True)[1])
    return ranks


def _log_rank_within(groups: Ids, values: Numbers) -> Numbers:
    ranks = np.unique(values, return_inverse=True)[1]
    overall = np.unique(groups.astype(np.int64) << 32 | ranks, return_inverse=True)[1].astype(float)
    within: Numbers = np.log1p(overall - _group_minimum(groups, overall))
    return within
