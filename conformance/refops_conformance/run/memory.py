"""Whether this machine has the memory for huge cases. To run out would read as a crash."""

import contextlib
import os
import re
from pathlib import Path

from refops_conformance.graph import UsageError
from refops_conformance.graph.huge import HUGE_MEGABYTES

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_megabytes() -> int:
    found = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with contextlib.suppress(OSError):
        text = Path("/proc/meminfo").read_text()
        found += [int(kilobytes) << 10 for kilobytes in re.findall(r"MemAvailable: +(\d+)", text)]
    for name in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # no container, or no limit
            found.append(int(Path(name).read_text()))
    return min(found) >> 20


def require_memory() -> None:
    if (free := available_megabytes()) < HUGE_MEGABYTES:
        raise UsageError(
            f"huge cases need {HUGE_MEGABYTES:,} MB of free memory, and this machine has {free:,}"
        )
