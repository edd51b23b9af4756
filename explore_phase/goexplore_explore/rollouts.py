"""Return to a cell, then explore from it."""

from random import Random

from goexplore.merge import END_KEY, digest, rank
from goexplore.protocol import Outcome, Start
from goexplore.representations import Representation
from goexplore.representations.features import FeatureReader
from goexplore.settings import RolloutSettings
from goexplore_explore.experience import Recorder
from goexplore_explore.findings import Findings, Found, Path
from goexplore_explore.known import KnownCells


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
        self._simulator = representation.simulator
        self._representation = representation
        self._features = FeatureReader(representation)
        self._known = known
        self._settings = settings
        self._max_length = max_length
        self._random = Random(seed)
        self._recorder = recorder

    def explore(self, start: Start, steps_left: int) -> int:
        """Explore from `start`, where the simulator stands. Returns the steps taken."""
        simulator, settings, recorder = self._simulator, self._settings, self._recorder
        # Looked up once: this loop has about 20 microseconds a step beside the emulator.
        step, key_now, known = simulator.step, self._representation.key, self._known.get
        random, draw_action = self._random, simulator.traits.actions.sample

        path = Path(start.segment, start.length, [])
        outcome = Outcome(start.key, 0, arm=start.arm)
        score, lives, touched = start.score, simulator.lives(), {start.key}
        action, last_key = draw_action(random), None
        if recorder:
            recorder.begin(start.key)

        for length in range(start.length + 1, start.length + min(settings.steps, steps_left) + 1):
            reward, has_ended = step(action)
            path.actions.append(action)
            score += reward
            has_ended = has_ended or length >= self._max_length
            lives, lives_before = simulator.lives(), lives
            is_fatal = lives < lives_before and settings.end_on_life_loss
            raw_key = None if has_ended or is_fatal else key_now()
            key = END_KEY if has_ended else None if raw_key is None else digest(raw_key)
            outcome.died = outcome.died or key is None or lives < lives_before
            if recorder:
                recorder.step(action, reward, key, has_ended)
            if key is None:
                break

            # Staying in a cell without a reward only makes the way to it longer.
            if key != last_key or reward > 0:
                last_key = key
                touched.add(key)
                outcome.gain = max(outcome.gain, score - start.score)
                best = known(key)
                if best is None or rank(score, length) > best:
                    outcome.new += best is None
                    outcome.improved += best is not None
                    self._keep(key, score, length, path)
            if has_ended:
                break
            if random.random() >= settings.repeat:
                action = draw_action(random)

        outcome.steps = len(path.actions)
        self.findings.paths.append(path)
        self.findings.visits.update(touched)
        self.findings.outcomes.append(outcome)
        return outcome.steps

    def _keep(self, key: int, score: float, length: int, path: Path) -> None:
        simulator = self._simulator
        if self._recorder:
            self._recorder.mark_find()
        frame = simulator.frame() if simulator.traits.has_pictures else None
        self._known.put(key, rank(score, length))
        self.findings.found[key] = Found(
            key, score, length, path, self._features.read(), simulator.snapshot(), frame
        )
