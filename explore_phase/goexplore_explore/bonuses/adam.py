"""Adam with its moments in buffers, so that they are saved with the model."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam(nn.Module):
    """Unlike torch's own class it does not import the compiler, which takes a second from a short run."""

    def __init__(self, parameters: Iterable[nn.Parameter]) -> None:
        super().__init__()
        self._weights: list[Tensor] = [parameter for parameter in parameters if parameter.requires_grad]
        self._sizes = [weight.numel() for weight in self._weights]
        self.moments = nn.Buffer(torch.zeros(2, sum(self._sizes)))
        self.steps = nn.Buffer(torch.zeros(len(self._weights)))

    def step(self, loss: Tensor, learning_rate: float) -> None:
        gradients = torch.autograd.grad(loss, self._weights, materialize_grads=True)
        means, squares = (list(moment.split(self._sizes)) for moment in self.moments)
        adam(
            [weight.detach().view(-1) for weight in self._weights],
            [gradient.reshape(-1) for gradient in gradients],
            means,
            squares,
            [],
            list(self.steps),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )
