"""The scorer worker: it learns bonuses from experience and posts them, and exploring never waits for it."""

import logging
import threading
import time
from contextlib import suppress
from pkgutil import resolve_name

import numpy as np

from goexplore.client import Client
from goexplore.errors import InvalidInputError, NotFoundError, UnavailableError
from goexplore.heuristics import BonusRecipe, make_heuristic
from goexplore.models import Run
from goexplore.processes import process_name, usable_cores
from goexplore.scoring import BONUS, MAX_BONUS, Bonuses
from goexplore.serving import POLL_SECONDS
from goexplore_explore.bonuses import Bonus, World, saving
from goexplore_explore.experience import Recording, read_experience

logger = logging.getLogger(__name__)

SAVE_SECONDS = 60
_WORTH_POSTING = 0.02
"""The relative change after which a bonus that was not measured again is posted again."""


def score(
    client: Client,
    run_id: int | None = None,
    name: str | None = None,
    stop: threading.Event | None = None,
    cpu_share: float | None = None,
) -> None:
    """Score one run until it finishes or, without `run_id`, every run that needs it until `stop`.

    It rests so as to use at most `cpu_share` of one core: by default a quarter of the machine, up to 1.
    """
    stop = stop or threading.Event()
    name = name or process_name()
    cpu_share = cpu_share or min(usable_cores() / 4, 1)
    scorers: dict[int, Scorer] = {}
    refused: set[int] = set()
    while not stop.is_set():
        began, cpu_before = time.monotonic(), time.thread_time()
        runs = client.runs() if run_id is None else [client.run(run_id)]
        active = {run.id: run for run in runs if run.needs_scorer and run.status in ("waiting", "exploring")}
        for idle in scorers.keys() - active.keys():
            scorers.pop(idle).close()
        if run_id is not None and runs[0].status == "finished":
            return
        has_learned = False
        for run in (run for run in active.values() if run.id not in refused):
            try:
                has_learned |= scorers.setdefault(run.id, Scorer(client, run.id, name)).take_turn(run)
            except Exception as error:  # one run's broken plug-in must not cost the others their scorer
                if run_id is not None or isinstance(error, UnavailableError):
                    raise
                logger.error("Leaving the run %r: %r", run.name, error)
                refused.add(run.id)
                del scorers[run.id]
        rest = (time.thread_time() - cpu_before) / cpu_share - (time.monotonic() - began)
        stop.wait(rest if has_learned else POLL_SECONDS)
    for scorer in scorers.values():
        scorer.close()


class Scorer:
    """The bonuses of one run."""

    def __init__(self, client: Client, run_id: int, name: str) -> None:
        self._client = client
        self._run_id = run_id
        self._name = name
        self._bonuses: dict[str, Bonus] = {}
        self._claim: str | None = None
        self._saved_at = time.monotonic()

    def take_turn(self, run: Run) -> bool:
        """Learn from new experience and post the bonuses. Returns whether there was any."""
        recipes = make_heuristic(run.settings.heuristic, run.settings.heuristic_options).bonuses
        experience = self._client.take_experience(run.id, self._name)
        if experience.claim is None:
            self._bonuses.clear()  # the other scorer's model is the one that counts now
        if not (recordings := self._read(experience.batches, run)):
            return False
        self._follow(
            recipes, World(recordings[0].observations.shape[1:], run.traits.actions), run.settings.seed
        )

        columns: dict[str, bytes] = {}
        for name, bonus in self._bonuses.items():
            bonus.use_keys(experience.key_version)
            bonus.observe([one for one in recordings if one.observations.shape[1:] == bonus.world.shape])
            columns |= _changes(name, bonus, everything=experience.claim != self._claim)
        self._client.post_bonuses(run.id, Bonuses(experience.key_version, columns))
        self._claim = experience.claim
        if time.monotonic() - self._saved_at > SAVE_SECONDS:
            self._save()
        return True

    def close(self) -> None:
        with suppress(NotFoundError):  # the run was deleted
            self._save()
            self._client.release_experience(self._run_id, self._name)

    def _read(self, batches: list[bytes], run: Run) -> list[Recording]:
        recordings = []
        for batch in batches:
            try:
                recordings += read_experience(batch, run.traits.actions)
            except InvalidInputError as error:
                logger.warning("Skipping a report: %s", error)
        return recordings

    def _follow(self, recipes: list[BonusRecipe], world: World, seed: int) -> None:
        """Keep up with the run's heuristic, which can change at any time."""
        wanted = {recipe.name: recipe.options for recipe in recipes}
        if wanted == {name: bonus.options for name, bonus in self._bonuses.items()}:
            return
        self._save()
        self._bonuses = {name: old for name, old in self._bonuses.items() if old.options == wanted.get(name)}
        for recipe in recipes:
            if recipe.name not in self._bonuses:
                self._bonuses[recipe.name] = self._resume(recipe, world, seed)

    def _resume(self, recipe: BonusRecipe, world: World, seed: int) -> Bonus:
        kind: type[Bonus] = resolve_name(recipe.target) if isinstance(recipe.target, str) else recipe.target
        if saved := self._client.bonus_model(self._run_id, recipe.name):
            try:
                saving.load(bonus := kind(recipe.options, world, seed), saved)
            except InvalidInputError as error:
                logger.warning("%s starts afresh: %s", recipe.name, error)
            else:
                return bonus
        return kind(recipe.options, world, seed)

    def _save(self) -> None:
        for name, bonus in self._bonuses.items():
            self._client.save_bonus_model(self._run_id, name, saving.save(bonus))
        self._saved_at = time.monotonic()


def _changes(name: str, bonus: Bonus, everything: bool) -> dict[str, bytes]:
    """The bonuses that the service has not heard yet, packed."""
    cells, changes = bonus.cells, {}
    is_measured = bonus.measured_in[: cells.count] == cells.round
    for suffix, values in bonus.columns().items():
        if (table := f"_posted{suffix}") not in cells.tables:
            cells.table(table, blank=np.nan)[: cells.count] = np.nan
        posted = cells.tables[table][: cells.count]
        has_drifted = ~np.isclose(values, posted, rtol=_WORTH_POSTING, atol=0)
        slots = np.flatnonzero((is_measured | has_drifted | everything) & ~np.isnan(values))
        posted[slots] = values[slots]
        rows = np.zeros(len(slots), BONUS)
        rows["key"], rows["value"] = cells.keys[slots], values[slots].clip(0, MAX_BONUS)
        changes[name + suffix] = rows.tobytes()
    return changes
