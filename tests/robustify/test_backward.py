"""Demos and the episodes that start in them, in the real emulator."""

from itertools import repeat
from random import Random

import numpy as np
import pytest
import torch

from goexplore.demos import find_detours, make_demo
from goexplore.environment import Environment
from goexplore.errors import InvalidInputError
from goexplore.job_protocol import DemoActions
from goexplore.representations import make_representation
from goexplore.simulators import make_simulator
from goexplore.training_settings import CurriculumSettings, PlaySettings, RobustifySettings
from goexplore_robustify.backward import Backward
from goexplore_robustify.course import RewardScale
from goexplore_robustify.curriculum import Outcome, Starts
from goexplore_robustify.demos import DemoTable
from goexplore_robustify.episodes import BackwardEpisodes, BackwardTask
from goexplore_robustify.foreground import Foreground
from goexplore_robustify.game import Game
from goexplore_robustify.imitation import DemoExamples
from goexplore_robustify.spaces import pack_history
from tests.robustify.learning import FIRST_KEY, MONTEZUMA, ONE_CORE

EXACT = PlaySettings(sticky_probability=0, max_noops=0)
CLIFF = Environment(family="gymnasium", name="CliffWalking-v1")
AROUND_THE_CLIFF = DemoActions(bytes([0] + [1] * 11 + [2]), seed=0, score=-13)
NOOP, LEFT = 0, 4


@pytest.fixture(scope="module")
def game():
    return Game(MONTEZUMA, EXACT, Random(0))


