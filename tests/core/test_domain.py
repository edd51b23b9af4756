"""Domain cells, checked by writing into the real games' memory."""

import pytest

from goexplore.representations import make_representation
from goexplore.simulators import make_simulator
from goexplore.simulators.names import find_environment

LEVEL, INVENTORY, ROOMS_0_AND_1, ROOMS_4_AND_5, ROOMS_6_AND_7, ROOMS_14_AND_15 = 57, 65, 67, 69, 70, 74
ROOMS_16_AND_17, ROOMS_22_AND_23 = 75, 78
KEY_AND_RIGHT_DOOR, KEY_AND_LEFT_DOOR = {ROOMS_0_AND_1: 0x1A}, {ROOMS_0_AND_1: 0x16}


def domain(game):
    return make_representation("domain", {}, make_simulator(find_environment(game, 4, 0, {})))


@pytest.fixture(scope="module")
def cell_with():
    cells = domain("montezuma_revenge")

    def cell_with(memory):
        cells.simulator.reset(0)
        for address, value in memory.items():
            cells.simulator._ale.setRAM(address, value)
        return dict(zip(cells.feature_names, cells.features(), strict=True), key=cells.key())

    return cell_with


def test_equal_inventories_differ_by_the_keys_taken_and_doors_opened(cell_with):
    one_key = KEY_AND_RIGHT_DOOR | {INVENTORY: 2}
    histories = [{}, KEY_AND_RIGHT_DOOR, KEY_AND_LEFT_DOOR, one_key | {ROOMS_6_AND_7: 0x10}]
    histories += [one_key | {ROOMS_14_AND_15: 0x01}, one_key | {ROOMS_14_AND_15: 0x01, ROOMS_4_AND_5: 0x1B}]
    assert len({cell_with(memory)["key"] for memory in histories}) == len(histories)


def test_gems_and_swords_make_no_new_cell(cell_with):
    assert cell_with({ROOMS_22_AND_23: 0x10, INVENTORY: 0x20})["key"] == cell_with({})["key"]


def test_progress_rises_towards_the_exit_and_falls_when_keys_are_wasted(cell_with):
    route = [{}, {INVENTORY: 2}, KEY_AND_RIGHT_DOOR, KEY_AND_RIGHT_DOOR | {INVENTORY: 6}]
    route += [KEY_AND_RIGHT_DOOR | {ROOMS_16_AND_17: 0}, {LEVEL: 1}]
    progress = [cell_with(memory)["progress"] for memory in route]
    assert progress == sorted(set(progress))
    assert cell_with({ROOMS_0_AND_1: 0x12, ROOMS_4_AND_5: 0x1B, INVENTORY: 2})["progress"] < progress[2]


def test_pitfall_knows_a_death_long_before_the_life_is_taken():
    cells = domain("pitfall")
    simulator = cells.simulator
    left, lives = simulator.traits.actions.names.index("LEFT"), simulator.lives()
    keys = []
    while simulator.lives() == lives:
        simulator.step(left)
        keys.append(cells.key())
    assert None not in keys[:15]
    assert keys[-30:-1] == [None] * 29
