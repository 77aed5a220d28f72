"""Refusing work that cannot fit in memory, before the system kills the process for it."""

import math
from contextlib import suppress
from pathlib import Path

import numpy as np

from creditrs.errors import InputError

# A container's limit, under cgroups 2 and 1. The system's own figures do not show it.
CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# Asking the system takes longer than work on an array below this size.
SMALL = 1 << 26
# One array may take this share of the free memory. The rest is for the work around it.
USABLE_SHARE = 0.9


class TooLargeError(InputError, MemoryError):
    """The work needs more memory than the process can get."""


def available_memory() -> int:
    """Return the bytes that this process can still fill."""
    import psutil

    available = psutil.virtual_memory().available
    for path in CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            limit = int(Path(path).read_text())
            available = min(available, limit - psutil.Process().memory_info().rss)
    return int(available)


def allocate(shape: tuple[int, ...], work: str, remedy: str) -> np.ndarray:
    """Return an uninitialised float64 array, or refuse `work` and propose `remedy`."""
    size = 8 * math.prod(shape)
    if size < SMALL or size < USABLE_SHARE * available_memory():
        with suppress(MemoryError):
            return np.empty(shape)
    raise TooLargeError(f"{work} needs {size / 1e9:,.1f} GB of memory, more than is free. {remedy}")
