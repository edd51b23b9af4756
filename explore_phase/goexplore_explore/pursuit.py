"""The default way to explore from a cell: give up early, follow finds at once, and back away from deaths."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple, cast

from goexplore.environment import DiscreteActions
from goexplore.merge import END_KEY
from goexplore.protocol import Start
from goexplore_explore.atlas import Atlas
from goexplore_explore.findings import Found, Path
from goexplore_explore.habits import DOOMED_STEPS, REPEATS, Habits
from goexplore_explore.journeys import NOOP, Journey
from goexplore_explore.omens import TOLERANCE, Omen
from goexplore_explore.rollouts import Plan, Rollout, Rollouts
from goexplore_explore.trails import Trail

LONGER_CHANCE, LONGER_FACTOR, MAX_LENGTHENINGS = 0.25, 2.5, 4
WAIT_CHANCE, MAX_WAIT = 0.2, 32
SHORTCUT_CHANCE, SHORTCUT_STEPS = 0.1, 4
RECKLESS_CHANCE = 0.15
PENALTY_DOOMED_STEPS = 4
BACK_UP_FINDS = (-9, -5)
LONGEST_STAY = 600


class Lead(NamedTuple):
    """A state to go on from."""

    found: Found
    death_length: int | None = None
    """When the rollout that found it died."""
    is_trial: bool = False
    """It was found just before a death, and is kept only if this rollout survives."""


@dataclass(slots=True)
class Outing:
    """Everything that follows from one start."""

    arm: int
    steps_left: int
    allowance: int
    """No lead is taken up after this many steps. Records and journeys extend it."""
    is_reckless: bool
    likes_shortcuts: bool
    used: int = 0
    leads: list[Lead] = field(default_factory=list)


class Pursuit:
    """Explores from the starts of one lease."""

    def __init__(self, rollouts: Rollouts, habits: Habits, atlas: Atlas | None = None) -> None:
        self._rollouts = rollouts
        self._simulator = rollouts.simulator
        self._settings = rollouts.settings
        self._random = rollouts.random
        self._habits = habits
        self._atlas = atlas if self._settings.journeys else None
        actions = self._simulator.traits.actions
        self._seeks_omens = self._settings.foresee_deaths and bool(self._simulator.ram())
        self._can_wait = isinstance(actions, DiscreteActions) and actions.names[NOOP] == "NOOP"

    def explore(self, start: Start, steps_left: int) -> int:
        """Explore from `start`, where the simulator stands, and from its finds. Returns the steps taken."""
        habits, random, settings = self._habits, self._random, self._settings
        is_reckless = habits.is_stalled and start.score >= habits.record and random.random() < RECKLESS_CHANCE
        likes_shortcuts = habits.is_time_short or random.random() < SHORTCUT_CHANCE
        outing = Outing(start.arm, steps_left, settings.steps, is_reckless, likes_shortcuts)
        path = Path(start.segment, start.length, [])
        # Only an atlas leads back to the start, and some simulators are slow to save.
        snapshot, ram = self._simulator.snapshot() if self._atlas else b"", self._simulator.ram()
        origin = lead = Lead(self._rollouts.mark(start.key, start.score, start.length, path, snapshot))
        while True:
            if journey := self._plan_journey(lead):
                self._travel(outing, lead, journey)
            else:
                self._roll(outing, lead)
            if self._atlas and not outing.leads and self._atlas.invites_back(ram, random):
                outing.leads.append(origin)
                outing.allowance = max(outing.allowance, min(outing.used + settings.steps, LONGEST_STAY))
            if not (outing.leads and settings.follow_finds) or outing.used >= min(
                outing.allowance, steps_left
            ):
                return outing.used
            lead = outing.leads.pop()
            self._simulator.restore(lead.found.snapshot, lead.found.frame)

    def _plan_journey(self, lead: Lead) -> Journey | None:
        if not self._atlas or lead.is_trial or not self._habits.are_penalties_rare:
            return None
        ram = self._simulator.ram()
        goal = self._atlas.choose_goal(ram, lead.found.length, self._random, staying=1)
        return Journey(self._atlas, self._random, ram, goal) if goal else None

    def _travel(self, outing: Outing, lead: Lead, journey: Journey) -> None:
        """A journey counts as one rollout, or its many detours would make a hazard look well explored."""
        outcomes = self._rollouts.findings.outcomes
        rollout = self._roll(outing, lead, journey)
        whole = rollout.outcome
        while (
            rollout.was_setback
            and outing.used < outing.steps_left
            and (state := journey.detour(rollout.length))
        ):
            self._simulator.restore(state.snapshot, state.frame)
            rollout = self._roll(outing, Lead(state), journey)
            part = outcomes.pop()
            whole.steps += part.steps
            whole.new += part.new
            whole.improved += part.improved
            whole.gain = max(whole.gain, state.score + part.gain - lead.found.score)
            whole.died = part.died
        if journey.legs or whole.new:
            outing.allowance = max(outing.allowance, outing.used + self._settings.steps)

    def _roll(self, outing: Outing, lead: Lead, journey: Journey | None = None) -> Rollout:
        habits, found = self._habits, lead.found
        plan = self._plan(outing, lead, journey)
        rollout = self._rollouts.roll(
            found.key, found.score, found.path.branch(found.length), outing.arm, plan
        )
        self._judge(rollout, plan, lead, outing.leads)
        if self._seeks_omens and habits.seeks_omen:
            habits.seek_omen(rollout)
        if plan.omen and rollout.was_foreseen and habits.doubts_omen(self._random):
            rollout.outcome.steps += self._check(plan.omen, plan.max_steps - rollout.outcome.steps)
        if habits.omen != plan.omen:
            outing.leads = [lead._replace(death_length=None) for lead in outing.leads]
        outing.used += rollout.outcome.steps
        if habits.record > plan.record:
            outing.allowance = outing.used + 2 * self._settings.steps
        return rollout

    def _check(self, omen: Omen, steps_left: int) -> int:
        """Wait for the death that `omen` has just announced. Returns the steps taken."""
        simulator, longest = self._simulator, omen.notice + 2 * TOLERANCE
        if steps_left < longest:
            return 0
        lives = simulator.lives()
        for steps in range(1, longest + 1):
            if simulator.step(NOOP)[1] or simulator.lives() < lives:
                self._habits.note_omen(omen, was_fulfilled=True)
                return steps
        self._habits.note_omen(omen, was_fulfilled=False)
        return longest

    def _plan(self, outing: Outing, lead: Lead, journey: Journey | None) -> Plan:
        habits, random, settings = self._habits, self._random, self._settings
        is_reckless = outing.is_reckless
        doomed_steps = habits.doomed_steps if settings.drop_doomed else 0
        # A rollout must outlast a death's delay to tell whether its last find was doomed.
        patience = max(settings.patience, doomed_steps + 4, round(4 * habits.crossing_steps))
        steps = float(patience)
        for _ in range(MAX_LENGTHENINGS):
            if random.random() >= LONGER_CHANCE:
                break
            steps *= LONGER_FACTOR
        if lead.death_length is not None:
            steps = max(steps, min(lead.death_length - lead.found.length, DOOMED_STEPS[1]) + 1)
        wait = 0
        if self._can_wait and settings.wait and not journey:
            if outing.used == 0 and random.random() < WAIT_CHANCE:
                wait = random.randrange(MAX_WAIT)
            elif lead.is_trial and random.random() < 0.5:
                wait = min(doomed_steps, MAX_WAIT)
        repeat = habits.draw_repeat(random) if settings.repeat is None else settings.repeat
        is_restless = settings.repeat is None and 0 < repeat < REPEATS[-1]
        return Plan(
            outing.steps_left - outing.used,
            repeat,
            worth_a_life=inf if settings.end_on_life_loss else -inf if is_reckless else habits.worth_a_life,
            stops_at_penalty=habits.are_penalties_rare and not is_reckless,
            steps=steps,
            patience=patience,
            allowance=outing.allowance - outing.used,
            shortcut=SHORTCUT_STEPS if outing.likes_shortcuts else inf,
            record=max(habits.record, 0),
            doomed_steps=doomed_steps,
            omen=habits.omen,
            keeps_memory=bool(self._atlas) or (self._seeks_omens and habits.seeks_omen),
            wait=wait,
            restless_after=1.5 * habits.crossing_steps + 1 if is_restless else inf,
            journey=journey,
        )

    def _judge(self, rollout: Rollout, plan: Plan, lead: Lead, leads: list[Lead]) -> None:
        """Commit the finds that the rollout outlived, and add those worth going on from to `leads`."""
        habits = self._habits
        is_doomed = False
        if lead.death_length is not None:
            is_doomed = rollout.was_fatal and rollout.length == lead.death_length
            if is_doomed or rollout.length > lead.death_length or rollout.was_fatal:
                habits.note_retry(min(rollout.length, lead.death_length) - lead.found.length, is_doomed)
            if is_doomed:
                leads[:] = [other for other in leads if other.found is not lead.found]

        is_setback = rollout.was_setback
        habits.learn_game(rollout)
        doomed_steps = habits.doomed_steps if self._settings.drop_doomed else 0
        if rollout.was_penalised and self._settings.drop_doomed:
            doomed_steps = PENALTY_DOOMED_STEPS
        elif plan.omen and rollout.was_fatal and not rollout.was_foreseen:
            doomed_steps += plan.omen.notice
        elif rollout.has_ended and not is_setback:
            doomed_steps = 0
        on_trial = [lead.found] if lead.is_trial else []
        last_safe = rollout.length - doomed_steps
        safe = [f for f in on_trial + rollout.finds if f.length <= last_safe or f.key == END_KEY]
        self._rollouts.commit(rollout, safe)
        for found in safe:
            habits.note_score(found.score)

        news = [found for found in safe if found.is_news and found.key != END_KEY]
        if not plan.journey:
            habits.learn_yield(plan.repeat, len(news), rollout.outcome.steps)
        self._chart(rollout, plan.journey, doomed_steps)
        death_length = rollout.length if rollout.was_fatal else None
        if news and (is_setback or not rollout.has_ended):
            del leads[:-2]
            if is_setback:
                leads += [Lead(news[back]) for back in BACK_UP_FINDS if len(news) >= -back]
            leads += 2 * [Lead(news[-1], death_length)]
        risky = [f for f in rollout.finds if f.is_news and f.length > last_safe and f.key != END_KEY]
        if is_setback and risky and not is_doomed:
            found = self._random.choice(risky)
            if habits.is_worth_a_trial(found.key, self._random):
                leads.append(Lead(found, death_length, is_trial=True))

    def _chart(self, rollout: Rollout, journey: Journey | None, doomed_steps: int) -> None:
        if not (self._atlas and rollout.memory):
            return
        outcome, path = rollout.outcome, rollout.path
        alive = min(rollout.steps_alive, outcome.steps)
        actions = cast(list[int], path.actions[:alive])
        safe_steps = alive - doomed_steps * outcome.died
        trail = Trail(path.start, rollout.memory[: alive + 1], actions, rollout.rewarded, safe_steps)
        self._atlas.learn(trail, journey.counted if journey else set())
        self._atlas.earn_credit(alive + 1)
        if outcome.new or outcome.improved:
            self._rollouts.findings.trails.append(trail)
