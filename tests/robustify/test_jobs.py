"""Jobs through the service, on both databases. Where timing matters, the test plays the worker."""

import secrets

import pytest

from goexplore import Client
from goexplore.errors import ConflictError, InvalidInputError, NotFoundError
from goexplore.job_protocol import Checkpoint, ClaimRequest, Heartbeat, Played
from goexplore.jobs import TrainingPoint
from goexplore.training_settings import EvaluationSettings, RobustifySettings
from goexplore_robustify.ppo import DIAGNOSTICS
from goexplore_service.jobs import queue
from tests.support.services import explored_run, new_run

NO_ICE = {"is_slippery": False}


@pytest.fixture(scope="module")
def lake(server):
    with Client(server.url) as client:
        return explored_run(client, "FrozenLake-v1", frames=4000, env_options=NO_ICE)


@pytest.fixture
def job(client, lake):
    return train(client, lake, frames=1000)


def train(client, *runs, resume=False, **settings):
    demos = [{"run": run.id} for run in runs]
    return client.robustify(RobustifySettings.parse({"demos": demos} | settings), resume)


def claim(client, job, worker=None):
    return client.claim_job(ClaimRequest(worker or secrets.token_hex(4), ["auto"], job.id))


def point(frames, converged=False):
    figures = dict.fromkeys([*DIAGNOSTICS, "explained_variance", "seconds", "frames_per_second"], 1.0)
    return TrainingPoint(
        frames=frames, updates=1, demos=[], training_score=None, converged=converged, stalled=False, **figures
    ).model_dump()


def save(client, held, frames, converged=False, **news):
    checkpoint = Checkpoint(frames, b"weights %d" % frames, b"state %d" % frames)
    heartbeat = Heartbeat(held.token, [point(frames, converged)], checkpoint=checkpoint, **news)
    return client.heartbeat(held.job, heartbeat)


@pytest.fixture
def silence(monkeypatch):
    """From now on, every running job's worker counts as lost."""
    return lambda: monkeypatch.setattr(queue, "SILENCE_SHARE_OF_LEASE", -1)


def test_a_job_keeps_its_demos_when_the_run_is_deleted(client):
    run = explored_run(client, "FrozenLake-v1", frames=4000, env_options=NO_ICE)
    job = train(client, run, run)
    client.delete_run(run.id)
    assert (job.name, job.status, job.demo_score) == (f"{run.name}-policy", "queued", 1)
    assert [len(demo.actions) for demo in claim(client, job).demos] == [demo.length for demo in job.demos]


def test_a_lost_workers_job_resumes_from_its_checkpoint(client, job, silence):
    lost = claim(client, job)
    assert claim(client, job) is None
    save(client, lost, 100)
    client.heartbeat(job.id, Heartbeat(lost.token, [point(200)]))

    silence()
    assert client.job(job.id).status == "queued"
    assert claim(client, job).checkpoint == b"state 100"
    assert [point.frames for point in client.metrics(job.id)] == [client.job(job.id).frames] == [100]
    with pytest.raises(ConflictError):
        save(client, lost, 300)
    assert client.policy_weights(job.id) == b"weights 100"


def test_a_restarted_worker_need_not_wait_but_a_job_that_keeps_killing_it_fails(client, job):
    assert [claim(client, job, "same") is not None for _ in range(4)] == [True, True, True, False]
    assert client.job(job.id).status == "failed"
    assert client.extend_job(job.id).status == "queued"


def test_a_repeated_heartbeat_changes_nothing(client, job):
    held = claim(client, job)
    for frames in (100, 100, 200):
        save(client, held, frames)
    assert [point.frames for point in client.metrics(job.id)] == [100, 200]
    assert [point.frames for point in client.metrics(job.id, after=100)] == [200]


def test_a_cancelled_job_keeps_its_last_checkpoint_and_can_go_on(client, job):
    held = claim(client, job)
    client.cancel_job(job.id)
    assert save(client, held, 100, end="released").cancelled
    assert (client.job(job.id).status, client.find_policy(job.name).frames) == ("cancelled", 100)
    assert claim(client, job) is None
    client.extend_job(job.id)
    assert claim(client, job).checkpoint == b"state 100"


