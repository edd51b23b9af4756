from types import SimpleNamespace

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, settings
from hypothesis import strategies as st

from goexplore.environment import Environment
from goexplore.errors import InvalidInputError
from goexplore.representations import make_representation
from goexplore.simulators import make_simulator
from goexplore.simulators.names import find_environment


def grid_over(space, **options):
    """A function from an observation to its key and features."""
    simulator = SimpleNamespace(
        environment=Environment(family="gymnasium", name="Own-v0"), observation_space=space, env=None
    )
    grid = make_representation("grid", options, simulator)

    def cell(observation):
        simulator.observation = lambda: observation
        assert len(grid.features()) == len(grid.feature_names)
        return grid.key(), list(grid.features())

    return cell


def test_bounded_ranges_are_cut_into_equal_bins():
    cell = grid_over(spaces.Box(np.float32([0, -1]), np.float32([8, 1])), bins=4)
    assert cell([0, -1])[1] == [0, 0]
    assert cell([3.9, 0.1])[1] == [1, 2]
    assert cell([8, 5])[1] == [3, 3]
    assert cell([2.1, 0.4]) == cell([3.9, 0.1])


@settings(derandomize=True, deadline=None)
@given(st.floats(width=32, allow_nan=False, allow_infinity=False), st.sampled_from([np.inf, 3.4e38]))
def test_unbounded_bins_keep_order_and_never_run_out(value, limit):
    cell = grid_over(spaces.Box(-limit, limit, (1,), np.float32))
    assert cell([value])[1] < cell([value + 1 + abs(value)])[1]
    assert cell([np.nan]) == cell([np.inf])


def test_more_dimensions_get_fewer_bins():
    tops = [grid_over(spaces.Box(0, 1, (size,)))(np.ones(size))[1][0] + 1 for size in (2, 4, 6, 30)]
    assert tops == [32, 8, 4, 2]


def test_nested_observations_keep_whole_numbers_and_drop_text():
    space = spaces.Dict(
        a=spaces.Tuple([spaces.Discrete(900), spaces.MultiBinary(1)]),
        b=spaces.Box(0, 99, (1,), int),
        note=spaces.Text(5),
    )
    cell = grid_over(space)
    assert cell({"a": (777, [1]), "b": [42], "note": "x"})[1] == [777, 1, 42]
    assert cell({"a": (1, [1]), "b": [2], "note": "x"}) == cell({"a": (1, [1]), "b": [2], "note": "y"})


def test_a_picture_inside_an_observation_is_shrunk():
    cell = grid_over(spaces.Dict(view=spaces.Box(0, 255, (60, 60, 3), np.uint8)))
    black = np.zeros((60, 60, 3), np.uint8)
    speck, block = black.copy(), black.copy()
    speck[0, 0], block[50:, 50:] = 255, 255
    assert cell({"view": black})[0] == cell({"view": speck})[0] != cell({"view": block})[0]


def test_dimensions_choose_what_counts():
    cell = grid_over(spaces.MultiDiscrete([9, 9, 9]), dimensions=[2, 0])
    assert cell([1, 2, 3]) == cell([1, 8, 3])
    assert cell([1, 2, 3])[1] == [3, 1]
    with pytest.raises(InvalidInputError, match="dimensions 0 to 0"):
        grid_over(spaces.Discrete(2), dimensions=[1])


def test_observations_without_numbers_are_refused():
    with pytest.raises(InvalidInputError, match="cell function"):
        grid_over(spaces.Text(5))


@pytest.mark.parametrize(
    ("name", "options", "action", "place"),
    [("FrozenLake", {"is_slippery": False}, 2, (1, 0)), ("CliffWalking", {}, 0, (0, 2))],
)
def test_toy_text_positions_are_unpacked(name, options, action, place):
    simulator = make_simulator(find_environment(name, 1, 0, options))
    simulator.step(action)
    assert make_representation("grid", {}, simulator).features() == place
