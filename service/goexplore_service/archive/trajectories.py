"""The tree of action segments."""

import struct
from collections.abc import Mapping

from goexplore.merge import digest
from goexplore.protocol import ROOT_SEGMENT, Route
from goexplore_service.storage.records import SegmentRow

ROOT_SEGMENT_ROW = SegmentRow(ROOT_SEGMENT, parent=None, start=0, seed=None, actions=b"", digest=0)


def segment_digest(parent: SegmentRow | None, start: int, seed: int | None, actions: bytes) -> int:
    """A hash of the whole way from the root. It breaks ties between cells and exposes altered actions."""
    return digest(
        struct.pack("<3q", parent.digest if parent else 0, start, -1 if seed is None else seed) + actions
    )


def lineage(segments: Mapping[int, SegmentRow], last: int) -> list[SegmentRow]:
    """The segments from the root to `last`."""
    chain = [segments[last]]
    while chain[-1].parent is not None:
        chain.append(segments[chain[-1].parent])
    return chain[::-1]


def route_to(segments: Mapping[int, SegmentRow], last: int, length: int, step_bytes: int) -> Route:
    chain = lineage(segments, last)
    ends = [segment.start for segment in chain[1:]] + [length]
    pieces = (s.actions[: (end - s.start) * step_bytes] for s, end in zip(chain, ends, strict=True))
    return Route(b"".join(pieces), chain[0].seed)
