"""A contract test for heuristics, plug-ins included.

def test_mine():
    check_heuristic(Mine)
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from goexplore.cells import COUNTERS, Cells, Ids
from goexplore.heuristics.base import HEURISTICS, Heuristic
from goexplore.protocol import Outcome

_DTYPES: dict[str, type] = {
    "score": np.float64,
    "length": np.int32,
    "pending": np.int32,
    "selectable": np.bool_,
    **dict.fromkeys(("key", "found_at", "visits", *COUNTERS), np.int64),
}
_DRAWS = 400


class FakeArchive:
    """Columns in memory, which tell a heuristic of each change as the service does."""

    def __init__(
        self, heuristic: Heuristic, count: int, columns: Mapping[str, ArrayLike] | None = None
    ) -> None:
        """Columns are named as in `Cells`, or "feature.NAME" or "bonus.NAME". The rest are blank."""
        self.heuristic = heuristic
        self.count = count
        self.columns: dict[str, NDArray[Any]] = {
            name: np.zeros(count, kind) for name, kind in _DTYPES.items()
        }
        self.set(np.arange(count), {"key": np.arange(count) + 2, "selectable": True, **(columns or {})})

    @property
    def cells(self) -> Cells:
        return Cells(self.columns, self.count)

    def set(self, ids: ArrayLike, columns: Mapping[str, ArrayLike]) -> None:
        changed: Ids = np.atleast_1d(ids)
        for name, values in columns.items():
            if name not in self.columns:
                blank = np.float32("nan") if name.startswith("bonus.") else np.int32(0)
                self.columns[name] = np.full(self.count, blank)
            self.columns[name][changed] = values
        self.heuristic.update(self.cells, changed)

    def add(self, count: int, columns: Mapping[str, ArrayLike]) -> None:
        ids = self.count + np.arange(count)
        self.count += count
        for name, values in self.columns.items():
            self.columns[name] = np.pad(values, (0, count), constant_values=np.nan if "bonus." in name else 0)
        self.set(ids, {"key": ids + 2, "selectable": True, **columns})

    def explore(self, count: int, chances: ArrayLike, rng: np.random.Generator) -> Ids:
        """Choose `count` cells and report a rollout from each, which wins with that cell's chance."""
        ids, arms = self.heuristic.choose(self.cells, count, rng)
        wins = rng.random(count) < np.broadcast_to(chances, self.count)[ids]
        np.add.at(self.columns["wins"], ids, wins)
        for name, amount in {"chosen": 1, "seen": 1, "visits": 1, "steps": 100}.items():
            np.add.at(self.columns[name], ids, amount)
        self.set(np.unique(ids), {})
        outcomes = [
            Outcome(int(self.cells.key[cell]), 100, new=int(won), arm=int(arm))
            for cell, won, arm in zip(ids, wins, [0] * count if arms is None else arms, strict=True)
        ]
        self.heuristic.observe(self.cells, ids, outcomes)
        return ids


def random_columns(
    heuristic: Heuristic, count: int, rng: np.random.Generator, features: Sequence[str] = ()
) -> dict[str, ArrayLike]:
    """Plausible columns: long-tailed counters, some cells not selectable, and some without a bonus."""
    chosen = rng.geometric(rng.uniform(0.02, 1, count)) - 1
    seen = chosen + rng.geometric(0.1, count) - 1
    columns: dict[str, ArrayLike] = {
        "score": 100 * rng.integers(-2, 20, count),
        "length": rng.integers(1, 5000, count),
        "chosen": chosen,
        "wins": rng.binomial(chosen, 0.2),
        "deaths": rng.binomial(chosen, 0.3),
        "steps": 50 * chosen,
        "seen": seen,
        "visits": seen,
        "selectable": rng.random(count) < 0.9,
    }
    columns |= {f"feature.{name}": rng.integers(0, 8, count) for name in features}
    for bonus in heuristic.bonuses:
        columns[f"bonus.{bonus.name}"] = np.where(rng.random(count) < 0.9, rng.random(count), np.nan)
    return columns


def check_heuristic(
    heuristic: str | type[Heuristic], options: Mapping[str, Any] | None = None, features: Sequence[str] = ()
) -> None:
    """Raise an `AssertionError` if the heuristic breaks the contract. `features` are those that it reads."""
    kind = HEURISTICS[heuristic] if isinstance(heuristic, str) else heuristic
    kind.Options.model_json_schema()
    first, second = (_exercise(kind(kind.Options.parse(options or {})), features) for _ in range(2))
    assert first == second, "The same seed gave other choices: draw only from the `rng` that is passed in."


def _exercise(heuristic: Heuristic, features: Sequence[str]) -> list[int]:
    rng = np.random.default_rng(0)
    archive = FakeArchive(heuristic, 1, {f"feature.{name}": 0 for name in features})
    history = _check_choices(archive, rng)
    for count in (3, 40, 300):
        archive.add(count, random_columns(heuristic, count, rng, features))
        history += _check_choices(archive, rng)
    _check_agreement(archive, rng)
    archive.set(np.unique(history), {"selectable": False})
    archive.set(0, {"selectable": True})
    return history + _check_choices(archive, rng)


def _check_choices(archive: FakeArchive, rng: np.random.Generator) -> list[int]:
    heuristic, cells = archive.heuristic, archive.cells
    history = []
    for count in (1, 100):
        ids, arms = heuristic.choose(cells, count, rng)
        assert ids.shape == (count,), f"Asked for {count} cells, it chose {len(ids)}."
        assert cells.selectable[ids].all(), "It chose a cell that is not selectable."
        assert arms is None or (len(arms) == count and min(arms) >= 0), "Each cell needs one arm, from 0 up."
        history += archive.explore(count, 0.3, rng).tolist()
    weights = heuristic.weights(cells)
    assert weights.shape == (len(cells),), "There must be one weight for each cell."
    assert np.all(np.isfinite(weights) & (weights >= 0)), "Weights must be finite and not negative."
    for name, part in heuristic.parts(cells).items():
        assert part.shape == (len(cells),), f"The part {name!r} must have one number for each cell."
    return history


def _check_agreement(archive: FakeArchive, rng: np.random.Generator) -> None:
    """The likeliest cells must be drawn about as often as their weights say."""
    heuristic, cells = archive.heuristic, archive.cells
    draws = [heuristic.choose(cells, 1, rng).ids[0] for _ in range(_DRAWS)]
    chances = heuristic.probabilities(cells)
    order = np.argsort(-chances)
    shares = np.bincount(draws, minlength=len(cells)) / _DRAWS
    gap = np.abs(np.cumsum(shares[order] - chances[order])).max()
    assert gap < 0.25, "Its choices do not follow its weights, so the UI would mislead."
