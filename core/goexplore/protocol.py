"""What explore workers and the service say to each other, as MessagePack.

Arrays travel as little-endian bytes. Snapshots and frames are packed by `goexplore.compression`.
"""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct, field

from goexplore.errors import InvalidInputError
from goexplore.representations import FitStatus

PROTOCOL_VERSION = 1
MEDIA_TYPE = "application/msgpack"
MAX_REPORT_FRAMES = 10_000_000
ROOT_CELL = 0
ROOT_SEGMENT = 0

Key = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Whole = Annotated[int, Meta(ge=0, lt=2**31)]
Signed = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]
Label = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*\Z")]

KNOWN_CELL = np.dtype([("key", "<i8"), ("score", "<f8"), ("length", "<i4")])
VISIT = np.dtype([("key", "<i8"), ("rollouts", "<u2")])


class Root(Struct):
    """The uncompressed start of every trajectory, which is also the dictionary for compression."""

    snapshot: bytes
    frame: bytes


class LeaseRequest(Struct):
    """Asks for work."""

    worker: Annotated[Label, Meta(description="A name that a restarted worker keeps.")]
    process: Annotated[Label, Meta(description="New at each start. A change frees the worker's old leases.")]
    fingerprint: Annotated[Label, Meta(description="Must equal the run's `traits.fingerprint`.")]
    protocol: int = PROTOCOL_VERSION
    revision: Annotated[Key, Meta(description="`revision` of the last lease, or 0 at first.")] = 0
    key_version: Annotated[Whole, Meta(description="`key_version` of the last lease.")] = 0


class Route(Struct):
    """Actions from the root, or from `reset(seed)` if there is a seed."""

    actions: bytes
    seed: int | None = None


class Start(Struct):
    """A cell to return to: by its snapshot if it has one, otherwise by replaying its route."""

    cell: int
    key: int
    score: float
    length: int
    segment: int
    features: list[int]
    snapshot: bytes | None = None
    route: Route | None = None
    frame: Annotated[bytes | None, Meta(description="Only on cells that need a new key.")] = None
    arm: Annotated[int, Meta(description="The heuristic's own tag, to be echoed in the outcome.")] = 0


class Lease(Struct):
    """Cells to explore from within a frame budget. Only a lease whose status is `work` gets a report."""

    status: Literal["work", "wait", "finished"]
    revision: int
    key_version: Annotated[int, Meta(description="When it changes, forget every known cell.")]
    cell_options: Annotated[dict[str, Any], Meta(description="The representation's options at this version.")]
    known: Annotated[
        bytes,
        Meta(description="Changes since the request's revision: key int64, score float64, length int32."),
    ]
    id: str = ""
    seed: int = 0
    frames: int = 0
    rollout: Annotated[dict[str, Any], Meta(description="The run's rollout settings.")] = field(
        default_factory=dict
    )
    starts: list[Start] = field(default_factory=list)
    stale: Annotated[list[Start], Meta(description="Cells that need a new key.")] = field(
        default_factory=list
    )
    refit: Annotated[FitStatus | None, Meta(description="Set if this worker should refit.")] = None
    wants_experience: bool = False
    wants_trails: Annotated[bool, Meta(description="Whether other workers are exploring too.")] = False
    trails: Annotated[list[bytes], Meta(description="From their recent reports.")] = field(
        default_factory=list
    )


class Segment(Struct):
    """Actions that continue the first `start` steps of the trajectory through segment `parent`."""

    parent: Annotated[
        Annotated[int, Meta(ge=-(2**31), lt=2**62)] | None,
        Meta(description="A stored segment's id, -1-i for this report's segment i, or null with a seed."),
    ]
    start: Whole
    actions: Annotated[bytes, Meta(description="Positions in the action set (uint8 up to 256), or float32.")]
    seed: Whole | None = None


class Find(Struct):
    """A new cell or a better way to a known one. Key 0 is the end of an episode."""

    key: Key
    score: Finite
    length: Annotated[Whole, Meta(description="Steps from the root.")]
    segment: Annotated[Whole, Meta(description="A position in this report's segments.")]
    features: Annotated[list[Signed], Meta(description="The run's `feature_names`, then its `label_names`.")]
    snapshot: bytes | None = None
    frame: bytes | None = None


class Outcome(Struct):
    """How one rollout went."""

    key: Annotated[Key, Meta(description="The cell that it started from.")]
    steps: Annotated[int, Meta(ge=0, le=MAX_REPORT_FRAMES)]
    new: Annotated[Whole, Meta(description="Cells that it added.")] = 0
    improved: Annotated[Whole, Meta(description="Cells that it reached by a better way.")] = 0
    gain: Annotated[Finite, Meta(description="Its highest score above the start's.")] = 0.0
    died: bool = False
    arm: Whole = 0


class NewKey(Struct):
    """A stale cell under the current representation. A null key means that it has none."""

    cell: Whole
    key: Annotated[int, Meta(ge=2, le=2**63 - 1)] | None
    features: list[Signed]


class Report(Struct, forbid_unknown_fields=True):
    """A lease's results. Merged atomically, however late; a repeat of the same `lease` changes nothing."""

    lease: Label
    worker: Label
    key_version: Whole
    frames: Annotated[int, Meta(ge=0, le=MAX_REPORT_FRAMES)]
    segments: list[Segment] = field(default_factory=list)
    finds: list[Find] = field(default_factory=list)
    visits: Annotated[bytes, Meta(description="Cells touched: key int64, rollouts uint16.")] = b""
    outcomes: list[Outcome] = field(default_factory=list)
    new_keys: list[NewKey] = field(default_factory=list)
    broken: Annotated[list[Whole], Meta(description="Cells that failed to restore.")] = field(
        default_factory=list
    )
    refit: Annotated[dict[str, Any] | None, Meta(description="Fitted options, if the lease asked.")] = None
    experience: Annotated[bytes, Meta(description="For the scorer, if the lease asked.")] = b""
    trails: Annotated[bytes, Meta(description="For other workers' charts, if the lease asked.")] = b""


class Receipt(Struct):
    """The report is durable."""

    added: int = 0
    improved: int = 0
    is_repeat: bool = False


T = TypeVar("T")

encode = msgspec.msgpack.encode


def decode(data: bytes, message: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(data, type=message)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInputError(f"The {message.__name__} message is malformed: {error}.") from None
