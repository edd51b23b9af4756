"""Stored things, as the rest of the service sees them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel, Field, JsonValue

from goexplore.merge import Rank, rank
from goexplore.models import ProgressPoint, RunDefinition
from goexplore.protocol import ROOT_CELL, ROOT_SEGMENT
from goexplore.settings import RunSettings


class RunState(BaseModel):
    """The part of a run that changes as it explores."""

    progress: ProgressPoint = Field(default_factory=ProgressPoint)
    revision: int = 1
    """Rises with every report."""
    next_segment: int = ROOT_SEGMENT + 1
    top_cell: int = ROOT_CELL
    end_cell: int | None = None
    rooms: frozenset[tuple[int, int]] = frozenset()
    key_version: int = 0
    cell_options: dict[str, JsonValue] = Field(default_factory=dict)
    frames_at_last_fit: int = 0
    frames_at_last_point: int = 0
    sweep_cursor: int = 0
    sweep_started_at: int = 0
    is_paused: bool = False
    bonus_updates: int = 0


@dataclass
class RunRecord:
    id: int
    name: str
    created_at: float
    settings: RunSettings
    definition: RunDefinition
    state: RunState


class CellRow(NamedTuple):
    id: int
    key: int
    key_version: int
    score: float
    length: int
    segment: int
    tie_break: int
    found_at: int
    revision: int
    is_shadowed: bool
    is_set_aside: bool
    features: bytes

    @property
    def rank(self) -> Rank:
        return rank(self.score, self.length, self.tie_break)


class Blobs(NamedTuple):
    snapshot: bytes | None
    frame: bytes | None


class SegmentRow(NamedTuple):
    id: int
    parent: int | None
    start: int
    seed: int | None
    actions: bytes
    digest: int


@dataclass
class Changes:
    """Everything that one report changes. It is stored first, then applied in memory."""

    state: RunState
    cells: dict[int, CellRow] = field(default_factory=dict)
    blobs: dict[int, Blobs] = field(default_factory=dict)
    segments: list[SegmentRow] = field(default_factory=list)
    retired: list[int] = field(default_factory=list)
    """Cells shadowed by two fits in a row. They keep their trajectories, but no snapshot or frame."""
    counters: bytes = b""
    counters_obsolete_before: int | None = None
    is_progress_point: bool = False
