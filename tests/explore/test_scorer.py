import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy
import torch

from goexplore import Client
from goexplore.errors import InvalidInputError
from goexplore.heuristics import HEURISTICS, LearnedHeuristic
from goexplore.noisy_tv import TV_ROOM
from goexplore_explore.bonuses import Bonus
from goexplore_explore.bonuses.devices import use_device
from goexplore_explore.lockstep import explore_in_lockstep
from goexplore_explore.scorer import Scorer, score
from goexplore_explore.worker import explore
from tests.support.services import explored_run, new_run, serve, wait_for

TV = {"env": "NoisyTV-v0", "preset": "paper", "lease_steps": 500, "rollout": {"steps": 25, "repeat": 0.5}}


def learned(client, run):
    return np.array(client.weights(run.id, parts=True).parts["learned"], float)


def frames_counted(client, run):
    return safetensors.numpy.load(client.bonus_model(run.id, "gmm"))["model.mixture.seen"]


def extend(client, run, frames):
    client.change_run(run.id, frames=client.run(run.id).frames + frames)
    explore(client, run.id)


def test_a_model_and_its_bonuses_outlive_the_scorer_and_the_service(database):
    with serve(database) as server, Client(server.url) as client:
        run = explore_in_lockstep(client, new_run(client, heuristic="gmm", frames=1000, **TV).id)
        before, counted = learned(client, run), frames_counted(client, run)
        assert run.bonus_updates > 1
        assert counted >= 1000
        assert (before[1:] > 0).all()
    with serve(database) as server, Client(server.url) as client:
        assert np.isnan(learned(client, run)).all()
        client.change_run(run.id, frames=1025)
        explore_in_lockstep(client, run.id)
        assert counted < frames_counted(client, run) < counted + 100
        assert (learned(client, run)[1 : len(before)] > 0).all()
        client.delete_run(run.id)


def test_a_scorer_posts_everything_again_to_a_service_that_has_restarted(sqlite_server, sqlite_client):
    client = sqlite_client
    run = explored_run(client, heuristic="dora", frames=1000, **TV)
    scorer = Scorer(client, run.id, "scorer")
    assert scorer.take_turn(run)
    known = ~np.isnan(learned(client, run))
    scorer._bonuses["dora"].rescored = 4
    del sqlite_server.context.runs._archives[run.id]  # memory is rebuilt from the database
    extend(client, run, 5)
    assert scorer.take_turn(run)
    assert not np.isnan(learned(client, run)[: len(known)][known]).any()


def test_a_worker_follows_a_live_change_of_heuristic(sqlite_client):
    client, stop = sqlite_client, threading.Event()
    run = new_run(client, heuristic="ucb", **TV)
    with ThreadPoolExecutor(2) as pool:
        workers = [pool.submit(work, client, run.id, "worker", stop) for work in (explore, score)]
        try:
            wait_for(lambda: client.run(run.id).frames)
            assert client.run(run.id).bonus_updates == 0
            for name in ("simhash", "gmm"):
                client.change_run(run.id, heuristic=name)
                wait_for(lambda: not np.isnan(learned(client, run)).all())
        finally:
            stop.set()
    for worker in workers:
        worker.result()
    assert client.bonus_model(run.id, "simhash")
    assert frames_counted(client, run) > 0
    client.delete_run(run.id)


def test_a_model_that_no_longer_fits_its_options_starts_afresh(sqlite_client):
    run = explore_in_lockstep(sqlite_client, new_run(sqlite_client, heuristic="gmm", frames=400, **TV).id)
    sqlite_client.change_run(run.id, frames=500, heuristic_options={"components": 2})
    explore_in_lockstep(sqlite_client, run.id)
    assert 100 <= frames_counted(sqlite_client, run) < 200


def test_lockstep_repeats_exactly_on_vectors_and_continuous_actions(sqlite_client):
    def archive():
        run = new_run(sqlite_client, "Pendulum-v1", heuristic="icm+agent57", frames=600)
        assert explore_in_lockstep(sqlite_client, run.id).bonus_updates > 2
        return list(sqlite_client.all_cells(run.id)), sqlite_client.bonus_model(run.id, "icm")

    assert archive() == archive()


@pytest.mark.parametrize(("name", "is_trapped"), [("forward-dynamics", True), ("dora", False)])
def test_the_noisy_tv_traps_those_that_chase_surprise(sqlite_client, name, is_trapped):
    run = explore_in_lockstep(sqlite_client, new_run(sqlite_client, heuristic=name, frames=10_000, **TV).id)
    chances = sqlite_client.weights(run.id).probabilities
    by_the_tv = [chances[cell.id] for cell in sqlite_client.all_cells(run.id, [f"room={TV_ROOM}"])]
    pull = np.mean(by_the_tv) / np.mean(chances)
    assert pull > 1.5 if is_trapped else pull < 0.5


class Brightness(Bonus):
    def build(self):
        pass

    def learn(self, rollouts):
        pass

    def measure(self, slots):
        return self.cells.states[slots, 1].max(axis=1)


def test_a_plug_in_brings_its_own_bonus_and_a_broken_one_harms_no_other_run(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(HEURISTICS, "_targets", dict(HEURISTICS._targets))

    class Broken(LearnedHeuristic):
        name = "broken"
        learner = "no_such_module:Bonus"

    class Bright(LearnedHeuristic):
        name = "bright"
        learner = Brightness

    stop = threading.Event()
    with serve(str(tmp_path / "runs.db")) as server, Client(server.url) as client:
        for name in ("broken", "bright"):
            run = new_run(client, frames=200, **TV)
            client.change_run(run.id, heuristic=name)
            explore(client, run.id)
            client.change_run(run.id, frames=400)
        with ThreadPoolExecutor(1) as pool:
            worker = pool.submit(score, client, stop=stop)
            try:
                wait_for(lambda: worker.done() or client.run(run.id).bonus_updates)
            finally:
                stop.set()
        worker.result()
        assert set(learned(client, run)) == {255}
    assert "no_such_module" in caplog.text


def test_a_missing_device_is_named():
    with pytest.raises(InvalidInputError, match="no device 'cuda:99'"):
        use_device("cuda:99")
    assert torch.zeros(1).device.type == "cpu"
