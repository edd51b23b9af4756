"""Environments stepped by several processes, with their inputs and outputs in shared memory.

No vector library can restore a state, so what an episode is stays with the caller's `Task`.
The environments form two groups: while one is emulated, the network acts for the other.
An episode's last step shows its last observation. The action sent next is ignored, and that
step shows the first observation of the next episode.
"""

import math
import multiprocessing
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Protocol, Self

import cv2
import msgspec
import numpy as np
from numpy.typing import NDArray

from goexplore.errors import GoExploreError
from goexplore.registry import load_plugins
from goexplore_robustify.spaces import Picture, Spaces, Vector, pack_history

GROUPS = 2


@dataclass(slots=True)
class Step:
    """An observation, and what happened on the way to it."""

    picture: Picture
    vector: Vector
    frames: int = 0
    reward: float = 0.0
    terminated: bool = False
    """The episode is over and nothing more could have been earned."""
    truncated: bool = False
    """The episode was cut short, so the value of this observation stands in for the rest."""
    temperature: float = 1.0
    """Divides the logits of the next action."""
    trainable: bool = True
    """False if the environment will ignore the next action, which then gets no gradient."""
    earlier_pictures: Sequence[Picture] = ()
    """At the start of an episode, what came before `picture`, oldest first."""
    record: Any = None
    """Anything MessagePack can hold. It comes out of `Pool.take_records` as plain data."""


class Episodes(Protocol):
    """One environment of a pool."""

    def reset(self) -> Step: ...

    def step(self, action: Any) -> Step:
        """Take a network's action: an index, or a vector spanning -1 to 1."""


class Task(Protocol):
    """Makes environments. Each process gets its own copy, so it must hold nothing heavy yet."""

    def make_episodes(self, index: int) -> Episodes: ...

    def receive(self, message: Any) -> None:
        """Take what `Pool.tell` sent, as plain data."""


class PoolError(GoExploreError):
    """An environment failed, or its process died."""


class Buffers:
    """One row per environment: the fields of its latest `Step`, and its next action."""

    def __init__(self, spaces: Spaces, size: int) -> None:
        self._spaces, self._size = spaces, size
        self._memory: dict[str, Any] = {}
        self._view()

    def __getstate__(self) -> tuple[Spaces, int, dict[str, Any]]:
        return self._spaces, self._size, self._memory

    def __setstate__(self, state: tuple[Spaces, int, dict[str, Any]]) -> None:
        self._spaces, self._size, self._memory = state
        self._view()

    def _view(self) -> None:
        spaces = self._spaces
        action_type = np.float32 if spaces.continuous else np.int64
        self.action = self._array("action", action_type, *spaces.action_shape)
        self.picture = self._array("picture", np.uint8, *spaces.picture_shape)
        # The whole history is written only where `first` is set; later pictures come one by one.
        self.history = self._array("history", np.int32, *spaces.picture_shape)
        self.vector = self._array("vector", np.float32, spaces.vector_size)
        self.frames = self._array("frames", np.int64)
        self.reward = self._array("reward", np.float32)
        self.temperature = self._array("temperature", np.float32)
        self.first = self._array("first", np.bool_)
        self.terminated = self._array("terminated", np.bool_)
        self.ended = self._array("ended", np.bool_)
        self.trainable = self._array("trainable", np.bool_)

    def _array(self, name: str, dtype: type[np.generic], *shape: int) -> NDArray[Any]:
        if name not in self._memory:
            size = self._size * math.prod(shape) * np.dtype(dtype).itemsize
            self._memory[name] = multiprocessing.RawArray("B", size)
        return np.ndarray((self._size, *shape), dtype, self._memory[name])

    def write(self, row: int, step: Step, first: bool) -> None:
        if first:
            self.history[row] = pack_history([*step.earlier_pictures, step.picture])
        else:
            self.picture[row] = step.picture
        ended = step.terminated or step.truncated
        self.vector[row] = step.vector
        self.frames[row] = step.frames
        self.reward[row] = step.reward
        self.temperature[row] = step.temperature
        self.first[row] = first
        self.terminated[row] = step.terminated
        self.ended[row] = ended
        self.trainable[row] = step.trainable and not ended


