"""Adaptive rollouts, in a made-up game that kills slowly, and the whole default in real ones."""

import struct
from random import Random
from statistics import median
from types import SimpleNamespace

import pytest

from goexplore.environment import DiscreteActions, Traits
from goexplore.protocol import Start
from goexplore.representations import Representation
from goexplore.settings import RolloutSettings
from goexplore_explore.findings import Path
from goexplore_explore.habits import Habits
from goexplore_explore.known import KnownCells
from goexplore_explore.omens import Omen
from goexplore_explore.pursuit import Pursuit
from goexplore_explore.rollouts import Rollouts
from tests.explore.routes import actions_to
from tests.support.services import explored_run

STATE = struct.Struct("<3i")
WALK, JUMP = 1, 2


class Ledge:
    """Walking earns a point a step, up to `end`. Jumping earns more, but kills after `fall` steps."""

    environment = SimpleNamespace(name="ledge")
    traits = Traits(
        actions=DiscreteActions(names=["NOOP", "WALK", "JUMP"], codes=[0, 1, 2]),
        fingerprint="",
        has_pictures=False,
    )

    def __init__(self, fall=4, end=10_000):
        self.fall, self.end = fall, end
        self.lookalikes = ()
        self.x, self.falling, self.lives_left = 0, 0, 3

    def step(self, action):
        if self.falling or (action == JUMP and self.fall):
            self.falling += 1
            self.x += 1
            if self.falling == self.fall:
                self.falling, self.lives_left = 0, self.lives_left - 1
            return 2, False
        has_moved = action == WALK and self.x < self.end
        self.x += has_moved
        return int(has_moved), False

    def lives(self):
        return self.lives_left

    def ram(self):
        return bytes([self.x % 256, self.falling > 0 or self.x in self.lookalikes]).ljust(128, b"\0")

    def snapshot(self):
        return STATE.pack(self.x, self.falling, self.lives_left)

    def restore(self, snapshot, frame=None):
        self.x, self.falling, self.lives_left = STATE.unpack(snapshot)


class Distance(Representation):
    def key(self):
        return b"%d" % self.simulator.x


def pursue(game, starts=1, steps_left=2000, seed=0, habits=None, **settings):
    root = game.snapshot()
    rollouts = Rollouts(Distance(game, None), KnownCells(), RolloutSettings(**settings), 10**6, seed, None)
    pursuit = Pursuit(rollouts, habits or Habits(has_lives=game.fall > 0))
    used = []
    for _ in range(starts):
        game.restore(root)
        used.append(pursuit.explore(Start(0, 1, 0.0, 0, 0, []), steps_left))
    return rollouts.findings, used


def doomed_finds(findings):
    return sum(STATE.unpack(found.snapshot)[1] > 0 for found in findings.found.values())


@pytest.mark.parametrize("seed", range(10))
def test_finds_replay_and_the_budget_is_kept(seed):
    budget = Random(seed).randrange(50, 500)
    findings, used = pursue(Ledge(), starts=20, steps_left=budget, seed=seed)
    assert max(used) <= budget
    assert sum(used) == sum(outcome.steps for outcome in findings.outcomes)
    assert any(isinstance(path.parent, Path) for path in findings.paths)
    for found in findings.found.values():
        game, actions = Ledge(), actions_to(found.path, found.length)
        assert sum(game.step(action)[0] for action in actions) == found.score
        assert (game.snapshot(), len(actions)) == (found.snapshot, found.length)


def test_doomed_states_do_not_take_the_cells_of_safe_ones():
    assert doomed_finds(pursue(Ledge(), starts=30, drop_doomed=False)[0]) > 3
    findings, _ = pursue(Ledge(), starts=30)
    assert doomed_finds(findings) == 0 < len(findings.found)


def test_it_learns_how_long_a_death_takes():
    habits = Habits(has_lives=True)
    for seed in range(40):
        findings, _ = pursue(Ledge(fall=25), starts=3, seed=seed, habits=habits, foresee_deaths=False)
    assert 22 <= habits.doomed_steps <= 32
    assert doomed_finds(findings) == 0


def test_it_foresees_deaths_until_the_omen_proves_false():
    habits = Habits(has_lives=True)
    for seed in range(20):
        findings, _ = pursue(Ledge(fall=50), starts=3, seed=seed, habits=habits)
    assert habits.omen == Omen(address=1, value=1, notice=49)
    assert median(outcome.steps for outcome in findings.outcomes if outcome.died) < 25
    assert doomed_finds(findings) == 0 < len(findings.found)

    safe_game = Ledge(fall=0, end=100)
    safe_game.lookalikes = range(5, 10)
    findings, _ = pursue(safe_game, starts=200, habits=habits)
    assert habits.omen is None
    assert max(found.score for found in findings.found.values()) == 100


def test_it_gives_up_early_where_there_is_nothing_but_keeps_some_long_rollouts():
    _, used = pursue(Ledge(fall=0, end=0), starts=200, wait=False)
    assert sorted(used)[100] == RolloutSettings().patience
    assert max(used) >= 100


def test_it_goes_on_for_as_long_as_it_sets_records():
    findings, _ = pursue(Ledge(fall=0, end=400), steps_left=10_000, repeat=0)
    assert max(found.score for found in findings.found.values()) == 400


def test_the_default_finds_montezumas_position_in_memory(sqlite_client):
    run = explored_run(sqlite_client, frames=12_000)
    assert [address for address, _ in run.cell_options["layout"]["position"]] == [42, 43]
    assert run.key_version > 0
    assert sqlite_client.verify(run.id).failed == 0


@pytest.mark.parametrize("cells", [None, "downscaled"])
def test_the_paper_preset_refits_the_screen(sqlite_client, monkeypatch, cells):
    monkeypatch.setattr("goexplore.representations.dynamic.FIRST_FIT_FRAMES", 4000)
    monkeypatch.setattr("goexplore.representations.dynamic.STEPS_PER_SAMPLED_FRAME", 10)
    monkeypatch.setattr("goexplore.representations.size_search.CANDIDATES", 100)
    run = explored_run(sqlite_client, frames=8000, preset="paper", cells=cells)
    assert (run.settings.cells, run.key_version) == ("dynamic", 1)
    assert run.cell_options != {"width": 11, "height": 8, "depth": 8}
    assert sqlite_client.verify(run.id).failed == 0


def test_without_memory_the_default_refits_the_screen(sqlite_client, monkeypatch):
    monkeypatch.setattr("goexplore.representations.size_search.CANDIDATES", 100)
    run = explored_run(sqlite_client, frames=7000, cell_options={"use_memory": False})
    assert (run.key_version, run.cell_options["layout"]) == (1, None)
    assert sqlite_client.verify(run.id).failed == 0
