"""The robustify worker: it claims trainings and evaluations, and runs them one at a time."""

import logging
import threading
from contextlib import suppress

from goexplore.client import Client
from goexplore.errors import ConflictError, GoExploreError, NotFoundError
from goexplore.job_protocol import Checkpoint, Claim, ClaimRequest, Orders
from goexplore.jobs import EvaluationJob, TrainingJob
from goexplore_robustify.backward import Backward
from goexplore_robustify.devices import Machine
from goexplore_robustify.evaluation import EvaluationTask, play_episodes
from goexplore_robustify.policy import Policy
from goexplore_robustify.reporting import Reporter

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
CHECKPOINT_SECONDS = 20.0
POINT_SECONDS = 1.0
# Points thin out as a training ages, so that a week of it has only a few thousand.
POINT_SHARE_OF_AGE = 1 / 300
MAX_ERROR_LENGTH = 2000


class RobustifyWorker:
    """Setting `stop` makes it store a checkpoint, hand its job back and return."""

    def __init__(
        self, client: Client, name: str, machine: Machine, stop: threading.Event | None = None
    ) -> None:
        self._client = client
        self._name = name
        self._machine = machine
        self._stop = stop or threading.Event()

    def run(self, job_id: int | None = None) -> None:
        while not self._stop.is_set():
            if not self.work(job_id):
                self._stop.wait(POLL_SECONDS)

    def work(self, job_id: int | None = None) -> bool:
        """Claim one job and see it through. Returns False if none was free."""
        claim = self._client.claim_job(ClaimRequest(self._name, self._machine.device_names(), job_id))
        if claim is None:
            return False
        # These two mean that the job was deleted, or went to another worker while this one was silent.
        with suppress(ConflictError, NotFoundError), Reporter(self._client, claim) as reporter:
            try:
                job = self._client.job(claim.job)
                if isinstance(job, TrainingJob):
                    self._train(job, claim, reporter)
                else:
                    self._evaluate(job, claim, reporter)
            except (ConflictError, NotFoundError):
                raise
            except GoExploreError as error:
                reporter.end("failed", error=str(error)[:MAX_ERROR_LENGTH])
            except Exception as error:
                logger.info("Job %d failed.", claim.job, exc_info=True)
                reporter.end("failed", error=f"The worker failed with {error!r}"[:MAX_ERROR_LENGTH])
        return True

    def _machine_for(self, device: str) -> Machine:
        ours = self._machine
        return (
            ours if device in ("auto", ours.device.type) else Machine.find(device, ours.cores, ours.plugins)
        )

    def _train(self, job: TrainingJob, claim: Claim, reporter: Reporter) -> None:
        machine = self._machine_for(job.settings.device)
        with Backward(job.environment, claim.demos, job.settings, machine, claim.checkpoint) as training:
            next_point, next_checkpoint = 0.0, 0.0
            while True:
                training.advance()
                orders = reporter.orders
                is_finished = _is_finished(training, orders)
                is_last = is_finished or orders.cancelled or self._stop.is_set()
                checkpoint = None
                if is_last or training.seconds >= next_checkpoint:
                    next_checkpoint = training.seconds + CHECKPOINT_SECONDS
                    checkpoint = Checkpoint(
                        training.frames, training.policy().to_bytes(), training.checkpoint()
                    )
                if checkpoint or training.seconds >= next_point:
                    next_point = training.seconds + max(POINT_SECONDS, POINT_SHARE_OF_AGE * training.seconds)
                    with reporter.news() as news:
                        news.points.append(training.measure().model_dump())
                        news.maps = [demo_map.model_dump() for demo_map in training.maps()]
                        news.checkpoint = checkpoint or news.checkpoint
                if is_last:
                    reporter.end("finished" if is_finished else "released", orders)
                    return

    def _evaluate(self, job: EvaluationJob, claim: Claim, reporter: Reporter) -> None:
        assert claim.weights is not None
        policy, settings = Policy.from_bytes(claim.weights), job.settings
        assert settings.max_frames is not None
        task = EvaluationTask(
            policy.environment,
            policy.play,
            settings.episodes,
            settings.max_frames,
            settings.temperature,
            settings.seed,
        )
        for played in play_episodes(policy.network, task, self._machine_for(settings.device)):
            with reporter.news() as news:
                news.episodes += played
            if reporter.orders.cancelled or self._stop.is_set():
                reporter.end("released")
                return
        reporter.end("finished")


def _is_finished(training: Backward, orders: Orders) -> bool:
    if orders.stop_when_converged and training.curriculum.converged:
        return True
    if orders.frames is None:
        return orders.stop_when_converged and training.curriculum.stalled
    return training.frames + training.batch_frames > orders.frames
