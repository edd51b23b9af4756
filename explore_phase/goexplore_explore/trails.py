"""Rollouts as an atlas takes them in, and as workers pass them to each other."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct

from goexplore import protocol
from goexplore.compression import Compressor
from goexplore.environment import ActionSpace
from goexplore.errors import InvalidInputError

MAX_SHARED_STEPS = 1000
"""In one report."""


class Trail(Struct, array_like=True):
    start: int
    """Steps from the root."""
    memory: Annotated[list[Annotated[bytes, Meta(min_length=128, max_length=128)]], Meta(min_length=1)]
    """At its start and after each step."""
    actions: list[Annotated[int, Meta(ge=0)]]
    rewarded: set[int]
    """The steps, counted from 1, that gained points."""
    safe_steps: int
    """Any after these led to a death."""


class TrailPacker:
    def __init__(self, actions: ActionSpace) -> None:
        self._action_count = len(actions.codes) if actions.kind == "discrete" else 0
        self._compressor = Compressor(b"", "trail")

    def pack(self, trails: Iterable[Trail]) -> bytes:
        shared, steps = [], 0
        for trail in trails:
            if steps < MAX_SHARED_STEPS:
                shared.append(trail)
                steps += len(trail.actions)
        return self._compressor.pack(protocol.encode(shared)) if shared else b""

    def unpack(self, packed: bytes) -> Iterator[Trail]:
        """The service passes trails on unread, and one worker's bad ones must not stop the others."""
        with suppress(InvalidInputError):
            for trail in protocol.decode(self._compressor.unpack(packed), list[Trail]):
                actions = trail.actions
                if len(actions) == len(trail.memory) - 1 and max(actions, default=0) < self._action_count:
                    yield trail
