"""Small trainers for tests."""

import torch

from goexplore.environment import Environment
from goexplore.job_protocol import DemoActions
from goexplore.training_settings import NetworkSettings, PPOSettings
from goexplore_robustify.devices import Machine
from goexplore_robustify.training import Trainer

MONTEZUMA = Environment(family="atari", name="montezuma_revenge", frame_skip=4)
ONE_CORE = Machine(torch.device("cpu"), cores=1)


def trainer(task, machine=ONE_CORE, recurrent=False, seed=0, examples=None, **ppo):
    settings = PPOSettings(**{"environments": 8, "rollout_steps": 16, "minibatches": 2, **ppo})
    network = NetworkSettings(size="small", recurrent=recurrent)
    return Trainer(task, task.spaces, network, settings, machine, seed, examples)


def train(learner, updates):
    """The records of the last quarter of the training."""
    for update in range(updates):
        if update == updates * 3 // 4:
            learner.pool.take_records()
        learner.advance()
    return learner.pool.take_records()


FIRST_KEY = DemoActions(
    bytes.fromhex(
        "10080808080809090909090b0b0b0b0b0b0b020d0a0d0d0d0d0d0d0d0d0d0909090909090909"
        "0909090904040f0f0f0f0f0f111111111111111102020202020202020a0a0a09090909030f0f"
    ),
    seed=0,
    score=100,
)
"""Montezuma's first key in 76 steps, found by a search."""
