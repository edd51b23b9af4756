"""Trajectories on their way out to Minari, and in from files."""

import json

import minari
import numpy as np
import pytest

from goexplore.action_files import ActionFile, interpret, read_action_file
from goexplore.environment import ContinuousActions, DiscreteActions
from goexplore.errors import InvalidInputError
from goexplore.exports import write_csv, write_json
from goexplore.imports import import_actions
from goexplore.minari_export import write_minari
from goexplore_explore.worker import explore
from tests.support.services import explored_run, goexplore, goexplore_json, new_run

PONG = DiscreteActions(names=["NOOP", "FIRE", "RIGHT", "LEFT"], codes=[0, 1, 3, 4])
PLANE = ContinuousActions(shape=(2,), low=[-1, -1], high=[1, 1])
LAKE = {"env": "FrozenLake", "env_options": {"is_slippery": False}}
TO_THE_GOAL = [1, 1, 2, 1, 2, 2]


def read(tmp_path, text, space, **options):
    path = tmp_path / "actions.txt"
    path.write_bytes(text.encode())
    return interpret(read_action_file(path).actions, space, **options)


@pytest.mark.parametrize(
    "text",
    [
        "[3, 0, 4]",
        '{"actions": ["right", "NOOP", 4.0]}',
        "3 0 4",
        "3,0,\n4",
        "\ufeff3\r\n\r\n# wait\r\n0\r\n4\r\n",
        "3.000000000000000000e+00\n0\n4",
        "step,action,action_name\n0,3,RIGHT\n1,0,NOOP\n2,4,LEFT\n",
        'My demo\n\n"Action" ; Step\n3;0\n;\n0;1\n4;2\n',
        "step,action\n0,3\n#N/A,0\n2,4",
        "time\taction name\n0\tRight\n1\tNoop\n2\tLeft",
    ],
)
def test_discrete_actions_are_read_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, text, PONG) == [2, 0, 3]


def test_a_rom_names_the_environment(tmp_path):
    (path := tmp_path / "a.json").write_text('{"rom": "pong", "frame_skip": 4, "actions": [0], "score": 0}')
    assert read_action_file(path).env == "pong"


@pytest.mark.parametrize(
    "text",
    [
        "[[0.5, -1], [0, 0.25]]",
        "0.5 \N{MINUS SIGN}1\n0 .25",
        "step;action_0;action_1\n0;0,5;-1\n1;0;0,25",
        "action_1,action_0\n-1,0.5\n0.25,0",
    ],
)
def test_continuous_actions_are_read_however_they_were_saved(tmp_path, text):
    assert np.array(read(tmp_path, text, PLANE)).tolist() == [[0.5, -1], [0, 0.25]]


def test_arrays_and_positions(tmp_path):
    np.save(tmp_path / "actions.npy", [2, 0, 3])
    assert interpret(read_action_file(tmp_path / "actions.npy").actions, PONG, by_position=True) == [2, 0, 3]


@pytest.mark.parametrize(
    ("text", "space", "message"),
    [
        ("", PONG, "no actions"),
        ("[1, 2", PONG, "cannot be read"),
        ('{"moves": [1]}', PONG, "actions: Field required"),
        ("0 2", PONG, r"Action 2 is '2'.* 3 \(RIGHT\).*--positions"),
        ("0,3\n1,4", PONG, "several columns"),
        ("step,action\n0,3\n1", PONG, "does not match the header"),
        ("[[0, 2]]", PLANE, "Action 1 .* must be 2 number"),
        ("0 0\nnan 0", PLANE, "Action 2"),
    ],
)
def test_bad_files_get_one_sentence(tmp_path, text, space, message):
    with pytest.raises(InvalidInputError, match=message):
        read(tmp_path, text, space)


