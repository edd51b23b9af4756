"""From exploring to a policy score, through the service."""

import subprocess
from statistics import fmean

import gymnasium
import pytest

from goexplore import Client
from goexplore.training_settings import EvaluationSettings, RobustifySettings
from goexplore_robustify.policy import Policy
from goexplore_robustify.worker import RobustifyWorker
from tests.robustify.learning import ONE_CORE
from tests.support.services import COMMAND, explored_run, goexplore, goexplore_json, serve, wait_for

# A ledge of 22 steps around a hole, with one reward at its end.
LEDGE = {"desc": ["S" + "F" * 11, *["H" * 11 + "F"] * 10, "H" * 11 + "G"], "is_slippery": False}
BUDGET = 20_000
PPO_ALONE = {"ppo": {"imitation_weight": 0}, "curriculum": {"free_play_share": 1}}


def explore_ledge(client):
    run = explored_run(client, "FrozenLake-v1", frames=20_000, env_options=LEDGE)
    assert run.best_score == 1
    return run


@pytest.fixture(scope="module")
def ledge(sqlite_server):
    with Client(sqlite_server.url) as client:
        return explore_ledge(client)


def queue_training(client, run, **settings):
    return client.robustify(RobustifySettings.parse({"demos": [{"run": run.id}]} | settings))


def finish(client, job):
    assert RobustifyWorker(client, "test", ONE_CORE).work(job.id)
    return client.job(job.id)


def test_the_backward_algorithm_solves_what_ppo_alone_cannot(sqlite_client, ledge):
    def policy_score(**settings):
        job = finish(sqlite_client, queue_training(sqlite_client, ledge, frames=BUDGET, **settings))
        assert (job.status, job.error) == ("finished", None)
        assert job.frames <= BUDGET
        evaluation = sqlite_client.evaluate(EvaluationSettings(policy=job.policy))
        return finish(sqlite_client, evaluation).mean, job.converged

    score, converged = policy_score()
    assert score >= 0.9
    assert converged
    assert policy_score(**PPO_ALONE) == (0, False)


def test_a_killed_workers_job_resumes_on_another(sqlite_server, sqlite_client, ledge):
    client = sqlite_client
    job = queue_training(client, ledge, stop_when_converged=False)
    arguments = [
        "worker",
        "robustify",
        "--url",
        sqlite_server.url,
        "--name=test",
        f"--job={job.id}",
        "--cores=2",
    ]
    with subprocess.Popen([*COMMAND, *arguments]) as worker:
        try:
            wait_for(lambda: len(client.metrics(job.id)) >= 2)
        finally:
            worker.kill()
    before = client.metrics(job.id)
    saved = client.find_policy(job.name).frames

    client.extend_job(job.id, client.job(job.id).frames + 3000)
    assert finish(client, job).status == "finished"
    after = client.metrics(job.id)
    kept = [point for point in before if point.frames <= saved]
    assert after[: len(kept)] == kept
    assert after[len(kept)].updates == kept[-1].updates + 1


def test_a_job_that_cannot_run_fails_with_its_cause(sqlite_client, ledge):
    job = finish(sqlite_client, queue_training(sqlite_client, ledge, device="cuda:63"))
    assert job.status == "failed"
    assert job.error.startswith("This machine has no device 'cuda:63'")


def test_the_commands_lead_from_a_run_to_a_policy_in_a_stock_environment(tmp_path):
    with serve(str(tmp_path / "goexplore.db")) as server, Client(server.url) as client:
        run = explore_ledge(client)
        trained = goexplore_json("robustify", run.name, "--frames", "40k", "--cores", 1, cwd=tmp_path)
        assert (trained["converged"], trained["demo_score"]) == (True, 1)
        assert 0 < trained["frames"] <= 40_000

    scored = goexplore_json("evaluate", trained["policy"], "--episodes", 21, "--cores", 1, cwd=tmp_path)
    assert scored["episodes"] == len(scored["scores"]) == 21
    assert scored["mean"] == pytest.approx(fmean(scored["scores"]))
    assert scored["mean"] > 0.8

    goexplore("download", trained["policy"], "-o", "ledge.safetensors", cwd=tmp_path)
    policy = Policy.load(tmp_path / "ledge.safetensors")
    env = gymnasium.make("FrozenLake-v1", **LEDGE)
    observation, ended = env.reset(seed=0)[0], False
    while not ended:
        observation, reward, terminated, truncated, _ = env.step(policy.act(observation, temperature=0))
        ended = terminated or truncated
    assert reward == 1
