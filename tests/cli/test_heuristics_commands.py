import subprocess
from pathlib import Path

import pytest
from PIL import Image

from goexplore.errors import ConflictError, InvalidInputError
from goexplore.heuristics import HEURISTICS
from goexplore.heuristics.testing import check_heuristic
from goexplore.registry import load_plugins
from goexplore_cli.comparing import Estimate, create_runs
from tests.support.services import COMMAND, goexplore_json, wait_for

EXAMPLE = Path(__file__).parents[2] / "examples" / "short_routes_heuristic.py"


def test_the_example_plug_in_keeps_the_contract_and_is_listed(monkeypatch):
    monkeypatch.setattr(HEURISTICS, "_targets", dict(HEURISTICS._targets))
    load_plugins([str(EXAMPLE)])
    check_heuristic("short-routes")
    listed = {entry["name"]: entry for entry in goexplore_json("heuristics", "--plugin", EXAMPLE)}
    assert "patience" in listed["short-routes"]["options"]["properties"]
    assert "Burda" in listed["rnd"]["paper"]


def test_run_starts_a_scorer_whose_model_is_saved_on_ctrl_c(sqlite_client):
    arguments = ["run", "montezuma_revenge", "--name=scored", "--heuristic=simhash", "--workers=1"]
    with subprocess.Popen([*COMMAND, *arguments, "--url", sqlite_client.url]) as command:
        try:
            run = wait_for(lambda: next((run for run in sqlite_client.runs() if run.name == "scored"), None))
            wait_for(lambda: sqlite_client.run(run.id).bonus_updates > 1)
        finally:
            command.terminate()
    assert sqlite_client.bonus_model(run.id, "simhash")
    sqlite_client.delete_run(run.id)


def test_compare_gives_grouped_runs_a_table_and_a_plot(tmp_path, sqlite_client):
    result = goexplore_json(
        *("compare", "noisytv", "--heuristics", "UCB, beb+uniform,", "--seeds", 2, "--frames", "0.5k"),
        *("--set", "heuristic_options.ucb.c=0.5", "--workers", 1, "--url", sqlite_client.url),
        cwd=tmp_path,
    )
    runs = {run.name: run for run in sqlite_client.runs() if run.settings.group == result["group"]}
    assert [run.frames for run in runs.values()] == [500] * 4
    ucb, mix = result["heuristics"]
    assert (ucb["name"], mix["name"]) == ("ucb", "beb:1+uniform:1")
    assert [(runs[n].settings.seed, runs[n].settings.heuristic_options["c"]) for n in ucb["runs"]] == [
        (0, 0.5),
        (1, 0.5),
    ]
    assert ucb["cells"]["mean"] == sum(runs[name].cells for name in ucb["runs"]) / 2
    assert Image.open(tmp_path / result["plot"]).width > 500

    settings = {"env": "noisytv", "frames": 500, "heuristic_options": {"ucb": {"c": 0.5}}}
    assert [run.name for run in create_runs(sqlite_client, settings, ["ucb"], 2)] == ucb["runs"]
    with pytest.raises(ConflictError, match="past 100 frames"):
        create_runs(sqlite_client, settings | {"frames": 100, "group": result["group"]}, ["ucb"], 2)


@pytest.mark.parametrize(
    ("settings", "names", "message"),
    [
        ({"frames": None}, ["ucb"], "needs a budget"),
        ({}, ["ucb", "rdn"], "did you mean 'rnd'"),
        ({}, ["ucb", "cts"], "needs picture"),
        ({"heuristic_options": {"c": 1}}, ["ucb"], "whose option"),
        ({"heuristic_options": {"rnd": {}}}, ["ucb"], "compared heuristic"),
        ({"name": "one"}, ["ucb"], "leave that setting out"),
    ],
)
def test_a_bad_comparison_leaves_no_runs_behind(sqlite_client, settings, names, message):
    with pytest.raises(InvalidInputError, match=message):
        create_runs(sqlite_client, {"env": "CartPole-v1", "frames": 10, "group": "bad"} | settings, names, 1)
    assert not [run for run in sqlite_client.runs() if run.settings.group == "bad"]


def test_an_interval_is_students():
    assert Estimate.of([1, 2, 3]) == pytest.approx((2, 4.303 / 3**0.5), abs=1e-3)
    assert str(Estimate.of([1200.0])) == "1,200"
