"""Jobs with every kind of row, made by playing the worker, which is far quicker than training."""

from goexplore.job_protocol import Checkpoint, ClaimRequest, Heartbeat, Played
from goexplore.jobs import TrainingPoint
from goexplore.training_settings import EvaluationSettings, RobustifySettings


def claim(client, job):
    return client.claim_job(ClaimRequest(f"worker of {job.id}", ["auto"], job.id))


def evaluated_training(client, *runs, **settings):
    """A training that is still running, its claim, and a finished evaluation of its checkpoint."""
    demos = [{"run": run.id} for run in runs]
    training = client.robustify(RobustifySettings.parse({"demos": demos} | settings))
    held = claim(client, training)
    figures = {name: 1 for name, field in TrainingPoint.model_fields.items() if field.is_required()}
    point = figures | {"frames": 100, "demos": [], "converged": False, "stalled": False}
    client.heartbeat(
        training.id, Heartbeat(held.token, [point], checkpoint=Checkpoint(100, b"weights", b"state"))
    )

    evaluation = client.evaluate(EvaluationSettings(policy=training.id, episodes=1))
    episode = Played(index=0, seed=1, score=0.0, frames=2, cut_short=True, actions=bytes([1, 2]))
    client.heartbeat(
        evaluation.id, Heartbeat(claim(client, evaluation).token, episodes=[episode], end="finished")
    )
    return client.job(training.id), held, client.job(evaluation.id)
