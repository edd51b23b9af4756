"""The default way to explore from a cell: give up early, follow finds at once, and back away from deaths."""

from math import inf
from typing import NamedTuple

from goexplore.environment import DiscreteActions
from goexplore.merge import END_KEY
from goexplore.protocol import Start
from goexplore_explore.findings import Found, Path
from goexplore_explore.habits import DOOMED_STEPS, REPEATS, Habits
from goexplore_explore.omens import TOLERANCE, Omen
from goexplore_explore.rollouts import NOOP, Plan, Rollout, Rollouts

LONGER_CHANCE, LONGER_FACTOR, MAX_LENGTHENINGS = 0.25, 2.5, 4
WAIT_CHANCE, MAX_WAIT = 0.2, 32
SHORTCUT_CHANCE, SHORTCUT_STEPS = 0.1, 4
RECKLESS_CHANCE = 0.15
PENALTY_DOOMED_STEPS = 4
BACK_UP_FINDS = (-9, -5)


class Lead(NamedTuple):
    """One of the worker's own finds to go on from."""

    found: Found
    death_length: int | None = None
    """When the rollout that found it died."""
    is_trial: bool = False
    """It was found just before a death, and is kept only if this rollout survives."""


class Pursuit:
    """Explores from the starts of one lease."""

    def __init__(self, rollouts: Rollouts, habits: Habits) -> None:
        self._rollouts = rollouts
        self._settings = rollouts.settings
        self._random = rollouts.random
        self._habits = habits
        actions = rollouts.simulator.traits.actions
        self._seeks_omens = self._settings.foresee_deaths and bool(rollouts.simulator.ram())
        self._can_wait = isinstance(actions, DiscreteActions) and actions.names[NOOP] == "NOOP"

    def explore(self, start: Start, steps_left: int) -> int:
        """Explore from `start`, where the simulator stands, and from its finds. Returns the steps taken."""
        habits, random, settings = self._habits, self._random, self._settings
        is_reckless = habits.is_stalled and start.score >= habits.record and random.random() < RECKLESS_CHANCE
        likes_shortcuts = habits.is_time_short or random.random() < SHORTCUT_CHANCE
        leads: list[Lead] = []
        lead: Lead | None = None
        key, score, path = start.key, start.score, Path(start.segment, start.length, [])
        used, allowance = 0, settings.steps
        while True:
            plan = self._plan(lead, steps_left - used, is_reckless)
            plan.allowance, plan.shortcut = allowance - used, SHORTCUT_STEPS if likes_shortcuts else inf
            rollout = self._rollouts.roll(key, score, path, start.arm, plan)
            self._judge(rollout, plan, lead, leads)
            habits.seek_omen(rollout)
            if plan.omen and rollout.was_foreseen and habits.doubts_omen(random):
                rollout.outcome.steps += self._check(plan.omen, plan.max_steps - rollout.outcome.steps)
            if habits.omen != plan.omen:
                leads = [lead._replace(death_length=None) for lead in leads]
            used += rollout.outcome.steps
            if habits.record > plan.record:
                allowance = used + 2 * settings.steps
            if not (leads and settings.follow_finds) or used >= min(allowance, steps_left):
                return used
            lead = leads.pop()
            found = lead.found
            self._rollouts.simulator.restore(found.snapshot, found.frame)
            key, score, path = found.key, found.score, Path(found.path, found.length, [])

    def _check(self, omen: Omen, steps_left: int) -> int:
        """Wait for the death that `omen` has just announced. Returns the steps taken."""
        simulator, longest = self._rollouts.simulator, omen.notice + 2 * TOLERANCE
        if steps_left < longest:
            return 0
        lives = simulator.lives()
        for steps in range(1, longest + 1):
            if simulator.step(NOOP)[1] or simulator.lives() < lives:
                self._habits.note_omen(omen, was_fulfilled=True)
                return steps
        self._habits.note_omen(omen, was_fulfilled=False)
        return longest

    def _plan(self, lead: Lead | None, max_steps: int, is_reckless: bool) -> Plan:
        habits, random, settings = self._habits, self._random, self._settings
        doomed_steps = habits.doomed_steps if settings.drop_doomed else 0
        # A rollout must outlast a death's delay to tell whether its last find was doomed.
        patience = max(settings.patience, doomed_steps + 4, round(4 * habits.crossing_steps))
        steps = float(patience)
        for _ in range(MAX_LENGTHENINGS):
            if random.random() >= LONGER_CHANCE:
                break
            steps *= LONGER_FACTOR
        if lead is not None and lead.death_length is not None:
            steps = max(steps, min(lead.death_length - lead.found.length, DOOMED_STEPS[1]) + 1)
        wait = 0
        if self._can_wait and settings.wait:
            if lead is None and random.random() < WAIT_CHANCE:
                wait = random.randrange(MAX_WAIT)
            elif lead is not None and lead.is_trial and random.random() < 0.5:
                wait = min(doomed_steps, MAX_WAIT)
        repeat = habits.draw_repeat(random) if settings.repeat is None else settings.repeat
        is_restless = settings.repeat is None and 0 < repeat < REPEATS[-1]
        return Plan(
            max_steps,
            repeat,
            worth_a_life=inf if settings.end_on_life_loss else -inf if is_reckless else habits.worth_a_life,
            stops_at_penalty=habits.are_penalties_rare and not is_reckless,
            steps=steps,
            patience=patience,
            record=max(habits.record, 0),
            doomed_steps=doomed_steps,
            omen=habits.omen,
            keeps_memory=self._seeks_omens and habits.seeks_omen,
            wait=wait,
            restless_after=1.5 * habits.crossing_steps + 1 if is_restless else inf,
        )

    def _judge(self, rollout: Rollout, plan: Plan, lead: Lead | None, leads: list[Lead]) -> None:
        """Commit the finds that the rollout outlived, and add those worth going on from to `leads`."""
        habits = self._habits
        is_doomed = False
        if lead is not None and lead.death_length is not None:
            is_doomed = rollout.was_fatal and rollout.length == lead.death_length
            if is_doomed or rollout.length > lead.death_length or rollout.was_fatal:
                habits.note_retry(min(rollout.length, lead.death_length) - lead.found.length, is_doomed)
            if is_doomed:
                leads[:] = [other for other in leads if other.found is not lead.found]

        is_setback = rollout.was_fatal or rollout.was_penalised
        habits.learn_game(rollout)
        doomed_steps = habits.doomed_steps if self._settings.drop_doomed else 0
        if rollout.was_penalised and self._settings.drop_doomed:
            doomed_steps = PENALTY_DOOMED_STEPS
        elif plan.omen and rollout.was_fatal and not rollout.was_foreseen:
            doomed_steps += plan.omen.notice
        elif rollout.has_ended and not is_setback:
            doomed_steps = 0
        on_trial = [lead.found] if lead is not None and lead.is_trial else []
        last_safe = rollout.length - doomed_steps
        safe = [f for f in on_trial + rollout.finds if f.length <= last_safe or f.key == END_KEY]
        self._rollouts.commit(rollout, safe)
        for found in safe:
            habits.note_score(found.score)

        news = [found for found in safe if found.is_news and found.key != END_KEY]
        habits.learn_yield(plan.repeat, len(news), rollout.outcome.steps)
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
