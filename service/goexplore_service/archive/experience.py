"""What workers saw lately, kept for the scorer. The service does not look inside."""

from collections import deque

MAX_BYTES = 64 * 2**20


class ExperienceBuffer:
    """The newest reports' experience. A slow or dead scorer loses the oldest and stalls nobody."""

    def __init__(self) -> None:
        self._batches: deque[bytes] = deque()
        self._bytes = 0

    def add(self, batch: bytes) -> None:
        if batch:
            self._batches.append(batch)
            self._bytes += len(batch)
        while self._bytes > MAX_BYTES:
            self._bytes -= len(self._batches.popleft())

    def take(self) -> list[bytes]:
        batches, self._batches, self._bytes = list(self._batches), deque(), 0
        return batches