@pytest.fixture(scope="module")
def folder(game, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demos") / "key"
    DemoTable.replay(game, FIRST_KEY).save(folder)
    return folder


def episodes_from(game, folder, start, **options):
    scale = RewardScale(power=1, factor=0.01, failure=-3)
    task = BackwardTask(MONTEZUMA, EXACT, CurriculumSettings(**options), [folder], scale, seed=0)
    task.starts = [Starts(0, [start], 1)]
    return BackwardEpisodes(game, task)


def play(game, folder, start, actions, **options):
    return play_next(episodes_from(game, folder, start, **options), actions)


def play_next(episodes, actions):
    """The steps of one episode, from its first observation to its end."""
    steps, actions = [episodes.reset()], iter(actions)
    while not (steps[-1].terminated or steps[-1].truncated):
        steps.append(episodes.step(next(actions, NOOP)))
    return steps


def test_a_demo_ends_at_its_best_score(game):
    padded = DemoActions(FIRST_KEY.actions + bytes(10), 0, 100)
    simulator = make_simulator(MONTEZUMA)
    assert make_demo(simulator, padded, None) == make_demo(simulator, padded, 50) == FIRST_KEY
    with pytest.raises(InvalidInputError, match="scores 100 when replayed, not 400"):
        make_demo(simulator, DemoActions(FIRST_KEY.actions, 0, 400), None)


def test_a_demo_with_only_costs_must_finish_and_is_kept_whole():
    simulator = make_simulator(CLIFF)
    assert make_demo(simulator, AROUND_THE_CLIFF, None) == AROUND_THE_CLIFF
    with pytest.raises(InvalidInputError, match="explore for longer"):
        make_demo(simulator, DemoActions(AROUND_THE_CLIFF.actions[:5], 0, -5), None)


@pytest.mark.parametrize("start", [0, 1, 2, 40, 75])
def test_the_demos_own_actions_succeed_and_see_what_imitation_is_shown(game, folder, start):
    steps = play(game, folder, start, FIRST_KEY.actions[start:])
    assert [step.record for step in steps if step.record] == [Outcome(0, start, True, True, 100)]
    assert (len(steps), steps[-1].reward, steps[-1].terminated) == (77 - start, 1, True)

    table = DemoTable.open(folder)
    random = np.random.default_rng(0)
    source = DemoExamples(
        [table], [np.arange(76, dtype=np.float32)], CurriculumSettings(), ONE_CORE.device, random
    )
    examples = source(2, 800)
    run = examples.discounted_return[0].tolist().index(start)
    seen = [*steps[0].earlier_pictures, steps[0].picture]
    assert np.array_equal(examples.history[0, run], pack_history(seen))
    assert examples.action[0, run] == FIRST_KEY.actions[start]
    if start == 75:
        assert examples.weight[:, run].tolist() == [1, 0]
    else:
        assert np.array_equal(examples.history[1, run], pack_history([*seen, steps[1].picture]))


def test_a_lost_life_or_a_lag_is_a_failure_and_a_true_ending(game, folder):
    fall = play(game, folder, 17, [LEFT] * 20)
    wait = play(game, folder, 0, [], allowed_lag=10, lag_growth=0)
    assert len(fall) < 30
    assert len(wait) == 1 + 76 + 10
    for last, start in [(fall[-1], 17), (wait[-1], 0)]:
        assert (last.terminated, last.reward, last.record) == (True, -3, Outcome(0, start, False, False, 0))
    assert len(play(game, folder, 0, [LEFT] * 20, end_on_life_loss=False)) > 76


def test_a_true_start_plays_all_its_lives_and_reports_once(game, folder):
    episodes = episodes_from(game, folder, 0)
    lives = [play_next(episodes, repeat(LEFT)) for _ in range(6)]
    assert game.simulator.lives() == 0
    assert [life[-1].record for life in lives] == [None] * 5 + [Outcome(0, 0, False, False, 0)]
    assert all(life[-1].terminated for life in lives)


def test_a_retry_takes_up_a_moment_before_the_death_and_reports_nothing(game, folder):
    actions = [NOOP] * 12 + [LEFT] * 30
    episodes = episodes_from(game, folder, 17, retry_share=0.999)
    fall = play_next(episodes, actions)
    retry = play_next(episodes, [])
    moment = next(index for index, step in enumerate(fall) if step.picture is retry[0].picture)
    assert 4 < len(fall) - 1 - moment <= 24
    assert np.array_equal(retry[0].earlier_pictures, [step.picture for step in fall[moment - 3 : moment]])
    assert len(retry) + moment <= len(fall) + 12
    assert not any(step.record for step in retry)


def test_loops_that_gain_nothing_are_detours():
    lake = make_simulator(
        Environment(family="gymnasium", name="FrozenLake-v1", options={"is_slippery": False})
    )
    left, down, right, up = range(4)
    actions = [right, right, down, up, left, left, down, down, right, left, right, down, right, right]
    detours = find_detours(lake, make_representation("grid", {}, lake), DemoActions(bytes(actions), 0, 1))
    assert list(detours) == [1, 1, 1, 1, 1, 1, 0, 0, 1, 1, 0, 0, 0, 0]


def test_extra_time_ends_in_a_truncation_and_logits_warm_up(game, folder):
    steps = play(game, folder, 70, FIRST_KEY.actions[70:], extra_steps=5, warm_up_steps=2)
    assert 7 < len(steps) <= 12
    assert (steps[-1].truncated, steps[-1].terminated) == (True, False)
    assert [step.temperature for step in steps[:4]] == [2, 2, 1, 1]
    assert sum(step.record is not None for step in steps) == 1


def test_negative_rewards_are_learned_and_a_checkpoint_holds_the_curriculum():
    settings = RobustifySettings(demos=[{"run": 1}], curriculum={"window": 4, "cloning_passes": 0})
    with Backward(CLIFF, [AROUND_THE_CLIFF], settings, ONE_CORE) as first:
        while first.curriculum.tracks[0].start >= 9:
            assert first.frames < 30_000
            first.advance()
        checkpoint = first.checkpoint()

    with Backward(CLIFF, [AROUND_THE_CLIFF], settings, ONE_CORE, checkpoint) as resumed:
        assert (resumed.frames, resumed.maps()) == (first.frames, first.maps())
        assert torch.equal(resumed.trainer.network.actor.weight, first.trainer.network.actor.weight)
        while resumed.curriculum.tracks[0].match_rate < 0.7:
            assert resumed.frames < 30_000
            resumed.advance()


def test_the_paper_preset_trains_the_published_network():
    small_batch = {"environments": 2, "rollout_steps": 4, "burn_in": 2, "epochs": 1}
    settings = RobustifySettings(demos=[{"run": 1}], preset="paper", ppo=small_batch).with_preset()
    with Backward(MONTEZUMA, [FIRST_KEY], settings, ONE_CORE) as training:
        training.advance()
        assert training.measure().entropy > 2.8
        assert round(sum(map(torch.numel, training.trainer.network.parameters())) / 1e6, 1) == 9.7


def test_each_room_gets_its_background_and_what_moves_is_brightened():
    pictures = torch.zeros(40, 105, 80, 1, dtype=torch.uint8)
    pictures[:20, :50], pictures[20:, 50:] = 102, 102
    for index in range(40):
        pictures[index, 10 + 60 * (index >= 20), index] = 153
    foreground = Foreground((105, 80, 1))
    history = torch.from_numpy(np.stack([pack_history([pictures[index].numpy()] * 4) for index in (3, 33)]))
    assert torch.allclose(foreground(history)[:, 0], pictures[[3, 33], :, :, 0] / 255)

    foreground.fit(pictures)
    first_room, second_room = foreground(history)[:, 0]
    # Scenery of 0.4 is dimmed to a quarter, and a sprite that is 0.2 brighter gains eightfold.
    assert [first_room[10, 3], first_room[10, 4], first_room[70, 4]] == pytest.approx([1.7, 0.1, 0], abs=0.01)
    assert [second_room[70, 33], second_room[70, 4], second_room[10, 4]] == pytest.approx(
        [1.7, 0.1, 0], abs=0.01
    )
