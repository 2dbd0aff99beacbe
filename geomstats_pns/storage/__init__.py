"""Fitted models as files that later releases will read, under either backend."""

from geomstats_pns.storage.files import load, save

__all__ = ["load", "save"]
