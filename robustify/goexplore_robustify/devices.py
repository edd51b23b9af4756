"""Choosing a device, and the ways of making it fast."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from goexplore.errors import InvalidInputError
from goexplore.processes import usable_cores
from goexplore_robustify.pool import GROUPS

GRAPH_WARM_UP_CALLS = 2


@dataclass(frozen=True)
class Machine:
    """A device and the cores beside it, from which the defaults are sized."""

    device: torch.device
    cores: int
    plugins: tuple[str, ...] = ()
    """The operator's plug-ins, which each emulator process loads too."""

    @classmethod
    def find(cls, device: str = "auto", cores: int | None = None, plugins: Iterable[str] = ()) -> "Machine":
        names = _device_names(torch.cuda.device_count())
        device = device.strip().lower()
        if device not in names:
            raise InvalidInputError(f"This machine has no device {device!r}; it has {', '.join(names)}.")
        if device == "auto":
            device = "cuda" if "cuda" in names else "cpu"
        return cls(torch.device(device), cores or usable_cores(), tuple(plugins))

    def device_names(self) -> list[str]:
        """What a job may ask for. A machine that was given one GPU offers no other."""
        if self.has_gpu and self.device.index is not None:
            return [*_device_names(0), "cuda", str(self.device)]
        return _device_names(torch.cuda.device_count() if self.has_gpu else 0)

    @property
    def has_gpu(self) -> bool:
        return self.device.type == "cuda"

    @property
    def processes(self) -> int:
        """Emulator processes. Without a GPU, the network needs about half of the cores."""
        return self.cores - 1 if self.has_gpu else self.cores // 2

    @property
    def environments(self) -> int:
        return max(32, self.processes * GROUPS * (8 if self.has_gpu else 4))

    def configure_torch(self) -> None:
        torch.set_num_threads(1 if self.has_gpu else self.cores - self.processes)
        if self.has_gpu:
            torch.cuda.set_device(self.device.index or 0)
            torch.backends.cudnn.benchmark = True
            torch.set_float32_matmul_precision("high")


def _device_names(gpus: int) -> list[str]:
    return ["auto", "cpu", *["cuda"] * bool(gpus), *(f"cuda:{index}" for index in range(gpus))]


def mixed_precision(device: torch.device, has_pictures: bool) -> torch.autocast:
    """bf16 where the hardware has it. Vectors keep float32, as their small networks gain nothing."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    # Cached casts of the weights would go stale inside a CUDA graph.
    return torch.autocast(
        device.type,
        dtype=torch.bfloat16 if native else None,
        enabled=native and has_pictures,
        cache_enabled=False,
    )


class Lane:
    """A thread's own queue of GPU work, so that acting never waits behind learning."""

    def __init__(self, device: torch.device, urgent: bool = False) -> None:
        self._stream = None
        if device.type == "cuda":
            self._stream = torch.cuda.Stream(device, priority=-1 if urgent else 0)

    @contextmanager
    def use(self) -> Iterator[None]:
        """Run the block's work in this lane, after all earlier work, and finish it on the way out."""
        if self._stream is None:
            yield
            return
        self._stream.wait_stream(torch.cuda.default_stream(self._stream.device))
        with torch.cuda.stream(self._stream):
            yield
        self.finish()

    def finish(self) -> None:
        """Sleep until the work is done. CUDA's usual wait spins, which costs an emulator's core."""
        if self._stream is not None:
            done = torch.cuda.Event(blocking=True)
            done.record(self._stream)
            done.synchronize()


class Graphed:
    """A function that is replayed as one CUDA graph on a GPU, and simply called elsewhere.

    It must read and write only tensors that outlive it, draw no random numbers, never wait for the
    device, and be called inside a `Lane`.
    """

    def __init__(self, function: Callable[[], None], device: torch.device) -> None:
        self._function = function
        self._on_gpu = device.type == "cuda"
        self._calls = 0
        self._graph: torch.cuda.CUDAGraph | None = None

    @property
    def settled(self) -> bool:
        """Whether no capture is still to come. Other threads must leave the GPU alone until then."""
        return self._graph is not None or not self._on_gpu

    def __call__(self) -> None:
        self._calls += 1
        if not self._on_gpu or self._calls <= GRAPH_WARM_UP_CALLS:
            self._function()
            return
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            # Capturing on the lane's stream keeps its cuBLAS workspace apart from other lanes'.
            with torch.cuda.graph(self._graph, stream=torch.cuda.current_stream()):
                self._function()
        self._graph.replay()