class _Host:
    """The environments of one process."""

    def __init__(self, task: Task, buffers: Buffers, rows: list[list[int]]) -> None:
        self._task = task
        self._buffers = buffers
        self._groups = [{row: task.make_episodes(row) for row in group} for group in rows]

    def step(self, request: bytes) -> bytes:
        group, messages = msgspec.msgpack.decode(request)
        for message in messages:
            self._task.receive(message)
        records = []
        for row, episodes in self._groups[group].items():
            first = bool(self._buffers.ended[row])
            step = episodes.reset() if first else episodes.step(self._buffers.action[row])
            self._buffers.write(row, step, first)
            if step.record is not None:
                records.append(step.record)
        return msgspec.msgpack.encode(records)


def _serve(
    connection: Connection, task: Task, buffers: Buffers, rows: list[list[int]], plugins: Sequence[str]
) -> None:
    # Ctrl-C reaches the whole process group, and the parent needs us until it has saved its work.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(0)
    try:
        try:
            load_plugins(plugins)
            host = _Host(task, buffers, rows)
            while True:
                connection.send_bytes(host.step(connection.recv_bytes()))
        except Exception as error:
            connection.send_bytes(msgspec.msgpack.encode(f"{type(error).__name__}: {error}"))
            while True:  # Stay, so that the parent reads the cause instead of a broken pipe.
                connection.recv_bytes()
    except (EOFError, OSError):
        return


class Pool:
    """`size` environments in `processes` processes, or in this one if that is 0.

    Write actions to `buffers.action[groups[g]]`, call `start(g)`, and read the other buffers
    after `wait(g)`. Groups must be waited for in the order they were started.
    """

    def __init__(
        self, task: Task, spaces: Spaces, size: int, processes: int, plugins: Sequence[str] = ()
    ) -> None:
        # Without other processes nothing overlaps, and one large batch is cheaper than two.
        group_count = GROUPS if processes else 1
        if size < group_count or size % group_count:
            raise ValueError(f"The number of environments must be even, not {size}.")
        width = size // group_count
        self.size = size
        self.groups = [slice(start, start + width) for start in range(0, size, width)]
        self.buffers = Buffers(spaces, size)
        self.buffers.ended[:] = True
        self.frames = 0
        self._messages: list[Any] = []
        self._records: list[Any] = []
        self._connections: list[Connection] = []
        self._processes: list[multiprocessing.process.BaseProcess] = []
        self._local = None if processes else _Host(task, self.buffers, [list(range(size))])

        context = multiprocessing.get_context("spawn")
        processes = min(processes, width)
        for index in range(processes):
            rows = [list(range(size)[group][index::processes]) for group in self.groups]
            ours, theirs = context.Pipe()
            process = context.Process(
                target=_serve, args=(theirs, task, self.buffers, rows, plugins), daemon=True
            )
            process.start()
            theirs.close()
            self._connections.append(ours)
            self._processes.append(process)

    def tell(self, message: Any) -> None:
        """Pass a message to the task in every process, ahead of the next step."""
        self._messages.append(message)

    def start(self, group: int) -> None:
        request = msgspec.msgpack.encode((group, self._messages))
        self._messages = []
        if self._local:
            self._accept(self._local.step(request))
        try:
            for connection in self._connections:
                connection.send_bytes(request)
        except OSError as error:
            raise PoolError("An environment's process died.") from error

    def wait(self, group: int) -> None:
        try:
            for connection in self._connections:
                self._accept(connection.recv_bytes())
        except (EOFError, OSError) as error:
            raise PoolError("An environment's process died.") from error
        self.frames += int(self.buffers.frames[self.groups[group]].sum())

    def _accept(self, reply: bytes) -> None:
        records = msgspec.msgpack.decode(reply)
        if isinstance(records, str):
            raise PoolError(f"An environment failed with {records}")
        self._records += records

    def take_records(self) -> list[Any]:
        records, self._records = self._records, []
        return records

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.join()
        for connection in self._connections:
            connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
