"""Fetch the key from one far corner of a hall, then take it to the vault in another.

goexplore run Vault-v0 --plugin examples/vault.py
"""

import gymnasium as gym
import numpy as np

import goexplore


class Vault(gym.Env):
    observation_space = gym.spaces.MultiDiscrete([40, 40, 2])
    action_space = gym.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        self.place, self.has_key = np.array([20, 20]), False
        return np.array([*self.place, self.has_key]), {}

    def step(self, action):
        self.place = np.clip(self.place + [(1, 0), (0, 1), (-1, 0), (0, -1)][action], 0, 39)
        self.has_key |= tuple(self.place) == (37, 2)
        is_open = self.has_key and tuple(self.place) == (2, 37)
        return np.array([*self.place, self.has_key]), float(is_open), is_open, False, {}


@goexplore.cell_function("vault", default_for="Vault-v0")
def vault(observation):
    return {"x": observation[0] // 2, "y": observation[1] // 2, "key": observation[2]}


gym.register("Vault-v0", Vault, max_episode_steps=400)