@pytest.mark.parametrize(("env", "write"), [("qbert", write_json), ("MountainCarContinuous", write_csv)])
def test_an_export_imports_to_the_same_cell(sqlite_client, tmp_path, env, write):
    client = sqlite_client
    source = explored_run(client, env, frames=800)
    longest = client.cells(source.id, sort="length", limit=1).cells[0]
    write(client, source, longest.id, tmp_path / "actions")
    run = new_run(client, env)
    result = import_actions(client, run, read_action_file(tmp_path / "actions"))
    assert (result.score, result.steps) == (longest.score, longest.length)
    assert result.added == client.run(run.id).cells - 1 > 1
    assert client.verify(run.id).failed == 0


def test_exploring_goes_on_from_imported_cells(sqlite_client):
    client = sqlite_client
    run = new_run(client, **LAKE, frames=2000)
    result = import_actions(client, run, ActionFile(actions=[*TO_THE_GOAL, 0]))
    assert result == (1.0, 6, 1, 6, 0)
    assert (client.run(run.id).best_episode_score, client.run(run.id).frames) == (1, 0)
    explore(client, run.id)
    assert any(cell.chosen for cell in client.all_cells(run.id, ["found_at=0", "length>0"]))
    assert client.verify(run.id).failed == 0


@pytest.mark.parametrize(
    ("claim", "message"),
    [({"env": "Taxi"}, "environment 'Taxi"), ({"seed": 5}, "seed 5"), ({"score": 7}, "score 1 here")],
)
def test_actions_from_somewhere_else_change_nothing(sqlite_client, claim, message):
    run = new_run(sqlite_client, **LAKE)
    with pytest.raises(InvalidInputError, match=message):
        import_actions(sqlite_client, run, ActionFile(actions=TO_THE_GOAL, **claim))
    assert sqlite_client.run(run.id).cells == 1


@pytest.mark.parametrize("env", ["MountainCarContinuous", "MiniGrid-Empty-5x5", "Blackjack-v1", "breakout"])
def test_minari_loads_a_dataset_that_its_own_environment_replays(sqlite_client, tmp_path, monkeypatch, env):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.setattr("goexplore.minari_export._STEPS_AT_ONCE", 7)
    run = explored_run(sqlite_client, env, frames=600, seed=4)
    longest = sqlite_client.cells(run.id, sort="length", limit=1).cells[0]
    write_minari(sqlite_client, run, longest.id, tmp_path / "best-v0", top=2)

    dataset = minari.load_dataset("best-v0")
    episode, stock = dataset[0], dataset.recover_environment()
    assert dataset.total_episodes == min(2, run.cells - 1)
    assert (len(episode), episode.rewards.sum()) == (longest.length, pytest.approx(longest.score))
    assert (episode.terminations | episode.truncations).tolist() == [False] * (len(episode) - 1) + [True]
    (metadata,) = dataset.storage.get_episode_metadata([0])
    stock.reset(seed=int(metadata["seed"]))
    observation, _, terminated, *_ = [stock.step(action) for action in episode.actions][-1]
    assert terminated == episode.terminations[-1]
    stored = episode.observations
    if isinstance(stored, dict):
        np.testing.assert_equal({name: column[-1] for name, column in stored.items()}, observation)
    else:
        last = tuple(column[-1] for column in stored) if isinstance(stored, tuple) else stored[-1]
        np.testing.assert_equal(last, observation)
    with pytest.raises(InvalidInputError, match="exists already"):
        write_minari(sqlite_client, run, longest.id, tmp_path / "best-v0")


def test_the_import_command_makes_a_run_or_nothing(sqlite_client, tmp_path):
    path = tmp_path / "lake-demo.json"
    path.write_text(json.dumps(LAKE | {"actions": [1, 9]}))
    assert "Action 2 is 9" in goexplore("import", path, "--url", sqlite_client.url, check=False).stderr
    assert "lake-demo" not in [run.name for run in sqlite_client.runs()]
    path.write_text(json.dumps(LAKE | {"actions": TO_THE_GOAL}))
    assert goexplore_json("import", path, "--url", sqlite_client.url)["score"] == 1
    assert sqlite_client.trajectory(sqlite_client.find_run("lake-demo").id).actions == TO_THE_GOAL
