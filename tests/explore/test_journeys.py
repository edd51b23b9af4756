"""Charts and journeys, in a made-up corridor with timed gates, and in a real game."""

import struct
from random import Random
from types import SimpleNamespace

import pytest

from goexplore.environment import DiscreteActions, Traits
from goexplore.protocol import Start
from goexplore.representations import Representation
from goexplore.representations.located import Locator
from goexplore.settings import RolloutSettings
from goexplore_explore.atlas import Atlas
from goexplore_explore.charts import Goal, pose_of
from goexplore_explore.habits import Habits
from goexplore_explore.known import KnownCells
from goexplore_explore.pursuit import Pursuit
from goexplore_explore.rollouts import Rollouts
from goexplore_explore.trails import Trail
from tests.explore.routes import actions_to
from tests.support.services import explored_run

STATE = struct.Struct("<4i")
LEFT, RIGHT, HOP = 1, 2, 3
WIDTH = 120
LOCATOR = Locator(position=lambda ram: (ram[0], ram[1], ram[2]), context=lambda ram: ram[3], axes="xy")


class Corridor:
    """Rooms in a row. A gate kills whoever stands in it, except for 4 steps in every 32."""

    environment = SimpleNamespace(name="corridor")
    traits = Traits(
        actions=DiscreteActions(names=["NOOP", "LEFT", "RIGHT", *"ABC"], codes=list(range(6))),
        fingerprint="",
        has_pictures=False,
    )

    def __init__(self, rooms=1, gates=(), carried=0):
        self.end, self.gates = rooms * WIDTH - 4, gates
        self.x, self.time, self.carried, self.lives_left = 0, 0, carried, 3

    def step(self, action):
        self.time += 1
        self.x = min(max(self.x + 4 * ((action == RIGHT) - (action == LEFT)), 0), self.end)
        self.lives_left -= self.time % 32 >= 4 and any(0 <= self.x - gate < 8 for gate in self.gates)
        return 0, False

    def lives(self):
        return self.lives_left

    def ram(self):
        return bytes([*divmod(self.x, WIDTH), 0, self.carried]).ljust(128, b"\0")

    def snapshot(self):
        return STATE.pack(self.x, self.time, self.carried, self.lives_left)

    def restore(self, snapshot, frame=None):
        self.x, self.time, self.carried, self.lives_left = STATE.unpack(snapshot)


