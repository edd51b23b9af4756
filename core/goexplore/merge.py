"""The merge rule: which of two ways to the same cell is kept."""

from typing import NamedTuple

from xxhash import xxh3_64_intdigest

# Keys below FIRST_KEY belong to no representation, so refitting leaves them alone.
END_KEY = 0
"""The one cell that every finished episode maps to."""
ROOT_KEY = 1
FIRST_KEY = 2


class Rank(NamedTuple):
    """Compares as the merge rule: higher score, then shorter, then a fixed tie-break."""

    score: float
    brevity: int
    tie_break: int


def rank(score: float, length: int, tie_break: int = 0) -> Rank:
    return Rank(score, -length, tie_break)


def digest(data: bytes) -> int:
    """A hash that fits a signed 64-bit column and is never a reserved key."""
    return xxh3_64_intdigest(data) >> 1 | FIRST_KEY
