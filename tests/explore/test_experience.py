import numpy as np
import pytest
import zstandard
from gymnasium import spaces

from goexplore.errors import InvalidInputError
from goexplore.simulators import make_simulator
from goexplore.simulators.names import find_environment
from goexplore_explore.experience import ENDED, Recorder, _numbers, observe, read_experience


def simulator_of(name):
    return make_simulator(find_environment(name, 4, 0, {}))


@pytest.mark.parametrize(
    ("name", "action", "shape"),
    [
        ("montezuma_revenge", 3, (42, 40)),
        ("NoisyTV-v0", 1, (28, 20)),
        ("Pendulum-v1", np.array([0.5], np.float32), (3,)),
        ("FrozenLake-v1", 1, (16,)),
        ("MiniGrid-Empty-5x5-v0", 1, (4 + 7 * 7 * 3,)),
    ],
)
def test_rollouts_arrive_as_they_were_seen(name, action, shape):
    simulator = simulator_of(name)
    recorder, seen = Recorder(simulator), []
    assert recorder.to_bytes() == b""
    for start, keys in [(7, [8, 9, None]), (5, []), (6, [2])]:
        simulator.reset(start)
        recorder.begin(start)
        seen.append([observe(simulator)])
        for key in keys:
            recorder.step(action, simulator.step(action)[0], key, False)
            seen[-1].append(observe(simulator))
            if key == 9:
                recorder.mark_find()

    first, second = read_experience(recorder.to_bytes(), simulator.traits.actions)
    assert (first.start, first.keys.tolist(), first.finds.tolist()) == (
        7,
        [8, 9, ENDED],
        [False, True, False],
    )
    assert (first.actions == action).all()
    assert first.observations.shape == (4, *shape)
    assert np.array_equal(first.observations, seen[0])
    assert np.array_equal(second.observations, seen[2])


def test_a_huge_category_becomes_binary_digits():
    [digits] = _numbers(spaces.Discrete(10**6), 5)
    assert digits.tolist() == [1, 0, 1] + [0] * 17


def test_damaged_experience_is_refused_or_read_but_never_crashes():
    simulator = simulator_of("CartPole-v1")
    recorder = Recorder(simulator)
    recorder.begin(2)
    recorder.step(1, 0, 3, False)
    plain = zstandard.decompress(recorder.to_bytes())
    refused = 0
    for place in range(len(plain)):
        damaged = plain[:place] + bytes([plain[place] ^ 3]) + plain[place + 1 :]
        try:
            [recording] = read_experience(zstandard.compress(damaged), simulator.traits.actions)
        except InvalidInputError:
            refused += 1
        else:
            assert recording.observations.shape == (2, 4)
    assert refused > 50
    with pytest.raises(InvalidInputError, match="malformed"):
        read_experience(b"junk", simulator.traits.actions)
