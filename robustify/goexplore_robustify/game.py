"""A simulator under the conditions that policies face: sticky actions and no-ops."""

from random import Random

import numpy as np

from goexplore.environment import Action, Environment
from goexplore.simulators import make_simulator
from goexplore.training_settings import PlaySettings
from goexplore_robustify.pool import Step
from goexplore_robustify.spaces import Picture, Spaces, Vector

NOOP = 0


class Game:
    """Plays frame by frame, because an emulator's own stickiness does not survive a restore.

    `executed` holds the action of every frame since the last reset or restore. After a reset,
    it replays the episode exactly in a simulator with a frame skip of 1.
    """

    def __init__(
        self, environment: Environment, settings: PlaySettings, random: Random, extra_inputs: int = 0
    ) -> None:
        self.environment = environment
        self.settings = settings
        self.random = random
        self.simulator = make_simulator(environment.model_copy(update={"frame_skip": 1}))
        self._is_atari = environment.family == "atari"
        self._look = self.simulator.observation
        if self._is_atari and not settings.colour:
            self._look = self.simulator.grey
        self.spaces = Spaces.of(self.simulator, settings.colour, extra_inputs)
        self._pooled_frame = environment.frame_skip - 2 if settings.max_pool and self._is_atari else None
        self.executed: list[Action] = []
        self.held: Action | None = None

    def new_seed(self) -> int:
        return self.random.randrange(2**31) if self.settings.fresh_seeds else self.environment.seed

    def reset(self, seed: int) -> Step:
        """The true start."""
        self.simulator.reset(seed)
        noops = self.random.randint(0, self.settings.max_noops) if self._is_atari else 0
        self.executed = [NOOP] * noops
        self.held = NOOP if self._is_atari else None
        reward = self.simulator.play(self.executed)
        return Step(*self.observe(), frames=noops, reward=reward)

    def restore(self, snapshot: bytes, held: Action | None) -> None:
        """Go to a saved state, which the action `held` led to."""
        self.simulator.restore(snapshot)
        self.executed = []
        self.held = held

    def observe(self) -> tuple[Picture, Vector]:
        return self.spaces.encode(self._look())

    def step(self, action: Action, sticky: bool = True) -> Step:
        """Take a simulator's action for one step."""
        stickiness = self.settings.sticky_probability if sticky else 0.0
        reward, ended, earlier, frames = 0.0, False, None, 0
        while frames < self.environment.frame_skip and not ended:
            if self.held is None or self.random.random() >= stickiness:
                self.held = action
            self.executed.append(self.held)
            gain, ended = self.simulator.step(self.held)
            reward += gain
            if frames == self._pooled_frame:
                earlier = self._look()
            frames += 1
        seen = self._look() if earlier is None else np.maximum(self._look(), earlier)
        truncated = ended and self.simulator.is_truncated()
        return Step(*self.spaces.encode(seen), frames, reward, ended and not truncated, truncated)
