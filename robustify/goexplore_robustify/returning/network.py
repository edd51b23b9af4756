"""The actor-critic, conditioned on the next cell of a route or attending over the next few."""

import math

import torch
from torch import Tensor, nn

from goexplore.training_settings import NetworkSettings
from goexplore_robustify.networks import ActorCritic
from goexplore_robustify.returning.routes import GoalFormat
from goexplore_robustify.spaces import Spaces

# A feature's range is not known ahead, so it is written as two one-hot digits, which wrap at 256.
LOW_DIGITS, HIGH_DIGITS = 8, 32
DISTANCE_EDGES = (-7.5, -3.5, -1.5, -0.5, 0.5, 1.5, 3.5, 7.5)
CODE_SIZE = LOW_DIGITS + HIGH_DIGITS + len(DISTANCE_EDGES) + 1
ATTENTION_WIDTH = 64


class RouteNetwork(ActorCritic):
    distance_edges: Tensor

    def __init__(self, spaces: Spaces, settings: NetworkSettings, goals: GoalFormat) -> None:
        code_size = goals.place_size * CODE_SIZE
        reader = RouteAttention(code_size, goals.slots) if goals.slots > 1 else None
        context_size = ATTENTION_WIDTH if reader else code_size
        super().__init__(spaces.model_copy(update={"extra_inputs": context_size}), settings)
        self.spaces = spaces
        self.goals = goals
        self.reader = reader
        self.register_buffer("distance_edges", torch.tensor(DISTANCE_EDGES), persistent=False)

    def fit_vector_range(self, samples: Tensor) -> None:
        observed = samples[:, : -self.goals.size]
        super().fit_vector_range(
            nn.functional.pad(observed, (0, len(self.vector_centre) - observed.shape[1]))
        )

    def _features(self, history: Tensor, vector: Tensor) -> Tensor:
        goals = self.goals
        observed, route = vector[:, : -goals.size], vector[:, -goals.size :]
        here = route[:, None, : goals.place_size]
        slots = route[:, goals.place_size :].unflatten(1, (goals.slots, -1))
        is_filled, ahead = slots[..., 0] > 0, self._encode(slots[..., 1:], here)
        context = self.reader(self._encode(here, here), ahead, is_filled) if self.reader else ahead[:, 0]
        return super()._features(history, torch.cat([observed, context], dim=1))

    def _encode(self, places: Tensor, here: Tensor) -> Tensor:
        """Each feature's value, and roughly how far that is from the current cell's."""
        values = places.long()
        distance = torch.bucketize((places - here).contiguous(), self.distance_edges)
        ones = [
            values % LOW_DIGITS,
            LOW_DIGITS + values // LOW_DIGITS % HIGH_DIGITS,
            LOW_DIGITS + HIGH_DIGITS + distance,
        ]
        return places.new_zeros(*places.shape, CODE_SIZE).scatter_(-1, torch.stack(ones, -1), 1).flatten(-2)


class RouteAttention(nn.Module):
    """The current cell asks which of the cells ahead matter (Guo et al. 2020)."""

    def __init__(self, code_size: int, slots: int) -> None:
        super().__init__()
        self.embed = nn.Linear(code_size, ATTENTION_WIDTH)
        nn.init.normal_(self.embed.weight, std=math.sqrt(CODE_SIZE / code_size / 3))
        self.order = nn.Parameter(torch.zeros(slots, ATTENTION_WIDTH))
        self.query = nn.Linear(ATTENTION_WIDTH, ATTENTION_WIDTH)
        # Nearer cells start out with more attention; without that, early on the route is a blur.
        self.nearness = nn.Parameter(-torch.arange(slots, dtype=torch.float32))

    def forward(self, here: Tensor, ahead: Tensor, is_filled: Tensor) -> Tensor:
        cells = self.embed(ahead) + self.order
        query = self.query(self.embed(here).relu())
        scores = (query * cells).sum(-1) / math.sqrt(ATTENTION_WIDTH) + self.nearness
        attention = scores.masked_fill(~is_filled, -1e4).softmax(-1)
        context: Tensor = (attention.unsqueeze(-1) * cells).sum(1)
        return context
