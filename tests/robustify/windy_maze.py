"""A plug-in: the example maze with slips that no seed repeats and a state that cannot be restored."""

import itertools
import runpy
from pathlib import Path
from random import Random

import gymnasium

SlipperyMaze = runpy.run_path(str(Path(__file__).parents[2] / "examples/slippery_maze.py"))["SlipperyMaze"]
INSTANCES = itertools.count()


class WindyMaze(SlipperyMaze):
    def __init__(self, render_mode=None):
        super().__init__(render_mode)
        self.wind = Random(next(INSTANCES))

    def slip(self, action):
        return self.wind.randrange(4) if self.wind.random() < 0.1 else action

    def get_state(self):
        return self.x, self.y

    def set_state(self, state):
        raise AssertionError("a state was restored")


gymnasium.register("WindyMaze-v0", WindyMaze, max_episode_steps=150)
