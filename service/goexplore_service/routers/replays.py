"""Replays of cells and of evaluation episodes."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from goexplore.merge import digest
from goexplore.protocol import ROOT_CELL
from goexplore.replays import Ancestor, Replay, Timeline, VideoFormat
from goexplore_service.archive.archive import Archive
from goexplore_service.archive.listing import describe_cell
from goexplore_service.archive.trajectories import lineage, route_to
from goexplore_service.context import Id, Service
from goexplore_service.jobs.queue import JobQueue
from goexplore_service.replays import OpenReplay
from goexplore_service.responses import PNG, file_schema
from goexplore_service.simulation import playback, video
from goexplore_service.simulation.playback import STRIP_STEPS, Script
from goexplore_service.simulation.stage import Stage
from goexplore_service.storage.records import SegmentRow

_VIDEO_TYPES = {"mp4": "video/mp4", "gif": "image/gif"}
_IMMUTABLE = {"Cache-Control": "private, max-age=86400, immutable"}

router = APIRouter(tags=["replays"])


def _cell_replay(archive: Archive, cell_id: int) -> tuple[OpenReplay, list[SegmentRow]]:
    with archive.store() as store:
        row, blobs = store.cells([archive.check_cell(cell_id)])[cell_id]
        segments = store.ancestry([row.segment])
    definition = archive.run.definition
    space = definition.traits.actions
    route = route_to(segments, row.segment, row.length, space.step_bytes)
    chain = lineage(segments, row.segment)
    replay = OpenReplay(
        Script(definition.environment, route, archive.root),
        space,
        row.score,
        state_digest=digest(archive.checker.snapshots.unpack(blobs.snapshot)) if blobs.snapshot else None,
        marked_steps={segment.start for segment in chain},
    )
    return replay, chain


@router.get("/runs/{run_id}/cells/{cell_id}/replay")
def open_cell_replay(service: Service, run_id: Id, cell_id: Id) -> Replay:
    replay, _ = _cell_replay(service.runs.archive(run_id), cell_id)
    return service.replays.open(replay).describe()


@router.get("/runs/{run_id}/cells/{cell_id}/ancestors")
def list_ancestors(service: Service, run_id: Id, cell_id: Id) -> list[Ancestor]:
    """The cells that rollouts started from on the way to this one. Finding them takes a whole replay."""
    archive = service.runs.archive(run_id)
    replay, chain = _cell_replay(archive, cell_id)
    replay = service.replays.open(replay)
    # A segment leaves its parent where a rollout began.
    left = {child.start: child.parent for child in chain[1:]}
    bookmarks = [replay.bookmark(service.simulators, step) for step in left]
    stage = Stage.of(archive.run, archive.root)
    keys = service.simulators.call(playback.keys_at, stage, replay.script, bookmarks)
    with archive.lock:
        table = archive.table.frozen()
        owners = [
            table.owners.get(key or -1) if step else ROOT_CELL for step, key in zip(left, keys, strict=True)
        ]
    return [
        Ancestor(
            step=step,
            cell=describe_cell(table, owner),
            is_replaced=(table["segment"].item(owner), table["length"].item(owner)) != (segment, step),
        )
        for (step, segment), owner in zip(left.items(), owners, strict=True)
        if owner is not None
    ]


@router.get("/jobs/{job_id}/episodes/{index}/replay")
def open_episode_replay(service: Service, job_id: Id, index: Id) -> Replay:
    """The actions that were really executed, sticky ones included. A step shows that of its first frame."""
    with JobQueue(service).reading() as store:
        environment = store.record(job_id).job.environment
        route = store.episode_route(job_id, index)
        score = next(episode.score for episode in store.episodes(job_id) if episode.index == index)
    by_frame = environment.model_copy(update={"frame_skip": 1})
    script = Script(by_frame, route, actions_per_step=environment.frame_skip)
    space = service.simulators.call(playback.traits_of, by_frame).actions
    return service.replays.open(OpenReplay(script, space, score)).describe()


@router.get("/replays/{replay_id}/timeline")
def get_timeline(service: Service, replay_id: str) -> Timeline:
    """Each request plays on for a moment. Once `played` has reached a step, seeking to it is quick."""
    return service.replays.get(replay_id).timeline(service.simulators)


@router.get("/replays/{replay_id}/strips/{strip}.png", **file_schema(PNG))
def get_strip(service: Service, replay_id: str, strip: Id) -> Response:
    """Consecutive frames, one above the other."""
    replay = service.replays.get(replay_id)
    start = replay.bookmark(service.simulators, strip * STRIP_STEPS)
    png = service.simulators.call(playback.draw_strip, replay.script, start)
    return Response(png, media_type=PNG, headers=_IMMUTABLE)


@router.get("/replays/{replay_id}/video.{video_format}", **file_schema(*_VIDEO_TYPES.values()))
def get_video(
    service: Service,
    replay_id: str,
    video_format: VideoFormat,
    speed: Annotated[int, Query(ge=1, le=1000)] = 1,
) -> Response:
    """An MP4 of over 30,000 frames, or a GIF of over 1,000, is sped up to fit."""
    script = service.replays.get(replay_id).script
    film = service.simulators.call(video.film, script, video_format, speed)
    return Response(film, media_type=_VIDEO_TYPES[video_format])
