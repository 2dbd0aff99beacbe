"""How much memory a job may take."""

import sys

from geomstats_pns.backend import host_memory
from geomstats_pns.backend.dispatch import Array, is_on_gpu


def free_bytes(reference: Array = None) -> float:
    """Return the memory that is free where ``reference`` lives."""
    if is_on_gpu(reference):
        device = reference.device
        module = getattr(sys.modules["torch"], device.type, None)
        # A device that reports no memory of its own, such as Apple's, uses the host's.
        if module is not None and hasattr(module, "mem_get_info"):
            cached = module.memory_reserved(device) - module.memory_allocated(device)
            return module.mem_get_info(device)[0] + cached
    return host_memory.free_bytes()
