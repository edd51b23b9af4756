import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from goexplore.training_settings import CurriculumSettings
from goexplore_robustify.course import Course, RewardScale
from goexplore_robustify.curriculum import JUDGED_EPISODES, Curriculum, Outcome
from goexplore_robustify.pool import Step

PLAIN = {"window": 10, "success_threshold": 0.2, "retreat": 3, "allowed_lag": 5, "lag_growth": 0, "slack": 0}


def course(length, rewards, each_step=0.0, time_limit=False, **options):
    """`rewards` maps a position to the reward for arriving there."""
    gains = [0.0] + [rewards.get(position, each_step) for position in range(1, length + 1)]
    return Course(np.cumsum(gains), CurriculumSettings(**PLAIN | options), time_limit)


def curriculum(*demos, **options):
    demos = demos or [{100: 1}]
    courses = [course(max(rewards), rewards, **options) for rewards in demos]
    return Curriculum(courses, CurriculumSettings(**PLAIN | options))


def play(plan, succeeds, demo=0):
    """One episode from each start in each window."""
    starts = [s for window in plan.tracks[demo].windows for s in window.starts]
    plan.update([Outcome(demo, start, succeeds(start), succeeds(start), 0.0) for start in starts])
    return windows(plan, demo)


def windows(plan, demo=0):
    return [(window.first, window.last) for window in plan.tracks[demo].windows]


def step(**outcome):
    return Step(None, None, **outcome)


def test_a_window_ends_where_the_summed_success_reaches_the_threshold():
    plan = curriculum()
    assert windows(plan) == [(90, 99)]
    assert play(plan, lambda start: True) == [(82, 91)]
    assert play(plan, lambda start: start >= 87) == [(79, 88)]


def test_a_window_that_forgets_moves_forward_again():
    plan = curriculum()
    for _ in range(3):
        play(plan, lambda start: True)
    assert windows(plan) == [(66, 75)]
    assert play(plan, lambda start: False) == [(68, 77)]


def test_without_enough_success_anywhere_a_window_retreats_but_not_past_its_goal():
    plan = curriculum()
    plan.tracks[0].windows[0].last = 95
    assert play(plan, lambda start: False) == [(89, 98)]
    assert play(plan, lambda start: False) == [(90, 99)]


def test_windows_move_only_every_so_many_updates_per_demo():
    plan = curriculum({100: 1}, {50: 1}, move_every=2)
    assert [play(plan, lambda start: True) for _ in range(4)] == [[(90, 99)]] * 3 + [[(82, 91)]]
    assert windows(plan, demo=1) == [(40, 49)]


def test_segments_move_side_by_side_and_the_start_waits_for_the_latest_gap():
    plan = curriculum({30: 1, 60: 1, 100: 1})
    assert windows(plan) == [(20, 29), (50, 59), (90, 99)]
    for _ in range(6):
        play(plan, lambda start: not 30 <= start < 45)
    assert windows(plan) == [(0, 9), (37, 46), (60, 69)]
    assert (plan.tracks[0].start, plan.tracks[0].covered) == (37, 93)


