"""Client calls for replays and videos."""

from goexplore.client.connection import Connection
from goexplore.replays import Ancestor, Replay, VideoFormat


class ReplaysApi(Connection):
    def cell_replay(self, run_id: int, cell_id: int) -> Replay:
        return self._json(Replay, "GET", f"/runs/{run_id}/cells/{cell_id}/replay")

    def episode_replay(self, job_id: int, index: int) -> Replay:
        """One episode of an evaluation."""
        return self._json(Replay, "GET", f"/jobs/{job_id}/episodes/{index}/replay")

    def video(self, replay: Replay, video_format: VideoFormat = "mp4", speed: int = 1) -> bytes:
        """The contents of a video file. Very long replays are sped up further."""
        return self.request(
            "GET", f"/replays/{replay.id}/video.{video_format}", params={"speed": speed}
        ).content

    def ancestors(self, run_id: int, cell_id: int) -> list[Ancestor]:
        """The cells that were returned to on the way to this one, from the root on."""
        return self._json(list[Ancestor], "GET", f"/runs/{run_id}/cells/{cell_id}/ancestors")
