"""First return, then explore: the episodes of a run that never restores a state."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct

from goexplore.merge import Rank, rank
from goexplore.models import Run
from goexplore.protocol import KNOWN_CELL
from goexplore.return_settings import ReturnSettings
from goexplore_robustify.pool import Step
from goexplore_robustify.returning.routes import Follower, Place, Target, Waypoint
from goexplore_robustify.returning.trails import route_reward
from goexplore_robustify.returning.walks import Sighting, Walker
from goexplore_robustify.spaces import HISTORY

RANDOM_STEPS_AT_ONCE = 8
"""Random actions need no network, so several of them pass in one step of the pool."""
UNKNOWN_NEIGHBOUR_SHARE, NEIGHBOUR_SHARE = 0.1, 0.225
"""Of the goals that the policy explores with. The rest are cells chosen by the heuristic."""
REPEATS = (0.0, 0.75, 0.9)
"""Unless the run sets `rollout.repeat`, each episode draws its chance of keeping a random action."""
MAX_TEMPERATURE = 100.0


class Briefing(Struct):
    """What the environments are told before each batch."""

    targets: list[Target]
    best: Target | None
    best_share: float
    known: bytes = b""
    repeat: float | None = None


class Journey(Struct):
    """A finished episode."""

    target: int
    arm: int
    has_arrived: bool
    has_died: bool
    score: float
    gain: float
    frames: int
    seed: int
    touched: list[int]
    finds: list[Sighting]
    actions: bytes = b""
    """What was really executed, frame by frame, up to the last find."""
    trail: bytes = b""


@dataclass
class ReturnTask:
    run: Run
    settings: ReturnSettings
    seed: int
    explores: bool = True
    """If not, an episode ends on arrival and keeps nothing."""
    temperature: float = 1.0
    briefing: Briefing = field(default_factory=lambda: Briefing([], None, 0))
    known: dict[int, Rank] = field(default_factory=dict)
    known_places: set[Place] = field(default_factory=set)

    def make_episodes(self, index: int) -> "ReturnEpisodes":
        return ReturnEpisodes(self, Random(f"return {self.explores} {self.seed} {index}"))

    def receive(self, message: Any) -> None:
        self.briefing = msgspec.convert(message, Briefing)
        for key, score, length in np.frombuffer(self.briefing.known, KNOWN_CELL).tolist():
            self.known[key] = rank(score, length)


class ReturnEpisodes:
    """To the learner, arriving ends an episode. Exploring looks like another, without a gradient."""

    def __init__(self, task: ReturnTask, random: Random) -> None:
        self._task = task
        self._settings = task.settings
        self._random = random
        self._walker = Walker(task.run, task.settings, random, task.known)
        self._phase: Literal["returning", "wandering", "seeking", "over"] = "over"
        self._arrival_score: float | None = None

    def reset(self) -> Step:
        if self._phase != "over":
            *earlier, last = self._walker.steps[-HISTORY:]
            return self._show(Step(last.picture, last.vector, earlier_pictures=[s.picture for s in earlier]))
        briefing = self._task.briefing
        is_for_best = self._random.random() < briefing.best_share
        self._target = (briefing.best if is_for_best else None) or self._random.choice(briefing.targets)
        self._follower = Follower(self._target.route, self._settings.window)
        step = self._walker.begin(self._walker.game.new_seed())
        self._phase, self._arrival_score = "returning", None
        if self._follower.has_arrived:
            self._start_exploring()
        return self._show(step)

    def step(self, action: Any) -> Step:
        chosen = self._walker.game.spaces.to_simulator(action)
        if self._phase == "wandering":
            return self._wander()
        step = self._walker.take(chosen)
        return self._follow(step) if self._phase == "returning" else self._seek(step)

    def _follow(self, step: Step) -> Step:
        follower = self._follower
        has_progressed = follower.enter(self._walker.keys[-1])
        mode = self._task.run.settings.return_by
        step.reward = route_reward(mode, step.reward, has_progressed, follower.has_arrived)
        if not follower.has_arrived:
            step.terminated |= follower.overdue >= self._settings.patience
            return self._show(step)
        self._start_exploring()
        step.terminated |= not self._task.explores
        step = self._show(step)
        step.terminated = True
        return step

    def _start_exploring(self) -> None:
        self._arrival_score = self._walker.top_score = self._walker.score
        self._walker.steps_since_new_cell = 0
        self._phase = "wandering" if self._random.random() < self._settings.random_share else "seeking"
        self._held = self._walker.game.spaces.actions.sample(self._random)
        repeat = self._task.briefing.repeat
        self._repeat = self._random.choice(REPEATS) if repeat is None else repeat
        self._choose_goal()

    def _wander(self) -> Step:
        frames = 0
        for _ in range(RANDOM_STEPS_AT_ONCE):
            if self._random.random() >= self._repeat:
                self._held = self._walker.game.spaces.actions.sample(self._random)
            step = self._walker.take(self._held)
            frames += step.frames
            step.truncated |= self._walker.steps_since_new_cell >= self._settings.patience
            if step.terminated or step.truncated:
                break
        step.frames = frames
        return self._show(step)

    def _seek(self, step: Step) -> Step:
        self._goal_steps += 1
        if self._walker.places[-1] == self._goal.place or self._goal_steps >= self._settings.goal_steps:
            self._choose_goal()
        step.truncated |= self._walker.steps_since_new_cell >= self._settings.patience
        return self._show(step)

    def _choose_goal(self) -> None:
        here, draw = self._walker.places[-1], self._random.random()
        neighbours = [
            (*here[:axis], here[axis] + change, *here[axis + 1 :])
            for axis in self._walker.goals.axes
            for change in (-1, 1)
        ]
        unknown = [place for place in neighbours if place not in self._task.known_places]
        chosen = [target.route[-1].place for target in self._task.briefing.targets if target.route]
        if draw < UNKNOWN_NEIGHBOUR_SHARE:
            places = unknown or neighbours
        else:
            places = neighbours if draw < UNKNOWN_NEIGHBOUR_SHARE + NEIGHBOUR_SHARE else chosen
        self._goal = Waypoint(0, self._random.choice(places or neighbours or [here]))
        self._goal_steps = 0

    def _show(self, step: Step) -> Step:
        """Add the goal and the injected entropy, and the episode's record if this step ends it."""
        ahead: Sequence[Waypoint]
        if self._phase == "returning":
            ahead, overdue = self._follower.ahead, self._follower.overdue
        else:
            ahead, overdue = (
                [self._goal],
                max(0, self._walker.steps_since_new_cell - self._settings.calm_steps),
            )
        self._walker.goals.write(step.vector, self._walker.places[-1], ahead)
        step.temperature = min(
            self._task.temperature + (self._settings.heating * overdue) ** 2, MAX_TEMPERATURE
        )
        step.trainable = self._phase == "returning"
        if step.terminated or step.truncated:
            step.record = self._journey()
            self._phase = "over"
        return step

    def _journey(self) -> Journey:
        walker, arrival_score = self._walker, self._arrival_score
        self._task.known_places.update(walker.places)
        journey = Journey(
            target=self._target.key,
            arm=self._target.arm,
            has_arrived=arrival_score is not None,
            has_died=walker.has_died,
            score=walker.score,
            gain=0.0 if arrival_score is None else walker.top_score - arrival_score,
            frames=len(walker.game.executed),
            seed=walker.seed,
            touched=list({*walker.keys, self._target.key}),
            finds=walker.safe_finds(self._settings.doomed_steps) if self._task.explores else [],
        )
        if journey.finds:
            last = max(journey.finds, key=lambda find: find.step)
            journey.actions = walker.game.spaces.actions.encode(walker.game.executed[: last.frames])
            journey.trail = walker.trail(last.step)
        return journey