class Spots(Representation):
    def key(self):
        return b"%d" % (self.simulator.x // 8)


def explore(game, atlas, steps, seed, **settings):
    """Every start is the game's first state, so all progress is the worker's own."""
    root = game.snapshot()
    rollouts = Rollouts(Spots(game, None), KnownCells(), RolloutSettings(**settings), 10**6, seed, None)
    pursuit = Pursuit(rollouts, Habits(has_lives=False), atlas)
    while steps > 0:
        game.restore(root)
        steps -= pursuit.explore(Start(0, 1, 0.0, 0, 0, []), steps)
    assert steps == 0
    return rollouts.findings


def furthest(findings):
    return max(STATE.unpack(found.snapshot)[0] for found in findings.found.values())


def show(atlas, points, actions, safe=1000):
    """Let `atlas` learn a rollout through `points`, each a room and two coordinates."""
    atlas.learn(Trail(0, [bytes([*point, 0]) for point in points], actions, set(), safe), set())


def advice_at(atlas, goal, before, now):
    return atlas.charts[now[0]].way_to(goal).advice(pose_of(before, now))


@pytest.mark.parametrize("seed", range(5))
def test_journeys_pass_timed_gates_and_their_finds_replay(seed):
    gates = (24, 56, 88)
    findings = explore(Corridor(gates=gates), Atlas(LOCATOR), 15_000, seed)
    assert furthest(findings) > gates[-1] + 8
    assert sum(outcome.steps for outcome in findings.outcomes) == 15_000
    assert len(findings.outcomes) < len(findings.paths)
    for found in findings.found.values():
        game = Corridor(gates=gates)
        for action in actions_to(found.path, found.length):
            game.step(action)
        assert (game.snapshot(), game.lives()) == (found.snapshot, 3)

    without = explore(Corridor(gates=gates), Atlas(LOCATOR), 15_000, seed, journeys=False)
    assert furthest(without) < gates[-1]


@pytest.mark.parametrize("seed", range(5))
def test_a_new_inventory_is_carried_through_known_rooms_directly(seed):
    atlas, places = Atlas(LOCATOR), range(0, 6 * WIDTH, 4)
    show(atlas, [(*divmod(x, WIDTH), 0) for x in places], [RIGHT] * len(places))
    assert furthest(explore(Corridor(6, carried=1), atlas, 600, seed)) >= 5 * WIDTH
    assert furthest(explore(Corridor(6, carried=1), Atlas(LOCATOR), 600, seed)) < 5 * WIDTH


@pytest.mark.parametrize("seed", range(5))
def test_a_way_leaves_out_the_wandering_that_found_it(seed):
    game, random, atlas = Corridor(rooms=2), Random(seed), Atlas(LOCATOR)
    points, actions = [(0, 0, 0)], []
    while game.x < WIDTH:
        actions.append(random.choice([LEFT, RIGHT, RIGHT, 0]))
        game.step(actions[-1])
        points.append(LOCATOR.position(game.ram()))
    show(atlas, points, actions)

    game, before, steps = Corridor(rooms=2), points[0], 0
    while game.x < WIDTH and steps < len(actions):
        now = LOCATOR.position(game.ram())
        game.step(advice_at(atlas, Goal("exit", 1), before, now)[1])
        before, steps = now, steps + 1
    assert steps <= 1.4 * WIDTH / 4 < len(actions)


def test_a_way_walks_rather_than_hops_unless_walking_has_failed():
    atlas, start = Atlas(LOCATOR), [(0, 0, 9), (0, 4, 9)]
    end = [(0, 20, 9), (0, 24, 9), (1, 0, 9)]
    show(atlas, [*start, (0, 8, 5), (0, 12, 3), (0, 16, 5), *end], [RIGHT, HOP, *[RIGHT] * 5])
    show(atlas, [*start, (0, 8, 9), (0, 12, 9), (0, 16, 9), *end], [RIGHT] * 7)
    _, action, target = advice_at(atlas, Goal("exit", 1), *start)
    assert action == RIGHT
    atlas.charts[0].forget(pose_of(*start), target)
    assert advice_at(atlas, Goal("exit", 1), *start)[1] == HOP


def test_leaving_an_area_by_dying_is_no_exit():
    atlas = Atlas(LOCATOR)
    show(atlas, [(0, 0, 0), (0, 8, 0), (0, 16, 0), (7, 0, 0)], [RIGHT] * 3, safe=1)
    chart = atlas.charts[0]
    assert (chart.landmarks, len(chart.visits), len(chart.survived)) == ([], 2, 1)


def test_charts_outlive_a_refit_that_keeps_the_axes():
    atlas = Atlas(LOCATOR)
    show(atlas, [(0, 0, 0), (0, 4, 0), (1, 0, 0)], [RIGHT] * 2)
    atlas.use(LOCATOR._replace(position=lambda ram: (f"room {ram[0]}", ram[1], ram[2])))
    start = ("room 0", 0, 0)
    assert advice_at(atlas, Goal("exit", "room 1"), start, start)[1] == RIGHT
    atlas.use(LOCATOR._replace(axes="others"))
    assert not atlas.charts


def test_the_atlas_forgets_the_areas_left_longest_ago(monkeypatch):
    monkeypatch.setattr("goexplore_explore.atlas.MAX_POSES", 150)
    atlas = Atlas(LOCATOR)
    for room in (0, 1, 2, 0, 3):
        show(atlas, [(room, x, 0) for x in range(40)], [RIGHT] * 40)
        atlas.make_room()
    assert list(atlas.charts) == [0, 3]


@pytest.mark.parametrize("settings", [{"cells": "domain"}, {"heuristic": "rnd"}])
def test_routes_found_on_journeys_replay_in_the_emulator(sqlite_client, settings):
    run = explored_run(sqlite_client, frames=30_000, **settings)
    verdict = sqlite_client.verify(run.id)
    assert (run.frames, verdict.failed) == (30_000, 0)


def test_a_layout_without_a_position_explores_without_journeys(sqlite_client):
    run = explored_run(sqlite_client, frames=2000, cell_options={"layout": {"position": [], "quiet": [42]}})
    assert run.frames == 2000
