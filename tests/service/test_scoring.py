import numpy as np
import pytest

from goexplore.errors import InvalidInputError, NotFoundError
from goexplore.scoring import BONUS, Bonuses
from goexplore_service.archive import experience
from tests.support.services import explored_run, new_run


def packed(*pairs):
    return np.array(list(pairs), BONUS).tobytes()


def test_heuristics_are_listed_with_their_options(sqlite_client):
    listed = {info.name: info for info in sqlite_client.heuristics()}
    assert listed["rnd"].is_learned
    assert not listed["ucb"].is_learned
    assert "vae" in listed["forward-dynamics"].options["properties"]["features"]["enum"]
    assert all(info.summary for info in listed.values())


def test_a_weight_comes_with_its_parts(sqlite_client):
    options = {"uniform_share": 0}
    run = explored_run(sqlite_client, "MountainCar-v0", 600, heuristic="beb", heuristic_options=options)
    cells = list(sqlite_client.all_cells(run.id))
    bonuses = np.array([(not cell.is_episode_end) / (1 + cell.seen) for cell in cells])
    assert sqlite_client.weights(run.id).probabilities == pytest.approx(bonuses / bonuses.sum())
    page = sqlite_client.weights(run.id, offset=2, limit=3, parts=True)
    assert (page.total, page.parts["count"]) == (len(cells), [cell.seen for cell in cells[2:5]])
    one = sqlite_client.weight(run.id, 2)
    assert (one.probability, one.parts["bonus"]) == (page.probabilities[0], pytest.approx(bonuses[2]))
    with pytest.raises(NotFoundError):
        sqlite_client.weight(run.id, len(cells))


def test_exploring_needs_no_scorer_and_follows_bonuses_once_they_come(sqlite_client):
    run = explored_run(sqlite_client, "NoisyTV-v0", 600, heuristic="rnd")
    assert (run.status, run.bonus_updates) == ("finished", 0)
    assert sqlite_client.weight(run.id, 3).parts["learned"] is None
    keys = [int(cell.key, 16) for cell in sqlite_client.all_cells(run.id)]
    values = packed(*((key, 9 if key == keys[3] else 1) for key in keys), (12345, 99))
    sqlite_client.post_bonuses(run.id, Bonuses(run.key_version + 1, {"rnd": values}))
    sqlite_client.post_bonuses(run.id, Bonuses(run.key_version, {"icm": values}))
    assert sqlite_client.run(run.id).bonus_updates == 0
    sqlite_client.post_bonuses(run.id, Bonuses(run.key_version, {"rnd": values}))
    assert sqlite_client.run(run.id).bonus_updates == 1
    assert np.argmax(sqlite_client.weights(run.id).probabilities) == 3

    for bad in (packed((2, np.nan)), packed((2, -1)), packed((2, np.inf)), b"short"):
        with pytest.raises(InvalidInputError, match="bonus"):
            sqlite_client.post_bonuses(run.id, Bonuses(run.key_version, {"rnd": bad}))


@pytest.mark.parametrize(("heuristic", "is_sent"), [("ucb", False), ("ucb+rnd", True)])
def test_experience_is_sent_only_when_asked_for_and_goes_to_one_scorer(sqlite_client, heuristic, is_sent):
    run = explored_run(sqlite_client, "NoisyTV-v0", 200, heuristic=heuristic)
    assert run.needs_scorer == is_sent
    assert bool(sqlite_client.take_experience(run.id, "first").batches) == is_sent
    assert sqlite_client.take_experience(run.id, "first").batches == []
    assert sqlite_client.take_experience(run.id, "second").claim is None
    sqlite_client.release_experience(run.id, "first")
    assert sqlite_client.take_experience(run.id, "second").claim


def test_a_silent_scorer_loses_its_claim_and_the_oldest_experience(monkeypatch):
    monkeypatch.setattr(experience, "CLAIM_SECONDS", 0)
    monkeypatch.setattr(experience, "MAX_BYTES", 100)
    buffer = experience.ExperienceBuffer()
    assert buffer.claim("dead") != buffer.claim("next") is not None
    for number in range(50):
        buffer.add(bytes([number]))
    assert buffer.take()[0] == bytes([50 - experience.MAX_BATCHES])
    buffer.add(bytes(100))
    assert buffer.take() == [bytes(100)]


def test_an_unsuitable_heuristic_is_refused_at_creation_and_on_a_change(sqlite_client):
    with pytest.raises(InvalidInputError, match="needs picture"):
        new_run(sqlite_client, "CartPole-v1", heuristic="cts")
    run = new_run(sqlite_client, "CartPole-v1", heuristic="ucb", frames=1)
    with pytest.raises(InvalidInputError, match="needs picture"):
        sqlite_client.change_run(run.id, heuristic="pixelcnn")
    assert sqlite_client.run(run.id).settings.heuristic == "ucb"


def test_a_model_must_be_safetensors(sqlite_client):
    run = new_run(sqlite_client, "CartPole-v1", frames=1)
    with pytest.raises(InvalidInputError, match="safetensors"):
        sqlite_client.save_bonus_model(run.id, "rnd", b"\x80\x04junk")
    assert sqlite_client.bonus_model(run.id, "rnd") is None
