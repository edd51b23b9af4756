"""Weighted mixes of heuristics, written like "go-explore:3+rnd"."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace
from pydantic import Field, create_model

from goexplore.cells import Cells, Ids
from goexplore.environment import Traits
from goexplore.errors import InvalidInputError
from goexplore.heuristics.base import HEURISTICS, BonusRecipe, Choice, Heuristic, Weights
from goexplore.options import Options
from goexplore.protocol import Outcome


class Mix(Heuristic):
    """Each draw comes from one member, picked by its share. Members' options are tables under their names."""

    family = "Mixes"
    shares: ClassVar[dict[type[Heuristic], float]]

    def __init__(self, options: Any) -> None:
        super().__init__(options)
        self._members = [member(getattr(options, _field(member))) for member in self.shares]
        self._shares = np.array(list(self.shares.values())) / sum(self.shares.values())

    @property
    def bonuses(self) -> list[BonusRecipe]:
        return [bonus for member in self._members for bonus in member.bonuses]

    def check(self, traits: Traits) -> None:
        for member in self._members:
            member.check(traits)

    def parts(self, cells: Cells) -> dict[str, Weights]:
        return {
            member.name: share * member.probabilities(cells)
            for member, share in zip(self._members, self._shares, strict=True)
        }

    def weights(self, cells: Cells) -> Weights:
        weights: Weights = np.sum(list(self.parts(cells).values()), axis=0)
        return weights

    def update(self, cells: Cells, changed: Ids) -> None:
        for member in self._members:
            member.update(cells, changed)

    def choose(self, cells: Cells, count: int, rng: np.random.Generator) -> Choice:
        owners = rng.choice(len(self._members), count, p=self._shares)
        ids, arms = np.zeros(count, np.intp), np.zeros(count, int)
        for owner in np.unique(owners):
            turns = np.flatnonzero(owners == owner)
            choice = self._members[owner].choose(cells, len(turns), rng)
            ids[turns] = choice.ids
            if choice.arms is not None:
                arms[turns] = np.array(choice.arms) * len(self._members) + owner
        return Choice(ids, arms.tolist())

    def observe(self, cells: Cells, starts: Ids, outcomes: Sequence[Outcome]) -> None:
        """Every member hears of every rollout, but sees only its own arms."""
        tags = [divmod(outcome.arm, len(self._members)) for outcome in outcomes]
        for index, member in enumerate(self._members):
            own_view = [
                replace(outcome, arm=arm if owner == index else 0)
                for outcome, (arm, owner) in zip(outcomes, tags, strict=True)
            ]
            member.observe(cells, starts, own_view)


def define_mix(text: str) -> type[Mix]:
    shares: dict[type[Heuristic], float] = {}
    for term in text.split("+"):
        name, has_share, share = term.partition(":")
        if not name.strip():
            raise InvalidInputError(f"The mix {text!r} lacks a name; write it like 'go-explore:3+rnd:1'.")
        member = HEURISTICS[name]
        if member in shares:
            raise InvalidInputError(f"The mix {text!r} names {member.name!r} twice.")
        shares[member] = _parse_share(share) if has_share else 1.0
    return _mix_class(tuple(shares.items()))


def _parse_share(text: str) -> float:
    try:
        share = float(text.strip().removesuffix("%"))
    except ValueError:
        share = 0
    if not 1e-4 <= share <= 1e5:
        raise InvalidInputError(f"A share in a mix is a number from 0.0001 to 100000, not {text.strip()!r}.")
    return share


@lru_cache(maxsize=256)
def _mix_class(members: tuple[tuple[type[Heuristic], float], ...]) -> type[Mix]:
    fields: dict[str, Any] = {
        _field(member): (member.Options, Field(default_factory=dict, validate_default=True))
        for member, _ in members
    }

    class DefinedMix(Mix):
        shares: ClassVar = dict(members)
        resets_counters = members[0][0].resets_counters

    DefinedMix.Options = create_model("MixOptions", __base__=Options, **fields)
    # Named only now, since a name in the class's body would register it.
    DefinedMix.name = "+".join(f"{member.name}:{share:g}" for member, share in members)
    return DefinedMix


def _field(member: type[Heuristic]) -> str:
    return member.name.replace("-", "_")
