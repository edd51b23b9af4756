"""Return to a cell, then explore from it."""

import sys
from dataclasses import dataclass, field
from math import inf
from random import Random

from goexplore.merge import END_KEY, Rank, digest, rank
from goexplore.protocol import Outcome, Start
from goexplore.representations import Representation
from goexplore.representations.features import FeatureReader
from goexplore.representations.fitted import Fitted
from goexplore.settings import PAPER_REPEAT, RolloutSettings
from goexplore_explore.experience import Recorder
from goexplore_explore.findings import Findings, Found, Path
from goexplore_explore.journeys import NOOP, Journey
from goexplore_explore.known import KnownCells
from goexplore_explore.omens import Omen

RESTLESS_REPEAT = 0.6
RESPAWN_STEPS = 48


@dataclass(slots=True)
class Plan:
    """How one rollout acts and when it stops. The defaults give the paper's rollout."""

    max_steps: int
    repeat: float
    worth_a_life: float
    """With a score above this, it plays on after a lost life."""
    stops_at_penalty: bool = False
    steps: float = inf
    """It stops here unless it finds something."""
    patience: int = 0
    """Each piece of news lets it go on for this many more steps."""
    allowance: int = 0
    """After this many steps, only a score above `record` lets it go on."""
    record: float = inf
    shortcut: float = inf
    """A route that is shorter by more than this is news too."""
    doomed_steps: int = 0
    """Finds this close before a death are forgotten if the rollout plays on."""
    omen: Omen | None = None
    keeps_memory: bool = False
    wait: int = 0
    """It begins by doing nothing for this many steps."""
    restless_after: float = inf
    """An action that has not left its cell after this many steps is soon dropped."""
    journey: Journey | None = None


@dataclass(slots=True)
class Rollout:
    """What a rollout did. Its finds count only once they are committed."""

    outcome: Outcome
    path: Path
    score: float = 0.0
    finds: list[Found] = field(default_factory=list)
    crossings: list[int] = field(default_factory=list)
    """The steps it took to pass through each cell that it crossed with a single action."""
    memory: list[bytes] | None = None
    rewarded: set[int] = field(default_factory=set)
    """The steps, counted from 1, that gained points."""
    steps_alive: int = sys.maxsize
    """Those before its first death or penalty."""
    penalties: int = 0
    has_ended: bool = False
    was_fatal: bool = False
    was_foreseen: bool = False
    """It stopped at the omen of a death, which counts as fatal."""
    was_penalised: bool = False

    @property
    def length(self) -> int:
        return self.path.start + self.outcome.steps

    @property
    def was_setback(self) -> bool:
        return self.was_fatal or self.was_penalised


