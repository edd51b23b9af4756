"""The JSON side of the REST API: jobs, their metrics, and policies."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from goexplore.environment import Environment
from goexplore.models import Model
from goexplore.options import Count, Options
from goexplore.training_settings import EvaluationSettings, RobustifySettings

JobStatus = Literal["queued", "running", "finished", "cancelled", "failed"]


class Demo(Model):
    """A trajectory chosen for training. The job keeps its own copy, so the run may be deleted."""

    run: int
    run_name: str
    cell: int
    score: float
    """An exploration score."""
    length: int
    """In steps."""
    detour_steps: int = 0
    """Steps on loops that come back to a cell with no gain in score. Training leaves them out."""


class Measured(Model):
    model_config = ConfigDict(allow_inf_nan=False)


class DemoPoint(Measured):
    start: int
    """The earliest step from which the windows cover the rest of the demo. It moves down to 0."""
    covered: int
    """Steps of the demo that its windows have passed, in all segments together."""
    match_rate: float
    """The share of recent episodes from the true start that matched this demo's score."""


class TrainingPoint(Measured):
    """Training at one moment. PPO's diagnostics are means over the updates since the last point."""

    frames: int = Field(ge=0, lt=2**62)
    seconds: float
    """Wall time spent training."""
    updates: int
    frames_per_second: float
    demos: list[DemoPoint]
    training_score: float | None
    """The mean score of recent training episodes from the true start. These end early, when they match
    a demo or fall behind it, so it is not a policy score."""
    converged: bool
    stalled: bool
    """No window has gained ground, and no match rate has risen, for `stall_updates` updates."""
    policy_loss: float
    value_loss: float
    imitation_loss: float
    entropy: float
    approximate_kl: float
    clip_fraction: float
    explained_variance: float


class WindowState(Measured):
    """Episodes start from step `first` to `last`, and succeed by matching the demo's score at `goal`."""

    first: int
    last: int
    goal: int
    goal_score: float


class DemoMap(Measured):
    """Where in one demo the policy succeeds now."""

    windows: list[WindowState]
    bin_steps: int
    success: list[float | None]
    """The recent success rate of starts in each bin of `bin_steps` steps; null where none was tried."""


class _Job(Model):
    id: int
    status: JobStatus
    """A running job whose worker falls silent is queued again, and resumes from its checkpoint."""
    environment: Environment
    created_at: datetime
    worker: str | None = None
    """The worker that has it, or had it last."""
    error: str | None = None


class TrainingJob(_Job):
    kind: Literal["robustify"] = "robustify"
    name: str
    settings: RobustifySettings
    demos: list[Demo]
    demo_score: float
    """The best demo's exploration score."""
    policy: int | None = None
    """Set from the first checkpoint on."""
    frames: int = 0
    seconds: float = 0.0
    converged: bool = False
    stalled: bool = False
    latest: TrainingPoint | None = None
    maps: list[DemoMap] = Field(default_factory=list)
    """One for each demo, once training has begun."""


class EvaluationJob(_Job):
    kind: Literal["evaluate"] = "evaluate"
    settings: EvaluationSettings
    policy: int
    policy_name: str
    policy_frames: int | None = None
    """How long the evaluated weights had been trained."""
    played: int = 0
    """Episodes finished so far. Short ones finish first, so there is no mean until all are in."""
    mean: float | None = None
    """The policy score."""
    interval: tuple[float, float] | None = None
    """A 95% bootstrap interval of the mean."""
    cut_short: int = 0
    """Episodes that were ended by `max_frames`."""


Job = Annotated[TrainingJob | EvaluationJob, Field(discriminator="kind")]


class Episode(Model):
    index: int
    seed: int
    score: float
    frames: int
    cut_short: bool


class Policy(Model):
    """The weights of a training job's latest checkpoint."""

    id: int
    name: str
    job: int
    environment: Environment
    frames: int
    demo_score: float
    size_bytes: int
    updated_at: datetime


class Extension(Options):
    frames: Count | None = None
    """The new budget in all. A job that had converged then uses all of it. Left out, the budget stays."""
