"""goexplore run SlipperyMaze-v0 --plugin examples/slippery_maze.py --return policy --frames 100k"""

import gymnasium as gym
import numpy as np

MAZE = """
###############
#S....#.......#
#####.#.###.#.#
#.....#.#.#.#.#
#.#####.#.#.###
#.......#.#...#
###.#####.###.#
#...#G........#
###############
""".split()  # noqa: SIM905
MOVES = [(1, 0), (0, 1), (-1, 0), (0, -1)]


class SlipperyMaze(gym.Env):
    """One move in ten goes in a random direction. Only the goal pays, and it is 42 moves away."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 8}  # noqa: RUF012
    observation_space = gym.spaces.MultiDiscrete([len(MAZE[0]), len(MAZE)])
    action_space = gym.spaces.Discrete(len(MOVES))

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.y = 1, 1
        return np.array([self.x, self.y]), {}

    def step(self, action):
        dx, dy = MOVES[self.slip(action)]
        if MAZE[self.y + dy][self.x + dx] != "#":
            self.x, self.y = self.x + dx, self.y + dy
        is_at_goal = MAZE[self.y][self.x] == "G"
        return np.array([self.x, self.y]), float(is_at_goal), is_at_goal, False, {}

    def slip(self, action):
        return self.np_random.integers(len(MOVES)) if self.np_random.random() < 0.1 else action

    def render(self):
        colours = {"#": (60, 60, 70), "G": (60, 180, 90)}
        picture = np.array([[colours.get(tile, (235, 235, 235)) for tile in row] for row in MAZE], np.uint8)
        picture[self.y, self.x] = 220, 70, 60
        return picture.repeat(16, axis=0).repeat(16, axis=1)


gym.register("SlipperyMaze-v0", SlipperyMaze, max_episode_steps=150)
