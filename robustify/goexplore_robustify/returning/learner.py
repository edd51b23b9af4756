"""Turns leases into batches of play, and finished episodes into reports."""

import json
from collections import Counter, deque
from functools import partial
from random import Random

import msgspec
import numpy as np
import torch

from goexplore.compression import Compressor
from goexplore.merge import END_KEY, rank
from goexplore.models import Run
from goexplore.protocol import VISIT, Find, Lease, Outcome, Report, Root, Route, Segment
from goexplore.settings import RolloutSettings
from goexplore.simulators.gymnasium import GymnasiumSimulator
from goexplore.training_settings import NetworkSettings
from goexplore_robustify.devices import Machine
from goexplore_robustify.policy import pack_tensors, unpack_tensors
from goexplore_robustify.returning.episodes import Briefing, Journey, ReturnTask
from goexplore_robustify.returning.guide import Guide
from goexplore_robustify.returning.network import RouteNetwork
from goexplore_robustify.returning.routes import Target
from goexplore_robustify.returning.trails import TrailBook, Way, WayExamples
from goexplore_robustify.training import Trainer

MIN_TARGETS = 16
"""Episodes choose among the latest lease's cells, topped up to this many from earlier leases."""
RANGE_SAMPLES = 256


class Learner:
    """One policy exploring one run. It does no I/O."""

    def __init__(self, run: Run, root: Root, machine: Machine, checkpoint: bytes | None) -> None:
        tensors, text = unpack_tensors(checkpoint) if checkpoint else ({}, "{}")
        self.guide = Guide(run, TrailBook.from_tensors(tensors))
        self._frames = Compressor(root.frame, "frame")
        self._targets: deque[Target] = deque()
        self._known = b""

        settings, walker = self.guide.settings, self.guide.walker
        seed = Random(f"{run.settings.seed} {run.frames}").getrandbits(31)  # a resumed run plays new episodes
        self._examples = WayExamples(walker.game.spaces, np.random.default_rng([seed, 1]))
        self.trainer = Trainer(
            ReturnTask(run, settings, seed),
            walker.game.spaces,
            NetworkSettings.model_validate(json.loads(text).get("network", settings.network)),
            settings.ppo,
            machine,
            seed,
            self._examples,
            partial(RouteNetwork, goals=walker.goals),
        )
        has_pictures = bool(self.trainer.network.convolutions)
        self._needs_scenery = has_pictures and settings.network.foreground and not checkpoint
        if checkpoint:
            self.trainer.load_state(tensors)
        elif isinstance(simulator := walker.game.simulator, GymnasiumSimulator):
            space = simulator.observation_space
            space.seed(seed)
            vectors = [walker.game.spaces.encode(space.sample())[1] for _ in range(RANGE_SAMPLES)]
            self.trainer.network.fit_vector_range(torch.from_numpy(np.stack(vectors)).to(machine.device))

    def learn(self, lease: Lease) -> None:
        """Catch up with the archive. Every lease must pass through here, whatever its status."""
        self._known += lease.known

    def work(self, lease: Lease, worker: str, best: Target | None, budget_spent: float) -> Report:
        """Play and learn from one batch. Its episodes may have begun under earlier leases."""
        guide, pool = self.guide, self.trainer.pool
        for start in lease.starts:
            route = partial(lambda stored: stored or Route(b""), start.route)
            target = guide.target(start.key, rank(start.score, start.length), start.features, route)
            self._targets.append(msgspec.structs.replace(target, arm=start.arm))
        while len(self._targets) > max(MIN_TARGETS, len(lease.starts)):
            self._targets.popleft()
        targets = list(self._targets)

        best_share = guide.settings.best_share * (budget_spent if guide.walker.goals.slots > 1 else 1)
        repeat = RolloutSettings.parse(lease.rollout).repeat
        pool.tell(Briefing(targets, best, best_share, self._known, repeat))
        self._known = b""
        imitated = targets + ([best] * round(best_share * len(targets)) if best else [])
        self._examples.follow(guide.book.ways[t.key] for t in imitated if t.key in guide.book.ways)

        frames_before = pool.frames
        self.trainer.advance()
        if self._needs_scenery:
            latest_pictures = self.trainer.ppo.batch.history[1:].flatten(0, 1) & 0xFF
            self.trainer.network.foreground.fit(latest_pictures.to(torch.uint8))
            self._needs_scenery = False
        report = Report(lease.id, worker, lease.key_version, pool.frames - frames_before)
        self.journeys = msgspec.convert(pool.take_records(), list[Journey])
        for journey in self.journeys:
            self._add(journey, report)
        visits = Counter(key for journey in self.journeys for key in journey.touched if key != END_KEY)
        report.visits = np.array([(key, min(n, 2**16 - 1)) for key, n in visits.items()], VISIT).tobytes()
        return report

    def _add(self, journey: Journey, report: Report) -> None:
        ways = self.guide.book.ways
        finds = [f for f in journey.finds if f.key not in ways or rank(f.score, f.frames) > ways[f.key].rank]
        new = sum(find.key not in ways for find in finds)
        report.outcomes.append(
            Outcome(
                journey.target,
                journey.frames,
                new,
                len(finds) - new,
                journey.gain,
                journey.has_died,
                journey.arm,
            )
        )
        if not finds:
            return
        trail = self.guide.read_trail(journey.trail)
        for find in finds:
            self.guide.book.offer(find.key, Way(rank(find.score, find.frames), trail, find.step))
            frame = find.frame and self._frames.pack(find.frame)
            segment = len(report.segments)
            report.finds.append(Find(find.key, find.score, find.frames, segment, find.features, None, frame))
        report.segments.append(Segment(None, 0, journey.actions, journey.seed))
        self.guide.book.trim()

    def checkpoint(self) -> bytes:
        description = {"network": self.trainer.network.settings.model_dump()}
        return pack_tensors(self.trainer.state() | self.guide.book.to_tensors(), json.dumps(description))
