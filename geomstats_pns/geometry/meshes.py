"""Grids and curves on the 2-sphere."""

import numpy as np

from geomstats_pns.geometry.frames import from_level_below


def sphere_mesh(n_longitudes: int, n_latitudes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return x, y and z grids of shape ``[n_longitudes, n_latitudes]`` that cover the sphere."""
    longitudes, colatitudes = np.meshgrid(
        np.linspace(0, 2 * np.pi, n_longitudes), np.linspace(0, np.pi, n_latitudes), indexing="ij"
    )
    widths = np.sin(colatitudes)
    return widths * np.cos(longitudes), widths * np.sin(longitudes), np.cos(colatitudes)


def circle_points(axis: np.ndarray, radius: float, count: int) -> np.ndarray:
    """Return ``count`` points, the last equal to the first, at angle ``radius`` from ``axis``."""
    around = np.linspace(0, 2 * np.pi, count)
    return from_level_below(np.column_stack([np.cos(around), np.sin(around)]), axis, radius)
