"""The demos' steps as examples for PPO to imitate."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from goexplore.training_settings import CurriculumSettings
from goexplore_robustify.curriculum import Curriculum
from goexplore_robustify.demos import DemoTable
from goexplore_robustify.ppo import Examples
from goexplore_robustify.spaces import HISTORY


class DemoExamples:
    """Every demo step, end to end on the device. Pictures are kept singly and stacked when drawn."""

    def __init__(
        self,
        tables: Sequence[DemoTable],
        returns: Sequence[NDArray[np.float32]],
        settings: CurriculumSettings,
        device: torch.device,
        random: np.random.Generator,
    ) -> None:
        def joined(arrays: Sequence[NDArray[np.generic]]) -> torch.Tensor:
            return torch.from_numpy(np.concatenate(arrays)).to(device)

        self._settings = settings
        self._random = random
        self.pictures = joined([table.pictures[:-1] for table in tables])
        self.vectors = joined([table.vectors[:-1] for table in tables])
        self._actions = joined([table.actions for table in tables])
        self._returns = joined(returns)
        self._position = np.concatenate([np.arange(len(table)) for table in tables])
        self._remaining = np.concatenate([np.arange(len(table), 0, -1) for table in tables])
        self._weight = np.ones(len(self._position), np.float32)
        self._used = self._near_windows = np.arange(len(self._position))

    def follow(self, curriculum: Curriculum) -> None:
        """Turn to the steps where the curriculum now works, and away from those that it has mastered."""
        success = np.nan_to_num(np.concatenate([track.smooth_success for track in curriculum.tracks]))
        is_used = np.concatenate([track.is_used for track in curriculum.tracks])
        self._used = np.flatnonzero(is_used)
        self._weight[:] = is_used * (1 - self._settings.imitation_fade * success)
        offsets = np.flatnonzero(self._position == 0)
        self._near_windows = np.concatenate(
            [
                offset + window.starts
                for offset, track in zip(offsets, curriculum.tracks, strict=True)
                for window in track.windows
            ]
        )

    def __len__(self) -> int:
        return len(self._used)

    def __call__(self, steps: int, runs: int) -> Examples:
        def on_device(array: NDArray[np.generic]) -> torch.Tensor:
            return torch.from_numpy(array).to(self._actions.device)

        focused = self._random.random(runs) < self._settings.imitation_focus
        anywhere = self._random.choice(self._used, runs)
        starts = np.where(focused, self._random.choice(self._near_windows, runs), anywhere)
        ahead = np.arange(steps)[:, None]
        inside = ahead < self._remaining[starts]
        rows = starts + ahead * inside
        device_rows = on_device(rows)

        history = self.pictures.new_zeros(*rows.shape, *self.pictures.shape[1:], dtype=torch.int32)
        for age in reversed(range(HISTORY)):
            exists = self._position[rows] >= age
            pictures = self.pictures.index_select(0, on_device((rows - age * exists).ravel()))
            pictures[on_device(np.flatnonzero(~exists))] = 0
            history.bitwise_left_shift_(8).bitwise_or_(pictures.view(history.shape))
        return Examples(
            history=history,
            vector=self.vectors[device_rows],
            action=self._actions[device_rows],
            discounted_return=self._returns[device_rows],
            weight=on_device(self._weight[rows] * inside),
        )
