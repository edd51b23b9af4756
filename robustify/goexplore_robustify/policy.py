"""Policies as safetensors files that act in stock Gymnasium environments."""

import json
from pathlib import Path
from typing import Any, Literal, Self

import ale_py
import gymnasium
import numpy as np
import safetensors.torch
import torch
from pydantic import BaseModel

from goexplore.environment import Environment
from goexplore.errors import InvalidInputError
from goexplore.simulators.names import import_family
from goexplore.training_settings import NetworkSettings, PlaySettings
from goexplore_robustify.networks import NOISE_MARGIN, ActorCritic
from goexplore_robustify.spaces import Spaces

METADATA_KEY = "goexplore"
HEADER_LENGTH_BYTES = 8


def pack_tensors(tensors: dict[str, torch.Tensor], description: str) -> bytes:
    on_cpu = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(on_cpu, {METADATA_KEY: description})


def unpack_tensors(data: bytes) -> tuple[dict[str, torch.Tensor], str]:
    tensors = safetensors.torch.load(data)
    # The library reads metadata only from files. It is in the JSON header, which follows its own length.
    length = int.from_bytes(data[:HEADER_LENGTH_BYTES], "little")
    header = json.loads(data[HEADER_LENGTH_BYTES : HEADER_LENGTH_BYTES + length])
    return tensors, header["__metadata__"][METADATA_KEY]


class _Description(BaseModel):
    format_version: Literal[1] = 1
    environment: Environment
    play: PlaySettings
    spaces: Spaces
    network: NetworkSettings


class Policy:
    """A trained network, and all that is needed to play with it.

    policy = Policy.load("key.safetensors")
    env = policy.make_env()
    env.step(policy.act(env.reset()[0]))
    """

    def __init__(self, network: ActorCritic, environment: Environment, play: PlaySettings) -> None:
        self.network = network
        self.environment = environment
        self.play = play
        self.reset()

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.from_bytes(Path(path).expanduser().read_bytes())

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            weights, text = unpack_tensors(data)
            description = _Description.model_validate_json(text)
            network = ActorCritic(description.spaces, description.network)
            network.load_state_dict(weights)
        except (safetensors.SafetensorError, KeyError, ValueError, RuntimeError) as error:
            raise InvalidInputError("This is not a goexplore policy, or it is damaged.") from error
        return cls(network, description.environment, description.play)

    def to_bytes(self) -> bytes:
        description = _Description(
            environment=self.environment,
            play=self.play,
            spaces=self.network.spaces,
            network=self.network.settings,
        )
        return pack_tensors(self.network.state_dict(), description.model_dump_json())

    def make_env(self, **arguments: Any) -> gymnasium.Env[Any, Any]:
        """The stock Gymnasium environment that the policy was trained for."""
        environment = self.environment
        if environment.family != "atari":
            import_family(environment.name)
            return gymnasium.make(environment.name, **{**environment.options, **arguments})
        gymnasium.register_envs(ale_py)
        is_pooled = self.play.max_pool and environment.frame_skip > 1
        env = gymnasium.make(
            f"ALE/{environment.name.title().replace('_', '')}-v5",
            **{
                "frameskip": 1 if is_pooled else environment.frame_skip,
                "repeat_action_probability": self.play.sticky_probability,
                **arguments,
            },
        )
        return gymnasium.wrappers.MaxAndSkipObservation(env, environment.frame_skip) if is_pooled else env

    def reset(self) -> None:
        """Forget the pictures and the memory of the last episode."""
        self._history = torch.zeros(1, 1, *self.network.spaces.picture_shape, dtype=torch.int32)
        self._memory = torch.zeros(1, self.network.memory_size)

    @torch.no_grad()
    def act(self, observation: Any, temperature: float = 0.5) -> Any:
        """The action for the environment's latest observation. `torch.manual_seed` makes it repeat."""
        spaces = self.network.spaces
        picture, vector = spaces.encode(observation)
        self._history = self._history << 8 | torch.from_numpy(picture)
        distribution, _, self._memory = self.network(
            self._history,
            torch.from_numpy(vector)[None, None],
            torch.zeros(1, 1, dtype=torch.bool),
            self._memory,
            torch.full((1, 1), max(temperature, NOISE_MARGIN)),
        )
        noise = torch.empty(1, 1, spaces.action_count).uniform_(NOISE_MARGIN, 1 - NOISE_MARGIN)
        action = spaces.to_simulator(distribution.sample(noise)[0, 0].numpy())
        if spaces.continuous:
            return action
        own = spaces.own_actions[action]
        return np.array(own) if isinstance(own, list) else own
