"""Client calls for jobs and policies."""

from typing import Any, cast

from goexplore.client.connection import Connection
from goexplore.errors import NotFoundError, unknown_name
from goexplore.job_protocol import Claim, ClaimRequest, Heartbeat, Orders
from goexplore.jobs import Episode, EvaluationJob, Extension, Job, Policy, TrainingJob, TrainingPoint
from goexplore.options import clean_name
from goexplore.training_settings import EvaluationSettings, RobustifySettings

# A union is no class, though it is validated like one.
_JOB = cast(Any, Job)


class JobsApi(Connection):
    def robustify(self, settings: RobustifySettings, resume: bool = False) -> TrainingJob:
        """Make demos and queue their training.

        With `resume`, the job of the same name, or an unfinished one with the same settings, goes on instead.
        """
        body = settings.model_dump(mode="json", exclude_unset=True)
        return self._json(TrainingJob, "POST", "/jobs/robustify", json=body, params={"resume": resume})

    def evaluate(self, settings: EvaluationSettings) -> EvaluationJob:
        """Queue an evaluation of a policy."""
        return self._json(EvaluationJob, "POST", "/jobs/evaluate", json=settings.model_dump(mode="json"))

    def jobs(self) -> list[Job]:
        return self._json(list[Job], "GET", "/jobs")

    def job(self, job_id: int) -> Job:
        return cast(Job, self._json(_JOB, "GET", f"/jobs/{job_id}"))

    def find_job(self, name: str) -> Job:
        """The training of the policy with this name or, failing that, the job with this id."""
        jobs = self.jobs()
        by_name = {job.name: job for job in jobs if isinstance(job, TrainingJob)}
        if found := by_name.get(clean_name(name)) or {str(job.id): job for job in jobs}.get(name.strip()):
            return found
        raise NotFoundError(unknown_name("job", name, by_name))

    def cancel_job(self, job_id: int) -> Job:
        """Stop a job. A training keeps its checkpoint and its policy."""
        return cast(Job, self._json(_JOB, "POST", f"/jobs/{job_id}/cancel"))

    def extend_job(self, job_id: int, frames: int | str | None = None) -> TrainingJob:
        """Give a training a new budget in all, and queue it again if it had stopped."""
        body = Extension.parse({"frames": frames}).model_dump()
        return self._json(TrainingJob, "POST", f"/jobs/{job_id}/extend", json=body)

    def delete_job(self, job_id: int) -> None:
        """Delete a job. A training takes its policy, and that policy's evaluations, with it."""
        self.request("DELETE", f"/jobs/{job_id}")

    def metrics(self, job_id: int, after: int = -1) -> list[TrainingPoint]:
        """A training's points with more frames than `after`."""
        return self._json(list[TrainingPoint], "GET", f"/jobs/{job_id}/metrics", params={"after": after})

    def episodes(self, job_id: int) -> list[Episode]:
        """An evaluation's finished episodes, in the order they were started."""
        return self._json(list[Episode], "GET", f"/jobs/{job_id}/episodes")

    def policies(self) -> list[Policy]:
        return self._json(list[Policy], "GET", "/policies")

    def find_policy(self, name: str) -> Policy:
        """The policy with this name or, failing that, this id."""
        policies = self.policies()
        by_name = {str(policy.id): policy for policy in policies} | {
            policy.name: policy for policy in policies
        }
        if found := by_name.get(clean_name(name)):
            return found
        raise NotFoundError(unknown_name("policy", name, [policy.name for policy in policies]))

    def policy_weights(self, policy_id: int) -> bytes:
        """A safetensors file, which `goexplore_robustify.policy.Policy` loads."""
        return self.request("GET", f"/policies/{policy_id}/weights.safetensors").content

    def claim_job(self, request: ClaimRequest) -> Claim | None:
        return cast(Claim | None, self._binary(cast(Any, Claim | None), "POST", "/jobs/claim", request))

    def heartbeat(self, job_id: int, heartbeat: Heartbeat) -> Orders:
        """Raises `ConflictError` if the job has gone to another worker."""
        return self._binary(Orders, "POST", f"/jobs/{job_id}/heartbeat", heartbeat)
