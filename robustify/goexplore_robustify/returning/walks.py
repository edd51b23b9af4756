"""One episode as it is played: its cells, its finds and what the policy saw."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import numpy as np
from msgspec import Struct

from goexplore.environment import Action
from goexplore.merge import END_KEY, Rank, digest, rank
from goexplore.models import Run
from goexplore.representations import make_representation
from goexplore.representations.features import FeatureReader
from goexplore.return_settings import ReturnSettings
from goexplore.simulators.values import pack_values
from goexplore_robustify.game import Game
from goexplore_robustify.pool import Step
from goexplore_robustify.returning.routes import GoalFormat, Place


class Sighting(Struct, array_like=True):
    """A cell that is new, or that was reached by a better way."""

    key: int
    score: float
    frames: int
    step: int
    features: list[int]
    frame: bytes | None


def goal_format(run: Run, settings: ReturnSettings) -> GoalFormat:
    return GoalFormat.of(run.feature_names, settings.window if run.settings.return_by == "trajectory" else 1)


class Walker:
    """A game with its cells. It only ever resets and steps."""

    def __init__(self, run: Run, settings: ReturnSettings, random: Random, known: Mapping[int, Rank]) -> None:
        self.goals = goal_format(run, settings)
        # The archive counts single frames, since a sticky action can change within a step.
        environment = run.environment.model_copy(update={"frame_skip": run.settings.frame_skip})
        self.game = Game(environment, settings.play, random, self.goals.size)
        self._simulator = self.game.simulator
        self._representation = make_representation(
            run.settings.cells or "", run.cell_options, self._simulator
        )
        self._features = FeatureReader(self._representation)
        self._run_settings = run.settings
        self._known = known

    def begin(self, seed: int) -> Step:
        return self._begin(seed, self.game.reset(seed))

    def _begin(self, seed: int, step: Step) -> Step:
        self.seed = seed
        self.score = self.top_score = step.reward
        self.has_died = False
        self.finds: dict[int, Sighting] = {}
        self.keys: list[int] = []
        self.places: list[Place] = []
        self.steps: list[Step] = []
        self.actions: list[Action] = []
        self.steps_since_new_cell = 0
        self._rewards: list[float] = []
        self._lives = self._simulator.lives()
        self._note_cell(digest(self._representation.key() or b""), step)
        return step

    def take(self, action: Action) -> Step:
        """Take a simulator's action. The step is terminated if it killed the player."""
        return self._note(action, self.game.step(action))

    def _note(self, action: Action, step: Step) -> Step:
        self.actions.append(action)
        self._rewards.append(step.reward)
        self.score += step.reward
        self.top_score = max(self.top_score, self.score)
        self.steps_since_new_cell += 1
        step.truncated |= len(self.game.executed) >= self._run_settings.max_episode_frames
        has_ended = step.terminated or step.truncated

        lives, self._lives = self._lives, self._simulator.lives()
        raw_key = self._representation.key()
        is_fatal = raw_key is None or (self._lives < lives and self._run_settings.rollout.end_on_life_loss)
        self.has_died |= is_fatal or self._lives < lives
        step.terminated |= is_fatal
        self._note_cell(END_KEY if raw_key is None else digest(raw_key), step)
        if has_ended or not is_fatal:
            self._offer(END_KEY if has_ended else self.keys[-1])
        return step

    def _note_cell(self, key: int, step: Step) -> None:
        is_same = self.keys and key == self.keys[-1]
        self.places.append(self.places[-1] if is_same else self.goals.place(key, self._features.read()))
        self.keys.append(key)
        self.steps.append(step)

    def _offer(self, key: int) -> None:
        frames = len(self.game.executed)
        own = self.finds.get(key)
        best = rank(own.score, own.frames) if own else self._known.get(key)
        if best is None:
            self.steps_since_new_cell = 0
        if best is None or rank(self.score, frames) > best:
            frame = self._simulator.frame().to_bytes() if self._simulator.traits.has_pictures else None
            step = len(self.actions)
            self.finds[key] = Sighting(key, self.score, frames, step, self._features.read(), frame)

    def safe_finds(self, doomed_steps: int) -> list[Sighting]:
        """Without those of the last steps, which may be mid-fall: returning there only teaches dying."""
        if not (self.has_died or self._lives):
            return list(self.finds.values())
        last_safe = max(len(self.actions) - doomed_steps, 0)
        safe_score = self.score - sum(self._rewards[last_safe:])
        return [
            find
            for find in self.finds.values()
            if find.step <= last_safe or find.score > safe_score or find.key == END_KEY
        ]

    def retrace(self, seed: int, frames: Sequence[Action]) -> None:
        """Play stored actions, one a frame, to learn which cells they pass."""
        game, skip = self.game, self.game.environment.frame_skip
        self._simulator.reset(seed)
        game.executed = []
        self._begin(seed, Step(*game.observe()))
        for end in range(len(frames) % skip or skip, len(frames) + 1, skip):
            game.executed += frames[max(end - skip, 0) : end]
            results = [self._simulator.step(action) for action in frames[max(end - skip, 0) : end]]
            reward, has_ended = sum(reward for reward, _ in results), any(ended for _, ended in results)
            self._note(frames[end - 1], Step(*game.observe(), reward=reward, terminated=has_ended))
            if has_ended:
                break

    def trail(self, length: int) -> bytes:
        """The first `length` steps, as `Trail.from_bytes` reads them."""
        columns: dict[str, Any] = {
            "keys": np.array(self.keys[: length + 1], np.int64),
            "places": np.array(self.places[: length + 1], np.int32),
            "pictures": np.stack([step.picture for step in self.steps[:length]]),
            "vectors": np.stack([step.vector for step in self.steps[:length]]),
            "actions": self.game.spaces.from_simulator(self.actions[:length]),
            "rewards": np.array(self._rewards[:length], np.float32),
        }
        return pack_values(columns)
