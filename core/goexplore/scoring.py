"""The API's side of heuristics: their descriptions, cells' weights, and the scorer worker's messages."""

from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta, Struct

from goexplore.heuristics import HEURISTICS, Heuristic, LearnedHeuristic
from goexplore.models import Model
from goexplore.protocol import Label, Whole

BONUS = np.dtype([("key", "<i8"), ("value", "<f4")])
MAX_BONUS = 1e12
MAX_MODEL_BYTES = 256 * 2**20


class HeuristicInfo(Model):
    name: str
    family: str
    paper: str
    summary: str
    is_learned: bool
    """Whether it needs a scorer worker."""
    options: dict[str, Any]
    """The JSON schema of its options."""

    @classmethod
    def of(cls, kind: type[Heuristic]) -> Self:
        return cls(
            name=kind.name,
            family=kind.family,
            paper=kind.paper,
            summary=kind.summary(),
            is_learned=issubclass(kind, LearnedHeuristic),
            options=kind.Options.model_json_schema(),
        )

    @classmethod
    def all(cls) -> list[Self]:
        """Every registered heuristic, by family."""
        infos = [cls.of(HEURISTICS[name]) for name in HEURISTICS.names()]
        return sorted(infos, key=lambda info: (info.family != Heuristic.family, info.is_learned, info.family))


class CellWeight(Model):
    cell: int
    weight: float
    """On the heuristic's own scale."""
    probability: float
    """The chance of being the next cell chosen."""
    parts: dict[str, float | None]
    """The heuristic's terms. A bonus that has not been scored yet is null."""


class WeightPage(Model):
    total: int
    offset: int
    probabilities: list[float]
    """The chance of being the next cell chosen, by cell id from `offset` on."""
    parts: dict[str, list[float | None]]
    """The heuristic's terms for the same cells, if they were asked for."""


class ExperienceRequest(Struct):
    """Asks for experience, and claims the run: while one scorer keeps asking, others get none."""

    scorer: Annotated[Label, Meta(description="A name that a restarted scorer keeps.")]


class Experience(Struct):
    """The oldest reports' experience that is still kept. Each is handed out once."""

    batches: list[bytes]
    key_version: int
    claim: Annotated[
        str | None,
        Meta(description="Null if another scorer has the run. When it changes, post every bonus again."),
    ]


class Bonuses(Struct, forbid_unknown_fields=True):
    """New bonuses. Those for unknown keys, or of a heuristic that the run no longer uses, are ignored."""

    key_version: Whole
    columns: Annotated[
        dict[Label, bytes], Meta(description="By name: key int64, value float32 from 0 to 1e12.")
    ]
