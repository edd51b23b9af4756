"""How to read and write the state of each family of Gymnasium environments.

Pickles and deep copies are no way to do it: MuJoCo and Box2D environments silently drop their state.
"""

from typing import Any, Protocol, runtime_checkable

import gymnasium
import numpy as np

from goexplore.simulators.minigrid import MiniGridState

_FIELDS = {
    "classic_control.acrobot": ("state",),
    "classic_control.cartpole": ("state", "steps_beyond_terminated"),
    "classic_control.continuous_mountain_car": ("state",),
    "classic_control.mountain_car": ("state",),
    "classic_control.pendulum": ("state", "last_u"),
    "toy_text.blackjack": ("player", "dealer"),
    "toy_text.cliffwalking": ("s", "lastaction"),
    "toy_text.frozen_lake": ("s", "lastaction"),
    "toy_text.taxi": ("s", "lastaction", "fickle_step"),
}


@runtime_checkable
class State(Protocol):
    """What changes during an episode, the random generator and the time limit aside."""

    def get_state(self) -> Any: ...

    def set_state(self, state: Any) -> None: ...


class FieldState:
    def __init__(self, env: Any, names: tuple[str, ...]) -> None:
        self._env = env
        self._names = names

    def get_state(self) -> list[Any]:
        return [getattr(self._env, name) for name in self._names]

    def set_state(self, state: list[Any]) -> None:
        for name, value in zip(self._names, state, strict=True):
            setattr(self._env, name, value)


class MujocoState:
    def __init__(self, env: Any) -> None:
        import mujoco

        self._mujoco = mujoco
        self._model, self._data = env.model, env.data
        # Positions and velocities alone leave out the solver's warm start, and replays drift.
        self._parts = mujoco.mjtState.mjSTATE_INTEGRATION
        self._values = np.empty(mujoco.mj_stateSize(env.model, self._parts))

    def get_state(self) -> list[Any]:
        self._mujoco.mj_getState(self._model, self._data, self._values, self._parts)
        # Rewards use body positions from before the last substep, which cannot be recomputed.
        return [self._values, self._data.xpos, self._data.xipos]

    def set_state(self, state: list[Any]) -> None:
        values, xpos, xipos = state
        self._mujoco.mj_setState(self._model, self._data, values, self._parts)
        self._mujoco.mj_forward(self._model, self._data)  # for rendering
        self._mujoco.mj_setState(self._model, self._data, values, self._parts)
        self._data.xpos[:], self._data.xipos[:] = xpos, xipos


def find_state(env: gymnasium.Env[Any, Any]) -> State | None:
    """The state of an episode that has just been reset, or None if only a replay can restore it.

    A wrapper or a subclass may keep more than its family does, so it must bring its own two methods.
    """
    if isinstance(env, State):
        return env
    module = type(env).__module__
    if fields := _FIELDS.get(module.removeprefix("gymnasium.envs.")):
        return FieldState(env, fields)
    if module.startswith("gymnasium.envs.mujoco."):
        return MujocoState(env)
    # BabyAI also tracks progress through its instructions.
    if module.startswith("minigrid.envs.") and "babyai" not in module:
        return MiniGridState(env)
    return None
