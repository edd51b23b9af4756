"""Go-Explore that returns with a policy, through the service."""

import itertools
from pathlib import Path
from random import Random

import gymnasium
import numpy as np
import pytest
import torch

from goexplore import Client
from goexplore.action_files import ActionFile
from goexplore.errors import ConflictError, InvalidInputError
from goexplore.imports import import_actions
from goexplore.return_settings import return_settings
from goexplore.simulators.gymnasium import GymnasiumSimulator
from goexplore.simulators.values import pack_values
from goexplore.training_settings import NetworkSettings
from goexplore_explore.worker import explore
from goexplore_robustify.game import Game
from goexplore_robustify.policy import unpack_tensors
from goexplore_robustify.returning.episodes import Briefing, ReturnTask
from goexplore_robustify.returning.evaluation import evaluate_returns
from goexplore_robustify.returning.guide import Guide
from goexplore_robustify.returning.network import RouteNetwork
from goexplore_robustify.returning.routes import Follower, GoalFormat, Target, Waypoint
from goexplore_robustify.returning.trails import Trail, TrailBook
from goexplore_robustify.returning.worker import explore_by_policy
from goexplore_robustify.training import Trainer
from tests.robustify.learning import ONE_CORE
from tests.support.services import goexplore_json, new_run, serve

MAZE_FRAMES = 100_000
SMALL = {"ppo": {"environments": 2, "rollout_steps": 16}}
STILL_LAKE = {"env": "FrozenLake", "env_options": {"is_slippery": False}, "return_by": "policy"}
LEFT, DOWN, RIGHT = 0, 1, 2


@pytest.fixture(scope="module")
def maze_client(tmp_path_factory):
    plugin = str(Path(__file__).with_name("windy_maze.py"))
    database = str(tmp_path_factory.mktemp("maze") / "test.db")
    with serve(database, plugins=(plugin,)) as server, Client(server.url) as client:
        yield client


@pytest.fixture
def fresh_wind(maze_client, monkeypatch):
    """The same slips whichever tests ran before."""
    maze = gymnasium.spec("WindyMaze-v0").entry_point
    monkeypatch.setitem(maze.__init__.__globals__, "INSTANCES", itertools.count())


@pytest.mark.parametrize("return_by", ["policy", "trajectory"])
def test_a_stochastic_maze_is_solved_without_restoring(maze_client, fresh_wind, monkeypatch, return_by):
    restores = []
    monkeypatch.setattr(GymnasiumSimulator, "restore", lambda *arguments: restores.append(arguments))
    run = new_run(maze_client, "WindyMaze", return_by=return_by, frames=MAZE_FRAMES)
    explore_by_policy(maze_client, run.id, cores=1)

    run = maze_client.run(run.id)
    result = evaluate_returns(maze_client, run, episodes=100, cores=1)
    assert (run.status, run.best_episode_score) == ("finished", 1)
    assert sum(result.scores) >= 90
    assert (len(result.scores), result.arrived) == (100, sum(result.scores))
    assert restores == []


class Alone:
    """Plain episodes for PPO: no archive and no goals."""

    def __init__(self, run, index=0):
        self.run, self.game = run, Game(run.environment, return_settings(run.settings).play, Random(index))

    def make_episodes(self, index):
        return Alone(self.run, index)

    def reset(self):
        return self.game.reset(self.game.new_seed())

    def step(self, action):
        step = self.game.step(int(action))
        step.record = step.reward if step.terminated or step.truncated else None
        return step


def test_the_same_ppo_alone_scores_nothing_there(maze_client, fresh_wind):
    run = new_run(maze_client, "WindyMaze", return_by="policy")
    task, settings = Alone(run), return_settings(run.settings)
    with Trainer(task, task.game.spaces, settings.network, settings.ppo, ONE_CORE, seed=0) as trainer:
        trainer.network.fit_vector_range(torch.tensor([[0.0, 0], [14, 8]]))
        while trainer.pool.frames < MAZE_FRAMES:
            trainer.advance()
        scores = trainer.pool.take_records()
    assert len(scores) > 600
    assert sum(scores) == 0


def test_that_maze_is_refused_for_restoring(maze_client):
    with pytest.raises(InvalidInputError, match="--return policy"):
        new_run(maze_client, "WindyMaze")


