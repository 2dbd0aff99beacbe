"""Many PNS fits at once: the same rows under many weights, or many data sets of one shape."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.fitting import level, offsets
from geomstats_pns.fitting.mean import Mean, frechet_mean
from geomstats_pns.fitting.nested_spheres import fit_nested
from geomstats_pns.fitting.principal import spectrum
from geomstats_pns.fitting.rounding import EPS, LEAST_SPREAD
from geomstats_pns.fitting.rows import CACHED_ENTRIES, HELD_ENTRIES, Block, Rows
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.span import SHORT_MEAN, Span, count_optimised
from geomstats_pns.geometry.nested import NestedSpheres


class Stack(NamedTuple):
    """Fitted nested spheres with all their levels. Each array has a row per entry."""

    basis: np.ndarray
    radii: np.ndarray
    is_small: np.ndarray
    """Like ``radii``, from the circle up."""
    variances: np.ndarray
    """Mean square of each score."""
    squared_errors: np.ndarray
    """Mean squared geodesic error with 1, 2, ... components."""
    n_iter: np.ndarray
    converged: np.ndarray

    def spheres(self, entry: int) -> NestedSpheres:
        """Return one entry's model."""
        return NestedSpheres(self.basis[entry], self.radii[entry], self.variances.shape[1])


def fit_stack(
    points: Array,
    weights: np.ndarray | None,
    rule: Rule,
    *,
    n_errors: int = 0,
    pca_dim: int | str | None = "auto",
    precision: float = EPS,
) -> Stack:
    """Fit PNS to each entry of a stack.

    Parameters
    ----------
    points : array, shape=[n_rows, width] or [n_entries, n_rows, width]
        Dense unit rows. Each entry gets a square basis, so give wide rows in a basis of their span.
    weights : array, shape=[n_entries, n_rows] or [n_rows], or None
        Non-negative, on any scale.
    rule : Rule
    n_errors : int
        The training error is measured for up to this many components.
    pca_dim : int, "auto" or None
        As in ``PNS``.
    precision : float
        The machine epsilon of the type that the rows came in.
    """
    rows, width = Rows.stack(backend.to_backend(points), weights), points.shape[-1]
    count, per_level = rows.n_entries, (rows.n_entries, width - 2)
    stack = Stack(
        np.empty((count, width, width)),
        np.empty(per_level),
        np.zeros(per_level, dtype=bool),
        np.empty((count, width - 1)),
        np.empty((count, n_errors)),
        np.empty(count, dtype=int),
        np.empty(count, dtype=bool),
    )
    for piece in _pieces(rows, width):
        frames, ranks = _principal_frames(rows.select(piece), precision)
        # Entries of one rank have the same levels.
        for rank in np.unique(ranks).tolist():
            entries, n_optimised = (
                piece[ranks == rank],
                count_optimised(pca_dim, rank, rows.n_rows, rank),
            )
            span = Span(frames[ranks == rank], n_optimised, rank, True)
            basis, radii, spread, decisions = fit_nested(rows.select(entries), span, rule, n_errors)
            stack.basis[entries], stack.radii[entries] = basis, radii
            stack.is_small[entries, : n_optimised - 2] = decisions.is_small[:, ::-1]
            stack.variances[entries], _, stack.squared_errors[entries] = spread
            stack.n_iter[entries] = decisions.n_iter.max(axis=1, initial=1)
            stack.converged[entries] = decisions.converged.all(axis=1)
    return stack


def mean_stack(points: Array, weights: np.ndarray | None) -> Mean:
    """Return the Fréchet mean of each entry of a stack, given as for :func:`fit_stack`."""
    rows = Rows.stack(backend.to_backend(points), weights)
    means = [
        vars(frechet_mean(rows.select(piece))).values() for piece in _pieces(rows, points.shape[-1])
    ]
    return Mean(*map(np.concatenate, zip(*means, strict=True)))


def _pieces(rows: Rows, width: int) -> Iterator[np.ndarray]:
    """Yield entries few enough at a time to stay in cache; singly, if they gain by borrowing."""
    on_gpu, n_rows = backend.is_on_gpu(rows.blocks[0].points), rows.n_rows
    size = (HELD_ENTRIES // width if on_gpu else CACHED_ENTRIES) // max(n_rows, width) + 1
    size = 1 if n_rows * width**2 > level.COSTLY_REBUILD and not on_gpu else size
    yield from np.array_split(np.arange(rows.n_entries), math.ceil(rows.n_entries / size))


def _principal_frames(rows: Rows, precision: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each entry's frame, as :func:`span.find_span` would, and how many columns it fills."""
    means = rows.mean(Block.sum).reshape(rows.n_entries, -1)
    lengths = np.sqrt(np.vecdot(means, means))
    # A reflection that takes the first axis to the mean direction. The other columns are tangent.
    frames = np.linalg.qr(means[..., None], mode="complete")[0]
    frames *= np.copysign(1, np.vecdot(frames[..., 0], means))[:, None, None]
    ranks = np.empty(len(means), dtype=int)
    for n_lead, is_member in enumerate([lengths <= SHORT_MEAN, lengths > SHORT_MEAN]):
        if is_member.any():
            members, free = rows.select(is_member), frames[is_member][..., n_lead:]
            values, axes = spectrum(
                members.mean(offsets.moments, free.mT),
                lambda axes: members.mean(offsets.moments, (free @ axes).mT),  # noqa: B023
            )
            frames[is_member, :, n_lead:] = free @ axes
            ranks[is_member] = n_lead + (values > max(precision, LEAST_SPREAD) ** 2).sum(axis=1)
    return frames, ranks
