"""A run's records: best scores, rooms and level."""

from collections.abc import Sequence

from goexplore.protocol import ROOT_CELL, Find
from goexplore_service.archive.merging import Merge
from goexplore_service.storage.records import RunState

POINT_SPACING = 1.005
"""Between records, the history gets a point whenever frames have grown by this factor."""
_RECORDS = {"best_score", "best_episode_score", "rooms", "level"}


def note_rooms(state: RunState, feature_names: Sequence[str], cells: Sequence[Sequence[int]]) -> None:
    """Count the rooms that `cells`, given by their features, lie in."""
    if cells and "level" in feature_names and "room" in feature_names:
        level, room = feature_names.index("level"), feature_names.index("room")
        state.rooms = state.rooms.union((features[level], features[room]) for features in cells)
        state.progress.rooms = len(state.rooms)
        state.progress.level = max(state.rooms)[0]


def note_progress(merge: Merge, finds: Sequence[Find], feature_names: Sequence[str], seconds: float) -> None:
    state = merge.changes.state
    progress = state.progress
    records = progress.model_dump(include=_RECORDS)
    progress.seconds += seconds
    if merge.changes.blobs:
        contenders = {*merge.changes.blobs, state.top_cell} - {ROOT_CELL}
        state.top_cell = max(contenders, key=lambda cell: (merge.row(cell).rank, -cell))
        progress.best_score = merge.row(state.top_cell).score
    if state.end_cell in merge.changes.blobs:
        progress.best_episode_score = merge.row(state.end_cell).score
    note_rooms(state, feature_names, [find.features for find in finds if find.key])

    has_new_record = progress.model_dump(include=_RECORDS) != records
    if has_new_record or progress.frames > state.frames_at_last_point * POINT_SPACING:
        merge.changes.is_progress_point = True
        state.frames_at_last_point = progress.frames


def best_cell(state: RunState) -> int:
    """Where every score is negative, the highest one belongs to a cell that has hardly started."""
    if state.end_cell is not None and (state.progress.best_score or 0) < 0:
        return state.end_cell
    return state.top_cell