@pytest.mark.parametrize(
    ("env", "cells"), [("montezuma_revenge", "domain"), ("pong", "fixed"), ("MountainCarContinuous", "grid")]
)
def test_cells_found_under_sticky_actions_replay_exactly(sqlite_client, env, cells):
    run = new_run(sqlite_client, env, return_by="policy", return_options=SMALL, frames=1500)
    assert run.settings.cells == cells
    explore_by_policy(sqlite_client, run.id, cores=1)
    verification = sqlite_client.verify(run.id)
    assert verification.checked > 2
    assert verification.failures == {}


def test_a_resumed_run_keeps_its_policy_and_routes(client):
    run = new_run(client, **STILL_LAKE, return_options=SMALL, frames=400)
    with pytest.raises(ConflictError, match="not saved a policy"):
        evaluate_returns(client, run)

    def explore_to(frames):
        client.change_run(run.id, frames=frames)
        explore_by_policy(client, run.id, cores=1)
        tensors, _ = unpack_tensors(client.return_policy(run.id))
        return tensors["optimizer.actor.weight.step"].item(), TrailBook.from_tensors(tensors).ways

    steps, ways = explore_to(400)
    more_steps, more_ways = explore_to(client.run(run.id).frames + 1)
    assert 0 < more_steps - steps < steps
    assert ways.keys() <= more_ways.keys()
    stored = {int(cell.key, 16): (cell.score, -cell.length) for cell in client.all_cells(run.id, ["id>0"])}
    assert {key: way.rank[:2] for key, way in more_ways.items()} == stored


def test_an_imported_way_becomes_a_route(sqlite_client):
    run = new_run(sqlite_client, **STILL_LAKE)
    import_actions(sqlite_client, run, ActionFile(actions=[DOWN, LEFT, DOWN, RIGHT, DOWN, RIGHT, RIGHT]))
    best = sqlite_client.cell(run.id, sqlite_client.run(run.id).best_cell)
    target = Guide(run, TrailBook()).target_of(best, lambda: sqlite_client.route(run.id, best.id))
    assert [(*waypoint.place, waypoint.steps) for waypoint in target.route] == [
        (0, 1, 1),
        (0, 2, 2),
        (1, 2, 1),
        (1, 3, 1),
        (2, 3, 1),
        (3, 3, 1),
    ]


def test_entropy_is_injected_when_a_cell_is_overdue_until_patience_ends(sqlite_client):
    options = {"heating": 0.5, "patience": 3, "play": {"sticky_probability": 0}}
    run = new_run(sqlite_client, **STILL_LAKE, return_options=options)
    briefing = Briefing([Target(7, [Waypoint(7, (3, 0), steps=2)])], None, 0)
    episodes = ReturnTask(run, return_settings(run.settings), 0, briefing=briefing).make_episodes(0)
    assert episodes.reset().vector[-5:].tolist() == [0, 0, 1, 3, 0]
    steps = [episodes.step(LEFT) for _ in range(5)]
    assert [step.temperature for step in steps] == [1, 1, 1.25, 2, 3.25]
    assert [step.terminated for step in steps] == [False] * 4 + [True]
    assert not steps[-1].record.has_arrived


@pytest.mark.parametrize("random_share", [0, 1])
def test_exploring_follows_the_policy_or_not_and_gives_no_gradient(sqlite_client, random_share):
    options = {"random_share": random_share, "play": {"sticky_probability": 0}}
    run = new_run(sqlite_client, "CliffWalking", return_by="policy", return_options=options)
    briefing = Briefing([Target(1, [])], None, 0, repeat=0)
    episodes = ReturnTask(run, return_settings(run.settings), 0, briefing=briefing).make_episodes(0)
    steps = [episodes.reset()]
    while steps[-1].record is None:
        steps.append(episodes.step(0))
    assert not any(step.trainable for step in steps)
    assert (set(steps[-1].record.actions) == {0}) == (random_share == 0)


