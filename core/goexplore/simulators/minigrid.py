"""The state of a MiniGrid episode."""

from typing import Any

_SCENERY = ("wall", "floor", "lava", "goal")
_CARRIED = -1
_ABSENT = -2
"""Still inside a box, or an opened box."""


class MiniGridState:
    """Where the agent and each object are.

    Objects are moved and never made anew, because `Grid.decode` loses what boxes hold and which
    object is the target.
    """

    def __init__(self, env: Any) -> None:
        self._env = env
        objects: list[Any] = []
        for item in [*env.grid.grid, env.carrying]:
            while item is not None and item.type not in _SCENERY:
                objects.append(item)
                item = item.contains
        self.doors = [item for item in objects if item.type == "door"]
        self._movable = [item for item in objects if item.type != "door"]
        self._numbers = {item: number for number, item in enumerate(self._movable, 1)}
        self._scenery = [None if tile in self._numbers else tile for tile in env.grid.grid]
        self._homes = [(place, tile) for place, tile in enumerate(env.grid.grid) if tile in self._numbers]
        self._locks = sum(int(door.is_locked) for door in self.doors)

    def agent(self) -> tuple[int, int, int]:
        x, y = self._env.agent_pos
        return int(x), int(y), int(self._env.agent_dir)

    def carried(self) -> int:
        """The carried object's number, or 0."""
        return self._numbers.get(self._env.carrying, 0)

    def moved(self) -> list[bool]:
        """For each object that lay on the floor at first, whether it is gone from there."""
        tiles = self._env.grid.grid
        return [tiles[place] is not item for place, item in self._homes]

    def unlocked(self) -> int:
        return self._locks - sum(int(door.is_locked) for door in self.doors)

    def get_state(self) -> list[Any]:
        env = self._env
        places = {id(tile): place for place, tile in enumerate(env.grid.grid)}
        places[id(env.carrying)] = _CARRIED
        return [
            [*self.agent(), env.step_count],
            [places.get(id(item), _ABSENT) for item in self._movable],
            bytes(door.is_open + 2 * door.is_locked for door in self.doors),
        ]

    def set_state(self, state: list[Any]) -> None:
        env = self._env
        (x, y, env.agent_dir, env.step_count), places, doors = state
        env.agent_pos = x, y
        env.carrying = None
        env.grid.grid[:] = self._scenery
        for item, place in zip(self._movable, places, strict=True):
            if place == _CARRIED:
                env.carrying = item
                item.cur_pos = -1, -1
            elif place != _ABSENT:
                env.grid.grid[place] = item
                item.cur_pos = place % env.grid.width, place // env.grid.width
        for door, flags in zip(self.doors, doors, strict=True):
            door.is_open, door.is_locked = bool(flags & 1), bool(flags & 2)
