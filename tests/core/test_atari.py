"""The traps of the Atari emulator."""

import random

import numpy as np
import pytest
from ale_py import roms

from goexplore.errors import InvalidInputError
from goexplore.pictures import Picture
from goexplore.simulators import make_simulator
from goexplore.simulators.names import REFUSED_GAMES, find_environment

NOOP, RIGHT = 0, 3


def load(game, frame_skip=4):
    return make_simulator(find_environment(game, frame_skip, 0, {}))


def random_actions(simulator, count, seed=0):
    chooser = random.Random(seed)
    return [simulator.traits.actions.sample(chooser) for _ in range(count)]


def trace(simulator, actions):
    return [(simulator.step(a), simulator.ram(), simulator.frame().pixels.tobytes()) for a in actions]


@pytest.fixture
def montezuma():
    return load("montezuma_revenge")


def test_the_screen_is_never_stale_after_a_restore(montezuma):
    snapshot, frame, grey = montezuma.snapshot(), montezuma.frame(), montezuma.grey()
    montezuma.play([RIGHT] * 10)
    assert not np.array_equal(montezuma.grey(), grey)

    montezuma.restore(snapshot)
    for read in (montezuma.frame, montezuma.grey, montezuma.observation):
        with pytest.raises(RuntimeError, match="holds no screen"):
            read()
    montezuma.restore(snapshot, frame)
    assert np.array_equal(montezuma.grey(), grey)


def test_actions_are_not_sticky(montezuma):
    actions, root = random_actions(montezuma, 150), montezuma.snapshot()
    first = trace(montezuma, actions)
    montezuma.restore(root)
    assert trace(montezuma, actions) == first


@pytest.mark.parametrize("game", ["private_eye", "freeway", "solaris"])
def test_a_reset_does_not_depend_on_what_was_played(game):
    simulator = load(game)
    root = simulator.snapshot()
    simulator.play(random_actions(simulator, 50))
    simulator.reset(seed=5)
    assert simulator.snapshot() == root


@pytest.mark.parametrize("game", ["qbert", "tetris", "amidar", "boxing", "berzerk", "pitfall2"])
def test_the_root_restores_exactly_in_fresh_and_used_instances(game):
    original, other = load(game), load(game)
    root, actions = original.snapshot(), random_actions(original, 40)
    expected = trace(original, actions)
    for _ in ("fresh", "used"):
        other.restore(root)
        assert trace(other, actions) == expected


def test_a_score_wrap_pays_the_true_reward(montezuma):
    score_bytes = {19: 0x99, 20: 0x99, 21: 0x50}
    for address, digits in score_bytes.items():
        montezuma._ale.setRAM(address, digits)
    assert montezuma.step(NOOP)[0] == 999_950
    for address, digits in zip(score_bytes, (0, 0, 0x50), strict=True):
        montezuma._ale.setRAM(address, digits)
    assert montezuma.step(NOOP)[0] == 100


def test_pitfall_ends_when_its_clock_runs_out():
    pitfall = load("pitfall")
    pitfall.play([RIGHT] * 3)
    pitfall._ale.setRAM(88, 0)
    pitfall._ale.setRAM(89, 2)
    steps = next(step for step in range(100) if pitfall.step(NOOP)[1])
    assert 10 < steps <= 30
    assert not pitfall._ale.game_over()


@pytest.mark.parametrize("game", REFUSED_GAMES)
def test_games_that_misbehave_are_refused_with_the_reason(game):
    assert game in roms.get_all_rom_ids()
    with pytest.raises(InvalidInputError, match=f"{game}.*{REFUSED_GAMES[game]}"):
        load(game)


def test_bad_snapshots_never_reach_the_emulator(montezuma):
    good = montezuma.snapshot()
    for bad in (b"", good[:-2], good + b"x", load("pitfall").snapshot()):
        with pytest.raises(InvalidInputError, match="damaged or belongs to another"):
            montezuma.restore(bad)
    assert montezuma.snapshot() == good


@pytest.mark.parametrize("game", ["montezuma_revenge", "adventure", "enduro"])
def test_a_stored_frame_has_the_emulators_colours_and_greys(game):
    simulator = load(game)
    for action in random_actions(simulator, 30):
        simulator.step(action)
        stored = Picture.from_bytes(simulator.frame().to_bytes())
        assert np.array_equal(stored.rgb(), simulator.observation())
        assert np.array_equal(stored.grey(), simulator.grey())


@pytest.mark.parametrize(
    "spelling",
    [
        "montezuma_revenge",
        "MontezumaRevenge",
        "ALE/MontezumaRevenge-v5",
        "MontezumaRevenge-v4",
        "MontezumaRevengeNoFrameskip-v4",
        "MontezumaRevengeDeterministic-v4",
        " Montezuma's Revenge ",
        "montezuma-revenge",
    ],
)
def test_every_usual_spelling_names_the_game(spelling):
    assert find_environment(spelling, 4, 0, {}).name == "montezuma_revenge"


def test_an_unknown_name_gets_the_nearest_and_imports_nothing():
    with pytest.raises(InvalidInputError, match="did you mean 'montezuma_revenge'"):
        load("montezuma")
    with pytest.raises(InvalidInputError, match="Unknown environment"):
        load("this:CartPole-v1")
