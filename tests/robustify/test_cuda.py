from statistics import fmean

import pytest
import torch

from goexplore_robustify.devices import Graphed, Lane, Machine
from tests.robustify.learning import train, trainer
from tests.robustify.tasks import CONTINUOUS, PICTURE, VECTOR, Cue

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]
GPU = Machine(torch.device("cuda"), cores=3)


def test_a_graph_does_its_work_once_per_call():
    total = torch.zeros((), device=GPU.device)
    step = torch.zeros((), device=GPU.device)
    add = Graphed(lambda: total.add_(step), GPU.device)
    with Lane(GPU.device).use():
        for amount in range(1, 7):
            step.fill_(amount)
            add()
    assert add.settled
    assert total.item() == 21


@pytest.mark.parametrize("spaces", [VECTOR, PICTURE, CONTINUOUS], ids=["vector", "picture", "continuous"])
def test_ppo_learns_with_graphs_and_overlap(spaces):
    with trainer(Cue(spaces), GPU) as learner:
        assert fmean(train(learner, 20)) > 0.9
        assert learner.ppo.settled


def test_a_recurrent_network_remembers_a_cue():
    with trainer(Cue(delay=2), GPU, recurrent=True, burn_in=4, rollout_steps=12, epochs=2) as learner:
        assert fmean(train(learner, 40)) > 0.9


def test_training_moves_between_a_gpu_and_a_cpu():
    with trainer(Cue(PICTURE), GPU) as first:
        train(first, 20)
        state = {name: tensor.cpu().contiguous() for name, tensor in first.state().items()}
    with trainer(Cue(PICTURE)) as on_cpu, trainer(Cue(PICTURE), GPU) as on_gpu:
        for resumed in (on_cpu, on_gpu):
            resumed.load_state(state)
            assert fmean(train(resumed, 3)) > 0.9
