"""The backward algorithm (Salimans and Chen 2018): PPO from starts that move back along demos."""

import json
import math
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Self

import msgspec
import numpy as np

from goexplore.environment import Environment
from goexplore.job_protocol import DemoActions
from goexplore.jobs import DemoMap, DemoPoint, TrainingPoint, WindowState
from goexplore.training_settings import RobustifySettings
from goexplore_robustify.course import RewardScale
from goexplore_robustify.curriculum import Curriculum, Outcome, Track
from goexplore_robustify.demos import DemoTable
from goexplore_robustify.devices import Machine
from goexplore_robustify.episodes import BackwardTask
from goexplore_robustify.game import Game
from goexplore_robustify.imitation import DemoExamples
from goexplore_robustify.policy import Policy, pack_tensors, unpack_tensors
from goexplore_robustify.training import Trainer

MAP_BINS = 200
MAX_CLONING_STEPS = 2000


class Backward:
    """One training, from its beginning or from a checkpoint. Call `advance` for as long as it should last."""

    def __init__(
        self,
        environment: Environment,
        demos: Sequence[DemoActions],
        settings: RobustifySettings,
        machine: Machine,
        checkpoint: bytes | None = None,
    ) -> None:
        self.environment = environment
        self.settings = settings
        tensors, text = unpack_tensors(checkpoint) if checkpoint else ({}, "{}")
        saved = json.loads(text)
        self.updates: int = saved.get("updates", 0)
        self._earlier_frames: int = saved.get("frames", 0)
        self._began: float = time.monotonic() - saved.get("seconds", 0.0)
        self._diagnostics: list[dict[str, float]] = []
        # A resumed training must not play its first episodes over again.
        seed = Random(f"{settings.seed} {self.updates}").getrandbits(31)

        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="goexplore-demos-")))
            game = Game(environment, settings.play, Random(seed))
            folders = [scratch / str(index) for index in range(len(demos))]
            for demo, folder in zip(demos, folders, strict=True):
                DemoTable.replay(game, demo).save(folder)
            tables = [DemoTable.open(folder) for folder in folders]

            courses = [table.course(settings.curriculum) for table in tables]
            scale = RewardScale.fit(courses, settings.curriculum, settings.ppo.discount)
            returns = [scale.returns(course, settings.ppo.discount) for course in courses]
            self.curriculum = Curriculum(courses, settings.curriculum)
            self._examples = DemoExamples(
                tables, returns, settings.curriculum, machine.device, np.random.default_rng([seed, 1])
            )
            environments = settings.ppo.environments or machine.environments
            free_players = int(environments * settings.curriculum.free_play_share)
            cells = [demo.cells for demo in demos]
            task = BackwardTask(
                environment, settings.play, settings.curriculum, folders, scale, seed, free_players, cells
            )
            network = saved.get("network", settings.network)  # its size may have come from another machine
            self.trainer = stack.enter_context(
                Trainer(
                    task,
                    game.spaces,
                    settings.network.model_validate(network),
                    settings.ppo,
                    machine,
                    seed,
                    self._examples,
                )
            )
            if checkpoint:
                self.trainer.load_state(tensors)
                self.curriculum.load_state(saved["curriculum"])
            else:
                self._warm_start()
            self._last_point = self.frames, self.seconds
            self._resources = stack.pop_all()

    def _warm_start(self) -> None:
        network, ppo, examples = self.trainer.network, self.trainer.ppo, self._examples
        examples.follow(self.curriculum)
        network.fit_vector_range(examples.vectors)
        if network.convolutions and self.settings.network.foreground:
            network.foreground.fit(examples.pictures)
        steps = self.settings.curriculum.cloning_passes * len(examples) // ppo.examples_per_step
        ppo.imitate(min(steps, MAX_CLONING_STEPS))

    @property
    def frames(self) -> int:
        return self._earlier_frames + self.trainer.pool.frames

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    @property
    def batch_frames(self) -> int:
        return self.trainer.pool.size * self.settings.ppo.rollout_steps * self.environment.frame_skip

    def advance(self) -> None:
        """One batch and one update, after which the windows may move."""
        pool = self.trainer.pool
        pool.tell(self.curriculum.starts())
        self._examples.follow(self.curriculum)
        self._diagnostics.append(self.trainer.advance())
        self.curriculum.update(msgspec.convert(pool.take_records(), list[Outcome]))
        self.updates += 1

    def measure(self) -> TrainingPoint:
        """How things stand. Needs an `advance` since the last call."""
        curriculum, diagnostics = self.curriculum, self._diagnostics
        frames, seconds = self._last_point
        self._last_point = self.frames, self.seconds
        self._diagnostics = []
        return TrainingPoint(
            frames=self.frames,
            seconds=self.seconds,
            updates=self.updates,
            frames_per_second=(self.frames - frames) / (self.seconds - seconds),
            demos=[
                DemoPoint(start=track.start, covered=track.covered, match_rate=track.match_rate)
                for track in curriculum.tracks
            ],
            training_score=curriculum.mean_score,
            converged=curriculum.converged,
            stalled=curriculum.stalled,
            **{name: fmean(update[name] for update in diagnostics) for name in diagnostics[0]},
        )

    def maps(self) -> list[DemoMap]:
        return [_map(track) for track in self.curriculum.tracks]

    def policy(self) -> Policy:
        return Policy(self.trainer.network, self.environment, self.settings.play)

    def checkpoint(self) -> bytes:
        saved = {
            "updates": self.updates,
            "frames": self.frames,
            "seconds": self.seconds,
            "network": self.trainer.network.settings.model_dump(),
            "curriculum": self.curriculum.state(),
        }
        return pack_tensors(self.trainer.state(), json.dumps(saved))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()


def _map(track: Track) -> DemoMap:
    bin_steps = math.ceil(track.course.length / MAP_BINS)
    bins = np.split(track.smooth_success, range(bin_steps, track.course.length, bin_steps))
    return DemoMap(
        windows=[
            WindowState(
                first=window.first,
                last=window.last,
                goal=window.goal,
                goal_score=track.course.scores[window.goal],
            )
            for window in track.windows
        ],
        bin_steps=bin_steps,
        success=[None if np.isnan(rates).all() else float(np.nanmean(rates)) for rates in bins],
    )
