"""The JSON side of the REST API: runs, cells and workers."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from goexplore.environment import Environment, Traits
from goexplore.options import Count, Name, Options
from goexplore.settings import RunSettings

RunStatus = Literal["exploring", "waiting", "paused", "finished"]
CellState = Literal["active", "set aside", "stale", "shadowed"]
"""Set aside: it breaks workers. Stale: it waits for a new key. Shadowed: a better cell has the same key."""


class Model(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)


class RunDefinition(Model):
    """What is worked out once, when a run is created."""

    environment: Environment
    traits: Traits
    feature_names: list[str]
    """The representation's features."""
    label_names: list[str]
    """Further features that are stored for display and hidden from heuristics."""
    versions: dict[str, str]


class ProgressPoint(Model):
    frames: int = 0
    seconds: float = 0.0
    """Wall time spent exploring: from the first lease to the last report, pauses and restarts aside."""
    cells: int = 1
    best_score: float | None = None
    """The highest exploration score of any cell, the root aside."""
    best_episode_score: float | None = None
    """The highest exploration score of a finished episode."""
    rooms: int | None = None
    """Distinct level-and-room pairs, in games that have rooms."""
    level: int | None = None
    """The highest level reached, counted from 1."""


class Run(ProgressPoint, RunDefinition):
    id: int
    name: str
    status: RunStatus
    """`waiting` means that it has frames left and no workers."""
    settings: RunSettings
    created_at: datetime
    best_cell: int
    """The cell with the highest score, or the best finished episode if every score is negative."""
    key_version: int
    cell_options: dict[str, JsonValue]
    """The representation's options at `key_version`."""
    needs_scorer: bool
    """Whether its heuristic has a bonus that a scorer worker must learn."""
    bonus_updates: int
    workers: int
    frames_per_second: float


class RunChanges(Options):
    """The settings that can change while a run goes on. Those left out stay as they are."""

    frames: Count | None = None
    """The new budget in all, or null for none."""
    paused: bool = False
    heuristic: Name = "go-explore"
    heuristic_options: dict[str, JsonValue] = Field(default_factory=dict)


class Cell(Model):
    id: int
    key: str
    """A hash of the representation's key, in hexadecimal."""
    state: CellState
    is_episode_end: bool
    score: float
    length: int
    """Steps from the root."""
    features: dict[str, int]
    found_at: int
    """The run's frames when the cell was added."""
    revision: int
    """Rises whenever the cell gets a better trajectory."""
    seen: int
    chosen: int
    wins: int
    deaths: int
    steps: int
    visits: int


class CellQuery(Options):
    """Which cells to list, and in what order."""

    sort: str = "score"
    """`id`, `score`, `length`, `found_at`, a counter or a feature."""
    descending: bool = True
    offset: int = Field(0, ge=0, lt=2**31)
    limit: int = Field(100, ge=1, le=10_000)
    where: list[str] = Field(default_factory=list, max_length=20)
    """Conditions such as `room=5`, `score>=100` or `seen<3`, on anything that can be sorted by."""


class CellPage(Model):
    total: int
    cells: list[Cell]


class Trajectory(Model):
    """A cell's actions, in a form that replays without goexplore."""

    format_version: int = 1
    run: str
    cell: int
    env: str
    rom: str | None
    """The ale-py ROM id, for Atari."""
    frame_skip: int
    seed: int | None
    """The seed for `reset`, for Gymnasium."""
    env_options: dict[str, JsonValue]
    score: float
    """An exploration score: found by search in a deterministic environment."""
    actions: list[JsonValue]
    """ALE action codes for Atari, otherwise the environment's own actions."""


class Verification(Model):
    checked: int
    failed: int
    failures: dict[int, str]
    """The reason for each failed cell, by id."""


class Worker(Model):
    name: str
    status: Literal["working", "idle", "lost", "failed"]
    """`lost` stopped answering; `failed` reported an error."""
    frames: int
    frames_per_second: float
    leases: int
    last_seen: datetime
    last_error: str | None


class WorkerExit(Options):
    worker: Name
    error: str | None = Field(None, max_length=2000)


class ServiceInfo(Model):
    version: str
    starts_workers: bool
    """Whether the command that started this service will start workers on request."""


class Launch(Options):
    worker: Literal["explore", "robustify"]
    run: int = Field(0, ge=0, lt=2**31)
    """The run to explore. A robustify worker takes whichever job is queued."""