def test_windows_pass_over_detours_until_they_get_stuck():
    options = CurriculumSettings(**PLAIN, stall_updates=9)
    is_detour = (np.arange(100) >= 30) & (np.arange(100) < 95)
    plan = Curriculum([Course(np.arange(101) // 100 * 1.0, options, is_detour=is_detour)], options)
    assert plan.tracks[0].windows[0].starts.tolist() == [25, 26, 27, 28, 29, 95, 96, 97, 98, 99]
    assert not any(is_detour[starts.positions].any() for starts in plan.starts())
    for _ in range(5):
        play(plan, lambda start: start >= 50)
    assert plan.tracks[0].windows[0].starts.tolist() == list(range(79, 89))


def test_goals_are_spread_over_a_demo_with_dense_rewards():
    goals = course(1000, {}, each_step=1, segments=5).goals
    assert len(goals) == 5
    assert goals[-1] == 1000
    assert np.diff([0, *goals]).max() <= 300


def test_a_stall_is_reported_and_ends_with_progress():
    plan = curriculum(stall_updates=4)
    stalls = [(play(plan, lambda start: False), plan.stalled)[1] for _ in range(6)]
    assert stalls == [False] * 4 + [True] * 2
    play(plan, lambda start: True)
    assert not plan.stalled


def test_convergence_needs_many_true_starts_that_match_the_best_demo():
    plan = curriculum({100: 5}, {50: 1}, target_success=0.9)
    plan.update([Outcome(1, 0, True, True, 1.0)] * JUDGED_EPISODES)
    plan.update([Outcome(0, 5, True, True, 5.0)] * JUDGED_EPISODES)
    plan.update([Outcome(0, 0, True, True, 5.0)] * 10)
    assert not plan.converged
    plan.update([Outcome(0, 0, True, True, 5.0)] * 86)
    assert not plan.converged
    plan.update([Outcome(0, 0, True, True, 5.0)])
    assert plan.converged


def test_a_rate_that_only_just_meets_the_target_must_hold():
    plan = curriculum(target_success=0.9)
    nine_of_ten = [Outcome(0, 0, index > 0, index > 0, 1.0) for index in range(10)]
    plan.update(nine_of_ten * 29)
    assert not plan.converged
    plan.update(nine_of_ten)
    assert plan.converged


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sets(st.integers(1, 150), min_size=1, max_size=8), st.randoms(use_true_random=True))
def test_starts_stay_inside_the_demo_and_survive_a_checkpoint(rewarded, random):
    rewards = dict.fromkeys(rewarded, 1)
    plan, resumed = curriculum(rewards, segments=3), curriculum(rewards, segments=3)
    for _ in range(8):
        play(plan, lambda start: random.random() < 0.4)
        assert all(start.positions and max(start.positions) < max(rewards) for start in plan.starts())
        assert sum(start.weight for start in plan.starts()) == pytest.approx(1)
    resumed.load_state(json.loads(json.dumps(plan.state())))
    assert resumed.starts() == plan.starts()
    assert play(resumed, lambda start: start % 2) == play(plan, lambda start: start % 2)


def test_an_episode_may_lag_by_the_allowed_steps_and_no_more():
    demo = course(100, {20: 10, 100: 5})
    assert [demo.lags(0, clock, clock, 0) for clock in (24, 25)] == [False, True]
    assert [demo.lags(0, clock, clock, 10) for clock in (104, 105)] == [False, True]
    assert not course(100, {20: 10, 100: 5}, allowed_deficit=10).lags(0, 50, 50, 0)
    assert not course(100, {20: 10, 100: 5}, lag_growth=0.5).lags(0, 48, 48, 0)


def test_a_penalty_may_come_early_but_not_twice():
    demo = course(100, {20: -10, 100: 50})
    assert [demo.lags(0, clock, clock, -10) for clock in (14, 15)] == [True, False]
    assert demo.lags(0, 30, 30, -20)


def test_with_step_costs_only_finishing_in_time_succeeds():
    demo = course(100, {}, each_step=-1, slack=0.25)
    assert demo.goals == [100]
    assert not demo.reaches(100, 60, -61, step(reward=-1))
    assert not demo.reaches(100, 60, -100, step(reward=-1, truncated=True))
    assert demo.reaches(100, 60, -110, step(reward=-1, terminated=True))
    assert not demo.reaches(100, 60, -111, step(reward=-1, terminated=True))
    timed = course(100, {}, each_step=-1, time_limit=True)
    assert timed.reaches(100, 60, -100, step(reward=-1, truncated=True))


def test_rewards_are_scaled_by_the_mean_return_and_giving_up_saves_no_penalty():
    scaling = CurriculumSettings(reward_power=1, mean_return=10)
    gains = RewardScale.fit([course(2, {2: 100})], scaling, discount=0.5)
    assert (gains(75), gains(0), gains.failure) == (pytest.approx(10), 0, 0)
    costs = RewardScale.fit([course(3, {}, each_step=-1)], scaling, discount=1)
    assert (costs(-1), costs.failure) == (-5, -15)
