"""Gymnasium environments: restored from their state where we know it, otherwise by seed and replay."""

import os
import warnings
from abc import abstractmethod
from functools import cache
from importlib.metadata import version
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator
from gymnasium.wrappers import OrderEnforcing
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from goexplore.environment import Action, Environment, Traits
from goexplore.errors import InvalidInputError
from goexplore.pictures import Picture
from goexplore.simulators.base import Simulator, is_kind_of
from goexplore.simulators.minigrid import MiniGridState
from goexplore.simulators.names import import_family
from goexplore.simulators.spaces import describe_actions, is_picture, to_rgb
from goexplore.simulators.states import State, find_state
from goexplore.simulators.values import pack_values, unpack_values

MAX_FRAME_SIDE = 320
_NO_TIME_LIMIT = -1
_LIBRARIES = {"minigrid.": "minigrid", "gymnasium.envs.mujoco.": "mujoco"}

# Drawing with pygame must not open a window or a sound card, nor take over signals.
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")


def make_gymnasium_simulator(environment: Environment) -> "GymnasiumSimulator":
    env = _make_env(environment)
    env.reset(seed=environment.seed)
    if find_state(env) is None:
        return ReplayingSimulator(environment, env)
    if type(env).__module__.startswith("minigrid."):
        return MiniGridSimulator(environment, env)
    return RestoringSimulator(environment, env)


def _make_env(environment: Environment) -> gymnasium.Env[Any, Any]:
    """The environment without Gymnasium's own wrappers. The simulator keeps the time limit."""
    import_family(environment.name)
    if environment.name not in gymnasium.registry:
        raise InvalidInputError(f"{environment.name} is not registered here: load its file with --plugin.")
    if "render_mode" in environment.options:
        raise InvalidInputError("Leave render_mode out of env_options: frames are rendered when needed.")
    spec = gymnasium.registry[environment.name]
    options: dict[str, Any] = {**environment.options, "max_episode_steps": _NO_TIME_LIMIT}
    options["disable_env_checker"] = True
    try:
        creator = (
            load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
        )
        if "rgb_array" in getattr(creator, "metadata", {}).get("render_modes", ()):
            options["render_mode"] = "rgb_array"
        env = gymnasium.make(spec, **options)
    except Exception as error:
        reason = " ".join(str(error).split(" was raised from the environment creator")[0].split())
        raise InvalidInputError(f"{environment.name} could not be made: {reason.rstrip('.')}.") from error
    return env.env if isinstance(env, OrderEnforcing) else env


def _time_limit(environment: Environment) -> int | None:
    limit = environment.options.get("max_episode_steps", gymnasium.spec(environment.name).max_episode_steps)
    if limit is None or limit == _NO_TIME_LIMIT:
        return None
    if not isinstance(limit, int) or limit < 1:
        raise InvalidInputError(f"max_episode_steps must be a whole number, or -1 for none, not {limit!r}.")
    return limit


