"""A bonus's model as safetensors."""

from typing import Any

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray

from goexplore.errors import InvalidInputError
from goexplore.scoring import MAX_MODEL_BYTES
from goexplore_explore.bonuses.base import Bonus


def save(bonus: Bonus) -> bytes:
    """Networks, statistics, and the tables of as many of the latest cells as fit. Not observations."""
    arrays = {f"model.{name}": value.numpy(force=True) for name, value in bonus.state_dict().items()}
    tables = _saved_tables(bonus)
    most_cells = MAX_MODEL_BYTES // 2 // sum(table[0].nbytes for table in tables.values())
    latest = np.argsort(bonus.cells.seen_in[: bonus.cells.count], kind="stable")[-most_cells:]
    arrays |= {name: table[latest] for name, table in tables.items()}
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def load(bonus: Bonus, data: bytes) -> None:
    try:
        arrays = safetensors.numpy.load(data)
        model = {name.removeprefix("model."): arrays[name] for name in arrays if name.startswith("model.")}
        bonus.load_state_dict({name: torch.tensor(array) for name, array in model.items()})
        slots = bonus.cells.admit(arrays["cells.keys"][-bonus.cells.capacity :].tolist())
        for name, table in _saved_tables(bonus).items():
            table[slots] = arrays[name][-bonus.cells.capacity :]
    except (safetensors.SafetensorError, KeyError, RuntimeError, ValueError) as error:
        raise InvalidInputError("The saved model does not fit this bonus's options.") from error


def _saved_tables(bonus: Bonus) -> dict[str, NDArray[Any]]:
    return {f"cells.{name}": table for name, table in bonus.cells.tables.items() if not name.startswith("_")}
