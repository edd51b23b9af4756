"""Recent rollouts that workers chart for each other. The service does not look inside."""

from collections import deque

from goexplore.protocol import LeaseRequest, Report

MAX_KEPT = 64
MAX_BYTES = 32 * 2**10
"""In one lease, so that a worker's share of charting does not grow with the number of workers."""


class TrailExchange:
    def __init__(self) -> None:
        self._newest_first: deque[tuple[int, str, bytes]] = deque(maxlen=MAX_KEPT)

    def add(self, report: Report, revision: int) -> None:
        if 0 < len(report.trails) <= MAX_BYTES:
            self._newest_first.appendleft((revision, report.worker, report.trails))

    def news_for(self, request: LeaseRequest) -> list[bytes]:
        news, room = [], MAX_BYTES
        for revision, worker, trails in self._newest_first:
            if revision > request.revision and worker != request.worker and len(trails) <= room:
                news.append(trails)
                room -= len(trails)
        return news
