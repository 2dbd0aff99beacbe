import numpy as np
import pytest

from geomstats_pns.spaces.shapes.nearest_rotations import nearest_rotations
from tests.samples import close


@pytest.mark.parametrize(
    "singular_values",
    [
        (1, 0.5, 0.2),
        (1, 1, 1),
        (1, 0.5, 0),
        (1, 0.02, 0.01),
        (1, 1e-6, 0),
        (1, 0, 0),
        (0, 0, 0),
        (1, 0.3),
    ],
)
def test_the_overlap_is_the_largest_that_a_rotation_gives(rng, singular_values):
    size = len(singular_values)
    left, right = np.linalg.qr(rng.standard_normal((2, 500, size, size)))[0]
    left[::2] *= [-1, 1, 1][:size]
    matrices = left * singular_values @ right
    rotations = nearest_rotations(matrices)
    close(rotations @ rotations.mT, np.broadcast_to(np.eye(size), matrices.shape), 1e-14)
    close(np.linalg.det(rotations), 1, 1e-14)
    best = sum(singular_values[:-1]) + np.linalg.det(left @ right) * singular_values[-1]
    close((rotations * matrices).sum((1, 2)), best, 1e-14)
    symmetric = rotations.mT @ matrices
    close(symmetric, symmetric.mT, 1e-14)


@pytest.mark.parametrize(
    "singular_values", [(1, 1, 1), (1, 1, 0), (1, 0.3, 0.3), (1, 0.5, -0.2), (1, 0.5, 0.2)]
)
def test_two_derivatives_are_right_also_at_equal_singular_values(rng, torch, singular_values):
    turn = nearest_rotations(rng.standard_normal((3, 3)))
    matrices = torch.tensor(np.stack([np.eye(3), turn]) * singular_values, requires_grad=True)
    close(nearest_rotations(matrices), np.stack([np.eye(3), turn]), 1e-14)
    assert torch.autograd.gradcheck(nearest_rotations, matrices, fast_mode=True)
    assert torch.autograd.gradgradcheck(nearest_rotations, matrices, fast_mode=True)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("singular_values", [(1, 0, 0), (1, 1, -1), (0, 0, 0)])
def test_gradients_stay_small_where_many_rotations_are_nearest(rng, torch, singular_values, dtype):
    left, right = nearest_rotations(rng.standard_normal((2, 50, 3, 3)))
    matrices = torch.tensor((left * singular_values @ right).astype(dtype), requires_grad=True)
    nearest_rotations(matrices).sum().backward()
    assert matrices.grad.abs().max() < 10
