"""Atari 2600 games in the Arcade Learning Environment."""

import hashlib

import ale_py
import cv2
import numpy as np
from ale_py import ALEInterface, ALEState, LoggerMode, roms
from numpy.typing import NDArray

from goexplore.environment import Action, DiscreteActions, Environment, Traits
from goexplore.errors import InvalidInputError
from goexplore.pictures import Picture
from goexplore.simulators.base import Simulator

SCORE_WRAP = 1_000_000
WRAPPED_BELOW = -900_000
NOOP = 0
# These games are mid-frame after loading, which a snapshot does not record. One step settles them.
_START_MID_FRAME = ("qbert", "tetris")
_PITFALL_CLOCK = slice(88, 90)


class AtariSimulator(Simulator):
    """One game without sticky actions. Actions are positions in its minimal action set."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        rom = roms.get_rom_path(environment.name)
        if rom is None:
            raise InvalidInputError(f"ale-py has no ROM called {environment.name!r}.")
        ALEInterface.setLoggerMode(LoggerMode.Error)
        cv2.setNumThreads(0)  # every core has its own worker
        self._ale = ale = ALEInterface()
        ale.setInt("random_seed", 0)
        ale.setInt("frame_skip", environment.frame_skip)
        ale.setFloat("repeat_action_probability", 0.0)
        ale.loadROM(rom)

        self._actions = ale.getMinimalActionSet()
        self._has_clock = environment.name == "pitfall"
        self._palette = np.zeros((256, 3), np.uint8)
        self._is_unseen_colour = np.ones(256, np.uint8)
        self._ram = np.zeros(ale.getRAMSize(), np.uint8)
        self._is_drawn = True
        self._stored_frame: Picture | None = None

        setup_actions = [NOOP] if environment.name in _START_MID_FRAME else []
        for code in setup_actions:
            ale.act(code)
        self._start = self.snapshot(), self.frame()
        self._rom_md5 = hashlib.md5(rom.read_bytes(), usedforsecurity=False).hexdigest()
        self.traits = Traits(
            actions=DiscreteActions(
                names=[action.name for action in self._actions],
                codes=[action.value for action in self._actions],
            ),
            fingerprint=f"ale-py {ale_py.__version__}, ROM {self._rom_md5}",
            has_pictures=True,
            snapshot_marker=self._rom_md5,
            snapshot_bytes=len(self._start[0]),
            setup_actions=setup_actions,
        )

    def step(self, action: Action) -> tuple[float, bool]:
        ale = self._ale
        reward = ale.act(self._actions[action])
        self._is_drawn = True
        if reward < WRAPPED_BELOW:
            reward += SCORE_WRAP
        # When Pitfall's clock runs out the player freezes, yet the game goes on.
        return reward, ale.game_over() or (self._has_clock and self.ram()[_PITFALL_CLOCK] == b"\0\0")

    def snapshot(self) -> bytes:
        return self._ale.cloneState().serialize()

    def restore(self, snapshot: bytes, frame: Picture | None = None) -> None:
        # ALE trusts what it is given: foreign bytes can corrupt the instance or ask for gigabytes.
        self.traits.check_snapshot(snapshot)
        self._ale.restoreState(ALEState(snapshot))
        self._is_drawn = False
        self._stored_frame = frame

    def reset(self, seed: int) -> None:
        # ALE's own reset depends on what was played before.
        self.restore(*self._start)

    def frame(self) -> Picture:
        if not self._is_drawn:
            if self._stored_frame is None:
                raise RuntimeError("A snapshot holds no screen: step first, or restore it with its frame.")
            return self._stored_frame
        pixels = self._ale.getScreen()
        # ALE does not expose its palette, so colours are learned as they appear.
        if cv2.hasNonZero(cv2.LUT(pixels, self._is_unseen_colour)):
            self._palette = self._palette.copy()
            self._palette[pixels] = self._ale.getScreenRGB()
            self._is_unseen_colour[pixels] = 0
        return Picture(pixels, self._palette)

    def observation(self) -> NDArray[np.uint8]:
        return self._ale.getScreenRGB() if self._is_drawn else self.frame().rgb()

    def grey(self) -> NDArray[np.uint8]:
        return self._ale.getScreenGrayscale() if self._is_drawn else self.frame().grey()

    def lives(self) -> int:
        return self._ale.lives()

    def ram(self) -> bytes:
        self._ale.getRAM(self._ram)
        return self._ram.tobytes()
