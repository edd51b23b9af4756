"""What a report must satisfy before any of it is stored or reaches a simulator."""

from collections.abc import Mapping, Sized

from goexplore.compression import Compressor
from goexplore.errors import InvalidInputError, TooLargeError
from goexplore.merge import ROOT_KEY
from goexplore.models import RunDefinition
from goexplore.pictures import Picture
from goexplore.protocol import VISIT, Find, Report, Root
from goexplore_service.archive.trajectories import segment_digest
from goexplore_service.storage.records import SegmentRow

MAX_ITEMS = 50_000
MAX_UNPACKED_REPORT_BYTES = 2**30


class ReportChecker:
    def __init__(self, definition: RunDefinition, root: Root) -> None:
        self.snapshots = Compressor(root.snapshot, "snapshot")
        self.frames = Compressor(root.frame, "frame")
        self._traits = definition.traits
        self._feature_count = len(definition.feature_names) + len(definition.label_names)
        self._frame_shape = Picture.from_bytes(root.frame).pixels.shape

    def check_contents(self, report: Report) -> None:
        """The checks that need nothing from the archive."""
        parts: tuple[Sized, ...] = (
            report.segments,
            report.finds,
            report.outcomes,
            report.new_keys,
            report.broken,
        )
        if max(len(part) for part in parts) > MAX_ITEMS:
            raise TooLargeError(f"A report holds at most {MAX_ITEMS} items of each kind.")
        if len(report.visits) % VISIT.itemsize:
            raise InvalidInputError(f"A report's visits take {VISIT.itemsize} bytes each.")
        step_bytes = self._traits.actions.step_bytes
        if any(len(segment.actions) % step_bytes for segment in report.segments):
            raise InvalidInputError(f"An action takes {step_bytes} bytes.")
        self._traits.actions.check(b"".join(segment.actions for segment in report.segments))
        for features in [find.features for find in report.finds] + [key.features for key in report.new_keys]:
            if len(features) != self._feature_count:
                raise InvalidInputError(f"A cell of this run has {self._feature_count} features.")
        unpacked_bytes = 0
        for find in report.finds:
            unpacked_bytes += self._check_find(find, report)
            if unpacked_bytes > MAX_UNPACKED_REPORT_BYTES:
                raise TooLargeError(f"A report unpacks to at most {MAX_UNPACKED_REPORT_BYTES} bytes.")

    def _check_find(self, find: Find, report: Report) -> int:
        """Returns the size of its unpacked snapshot and frame."""
        if find.key == ROOT_KEY:
            raise InvalidInputError("The root cannot be replaced.")
        if find.segment >= len(report.segments):
            raise InvalidInputError("A find names a segment that its report does not hold.")
        segment = report.segments[find.segment]
        if not 0 < find.length - segment.start <= len(segment.actions) // self._traits.actions.step_bytes:
            raise InvalidInputError("A find's length lies outside its segment.")
        snapshot = frame = b""
        if find.snapshot is not None:
            snapshot = self.snapshots.unpack(find.snapshot)
            self._traits.check_snapshot(snapshot)
            if self._traits.has_pictures and find.frame is None:
                raise InvalidInputError("A find with a snapshot needs its frame in this run.")
        if find.frame is not None:
            frame = self.frames.unpack(find.frame)
            if Picture.from_bytes(frame).pixels.shape != self._frame_shape:
                raise InvalidInputError("A frame differs in size from the root's.")
        return len(snapshot) + len(frame)

    def link_segments(self, report: Report, stored: Mapping[int, SegmentRow]) -> list[SegmentRow]:
        """The report's segments with their digests. Segment i has the id -1-i until it is stored."""
        linked: dict[int, SegmentRow] = {}
        for position, segment in enumerate(report.segments):
            parent = None
            if segment.parent is not None:
                parent = stored.get(segment.parent) or linked.get(segment.parent)
                if parent is None:
                    raise InvalidInputError(f"A segment names the unknown parent {segment.parent}.")
            if (parent is None) == (segment.seed is None):
                raise InvalidInputError("A segment needs either a parent or a seed.")
            first = parent.start if parent else 0
            last = first + (len(parent.actions) // self._traits.actions.step_bytes if parent else 0)
            if not first <= segment.start <= last:
                raise InvalidInputError("A segment starts outside its parent.")
            digest = segment_digest(parent, segment.start, segment.seed, segment.actions)
            row = SegmentRow(
                -1 - position, segment.parent, segment.start, segment.seed, segment.actions, digest
            )
            linked[row.id] = row
        return list(linked.values())
