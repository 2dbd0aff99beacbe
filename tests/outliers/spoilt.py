"""Data whose first rows are outliers."""

import numpy as np
import pytest
from scipy import sparse

from geomstats_pns import ShapeToSphere
from geomstats_pns.backend import to_host
from tests.samples import unit

NOISE = 0.02


def arc(rng, n_rows, width, angle=2.4):
    turns, rows = angle * rng.uniform(-0.5, 0.5, n_rows), np.zeros((n_rows, width))
    rows[:, 0] = np.cos(0.7)
    rows[:, 1:3] = np.sin(0.7) * np.column_stack([np.cos(turns), np.sin(turns)])
    return unit(rows + NOISE * rng.normal(size=rows.shape))


def specimens(rng, n_rows, ambient_dim=2):
    base, mode = rng.uniform(-1, 1, (2, 8, ambient_dim))
    noise = rng.normal(0, 0.005, (n_rows, *base.shape))
    return base + rng.uniform(-0.1, 0.1, (n_rows, 1, 1)) * mode + noise


def stray(rng, n_rows, n_bad):
    rows = arc(rng, n_rows, 6, angle=0.5)
    rows[:n_bad] = unit(rng.normal(size=(n_bad, 6)))
    return rows, None


def in_the_bend(rng, n_rows, n_bad):
    """A tight cluster at the centre of a long arc, nearer to the mean than any clean row."""
    rows = arc(rng, n_rows, 3, angle=5)
    rows[:n_bad] = unit([1, 0, 0] + 0.005 * rng.normal(size=(n_bad, 3)))
    return rows, None


def beside_the_arc(rng, n_rows, n_bad):
    rows = arc(rng, n_rows, 11)
    rows[:n_bad] = unit(
        rows[-1] + 12 * NOISE * np.eye(11)[5] + 0.005 * rng.normal(size=(n_bad, 11))
    )
    return rows, None


def coded(rng, n_rows, n_bad):
    landmarks = specimens(rng, n_rows)
    landmarks[np.arange(n_bad), rng.integers(8, size=n_bad)] = -9999
    return landmarks, ShapeToSphere()


def mirrored(rng, n_rows, n_bad):
    landmarks = specimens(rng, n_rows, 3)
    landmarks[:n_bad, :, 0] *= -1
    return landmarks, ShapeToSphere()


def dropped(model):
    return list(np.flatnonzero(~to_host(model.inlier_mask_)))


def held_as(holder, rows):
    if holder == "dask":
        return pytest.importorskip("dask.array").from_array(rows, (len(rows) // 3, *rows.shape[1:]))
    if holder == "tensor":
        return pytest.importorskip("torch").tensor(rows, requires_grad=True)
    return {"array": np.array, "sparse": sparse.csr_array, "float32": np.float32}[holder](rows)


HOLDERS = ["array", "float32", "sparse", "tensor", "dask"]
