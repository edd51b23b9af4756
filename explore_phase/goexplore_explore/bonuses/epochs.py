"""What stands in for an episode when the question is which cell to return to."""

from collections.abc import Sequence

from goexplore_explore.bonuses.memory import Rollout
from goexplore_explore.bonuses.replay import Replay, Rows


class Epoch:
    """The latest rollouts, forgotten all at once when there are enough of them.

    It holds rows of the replay, embedded anew each round, so a learning encoder never makes it stale.
    """

    def __init__(self, replay: Replay, length: int) -> None:
        self._replay = replay
        self._length = length
        self._rollouts = 0
        self._first_row = 0

    def advance(self, rollouts: Sequence[Rollout], most: int) -> Rows:
        """Count this round's rollouts in, and return up to `most` of the epoch's states."""
        if self._rollouts >= self._length:
            self._rollouts, self._first_row = 0, self._replay.fresh_from
        self._rollouts += len(rollouts)
        return self._replay.thinned(self._replay.rows(self._first_row), most)
