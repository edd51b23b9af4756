"""python examples/hanoi.py: an environment with snapshots and pictures, explored from Python."""

from itertools import permutations

import gymnasium as gym
import numpy as np

import goexplore

DISCS = 6
MOVES = list(permutations(range(3), 2))


class Hanoi(gym.Env):
    """The towers of Hanoi. Only the finished tower pays, and it is at least 63 moves away."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012
    observation_space = gym.spaces.MultiDiscrete([3] * DISCS)
    action_space = gym.spaces.Discrete(len(MOVES))

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.pegs = [0] * DISCS  # each disc's peg, from the smallest up
        return np.array(self.pegs), {}

    def step(self, action):
        source, target = MOVES[action]
        top = next((disc for disc, peg in enumerate(self.pegs) if peg in (source, target)), None)
        if top is not None and self.pegs[top] == source:
            self.pegs[top] = target
        is_solved = self.pegs == [2] * DISCS
        return np.array(self.pegs), float(is_solved), is_solved, False, {}

    def get_state(self):
        return self.pegs

    def set_state(self, state):
        self.pegs = state

    def render(self):
        picture = np.zeros((120, 180, 3), np.uint8)
        for disc, peg in enumerate(self.pegs):
            x, y, radius = 30 + 60 * peg, 104 - 12 * self.pegs[disc + 1 :].count(peg), 7 + 4 * disc
            picture[y : y + 10, x - radius : x + radius] = 250 - 35 * disc, 170, 60 + 35 * disc
        return picture


gym.register("Hanoi-v0", Hanoi, max_episode_steps=2000)


@goexplore.cell_function("towers", default_for="Hanoi-v0")
def towers(env):
    return {"pegs": env.pegs, "placed": env.pegs.count(2)}


if __name__ == "__main__":
    from goexplore_explore.worker import explore
    from goexplore_service.config import ServiceConfig
    from goexplore_service.server import Server

    # The service renders and verifies in other processes, which load this file as a plug-in.
    with Server(ServiceConfig("hanoi.db", port=0, plugins=(__file__,))) as server:
        print("Watch it at", server.link)
        client = goexplore.Client(server.url)
        settings = goexplore.RunSettings(env="Hanoi-v0", frames=60_000)
        run = client.create_run(settings, resume=True)
        explore(client, run.id)
        best = client.trajectory(run.id)
        print(f"Score {best.score:g} in {len(best.actions)} moves")
