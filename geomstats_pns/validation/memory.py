"""Refusing a job that is too large for the memory."""

from geomstats_pns import backend


def check_memory(n_bytes: float, job: str, remedy: str) -> None:
    """Refuse a job that needs more memory than is free, before it allocates."""
    if n_bytes > 2**27 and n_bytes > (free := backend.free_bytes()):
        raise MemoryError(
            f"{job} needs about {n_bytes / 1e9:.1f} GB, and {free / 1e9:.1f} GB are free. {remedy}"
        )
