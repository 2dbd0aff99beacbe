"""How much more memory this process may take."""

from collections.abc import Iterator
from pathlib import Path

import psutil

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

# By controller, which version 2 leaves unnamed: limit, use, and the cache that can be given back.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def free_bytes() -> int:
    """Return the least of what the machine, the container and the process limits leave free."""
    return max(0, min([psutil.virtual_memory().available, *_cgroup_room(), *_process_room()]))


def _cgroup_room() -> Iterator[int]:
    """Yield the room in each control group, such as a container or a batch job, that holds us."""
    for line in _text_of(_MEMBERSHIP).splitlines():
        _, controller, path = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit_file, use_file, cache_keys = _CGROUP_FILES[controller]
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            folder = _CGROUPS / controller / group
            limit, use = _text_of(folder / limit_file), _text_of(folder / use_file)
            if limit.isdigit() and use.isdigit():
                counts = map(str.split, _text_of(folder / "memory.stat").splitlines())
                cache = sum(int(size) for key, size in counts if key in cache_keys)
                yield int(limit) - int(use) + cache


def _text_of(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def _process_room() -> Iterator[int]:
    """Yield the room under ``ulimit -v`` and ``ulimit -d``, on the systems that enforce them."""
    process = psutil.Process()
    if not hasattr(process, "rlimit"):
        return
    use = process.memory_info()
    for resource, used in ((psutil.RLIMIT_AS, use.vms), (psutil.RLIMIT_DATA, use.data)):
        if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
            yield limit - used
