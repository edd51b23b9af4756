"""What workers saw lately, kept for the scorer. The service does not look inside."""

import secrets
import time
from collections import deque

MAX_BYTES = 64 * 2**20
MAX_BATCHES = 32
BATCHES_AT_ONCE = 8
CLAIM_SECONDS = 30


class ExperienceBuffer:
    """The newest reports' experience. A slow or dead scorer loses the oldest and stalls nobody."""

    def __init__(self) -> None:
        self._batches: deque[bytes] = deque(maxlen=MAX_BATCHES)
        self._scorer: str | None = None
        self._claim = ""
        self._claimed_at = 0.0

    def add(self, batch: bytes) -> None:
        if batch:
            self._batches.append(batch)
        while sum(map(len, self._batches)) > MAX_BYTES:
            self._batches.popleft()

    def claim(self, scorer: str) -> str | None:
        """A token that lasts while `scorer` has the run, or None if another has it."""
        if scorer != self._scorer:
            if self._scorer is not None and time.monotonic() - self._claimed_at < CLAIM_SECONDS:
                return None
            self._scorer, self._claim = scorer, secrets.token_hex(8)
        self._claimed_at = time.monotonic()
        return self._claim

    def release(self, scorer: str) -> None:
        if scorer == self._scorer:
            self._scorer = None

    def take(self) -> list[bytes]:
        return [self._batches.popleft() for _ in range(min(len(self._batches), BATCHES_AT_ONCE))]
