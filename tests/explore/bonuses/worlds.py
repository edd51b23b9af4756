"""Tiny worlds whose right answers are known, fed straight to a bonus."""

from pkgutil import resolve_name

import numpy as np

from goexplore.environment import DiscreteActions
from goexplore.heuristics import make_heuristic
from goexplore_explore.bonuses import World
from goexplore_explore.experience import Recording

TWO_ACTIONS = DiscreteActions(names=["left", "right"], codes=[0, 1])
PLACES = 6
OLD, NEW, TV = range(3)


def make_bonus(name, shape, actions=TWO_ACTIONS, seed=0, **options):
    [recipe] = make_heuristic(name, options).bonuses
    return resolve_name(recipe.target)(recipe.options, World(shape, actions), seed)


def recording(start, keys, observations=None, actions=None, finds=None):
    """Given one observation for each step, the start looks like the first."""
    observations = np.zeros((len(keys), 1), np.float32) if observations is None else observations
    if len(observations) == len(keys):
        observations = np.concatenate([observations[:1], observations])
    actions = np.zeros(len(keys), int) if actions is None else actions
    finds = np.zeros(len(keys), bool) if finds is None else finds
    return Recording(start, np.asarray(actions), np.asarray(keys), np.asarray(finds, bool), observations)


def scores(bonus, keys, suffix=""):
    return bonus.columns()[suffix][bonus.cells.slots(list(keys))]


class Rooms:
    """Three rings of places with unrelated looks. In the last, half of the observation is a TV."""

    def __init__(self, name, pictures=False, channels=0, seed=0, **options):
        self.rng = np.random.default_rng(seed)
        self.shape = (4, 8) if pictures else (32,)
        self.looks = self.rng.random((3, PLACES, 32))
        self.looks[:, :, 16:] = 0.5
        self.channels = self.rng.random((channels, 16))
        self.bonus = make_bonus(name, self.shape, seed=seed, **options)

    def walk(self, room, steps):
        start, actions = self.rng.integers(PLACES), self.rng.integers(2, size=steps)
        places = (start + np.cumsum([0, *(2 * actions - 1)])) % PLACES
        seen = self.looks[room, places]
        if room == TV:
            seen[:, 16:] = (
                self.rng.choice(self.channels, steps + 1)
                if len(self.channels)
                else self.rng.random((steps + 1, 16))
            )
        seen = (seen * 255).astype(np.uint8) if len(self.shape) == 2 else seen.astype(np.float32)
        first = 10 * (room + 1)
        return recording(first + start, first + places[1:], seen.reshape(-1, *self.shape), actions)

    def visit(self, *rooms, rounds=1, steps=60):
        for _ in range(rounds):
            self.bonus.observe([self.walk(room, steps) for room in rooms])

    def keys(self, room):
        """Those of the room's cells that have been visited."""
        return [key for key in self.bonus.cells.keys[: self.bonus.cells.count] if key // 10 == room + 1]

    def score(self, room):
        return np.nanmean(scores(self.bonus, self.keys(room)))

    def raw(self, room):
        return np.nanmean(self.bonus.raw[self.bonus.cells.slots(self.keys(room))])
