"""What robustify workers and the service say to each other, as MessagePack."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from goexplore.protocol import Finite, Key, Label, Whole


class DemoCells(Struct):
    """A representation, as the demo's run had it."""

    name: str
    options: dict[str, Any]


class DemoActions(Struct):
    """Actions, encoded by their space, that lead from `reset(seed)` to `score`."""

    actions: bytes
    seed: int
    score: float
    detours: Annotated[
        bytes, Meta(description="Empty, or one byte a step: 1 where it is part of a loop.")
    ] = b""
    cells: DemoCells | None = None


class ClaimRequest(Struct):
    worker: Annotated[Label, Meta(description="Unique among workers, and kept by one that restarts.")]
    devices: Annotated[list[Label], Meta(description="Jobs that ask for another device are left alone.")]
    job: Annotated[Whole | None, Meta(description="Only this job will do, whatever its device.")] = None


class Claim(Struct):
    """A job for as long as heartbeats with this token keep coming."""

    job: int
    token: str
    demos: list[DemoActions] = field(default_factory=list)
    checkpoint: Annotated[bytes | None, Meta(description="Where to resume training.")] = None
    weights: Annotated[bytes | None, Meta(description="The policy to evaluate.")] = None


class Played(Struct):
    """One episode of an evaluation."""

    index: Whole
    seed: Whole
    score: Finite
    frames: Whole
    cut_short: bool
    actions: Annotated[bytes, Meta(description="Executed in each frame, from `reset(seed)`.")]


class Checkpoint(Struct):
    """Two safetensors files: the policy, and all that training needs to resume."""

    frames: Key
    weights: bytes
    state: bytes


class Orders(Struct):
    """The answer to a heartbeat. A cancelled job's worker may still store a last checkpoint."""

    cancelled: bool
    frames: int | None
    stop_when_converged: bool


class Heartbeat(Struct, forbid_unknown_fields=True):
    """News of a claimed job. It is stored atomically, and a repeat changes nothing."""

    token: Label
    points: Annotated[list[dict[str, Any]], Meta(description="New `TrainingPoint`s.")] = field(
        default_factory=list
    )
    maps: Annotated[list[dict[str, Any]], Meta(description="A `DemoMap` for each demo.")] = field(
        default_factory=list
    )
    episodes: list[Played] = field(default_factory=list)
    checkpoint: Checkpoint | None = None
    end: Annotated[
        Literal["finished", "failed", "released"] | None,
        Meta(description="Gives the job up. A released one goes back to the queue."),
    ] = None
    obeyed: Annotated[
        Orders | None, Meta(description="If these are out of date, finishing only releases.")
    ] = None
    error: Annotated[str, Meta(max_length=2000, pattern=r"^[^\x00]*\Z")] | None = None
