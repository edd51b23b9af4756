"""Real workers on real games, through the service."""

import io
import threading

import numpy as np
import pytest
from ale_py import ALEInterface, ALEState, roms
from PIL import Image

from goexplore import Client
from goexplore.compression import Compressor
from goexplore_explore.worker import explore
from goexplore_service.storage import tables
from tests.support.services import explored_run, new_run, serve, wait_for

GAMES = """adventure berzerk bowling boxing breakout centipede chopper_command freeway frostbite gravitar hero
montezuma_revenge ms_pacman pitfall pitfall2 private_eye qbert skiing solaris tetris venture""".split()  # noqa: SIM905


def play_on_stock_ale(trajectory):
    ale = ALEInterface()
    ale.setInt("frame_skip", trajectory.frame_skip)
    ale.setFloat("repeat_action_probability", 0)
    ale.loadROM(roms.get_rom_path(trajectory.rom))
    return sum(ale.act(action) for action in trajectory.actions), ale


@pytest.mark.parametrize("game", GAMES)
def test_every_cell_verifies_and_the_best_replays_on_stock_ale(sqlite_client, game):
    run = explored_run(sqlite_client, game, frames=4000)
    assert (run.frames, run.status) == (4000, "finished")
    assert run.cells > 1
    assert sqlite_client.verify(run.id).model_dump() == {"checked": run.cells, "failed": 0, "failures": {}}

    trajectory = sqlite_client.trajectory(run.id)
    score, ale = play_on_stock_ale(trajectory)
    assert score == trajectory.score
    served = Image.open(io.BytesIO(sqlite_client.frame_png(run.id, run.best_cell))).convert("RGB")
    assert np.array_equal(served, ale.getScreenRGB())
    memory = ale.getRAM()
    ale.restoreState(ALEState(sqlite_client.snapshot(run.id, run.best_cell)))
    assert np.array_equal(ale.getRAM(), memory)


@pytest.mark.parametrize("env", ["MountainCarContinuous-v0", "Taxi", "LunarLander"])
def test_gymnasium_cells_verify(client, env):
    run = explored_run(client, env, frames=600)
    assert run.cells > 3
    assert client.verify(run.id).failed == 0


@pytest.mark.parametrize("fault", ["action", "snapshot byte", "other snapshot", "score"])
def test_verify_fails_when_stored_data_is_altered(server, client, fault):
    run = explored_run(client, cells="domain", frames=2000)
    compressor = Compressor(client.root(run.id).snapshot, "snapshot")
    packed = compressor.pack(client.snapshot(run.id, 2))
    with server.context.runs.archive(run.id).store() as store:
        row, _ = store.cells([2])[2]
        actions = store.segments([row.segment])[row.segment].actions
    table, row_id, values = {
        "action": (tables.segments, row.segment, {"actions": bytes([actions[0] ^ 1]) + actions[1:]}),
        "snapshot byte": (tables.cell_blobs, 2, {"snapshot": packed[:-1] + bytes([packed[-1] ^ 1])}),
        "other snapshot": (tables.cell_blobs, 2, {"snapshot": compressor.pack(client.snapshot(run.id, 1))}),
        "score": (tables.cells, 2, {"score": 50}),
    }[fault]
    with server.context.database.write() as connection:
        connection.execute(table.update().filter_by(run_id=run.id, id=row_id), values)

    result = client.verify(run.id)
    assert fault.removeprefix("other ").removesuffix(" byte") in result.failures[2]
    assert 0 < result.failed < result.checked


@pytest.mark.parametrize("settings", [{}, {"preset": "paper", "cells": "domain"}])
def test_one_worker_and_one_seed_give_one_archive(client, settings):
    def archive(seed):
        run = explored_run(client, frames=8000, seed=seed, **settings)
        return [(cell, client.route(run.id, cell.id)) for cell in client.all_cells(run.id)]

    first = archive(seed=1)
    assert archive(seed=1) == first
    assert archive(seed=2) != first


def test_a_game_that_never_ends_is_capped(sqlite_client):
    run = explored_run(sqlite_client, "pong", frames=2000, max_episode_frames=100)
    cells = list(sqlite_client.all_cells(run.id))
    assert [cell.is_episode_end for cell in cells if cell.length >= 25] == [True]
    assert sqlite_client.verify(run.id).failed == 0


def test_a_cell_that_cannot_be_restored_is_set_aside(sqlite_server, sqlite_client):
    run = explored_run(sqlite_client, cells="domain", preset="paper", frames=1000)
    with sqlite_server.context.database.write() as connection:
        connection.execute(tables.cell_blobs.update().filter_by(run_id=run.id, id=1), {"snapshot": b"rot"})
    sqlite_client.change_run(run.id, frames=1004)
    sqlite_client.explore_from(run.id, 1)
    explore(sqlite_client, run.id)
    assert sqlite_client.cell(run.id, 1).state == "set aside"


def test_idle_workers_take_up_several_runs_at_once(database):
    stop = threading.Event()
    with serve(database) as server, Client(server.url) as client:
        workers = [threading.Thread(target=explore, args=(client, None, name, stop)) for name in "ab"]
        for worker in workers:
            worker.start()
        try:
            runs = [new_run(client, game, frames=3000) for game in ("pitfall", "venture", "pong")]
            wait_for(lambda: all(run.status == "finished" for run in client.runs()))
        finally:
            stop.set()
            for worker in workers:
                worker.join()
        assert [(client.run(run.id).frames, client.verify(run.id).failed) for run in runs] == [(3000, 0)] * 3
