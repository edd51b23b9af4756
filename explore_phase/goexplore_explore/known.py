"""A worker's copy of each cell's score and length, so that it sends only improvements."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from goexplore.merge import Rank, rank
from goexplore.protocol import KNOWN_CELL

MAX_RECENT = 100_000


class KnownCells:
    """The service's cells in sorted arrays of 20 bytes each, behind a dictionary of those met lately."""

    def __init__(self) -> None:
        self._keys = np.zeros(0, np.int64)
        self._scores = np.zeros(0)
        self._lengths = np.zeros(0, np.int32)
        self._unpacked = bytearray()
        self._recent: dict[int, Rank] = {}

    def get(self, key: int) -> Rank | None:
        known = self._recent.get(key)
        if known is None and len(self._keys):
            position = int(self._keys.searchsorted(key))
            if position < len(self._keys) and self._keys.item(position) == key:
                known = self._recent[key] = rank(self._scores.item(position), self._lengths.item(position))
        return known

    def put(self, key: int, better: Rank) -> None:
        """Note one of the worker's own finds, which the service will confirm in a later delta."""
        self._recent[key] = better

    def learn(self, delta: bytes) -> None:
        """Take in a lease's `known`."""
        self._unpacked += delta
        if len(self._unpacked) // KNOWN_CELL.itemsize + len(self._recent) > MAX_RECENT:
            self._recent = {}
            self._pack(np.frombuffer(self._unpacked, KNOWN_CELL))
            self._unpacked = bytearray()
            return
        for key, score, length in np.frombuffer(delta, KNOWN_CELL).tolist():
            theirs, ours = rank(score, length), self._recent.get(key)
            self._recent[key] = theirs if ours is None else max(theirs, ours)

    def _pack(self, cells: NDArray[Any]) -> None:
        """The service's cells only ever improve, so the last word on each key wins."""
        keys = np.concatenate([self._keys, cells["key"]])
        order = keys.argsort(kind="stable")
        keys = keys[order]
        is_last = np.append(keys[1:] != keys[:-1], True)[: len(keys)]
        self._keys, order = keys[is_last], order[is_last]
        self._scores = np.concatenate([self._scores, cells["score"]])[order]
        self._lengths = np.concatenate([self._lengths, cells["length"]])[order]
