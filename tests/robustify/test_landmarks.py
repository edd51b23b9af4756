"""The reward for passing a demo's cells."""

from random import Random

import numpy as np
import pytest

from goexplore.environment import Environment
from goexplore.job_protocol import DemoActions, DemoCells
from goexplore.training_settings import CurriculumSettings, PlaySettings
from goexplore_robustify.course import Course, RewardScale
from goexplore_robustify.curriculum import Starts
from goexplore_robustify.demos import DemoTable
from goexplore_robustify.episodes import BackwardEpisodes, BackwardTask
from goexplore_robustify.game import Game
from goexplore_robustify.landmarks import Landmarks

CART = Environment(family="gymnasium", name="CartPole-v1")
EXACT = PlaySettings(sticky_probability=0, fresh_seeds=False)
BALANCING = [0, 1] * 8


def test_a_place_leads_on_in_one_segment_and_back_in_the_next_and_loops_gain_nothing():
    keys = np.array([11, 12, 99, 12, 13, 13, 12, 11, 10])
    is_detour = np.array([0, 1, 1, 0, 0, 0, 0, 0], bool)
    course = Course(np.array([0.0] * 5 + [1] * 3 + [2]), CurriculumSettings(window=2), is_detour=is_detour)
    landmarks = Landmarks(course, keys)
    assert [landmarks.way(0, key) for key in (11, 99, 12, 13, 7)] == [0.25, 0.25, 0.5, 0.75, 0]
    assert [landmarks.way(1, key) for key in (13, 12, 11)] == pytest.approx([1, 4 / 3, 5 / 3])


@pytest.mark.parametrize(("segments", "total"), [(2, 2), (1, 0)])
def test_following_a_demo_of_several_segments_earns_one_for_each_bit_by_bit(tmp_path, segments, total):
    cells = DemoCells("grid", {"bins": 200})
    game = Game(CART, EXACT, Random(0))
    DemoTable.replay(game, DemoActions(bytes(BALANCING), 0, 16, cells=cells)).save(tmp_path / "demo")
    settings = CurriculumSettings(window=4, segments=segments)
    task = BackwardTask(CART, EXACT, settings, [tmp_path / "demo"], RewardScale(1, factor=0), seed=0)
    task.cells, task.starts = [cells], [Starts(0, [0], 1)]
    episodes = BackwardEpisodes(game, task)
    episodes.reset()
    at_start = task.landmarks[0].way(0, int(task.demos[0][0].keys[0])) if total else 0
    rewards = [episodes.step(action).reward for action in BALANCING]
    assert sum(rewards) == pytest.approx(total - at_start)
    assert max(rewards) < 0.5
