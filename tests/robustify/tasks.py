"""Tiny tasks with known answers. Pool processes import this module, so it loads no torch."""

import os
from dataclasses import dataclass
from random import Random

import numpy as np

from goexplore.environment import ContinuousActions, DiscreteActions
from goexplore_robustify.pool import Step
from goexplore_robustify.spaces import Part, Spaces

TWO_ACTIONS = DiscreteActions(names=["left", "right"], codes=[0, 1])
VECTOR = Spaces(parts=(Part(path=(), kind="values", size=2),), actions=TWO_ACTIONS)
PICTURE = Spaces(parts=(Part(path=(), kind="picture", size=0),), actions=TWO_ACTIONS)
CONTINUOUS = Spaces(parts=VECTOR.parts, actions=ContinuousActions(shape=(1,), low=[-1], high=[1]))


@dataclass
class Toy:
    """A task whose environments are copies of itself."""

    spaces: Spaces = VECTOR
    index: int = 0

    def make_episodes(self, index):
        episodes = type(self)(**{**vars(self), "index": index})
        episodes.random, episodes.task = Random(index), self
        return episodes

    def receive(self, message):
        self.message = message

    def show(self, side=None, **outcome):
        """An observation that points left (0), right (1) or nowhere."""
        picture = np.zeros(self.spaces.picture_shape, np.uint8)
        vector = np.zeros(self.spaces.vector_size, np.float32)
        if side is not None:
            picture[:, side * 40 : side * 40 + 40] = 255
            vector[side : side + 1] = 1
        return Step(picture, vector, frames=1, **outcome)


@dataclass
class Cue(Toy):
    """Pays 1 for naming the side that was shown `delay` steps ago."""

    delay: int = 0

    def reset(self):
        self.side, self.waited = self.random.randrange(2), 0
        return self.show(self.side)

    def step(self, action):
        self.waited += 1
        if self.waited <= self.delay:
            return self.show()
        choice = action[0] > 0 if self.spaces.continuous else action
        reward = float(choice == self.side)
        return self.show(reward=reward, terminated=True, record=reward)


@dataclass
class Wage(Toy):
    """Pays 1 a step and ends after two, which no observation reveals."""

    ending: str = "truncated"

    def reset(self):
        self.steps = 0
        return self.show(0)

    def step(self, action):
        self.steps += 1
        return self.show(0, reward=1.0, **{self.ending: self.steps == 2})


class Counter(Toy):
    """Shows 10, 11, 12 and ends. It opens with 8 and 9 behind it, and records all that it is given."""

    def reset(self):
        self.count = 10
        step = self.number(10)
        step.earlier_pictures = [self.number(8).picture, self.number(9).picture]
        return step

    def step(self, action):
        message = getattr(self.task, "message", None)
        if message == "raise":
            raise KeyError("broken on purpose")
        if message == "exit":
            os._exit(1)
        self.count += 1
        return self.number(self.count, truncated=self.count == 12, record=[self.index, int(action), message])

    def number(self, value, **outcome):
        step = self.show(**outcome)
        step.picture[:] = value
        return step
