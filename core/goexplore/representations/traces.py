"""The console's memory during recent rollouts."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_STEPS = 30_000


class Trace(NamedTuple):
    length: int
    """Steps from the root to its start."""
    memory: list[bytes]
    """At its start and after each step."""
    rewards: list[float]


class TraceLog:
    """The latest traces, about `MAX_STEPS` in all."""

    def __init__(self) -> None:
        self.traces: deque[Trace] = deque()
        self._steps = 0

    def add(self, trace: Trace) -> None:
        self.traces.append(trace)
        self._steps += len(trace.rewards)
        while self._steps > MAX_STEPS:
            self._steps -= len(self.traces.popleft().rewards)


class Steps:
    """Traces laid end to end: one row for each step, one column for each byte of memory."""

    def __init__(self, traces: list[Trace]) -> None:
        self.before = _table([memory for trace in traces for memory in trace.memory[:-1]])
        self.after = _table([memory for trace in traces for memory in trace.memory[1:]])
        self.rewards = np.concatenate([trace.rewards for trace in traces])
        self.moves = (self.after - self.before).view(np.int8).astype(np.int16)
        """Each byte's change, the short way round."""
        self.changes: NDArray[np.bool_] = self.moves != 0

        sizes = [len(trace.rewards) for trace in traces]
        self.trace = np.repeat(np.arange(len(traces)), sizes)
        origins: dict[bytes, int] = {}
        self.origin = np.repeat(
            [origins.setdefault(trace.memory[0], len(origins)) for trace in traces], sizes
        )
        """The same for all traces that start from one state."""
        self.since_start = np.concatenate([np.arange(size) for size in sizes])
        self.until_end = np.repeat(sizes, sizes) - self.since_start - 1
        self.length = np.repeat([trace.length for trace in traces], sizes) + self.since_start

    def __len__(self) -> int:
        return len(self.trace)

    def near(self, events: NDArray[np.bool_], distance: int = 2) -> NDArray[np.bool_]:
        """The steps within `distance` of an event in the same trace."""
        is_near = events.copy()
        for shift in range(1, distance + 1):
            is_same_trace = self.trace[shift:] == self.trace[:-shift]
            is_near[shift:] |= events[:-shift] & is_same_trace
            is_near[:-shift] |= events[shift:] & is_same_trace
        return is_near


def _table(memories: list[bytes]) -> NDArray[np.uint8]:
    return np.frombuffer(b"".join(memories), np.uint8).reshape(len(memories), -1)
