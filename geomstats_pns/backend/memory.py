"""How much memory a job may take."""

import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from geomstats_pns.backend.dispatch import Array, is_on_gpu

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


def free_bytes(reference: Array = None) -> float:
    """Return the memory that is free where ``reference`` lives."""
    if is_on_gpu(reference):
        device = reference.device
        module = getattr(sys.modules["torch"], device.type, None)
        # A device that reports no memory of its own, such as Apple's, uses the host's.
        if module is not None and hasattr(module, "mem_get_info"):
            cached = module.memory_reserved(device) - module.memory_allocated(device)
            return module.mem_get_info(device)[0] + cached
    return free_on_host()


def free_on_host() -> int:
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
