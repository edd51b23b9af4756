"""The program that each process of the simulator pool runs."""

import inspect
import os
import signal
import sys
import threading
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import IO, Any, get_type_hints

from goexplore.errors import GoExploreError
from goexplore.registry import load_plugins
from goexplore_service.simulation import channel


def _listen(pipe: IO[bytes], requests: SimpleQueue[Any]) -> None:
    """Runs beside the task, so that the process ends with the service even in the middle of one."""
    try:
        while True:
            requests.put(channel.receive(pipe))
    finally:
        os._exit(0)


def _perform(name: str, args: list[Any], kwargs: dict[str, Any]) -> tuple[str | None, Any]:
    task = resolve_name(name)
    hints = get_type_hints(task)
    arguments = inspect.signature(task).bind(*args, **kwargs).arguments
    try:
        return None, task(**{name: channel.convert(value, hints[name]) for name, value in arguments.items()})
    except GoExploreError as error:
        return str(error), None
    except Exception as error:  # environments and plug-ins can raise anything
        return f"The simulator failed with {error!r}.", None


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # An environment that prints must not write into the channel.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(os.fdopen(os.dup(0), "rb"), requests), daemon=True).start()
    load_plugins(sys.argv[1:])
    import goexplore.simulators.names  # noqa: F401  (loads the emulator while the service is still starting)
    import goexplore_service.simulation.creation  # noqa: F401

    while True:
        channel.send(replies, _perform(*requests.get()))


if __name__ == "__main__":
    main()