class Rollouts:
    """The rollouts of one lease."""

    def __init__(
        self,
        representation: Representation,
        known: KnownCells,
        settings: RolloutSettings,
        max_length: int,
        seed: int,
        recorder: Recorder | None,
    ) -> None:
        self.findings = Findings()
        self.simulator = representation.simulator
        self.settings = settings
        self.random = Random(seed)
        self._representation = representation
        self._fitted = representation if isinstance(representation, Fitted) else None
        self._features = FeatureReader(representation)
        self._known = known
        self._max_length = max_length
        self._recorder = recorder

    def explore(self, start: Start, steps_left: int) -> int:
        """One plain rollout from `start`, where the simulator stands. Returns the steps taken."""
        settings = self.settings
        repeat = PAPER_REPEAT if settings.repeat is None else settings.repeat
        plan = Plan(min(settings.steps, steps_left), repeat, inf if settings.end_on_life_loss else -inf)
        rollout = self.roll(start.key, start.score, Path(start.segment, start.length, []), start.arm, plan)
        self.commit(rollout, rollout.finds)
        return rollout.outcome.steps

    def roll(self, start_key: int, start_score: float, path: Path, arm: int, plan: Plan) -> Rollout:
        """Extend the empty `path` from where the simulator stands."""
        simulator, recorder, fitted = self.simulator, self._recorder, self._fitted
        # Looked up once: this loop has about 20 microseconds a step beside the emulator.
        step, key_now, known = simulator.step, self._representation.key, self._known.get
        random, draw_action = self.random, simulator.traits.actions.sample

        rollout = Rollout(outcome := Outcome(start_key, 0, arm=arm), path)
        score, lives, touched = start_score, simulator.lives(), {start_key}
        own: dict[int, Rank] = {}
        action, drawn_at = NOOP if plan.wait else draw_action(random), plan.wait
        last_key, entered_at = None, 0
        deadline, allowance, record = plan.wait + plan.steps, plan.allowance, plan.record
        memory = rollout.memory = [simulator.ram()] if plan.keeps_memory else None
        sign = simulator.ram()[omen.address] if (omen := plan.omen) else 0
        journey, length = plan.journey, path.start
        key: int | None = start_key

        def mark() -> Found:
            return self.mark(key or start_key, score, length, path, simulator.snapshot())

        if journey and (advice := journey.steer(simulator.ram(), 0, length, mark)) is not None:
            action = advice
        if recorder:
            recorder.begin(start_key)
        if fitted:
            fitted.begin_rollout(path.start)

        for steps in range(1, plan.max_steps + 1):
            reward, has_ended = step(action)
            path.actions.append(action)
            score += reward
            length = path.start + steps
            has_ended = has_ended or length >= self._max_length
            lives, lives_before = simulator.lives(), lives
            if memory is not None:
                memory.append(simulator.ram())
            if omen:
                sign, sign_before = simulator.ram()[omen.address], sign
                if sign == omen.value != sign_before and not has_ended:
                    rollout.was_foreseen = score <= plan.worth_a_life
                    deadline = max(deadline, steps + omen.notice + plan.patience)
            if reward > 0:
                rollout.rewarded.add(steps)
            rollout.penalties += reward < 0
            rollout.was_penalised = reward < 0 and plan.stops_at_penalty and not has_ended
            is_fatal = lives < lives_before and score <= plan.worth_a_life
            must_stop = is_fatal or rollout.was_foreseen or rollout.was_penalised
            raw_key = None if has_ended or must_stop else key_now()
            key = END_KEY if has_ended else None if raw_key is None else digest(raw_key)
            if recorder:
                recorder.step(action, reward, key, has_ended)
            if key is None or lives < lives_before:
                outcome.died, journey = True, None
                rollout.steps_alive = min(rollout.steps_alive, steps - 1)
                rollout.was_fatal = not key and not rollout.was_penalised
                if key is None:
                    break
                if key and plan.doomed_steps:
                    last_safe = length - plan.doomed_steps - (omen.notice if omen else 0)
                    rollout.finds = [found for found in rollout.finds if found.length <= last_safe]
                    deadline = max(deadline, steps + RESPAWN_STEPS + plan.patience)
                    plan.worth_a_life = score
            if fitted:
                fitted.note_step(reward)

            # Staying in a cell without a reward only makes the way to it longer.
            if key != last_key or reward > 0:
                if entered_at > drawn_at + 1:
                    rollout.crossings.append(steps - entered_at)
                last_key, entered_at = key, steps
                touched.add(key)
                outcome.gain = max(outcome.gain, score - start_score)
                best = own.get(key) or known(key)
                if best is None or rank(score, length) > best:
                    own[key] = rank(score, length)
                    is_news = best is None or score > best.score or length + plan.shortcut < -best.brevity
                    rollout.finds.append(self._save(key, score, length, path, is_news))
                    if score > record:
                        record, allowance = score, steps + self.settings.steps
                    if is_news and steps < allowance:
                        deadline = max(deadline, steps + plan.patience)
            if has_ended or steps >= deadline:
                rollout.has_ended = has_ended
                break
            if steps >= plan.wait:
                is_stuck = steps - max(entered_at, drawn_at) >= plan.restless_after
                if steps == plan.wait or random.random() >= (RESTLESS_REPEAT if is_stuck else plan.repeat):
                    action, drawn_at = draw_action(random), steps
                if journey and (advice := journey.steer(simulator.ram(), reward, length, mark)) is not None:
                    action, drawn_at = advice, steps
                    deadline = max(deadline, steps + plan.patience)

        outcome.steps, rollout.score = len(path.actions), score
        if fitted:
            fitted.end_rollout(plan.doomed_steps if outcome.died else 0)
        self.findings.paths.append(path)
        if plan.journey:
            touched -= plan.journey.counted
            plan.journey.counted |= touched
        self.findings.visits.update(touched)
        self.findings.outcomes.append(outcome)
        return rollout

    def commit(self, rollout: Rollout, finds: list[Found]) -> None:
        """Make `finds` part of the report, to the credit of `rollout`."""
        for found in finds:
            best = self._known.get(found.key)
            if best is None or rank(found.score, found.length) > best:
                rollout.outcome.new += best is None
                rollout.outcome.improved += best is not None
                self._known.put(found.key, rank(found.score, found.length))
                self.findings.found[found.key] = found

    def mark(self, key: int, score: float, length: int, path: Path, snapshot: bytes) -> Found:
        """The current state, to come back to but not to report."""
        frame = self.simulator.frame() if self._recorder and self.simulator.traits.has_pictures else None
        return Found(key, score, length, path, [], snapshot, frame, is_news=False)

    def _save(self, key: int, score: float, length: int, path: Path, is_news: bool) -> Found:
        simulator = self.simulator
        frame = simulator.frame() if simulator.traits.has_pictures else None
        if self._recorder:
            self._recorder.mark_find()
        return Found(key, score, length, path, self._features.read(), simulator.snapshot(), frame, is_news)
