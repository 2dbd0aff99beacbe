"""The rotation nearest to each of many small matrices."""

import numpy as np

from geomstats_pns import backend
from geomstats_pns.backend import Array
from geomstats_pns.geometry import sphere

_NEXT, _LAST = [1, 2, 0], [2, 0, 1]
_MANY = 64
_NEWTON_STEPS = 6
# Below this, the matrix is close to having no single nearest rotation, and the closed form blurs.
_WELL_POSED = 1e-3


def nearest_rotations(matrices: Array) -> Array:
    """Return the ``R`` of determinant 1 that maximises ``sum(R * matrix)``, for 2 x 2 or 3 x 3."""
    xp = backend.namespace(matrices)
    if matrices.shape[-1] == 2:
        entries = matrices.reshape((*matrices.shape[:-2], 4))
        turn = sphere.normalize(entries @ backend.like([[1, 0], [0, 1], [0, -1], [1, 0]], entries))
        return (turn @ backend.like([[1, 0, 0, 1], [0, 1, -1, 0]], entries)).reshape(matrices.shape)
    if getattr(matrices, "requires_grad", False):
        return _with_gradient(_by_svd(matrices.detach()), matrices)
    if xp is not np or matrices.ndim != 3 or len(matrices) < _MANY:
        return _by_svd(matrices)
    rotations, is_exact = _in_closed_form(matrices.astype(np.float64, copy=False))
    if not is_exact.all():
        rotations[~is_exact] = _by_svd(matrices[~is_exact])
    return rotations.astype(matrices.dtype, copy=False)


def _by_svd(matrices: Array) -> Array:
    xp = backend.namespace(matrices)
    left, _, right = xp.linalg.svd(matrices)
    handedness = xp.sign(xp.linalg.det(left @ right))[..., None, None]
    return xp.concatenate([left[..., :-1], left[..., -1:] * handedness], axis=-1) @ right


def _with_gradient(rotations: Array, matrices: Array) -> Array:
    """Return the nearest ``rotations`` again, now differentiable in ``matrices``.

    The gradient of an SVD divides by differences of singular values, which are zero for a cube.
    The rotation needs only their sums. With ``B = R' M``, the turn that is left to make has the
    Gibbs vector ``g`` that solves ``(2 tr(B) I - B - B') g = axial(B - B')``. It is zero, but its
    first two derivatives are those of the rotation. Turns that change nothing get no gradient.
    """
    torch = backend.namespace(matrices)
    overlap, identity = rotations.mT @ matrices, backend.like(np.eye(3), matrices)
    trace = overlap.diagonal(dim1=-2, dim2=-1).sum(-1)[..., None, None]
    stiffness = 2 * trace * identity - overlap - overlap.mT
    torque = (overlap - overlap.mT)[..., _LAST, _NEXT]
    give = torch.linalg.pinv(stiffness, rtol=32 * backend.finfo(matrices).eps, hermitian=True)
    gibbs = (torque - torque.detach())[..., None, :] @ give
    spin = torch.linalg.cross(identity.expand_as(overlap), gibbs.expand_as(overlap))
    return rotations @ (identity + 2 * spin + 2 * spin @ spin)


def _in_closed_form(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Solve all at once, ten times faster than by SVDs, and tell where the result is exact.

    This is Markley's formula. The best overlap ``t`` is the largest root of
    ``(t^2 - |M|^2)^2 - 8 t det(M) - 4 |cof(M)|^2``, and with ``k = (t^2 - |M|^2) / 2`` the rotation
    is ``((k + |M|^2) M + t cof(M) - M M' M) / (k t - det(M))``.
    """
    matrix = np.ascontiguousarray(matrices.transpose(1, 2, 0))
    second, third = matrix[_NEXT], matrix[_LAST]
    cofactors = second[:, _NEXT] * third[:, _LAST] - second[:, _LAST] * third[:, _NEXT]
    square, minors = (np.einsum("ijn,ijn->n", each, each) for each in (matrix, cofactors))
    determinant = np.einsum("jn,jn->n", matrix[0], cofactors[0])

    overlap = np.sqrt(square + 2 * np.sqrt(minors + 2 * np.sqrt(3 * square) * determinant.clip(0)))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for _ in range(_NEWTON_STEPS):
            pairs = (overlap * overlap - square) / 2
            divisor = pairs * overlap - determinant
            step = (pairs * pairs - 2 * overlap * determinant - minors) / (2 * divisor)
            overlap -= step
            if (abs(step) <= 1e-13 * overlap).all():
                break
        rotation = ((pairs + square) * matrix + overlap * cofactors - _cubed(matrix)) / divisor
        # One step of Newton's iteration makes it orthogonal to the last digit.
        rotation = 1.5 * rotation - 0.5 * _cubed(rotation)
    is_exact = (abs(step) < 1e-12 * overlap) & (divisor > _WELL_POSED * overlap**3)
    return np.ascontiguousarray(rotation.transpose(2, 0, 1)), is_exact


def _cubed(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ijn,jkn->ikn", np.einsum("ikn,jkn->ijn", matrix, matrix), matrix)
