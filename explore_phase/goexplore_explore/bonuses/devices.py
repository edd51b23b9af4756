"""Where bonuses learn."""

import torch

from goexplore.errors import InvalidInputError


def use_device(name: str) -> None:
    """Put every tensor that this thread makes from now on on the device: auto, cpu, cuda or cuda:N."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]
    name = name.strip().lower()
    if name not in available:
        raise InvalidInputError(f"This machine has no device {name!r}; it has {', '.join(available)}.")
    torch.set_num_threads(1)  # the other cores belong to the emulators
    if gpus and name != "cpu":
        torch.set_default_device("cuda" if name == "auto" else name)
