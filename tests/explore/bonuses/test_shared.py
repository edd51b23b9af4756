import numpy as np
import pytest
import torch

from goexplore.environment import ContinuousActions
from goexplore.errors import InvalidInputError
from goexplore.heuristics import HEURISTICS, make_heuristic
from goexplore_explore.bonuses import replay, saving
from goexplore_explore.bonuses.adam import Adam
from goexplore_explore.bonuses.saving import load, save
from goexplore_explore.experience import ENDED
from tests.explore.bonuses.worlds import NEW, OLD, Rooms, make_bonus, recording, scores

LEARNED = [name for name in HEURISTICS.names() if make_heuristic(name, {}).wants_experience]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", LEARNED)
def test_scoring_changes_nothing_and_a_saved_model_carries_on(name, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    with torch.device(device):
        world = Rooms(name, pictures=True)
        world.visit(OLD, NEW, rounds=2)
        saved = save(world.bonus)
        with torch.no_grad():
            world.bonus.measure(np.arange(6))
        assert save(world.bonus) == saved

        resumed = Rooms(name, pictures=True, seed=1)
        load(resumed.bonus, saved)
        assert save(resumed.bonus) == saved
        assert resumed.score(OLD) == world.score(OLD)
        resumed.visit(OLD)
        assert resumed.score(OLD) >= 0


def test_a_model_that_would_be_too_large_keeps_its_latest_cells(monkeypatch):
    monkeypatch.setattr(saving, "MAX_MODEL_BYTES", 4000)
    bonus, resumed = make_bonus("dora", (1,)), make_bonus("dora", (1,))
    bonus.observe([recording(2, np.arange(3, 1000))])
    bonus.observe([recording(2, [3])])
    load(resumed, saved := save(bonus))
    assert len(saved) < 4000
    assert scores(resumed, [2]) == scores(bonus, [2])


def test_our_adam_takes_the_steps_of_torchs():
    ours, theirs = (torch.nn.Parameter(torch.arange(6.0).reshape(2, 3)) for _ in range(2))
    optimiser, reference = Adam([ours]), torch.optim.Adam([theirs], lr=0.1)
    for _ in range(5):
        optimiser.step(ours.sin().sum(), 0.1)
        reference.zero_grad()
        theirs.sin().sum().backward()
        reference.step()
    assert torch.allclose(ours, theirs)


def test_a_refit_forgets_cells_and_keeps_the_model():
    world = Rooms("rnd")
    world.visit(OLD)
    world.bonus.use_keys(1)
    world.visit(NEW)
    assert world.keys(OLD) == []
    assert world.bonus.optimiser.steps[0] == 2


def test_a_model_of_another_shape_is_refused():
    for data in (save(make_bonus("rnd", (3,))), b"junk"):
        with pytest.raises(InvalidInputError, match="does not fit"):
            load(make_bonus("rnd", (4,)), data)


@pytest.mark.parametrize("name", LEARNED)
def test_instant_deaths_and_unchanging_observations_leave_bonuses_finite(name):
    kind = HEURISTICS[name]
    shape, dtype = ((2, 2), np.uint8) if kind.needs_pictures else ((1,), np.float32)
    pushes = ContinuousActions(shape=(2,), low=[-2, 0], high=[2, 0])
    bonus = make_bonus(name, shape) if kind.needs_discrete_actions else make_bonus(name, shape, pushes)
    for keys in ([ENDED], [3], [2] * 300):
        actions = None if kind.needs_discrete_actions else np.zeros((len(keys), 2), np.float32)
        bonus.observe([recording(2, keys, np.zeros((len(keys), *shape), dtype), actions)])
        assert not any(np.isinf(values).any() or (values < 0).any() for values in bonus.columns().values())
    assert scores(bonus, [2]) >= 0


def test_memory_is_bounded_and_forgets_the_cells_unseen_for_longest():
    bonus = make_bonus("simhash", (2048,), memory_mb=1)
    for first in range(100, 400, 30):
        bonus.observe([recording(2, np.arange(first, first + 30), np.ones((30, 2048), np.float32))])
    assert bonus.cells.states.nbytes <= 2**20
    assert {2, *range(340, 400)} <= set(bonus.cells.keys) <= {2, *range(310, 400)}
    assert bonus.visits[bonus.cells.slots([2, 399])].tolist() == [10, 1]


def test_every_cell_is_rescored_in_time_however_few_fit_in_a_round():
    world = Rooms("rnd")
    world.bonus.rescored = 4
    world.visit(OLD, rounds=3)
    world.visit(NEW, rounds=8)
    assert world.bonus.measured_in[:12].min() > 3


def test_no_transition_spans_a_restore_even_when_the_replay_wraps(monkeypatch):
    monkeypatch.setattr(replay, "CAPACITY", 16)
    bonus = make_bonus("forward-dynamics", (1,))
    bonus.observe([recording(2, [2, 2], np.array([[-1], [0]], np.float32), finds=[0, 1])])
    for steps in [*range(1, 9), 40]:
        counting = np.arange(1, steps + 1)
        seen = np.arange(steps + 1, dtype=np.float32)[:, None]
        bonus.observe([recording(2, 10 + counting, seen, counting % 2)] * 2)
    rows = bonus.replay.rows(steps_left=1)
    frames = bonus.replay.frames(rows[:, None] + [-1, 0, 1])[..., 0]
    assert (np.diff(frames) == 1).all()
    assert (bonus.replay.actions(rows) == frames[:, 2] % 2).all()
