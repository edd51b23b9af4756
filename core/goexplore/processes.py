"""How many processes to start, what to call them, and with what environment."""

import os
import socket
from contextlib import suppress
from math import ceil
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """The cores that this process may use, given its CPU affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup v2, then v1
        with suppress(OSError, ValueError):  # no such file, or a quota of "max"
            quota, period = (int(word) for name in files for word in (cgroup / name).read_text().split())
            if quota > 0:
                cores = min(cores, ceil(quota / period))
    return cores


def process_name() -> str:
    """What a worker is called unless it is given a name."""
    return f"{socket.gethostname()}-{os.getpid()}"


def single_threaded_environment() -> dict[str, str]:
    """For a child that gets one core: thread pools in its libraries would only slow its siblings."""
    return os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