def test_cells_met_during_a_fatal_fall_are_dropped(sqlite_client):
    options = {"play": {"sticky_probability": 0, "max_noops": 0}}
    run = new_run(sqlite_client, return_by="policy", return_options=options)
    walker = Guide(run, TrailBook()).walker
    walker.begin(0)
    while not walker.take(run.traits.actions.names.index("LEFT")).terminated:
        pass
    row = run.feature_names.index("row")
    assert len({find.features[row] for find in walker.safe_finds(0)}) > 2
    assert len({find.features[row] for find in walker.safe_finds(8)}) == 1


def test_the_papers_recurrent_policy_trains(sqlite_client):
    options = SMALL | {"network": {"size": "small"}}
    run = new_run(sqlite_client, **STILL_LAKE, preset="paper", return_options=options, frames=300)
    explore_by_policy(sqlite_client, run.id, cores=1)
    tensors, _ = unpack_tensors(sqlite_client.return_policy(run.id))
    assert tensors["optimizer.gru.weight_hh.exp_avg"].abs().sum() > 0


def test_the_soft_window_jumps_to_the_furthest_match_within_reach():
    follower = Follower([Waypoint(key, ()) for key in (1, 2, 1, 3, 4, 5)], window=3)
    assert not follower.enter(3)
    assert follower.enter(1)
    assert [waypoint.key for waypoint in follower.ahead] == [3, 4, 5]
    assert not follower.enter(2)
    assert follower.enter(5)
    assert follower.has_arrived


def test_a_lesson_has_the_next_cell_as_its_goal_and_the_papers_rewards():
    columns = {
        "keys": np.array([5, 5, 6, 7]),
        "places": np.array([[50], [50], [60], [70]], np.int32),
        "pictures": np.zeros((3, 0), np.uint8),
        "vectors": np.zeros((3, 3), np.float32),
        "actions": np.zeros(3, np.int64),
        "rewards": np.array([0, 0, 100], np.float32),
    }
    lesson = Trail.from_bytes(pack_values(columns), GoalFormat.of(["x"], 1), "policy", discount=0.5).lesson
    assert lesson.vectors.tolist() == [[50, 1, 60], [50, 1, 60], [60, 1, 70]]
    assert lesson.returns.tolist() == pytest.approx([0.175, 0.35, 0.5])


def test_the_trajectory_policy_reads_later_cells_and_ignores_empty_slots(sqlite_client):
    walker = Guide(new_run(sqlite_client, **STILL_LAKE | {"return_by": "trajectory"}), TrailBook()).walker
    torch.manual_seed(0)
    network = RouteNetwork(walker.game.spaces, NetworkSettings(), walker.goals)

    def value(second_slot):
        vector = np.zeros(network.spaces.vector_size, np.float32)
        vector[-walker.goals.size :][:8] = [0, 0, 1, 1, 0, *second_slot]
        one = torch.ones(1, 1)
        history = torch.zeros(1, 1, *network.spaces.picture_shape, dtype=torch.int32)
        return network(history, torch.from_numpy(vector)[None, None], one.bool(), None, one)[1].item()

    assert value([1, 2, 0]) != value([1, 1, 1])
    assert value([0, 2, 0]) == value([0, 1, 1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"heuristic": "rnd"}, "learned bonus"),
        ({"return_options": {"windw": 3}}, "did you mean 'window'"),
        ({"return_by": "walking"}, "'restore', 'policy' or 'trajectory'"),
    ],
)
def test_unsuitable_settings_are_refused(sqlite_client, settings, message):
    with pytest.raises(InvalidInputError, match=message):
        new_run(sqlite_client, **STILL_LAKE | settings)


def test_each_kind_of_worker_refuses_the_other_kind_of_run(sqlite_client):
    with pytest.raises(InvalidInputError, match="worker return"):
        explore(sqlite_client, new_run(sqlite_client, **STILL_LAKE, frames=100).id)
    with pytest.raises(InvalidInputError, match="explore workers"):
        explore_by_policy(sqlite_client, new_run(sqlite_client, "FrozenLake", frames=100).id)


def test_the_command_runs_a_return_worker_with_a_pool(sqlite_client):
    arguments = ["--return=policy", "--frames=2000", "--workers=2", f"--url={sqlite_client.url}"]
    shown = goexplore_json("run", "CliffWalking", *arguments)
    assert shown["run"] == "CliffWalking-v1-policy"
    assert shown["cells"] > 10
    assert sqlite_client.return_policy(shown["id"])
