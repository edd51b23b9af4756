"""What stands in for an episode when the question is which cell to return to."""

from goexplore_explore.bonuses.replay import Replay, Rows


class Epoch:
    """The latest states, forgotten all at once when there are enough of them.

    It holds rows of the replay, embedded anew each round, so a learning encoder never makes it stale.
    """

    def __init__(self, replay: Replay, length: int) -> None:
        self._replay = replay
        self._length = length
        self._first_row = 0

    def advance(self, most: int) -> Rows:
        """Take in this round, and return up to `most` of the epoch's states."""
        if self._replay.fresh_from - self._first_row >= self._length:
            self._first_row = self._replay.fresh_from
        return self._replay.thinned(self._replay.rows(self._first_row), most)
