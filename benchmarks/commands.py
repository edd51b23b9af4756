"""The installed command, as benchmarks run it."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from goexplore import Client

COMMAND = [sys.executable, "-m", "goexplore_cli"]


@contextmanager
def service(database: str) -> Iterator[tuple[psutil.Popen, Client, int]]:
    """A service in a process of its own, a client of it, and its port."""
    command = [*COMMAND, "serve", "--port=0", f"--db={database}"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if " at http://" in line).split()[-1]
            threading.Thread(target=process.stderr.read, daemon=True).start()  # a full pipe would stop it
            with Client(url) as client:
                yield process, client, int(url.rpartition(":")[2])
        finally:
            process.terminate()
            process.wait()
