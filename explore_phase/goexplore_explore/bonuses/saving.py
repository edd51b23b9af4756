"""A bonus's model as safetensors."""

import numpy as np
import safetensors.numpy
import torch

from goexplore.errors import InvalidInputError
from goexplore_explore.bonuses.base import Bonus


def save(bonus: Bonus) -> bytes:
    """Networks, statistics and cells' tables. Observations and Adam's moments come back with experience."""
    arrays = {f"model.{name}": value.numpy(force=True) for name, value in bonus.state_dict().items()}
    for name, table in bonus.cells.tables.items():
        if not name.startswith("_"):
            arrays[f"cells.{name}"] = table[: bonus.cells.count]
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def load(bonus: Bonus, data: bytes) -> None:
    try:
        arrays = safetensors.numpy.load(data)
        model = {name.removeprefix("model."): arrays[name] for name in arrays if name.startswith("model.")}
        bonus.load_state_dict({name: torch.tensor(array) for name, array in model.items()})
        slots = bonus.cells.admit(arrays["cells.keys"][-bonus.cells.capacity :].tolist())
        for name, table in bonus.cells.tables.items():
            if not name.startswith("_"):
                table[slots] = arrays[f"cells.{name}"][-bonus.cells.capacity :]
    except (safetensors.SafetensorError, KeyError, RuntimeError, ValueError) as error:
        raise InvalidInputError("The saved model does not fit this bonus's options.") from error