class GymnasiumSimulator(Simulator):
    """What both ways of restoring share. `env` is the Gymnasium environment itself."""

    def __init__(self, environment: Environment, env: gymnasium.Env[Any, Any], keeps_snapshots: bool) -> None:
        self.environment = environment
        self.env = env
        self.observation_space = env.observation_space
        self.action_space = env.action_space
        self.time_limit = _time_limit(environment)
        actions, self.own_action = describe_actions(env)
        module = type(env.unwrapped).__module__
        libraries = ["gymnasium", *(name for prefix, name in _LIBRARIES.items() if module.startswith(prefix))]
        self.traits = Traits(
            actions=actions,
            fingerprint=", ".join(f"{name} {version(name)}" for name in libraries),
            has_pictures=is_picture(env.observation_space),
            keeps_snapshots=keeps_snapshots,
            snapshot_marker=environment.name,
        )
        self._marker = environment.name.encode() + b"\n"
        self.render_failure = None if env.render_mode == "rgb_array" else "it has no rgb_array render mode"
        self.reset(environment.seed)

    def reset(self, seed: int) -> None:
        self._observation, _ = self.env.reset(seed=seed)
        # MiniGrid's cells compare the world with how it began, even where it is restored by replay.
        self.world = MiniGridState(self.env.unwrapped) if is_kind_of(self, "MiniGridEnv") else None
        self._seed = seed
        self._steps = 0
        self._is_truncated = False

    def step(self, action: Action) -> tuple[float, bool]:
        self._observation, reward, terminated, truncated, _ = self.env.step(self.own_action(action))
        self._steps += 1
        out_of_time = truncated or (self.time_limit is not None and self._steps >= self.time_limit)
        self._is_truncated = bool(out_of_time and not terminated)
        return float(reward), bool(terminated or out_of_time)

    def is_truncated(self) -> bool:
        return self._is_truncated

    def observation(self) -> Any:
        return self._observation

    def snapshot(self) -> bytes:
        return self._marker + pack_values(self._save())

    def restore(self, snapshot: bytes, frame: Picture | None = None) -> None:
        damaged = InvalidInputError("A snapshot is damaged or belongs to another environment.")
        if not snapshot.startswith(self._marker):
            raise damaged
        try:
            self._load(unpack_values(snapshot[len(self._marker) :]))
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            raise damaged from error

    @abstractmethod
    def _save(self) -> list[Any]: ...

    @abstractmethod
    def _load(self, saved: list[Any]) -> None: ...

    def frame(self) -> Picture:
        if self.traits.has_pictures:
            return Picture(to_rgb(self.observation()))
        if self.render_failure is None:
            try:
                image = Image.fromarray(self._render()).convert("RGB")
            except Exception as error:  # many machines lack OpenGL, and exploring does not need it
                self.render_failure = f"rendering raised {type(error).__name__}: {error}"
            else:
                image.thumbnail((MAX_FRAME_SIDE, MAX_FRAME_SIDE))
                return Picture(np.asarray(image))
        return _placeholder()

    def _render(self) -> NDArray[np.uint8]:
        generator = self.env.np_random.bit_generator
        before = generator.state
        try:
            with warnings.catch_warnings(action="ignore"):
                return np.asarray(self.env.render(), np.uint8)
        finally:
            generator.state = before  # looking must not change what happens next


class RestoringSimulator(GymnasiumSimulator):
    """A snapshot holds the episode's seed, which fixes the layout, and all that has changed since."""

    _state: State

    def __init__(self, environment: Environment, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(environment, env, keeps_snapshots=True)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        state = find_state(self.env)
        assert state is not None
        self._state = state

    def _save(self) -> list[Any]:
        generator = self.env.np_random.bit_generator.state
        state = self._state.get_state()
        return [self._seed, self._steps, self._is_truncated, self._observation, generator, state]

    def _load(self, saved: list[Any]) -> None:
        seed, steps, is_truncated, observation, generator, state = saved
        if seed != self._seed:
            self.reset(seed)
        self._state.set_state(state)
        self.env.np_random.bit_generator.state = generator
        self._steps, self._is_truncated, self._observation = steps, is_truncated, observation


class MiniGridSimulator(RestoringSimulator):
    """Works out the agent's view only when asked, since that is nine tenths of a step's time."""

    def __init__(self, environment: Environment, env: Any) -> None:
        self._view = env.gen_obs
        env.gen_obs = lambda: None
        super().__init__(environment, env)

    def observation(self) -> Any:
        view = self._view()
        return {**view, "direction": int(view["direction"])}


class ReplayingSimulator(GymnasiumSimulator):
    """A snapshot is the episode's seed and its actions, so restoring takes as long as playing."""

    def __init__(self, environment: Environment, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(environment, env, keeps_snapshots=False)

    def reset(self, seed: int) -> None:
        # A Box2D world remembers contacts from earlier episodes.
        if any(type(part).__name__ == "b2World" for part in vars(self.env.unwrapped).values()):
            self.env.close()
            self.env = _make_env(self.environment)
        super().reset(seed)
        self._actions = bytearray()

    def step(self, action: Action) -> tuple[float, bool]:
        self._actions += self.traits.actions.encode([action])
        return super().step(action)

    def _save(self) -> list[Any]:
        return [self._seed, bytes(self._actions)]

    def _load(self, saved: list[Any]) -> None:
        seed, actions = saved
        self.traits.actions.check(actions)
        self.reset(seed)
        self.play(self.traits.actions.decode(actions))


@cache
def _placeholder() -> Picture:
    image = Image.new("RGB", (160, 120), (48, 48, 48))
    ImageDraw.Draw(image).text((80, 60), "no picture", fill=(170, 170, 170), anchor="mm")
    return Picture(np.asarray(image))
