"""Proximal policy optimisation (Schulman et al. 2017) with imitation of given examples."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from goexplore.errors import GoExploreError, InvalidInputError
from goexplore.training_settings import PPOSettings
from goexplore_robustify.acting import Experience
from goexplore_robustify.devices import Graphed, Lane, mixed_precision
from goexplore_robustify.networks import ActorCritic

ADAM_EPSILON = 1e-6
MAX_IMPORTANCE = 2.0
MINIBATCH_STEPS = {"cpu": 256, "cuda": 512}
IMITATION_VALUE_WEIGHT = 0.01
RECURRENT_EXAMPLE_STEPS = 16
DIAGNOSTICS = (
    "policy_loss",
    "value_loss",
    "imitation_loss",
    "entropy",
    "approximate_kl",
    "clip_fraction",
)


@dataclass
class Examples:
    """Runs of consecutive steps to imitate, indexed [step, run]. Padding has a weight of 0."""

    history: Tensor
    vector: Tensor
    action: Tensor
    discounted_return: Tensor
    weight: Tensor


ExampleSource = Callable[[int, int], Examples]
"""Draws examples, given the steps in a run and the number of runs. It is called from the thread
that learns, and may return tensors on any device."""


def estimate_advantages(batch: Experience, discount: float, gae_lambda: float) -> Tensor:
    """Generalised advantage estimates. The last row only supplies its value, and gets 0.

    After a termination nothing more is earned. After a truncation, or where the environment takes
    over from the policy, the value estimate stands in for the rest.
    """
    next_value = batch.value[1:] * ~batch.terminated[1:]
    surprise = batch.reward[1:] + discount * next_value - batch.value[:-1]
    advantage = torch.zeros_like(batch.value)
    for step in reversed(range(len(surprise))):
        estimate = surprise[step] + discount * gae_lambda * advantage[step + 1]
        advantage[step] = estimate * batch.trainable[step]
    return advantage


def weighted_mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / weight.sum().clamp(min=1)


class PPO:
    """Learns from `batch`, which the caller fills with `burn_in + rollout_steps + 1` rows.

    Every gradient step reads the same tensors and never waits for the device, so on a GPU it is
    one CUDA graph.
    """

    def __init__(
        self,
        network: ActorCritic,
        settings: PPOSettings,
        environments: int,
        random: np.random.Generator,
        examples: ExampleSource | None = None,
    ) -> None:
        self.network = network
        self.settings = settings
        self._random = random
        device = network.device
        self.lane = Lane(device)
        self._precision = mixed_precision(device, bool(network.convolutions))
        self.optimizer = torch.optim.Adam(
            network.parameters(),
            settings.learning_rate,
            eps=ADAM_EPSILON,
            weight_decay=settings.weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )
        rows = settings.burn_in + settings.rollout_steps + 1
        self.batch = Experience.zeros(network, rows, environments)
        self._advantage = torch.zeros_like(self.batch.value)
        self._return = torch.zeros_like(self.batch.value)
        self._weight = torch.zeros_like(self.batch.value)
        self._totals = torch.zeros(len(DIAGNOSTICS), device=device)

        # Places in the flattened batch, one column for each thing that is shuffled: a whole
        # sequence for a recurrent network, and a single step otherwise.
        places = np.arange((rows - 1) * environments).reshape(rows - 1, environments)
        self._places = places if network.memory_size else places[settings.burn_in :].reshape(1, -1)
        length, count = self._places.shape
        by_size = settings.rollout_steps * environments // MINIBATCH_STEPS[device.type]
        self._minibatches = settings.minibatches or min(max(by_size, 1), count)
        if count < self._minibatches:
            raise InvalidInputError(f"{count} sequences cannot make {self._minibatches} minibatches.")
        width = count // self._minibatches
        self._chosen = torch.zeros(length, width, dtype=torch.int64, device=device)

        self._draw_examples = examples if settings.imitation_weight else None
        self._example_steps = RECURRENT_EXAMPLE_STEPS if network.memory_size else 1
        example_count = settings.imitation_share * length * width
        self._example_runs = max(1, round(example_count / self._example_steps))
        self._examples: Examples | None = None
        self._gradient_step = Graphed(self._learn_from_minibatch, device)

    @property
    def settled(self) -> bool:
        return self._gradient_step.settled

    @property
    def examples_per_step(self) -> int:
        return self._example_steps * self._example_runs

    def update(self, stale: bool = False) -> dict[str, float]:
        """Several passes over the batch, which is `stale` if older weights played it.

        Returns DIAGNOSTICS and the explained variance.
        """
        settings, batch = self.settings, self.batch
        with self.lane.use():
            relevance = self._reassess() if stale else torch.ones_like(batch.value)
            advantage = estimate_advantages(batch, settings.discount, settings.gae_lambda)
            self._return.copy_(advantage + batch.value)
            weight = self._weight.copy_(batch.trainable)
            weight[: settings.burn_in] = 0
            weight[-1] = 0
            advantage -= weighted_mean(advantage, weight)
            unexplained = weighted_mean(advantage.square(), weight)
            self._advantage.copy_(relevance * advantage / (unexplained.sqrt() + 1e-8))
            centred_return = self._return - weighted_mean(self._return, weight)
            explained = 1 - unexplained / (weighted_mean(centred_return.square(), weight) + 1e-8)

            self._totals.zero_()
            width = self._chosen.shape[1]
            for _ in range(settings.epochs):
                shuffled = self._random.permutation(self._places, axis=1)
                for start in range(0, width * self._minibatches, width):
                    self._chosen.copy_(torch.from_numpy(shuffled[:, start : start + width]))
                    self._load_examples()
                    self._gradient_step()
                    self.lane.finish()
        means = (self._totals / (settings.epochs * self._minibatches)).tolist()
        if not np.isfinite(means).all():
            raise GoExploreError("Training diverged: a loss is not finite. Try a lower learning rate.")
        return dict(zip(DIAGNOSTICS, means, strict=True), explained_variance=explained.item())

    @torch.no_grad()
    def _reassess(self) -> Tensor:
        """Put today's probabilities and values in the batch, and return its importance weights.

        Clipping around the weights that played would undo the last update. So, as in decoupled PPO
        (Hilton et al. 2021), the ratio is clipped around the present weights instead.
        """
        played_log_prob = self.batch.log_prob.clone()
        environments = played_log_prob.shape[1]
        width = math.ceil(environments / self._minibatches)
        for start in range(0, environments, width):
            part = self.batch[:, start : start + width]
            with self._precision:
                policy, value, _ = self.network(
                    part.history, part.vector, part.first, part.memory[0], part.temperature
                )
            part.log_prob.copy_(policy.log_prob(part.action))
            part.value.copy_(value)
        return (self.batch.log_prob - played_log_prob).exp().clamp(max=MAX_IMPORTANCE)

    def _learn_from_minibatch(self) -> None:
        settings = self.settings

        def pick(column: Tensor) -> Tensor:
            picked = column.flatten(0, 1).index_select(0, self._chosen.flatten())
            return picked.view(*self._chosen.shape, *column.shape[2:])

        old = Experience(*map(pick, self.batch.columns()))
        advantage, target, weight = pick(self._advantage), pick(self._return), pick(self._weight)
        with self._precision:
            policy, value, _ = self.network(
                old.history, old.vector, old.first, old.memory[0], old.temperature
            )

        # Masked before exp, so that an ignored action cannot overflow.
        log_ratio = (policy.log_prob(old.action) - old.log_prob) * weight
        ratio = log_ratio.exp()
        clipped_ratio = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
        gain = torch.minimum(ratio * advantage, clipped_ratio * advantage)
        policy_loss = -weighted_mean(gain, weight)

        value_error = (value - target).square()
        if settings.clip_value:
            change = (value - old.value).clamp(-settings.clip_range, settings.clip_range)
            value_error = torch.maximum(value_error, (old.value + change - target).square())
        value_loss = 0.5 * weighted_mean(value_error, weight)

        entropy = weighted_mean(policy.entropy(), weight)
        imitation_loss = self._imitation_loss()
        self._descend(
            policy_loss
            + settings.value_weight * value_loss
            - settings.entropy_weight * entropy
            + settings.imitation_weight * imitation_loss
        )

        with torch.no_grad():
            approximate_kl = weighted_mean(ratio - 1 - log_ratio, weight)
            clip_fraction = weighted_mean((ratio != clipped_ratio).float(), weight)
            self._totals += torch.stack(
                [policy_loss, value_loss, imitation_loss, entropy, approximate_kl, clip_fraction]
            )

    def _imitation_loss(self) -> Tensor:
        examples = self._examples
        if examples is None:
            return self._totals.new_zeros(())
        ones = torch.ones_like(examples.weight)
        memory = ones.new_zeros(self._example_runs, self.network.memory_size)
        with self._precision:
            policy, value, _ = self.network(examples.history, examples.vector, ~ones.bool(), memory, ones)
        loss: Tensor = policy.cloning_loss(examples.action)
        if self.settings.imitation == "advantage":
            # Self-imitation (Oh et al. 2018): learn only from what went better than expected.
            surplus = (examples.discounted_return - value).clamp(min=0)
            loss = loss * surplus.detach() + IMITATION_VALUE_WEIGHT * 0.5 * surplus.square()
        return (loss * examples.weight).mean()

    def _load_examples(self) -> None:
        if self._draw_examples is None:
            return
        drawn = vars(self._draw_examples(self._example_steps, self._example_runs))
        if self._examples is None:
            device = self._totals.device
            self._examples = Examples(*(c.to(device, copy=True) for c in drawn.values()))
        for name, column in drawn.items():
            getattr(self._examples, name).copy_(column)

    def _descend(self, loss: Tensor) -> None:
        self.optimizer.zero_grad()
        loss.backward()
        if self.settings.max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), self.settings.max_gradient_norm)
        self.optimizer.step()

    def imitate(self, steps: int) -> None:
        """A warm start: gradient steps on the examples alone."""
        with self.lane.use():
            for _ in range(steps if self._draw_examples else 0):
                self._load_examples()
                self._descend(self._imitation_loss())
