"""The loop of playing and learning, for any task."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
import torch
from torch import Tensor

from goexplore.training_settings import NetworkSettings, PPOSettings
from goexplore_robustify.acting import Actor, Experience
from goexplore_robustify.devices import Machine
from goexplore_robustify.networks import ActorCritic
from goexplore_robustify.pool import Pool, Task
from goexplore_robustify.ppo import PPO, ExampleSource
from goexplore_robustify.spaces import Spaces


class Trainer:
    """PPO on a task. Between calls of `advance` nothing learns, so the caller may read
    `pool.take_records()`, send `pool.tell(...)`, change its examples and save `state()`.

    With overlap, a thread learns from one batch while the next is played by the weights of one
    update ago. That lag is always exactly one, so a seed repeats whatever the timing.
    """

    def __init__(
        self,
        task: Task,
        spaces: Spaces,
        network: NetworkSettings,
        settings: PPOSettings,
        machine: Machine,
        seed: int,
        examples: ExampleSource | None = None,
        make_network: Callable[[Spaces, NetworkSettings], ActorCritic] = ActorCritic,
    ) -> None:
        machine.configure_torch()
        torch.manual_seed(seed)
        if network.size is None:
            network = network.model_copy(update={"size": "nature" if machine.has_gpu else "small"})
        self.network = make_network(spaces, network).to(machine.device)
        self._acting_network = make_network(spaces, network).to(machine.device)
        self.settings = settings
        self._overlap = machine.cores > 1 if settings.overlap is None else settings.overlap
        environments = settings.environments or machine.environments
        self._acting_random, learning_random = np.random.default_rng(seed).spawn(2)
        self.ppo = PPO(self.network, settings, environments, learning_random, examples)
        self._played = Experience.zeros(self.network, *self.ppo.batch.value.shape)
        self._batch_waiting = False
        self._learner = ThreadPoolExecutor(1, "learner", machine.configure_torch)
        self.pool = Pool(task, spaces, environments, machine.processes, machine.plugins)
        self._actor: Actor | None = None

    def advance(self) -> dict[str, float]:
        """Play one batch and learn from one. Returns PPO's diagnostics."""
        # Made late, as it starts the first episodes, which should hear the caller's messages.
        actor = self._actor = self._actor or Actor(self.pool, self._acting_network, self._acting_random)
        if not self._batch_waiting:
            self._publish_weights(actor)
            self._play(actor)
        with actor.lane.use():
            self.ppo.batch.copy_(self._played)
        self._batch_waiting = self._overlap and actor.settled and self.ppo.settled
        if not self._batch_waiting:
            return self.ppo.update()
        self._publish_weights(actor)
        learning = self._learner.submit(self.ppo.update, stale=True)
        self._play(actor)
        return learning.result()

    def _publish_weights(self, actor: Actor) -> None:
        with actor.lane.use():
            self._acting_network.load_state_dict(self.network.state_dict())

    def _play(self, actor: Actor) -> None:
        # The last row of a batch only lent its value, so it opens the next, after the burn-in.
        kept = self.settings.burn_in + 1
        with actor.lane.use():
            for column in self._played.columns():
                column[:kept] = column[-kept:].clone()
            for row in range(kept, kept + self.settings.rollout_steps):
                actor.step(self._played[row])

    def state(self) -> dict[str, Tensor]:
        """The weights and the optimiser's moments, as they stand."""
        state = {f"network.{name}": value for name, value in self.network.state_dict().items()}
        for name, parameter in self.network.named_parameters():
            for key, value in self.ppo.optimizer.state.get(parameter, {}).items():
                state[f"optimizer.{name}.{key}"] = value
        return state

    def load_state(self, state: dict[str, Tensor]) -> None:
        """Take up a saved `state()`. Call it before the first `advance`."""
        names = self.network.state_dict()
        self.network.load_state_dict({name: state[f"network.{name}"] for name in names})
        for name, parameter in self.network.named_parameters():
            if f"optimizer.{name}.step" in state:
                # Fused Adam needs its moments laid out in memory exactly like the parameter.
                moments = {
                    key: torch.empty_like(parameter).copy_(state[f"optimizer.{name}.{key}"])
                    for key in ("exp_avg", "exp_avg_sq")
                }
                step = state[f"optimizer.{name}.step"].to(parameter.device, copy=True)
                self.ppo.optimizer.state[parameter] = {"step": step, **moments}

    def close(self) -> None:
        self._learner.shutdown()
        self.pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