def test_an_extension_is_not_lost_to_a_worker_that_is_just_finishing(client, job):
    held = claim(client, job)
    old_orders = save(client, held, 500)
    client.extend_job(job.id, "2k")
    save(client, held, 1000, end="finished", obeyed=old_orders)
    assert client.job(job.id).status == "queued"
    with pytest.raises(InvalidInputError, match="already used 1,000 frames"):
        client.extend_job(job.id, 900)


def test_extending_a_converged_job_uses_the_whole_budget(client, job):
    save(client, claim(client, job), 100, converged=True, end="finished")
    client.extend_job(job.id, 5000)
    orders = save(client, claim(client, job), 200, converged=True)
    assert (orders.frames, orders.stop_when_converged) == (5000, False)


def test_the_same_request_resumes_an_unfinished_job_or_a_named_one(client, lake):
    first = train(client, lake, resume=True, seed=71, frames=1000)
    assert train(client, lake, resume=True, seed=71).id == first.id
    assert train(client, lake, resume=True, seed=72).id != first.id

    save(client, claim(client, first), 990, end="finished")
    assert train(client, lake, resume=True, seed=71).id != first.id
    named = {"resume": True, "name": first.name, "seed": 71}
    assert train(client, lake, **named, frames=1000).status == "finished"
    assert train(client, lake, **named, frames=2000).status == "queued"
    with pytest.raises(ConflictError, match="differs in seed"):
        train(client, lake, **named | {"seed": 5})
    with pytest.raises(ConflictError, match="exists already"):
        train(client, lake, name=first.name)


def test_a_job_waits_for_a_worker_with_its_device(client, lake):
    for other in client.jobs():
        if other.kind == "robustify":
            client.delete_job(other.id)
    job = train(client, lake, device=" CUDA")
    assert client.claim_job(ClaimRequest("laptop", ["auto", "cpu"])) is None
    assert client.claim_job(ClaimRequest("tower", ["auto", "cpu", "cuda"])).job == job.id


def test_an_evaluation_has_a_mean_only_with_every_episode(client, job, silence):
    save(client, claim(client, job), 100)
    evaluation = client.evaluate(EvaluationSettings(policy=job.id, episodes=40))
    played = [Played(index, 7, 100.0 * (index >= 4), 10, index == 0, b"\1") for index in range(40)]
    lost = claim(client, evaluation)
    client.heartbeat(evaluation.id, Heartbeat(lost.token, episodes=played[:4]))
    with pytest.raises(InvalidInputError, match="only 4 of its 40"):
        client.heartbeat(evaluation.id, Heartbeat(lost.token, end="finished"))

    silence()
    held = claim(client, evaluation)
    assert (held.weights, client.episodes(evaluation.id)) == (b"weights 100", [])
    client.heartbeat(evaluation.id, Heartbeat(held.token, episodes=played + played[:3], end="finished"))
    result = client.job(evaluation.id)
    assert (result.played, result.mean, result.cut_short, result.policy_frames) == (40, 90, 1, 100)
    assert result.interval == pytest.approx((80, 97.5), abs=2.5)

    client.delete_job(job.id)
    with pytest.raises(NotFoundError):
        client.job(evaluation.id)


def test_requests_that_make_no_demo_are_refused_with_the_cause(client, lake):
    before = client.jobs()
    with pytest.raises(InvalidInputError, match="only reached a score of 1, not 5"):
        train(client, lake, until_score=5)
    with pytest.raises(InvalidInputError, match="explore for longer"):
        train(client, new_run(client, "FrozenLake-v1", env_options=NO_ICE))
    with pytest.raises(InvalidInputError, match="differ in their environment"):
        train(client, lake, new_run(client, "CliffWalking-v1"))
    with pytest.raises(NotFoundError, match="no policy"):
        client.evaluate(EvaluationSettings(policy=2**30))
    assert client.jobs() == before
