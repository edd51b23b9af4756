"""Finding what bytes are for, in a made-up game whose memory is known."""

from random import Random

import pytest

from goexplore.representations.memory_roles import fit_layout
from goexplore.representations.traces import MAX_STEPS, Trace, TraceLog

ROLES = ("x", "y", "x_copy", "facing", "enemy", "noise", "clock", "room", "keys", "gates", "unused")


def play(at, state, length, random):
    state = dict(state)
    memory, rewards = [], []
    move = (0, 0)
    for step in range(41):
        ram = bytearray(128)
        for role, value in state.items():
            ram[at[role]] = value % 256
        memory.append(bytes(ram))
        if step == 40:
            return Trace(length, memory, rewards), state
        if step == 0 or random.random() < 0.1:
            move = random.choice([(3, 0), (-3, 0), (0, 2), (0, -2), (0, 0)])
        time = length + step
        state["room"] = (state["room"] + (state["x"] + move[0]) // 150) % 20
        state["x"] = (state["x"] + move[0]) % 150
        state["y"] = min(max(state["y"] + move[1], 10), 160)
        state |= {"x_copy": state["x"] + 7, "facing": 40 * (move[0] > 0), "noise": random.randrange(256)}
        state |= {"enemy": abs(time % 200 - 100), "clock": time // 50}
        rewards.append(100.0 * (random.random() < 0.002))
        state["keys"] ^= random.randrange(1, 4) if rewards[-1] else 0
        state["gates"] += random.random() < 0.004
    raise AssertionError


def made_up_game(seed):
    random = Random(seed)
    at = dict(zip(ROLES, random.sample(range(128), len(ROLES)), strict=True))
    starts, traces = [(dict.fromkeys(ROLES, 0) | {"x": 75, "y": 80}, 0)], []
    for _ in range(100):
        state, length = random.choice(starts[-8:])
        for _ in range(2):
            trace, end = play(at, state, length, random)
            traces.append(trace)
        starts.append((end, length + 40))
    return at, traces


@pytest.mark.parametrize("seed", range(5))
def test_each_byte_gets_its_role_wherever_it_lies(seed):
    at, traces = made_up_game(seed)
    layout = fit_layout(traces, None)
    assert dict(layout.position).keys() in ({at["x"], at["y"]}, {at["x_copy"], at["y"]})
    assert layout.area == [at["room"]]
    assert set(layout.context) == {at["keys"], at["gates"]}
    assert at["unused"] in layout.quiet
    assert not {at[role] for role in ("facing", "enemy", "noise", "clock")} & set(layout.quiet)


def test_the_same_evidence_causes_no_new_keys():
    _, traces = made_up_game(0)
    layout = fit_layout(traces, None)
    assert fit_layout(traces, layout) is layout


def test_an_area_byte_survives_traces_that_stay_in_one_room():
    at, traces = made_up_game(0)
    indoors = [trace for trace in traces if len({ram[at["room"]] for ram in trace.memory}) == 1]
    assert fit_layout(indoors, None).area == []
    assert fit_layout(indoors, fit_layout(traces, None)).area == [at["room"]]


def test_memory_that_ignores_the_player_gives_no_layout():
    memory = [bytes([abs(step - 60)] * 128) for step in range(121)]
    assert fit_layout([Trace(0, memory, [0.0] * 120)] * 10, None) is None


def test_the_log_keeps_only_the_latest_steps():
    log = TraceLog()
    for length in range(40):
        log.add(Trace(length, [], [0.0] * 1000))
    assert [trace.length for trace in log.traces] == list(range(40 - MAX_STEPS // 1000, 40))
