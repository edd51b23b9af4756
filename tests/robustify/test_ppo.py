from statistics import fmean

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from goexplore.training_settings import NetworkSettings
from goexplore_robustify.acting import Experience
from goexplore_robustify.devices import Machine
from goexplore_robustify.networks import ActorCritic, Categorical, Gaussian
from goexplore_robustify.ppo import Examples, estimate_advantages
from tests.robustify.learning import train, trainer
from tests.robustify.tasks import CONTINUOUS, PICTURE, VECTOR, Cue, Wage

NETWORK = ActorCritic(VECTOR, NetworkSettings())


def advantages(values, rewards, discount, gae_lambda, terminated=(), ended=()):
    """For one environment. `rewards[t]` arrives with observation t."""
    batch = Experience.zeros(NETWORK, len(values), 1)
    batch.value[:, 0], batch.reward[:, 0] = torch.tensor(values), torch.tensor(rewards)
    batch.trainable[:] = True
    batch.terminated[list(terminated)] = True
    batch.trainable[[*terminated, *ended]] = False
    return estimate_advantages(batch, discount, gae_lambda)[:, 0].tolist()


def test_advantages_match_a_worked_example():
    # Surprises: 1 + 0.5*2 - 1 = 1, then 0 + 0.5*4 - 2 = 0, then 2 + 0.5*8 - 4 = 2. Each decays by 0.25.
    assert advantages([1, 2, 4, 8], [0, 1, 0, 2], 0.5, 0.5) == [1.125, 0.5, 2, 0]


def test_a_termination_is_worth_nothing_but_a_truncation_keeps_its_value():
    values, rewards = [1, 10, 3, 4], [0, 1, 0, 5]
    assert advantages(values, rewards, 0.5, 1, terminated=[1]) == [0, 0, 4, 0]
    assert advantages(values, rewards, 0.5, 1, ended=[1]) == [5, 0, 4, 0]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(-5, 5)), min_size=2, max_size=8))
def test_with_lambda_one_advantage_plus_value_is_the_discounted_return(rows):
    values, rewards = zip(*rows, strict=True)
    steps = len(rows) - 1
    expected = sum(0.9**t * rewards[t + 1] for t in range(steps)) + 0.9**steps * values[-1]
    assert advantages(values, rewards, 0.9, 1)[0] + values[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("ending", "value"), [("truncated", 2.0), ("terminated", 4 / 3)])
def test_the_learned_value_looks_past_a_time_limit_but_not_past_an_ending(ending, value):
    # Truncated: V = 1 + V/2. Terminated: half of the steps are last, so V = 1 + V/4.
    with trainer(Wage(ending=ending), discount=0.5, gae_lambda=0, learning_rate=2e-3) as learner:
        train(learner, 30)
        assert learner.ppo.batch.value.mean().item() == pytest.approx(value, abs=0.12)


def test_samples_follow_their_distributions():
    uniform = torch.from_numpy(np.random.default_rng(0).uniform(1e-7, 1 - 1e-7, (20_000, 3))).float()
    choices = Categorical(torch.tensor([0.1, 0.3, 0.6]).log()).sample(uniform)
    assert (choices.bincount() / len(choices)).tolist() == pytest.approx([0.1, 0.3, 0.6], abs=0.015)

    gaussian = Gaussian(torch.tensor([1.0, 2, 3]), torch.tensor([0.5, 1, 2]).log())
    draws = gaussian.sample(uniform)
    assert draws.std(0).tolist() == pytest.approx([0.5, 1, 2], rel=0.03)
    reference = torch.distributions.Normal(gaussian.mean, gaussian.log_std.exp())
    assert torch.allclose(gaussian.log_prob(draws), reference.log_prob(draws).sum(-1), atol=1e-4)
    assert torch.allclose(gaussian.entropy(), reference.entropy().sum())


@pytest.mark.parametrize("spaces", [VECTOR, PICTURE, CONTINUOUS], ids=["vector", "picture", "continuous"])
def test_ppo_learns_to_follow_a_cue(spaces):
    with trainer(Cue(spaces)) as learner:
        assert fmean(train(learner, 12)) > 0.9


def test_only_a_recurrent_network_remembers_a_cue():
    with trainer(Cue(delay=2), recurrent=True, burn_in=4, rollout_steps=12, epochs=2) as learner:
        assert fmean(train(learner, 24)) > 0.9
    with trainer(Cue(delay=2)) as learner:
        assert fmean(train(learner, 24)) < 0.7


@pytest.mark.parametrize("recurrent", [False, True])
def test_the_learner_sees_what_the_actor_saw(recurrent):
    """With weights that stand still, every recomputed probability equals the recorded one."""
    options = {"learning_rate": 1e-12, "burn_in": 3, "rollout_steps": 7}
    with trainer(Cue(delay=3), recurrent=recurrent, **options) as learner:
        torch.nn.init.normal_(learner.network.actor.weight, std=0.2)
        assert [learner.advance()["approximate_kl"] for _ in range(3)] == pytest.approx([0] * 3, abs=1e-6)


def test_a_seed_repeats_even_when_playing_and_learning_overlap():
    def weights(seed):
        with trainer(Cue(), Machine(torch.device("cpu"), cores=2), seed=seed) as learner:
            assert fmean(train(learner, 12)) > 0.9
            return learner.network.actor.weight

    assert torch.equal(weights(1), weights(1))


def test_saved_state_continues_exactly():
    with trainer(Cue(PICTURE)) as first, trainer(Cue(PICTURE), seed=1) as second:
        train(first, 1)
        second.load_state({name: tensor.contiguous().clone() for name, tensor in first.state().items()})
        second.ppo.batch.copy_(first.ppo.batch)
        for learner in (first, second):
            learner.ppo._random = np.random.default_rng(0)
            learner.ppo.update()
        for name, tensor in first.state().items():
            assert torch.equal(tensor, second.state()[name]), name


@pytest.mark.parametrize(
    ("imitation", "discounted_return", "copied"),
    [("clone", -1.0, True), ("advantage", 1.0, True), ("advantage", -1.0, False)],
)
def test_self_imitation_copies_only_what_beat_the_value(imitation, discounted_return, copied):
    def examples(steps, runs):
        rows = Experience.zeros(NETWORK, steps, runs)
        rows.vector[..., 0] = 1
        ones = torch.ones(steps, runs)
        return Examples(rows.history, rows.vector, rows.action + 1, ones * discounted_return, ones)

    with trainer(Wage(), examples=examples, imitation=imitation) as learner:
        learner.ppo.imitate(20)
        shown = examples(1, 1)
        policy, _, _ = learner.network(shown.history, shown.vector, shown.weight < 0, None, shown.weight)
        assert (policy.log_prob(shown.action).exp().item() > 0.8) == copied
