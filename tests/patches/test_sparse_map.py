import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from geomstats_pns.patches.drawing import SparseMap

MATRIX = np.array([[1, 0, 2, 0], [0, 0, 0, 0], [0, -3, 0.5, 1], [0, 0, 0, 0], [0, 0, 0, 0]])
MAP = SparseMap.from_matrix(MATRIX)


@pytest.mark.parametrize("batch", [(), (0,), (6,), (2, 3)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_forward_is_the_matrix_product(rng, batch, dtype):
    rows = rng.normal(size=(*batch, 4)).astype(dtype)
    assert_allclose(MAP.forward(rows), (rows @ MATRIX.T).astype(dtype), atol=1e-6, strict=True)


@pytest.mark.parametrize("batch", [(), (0,), (6,), (2, 3)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tensors_give_what_arrays_give(torch, rng, batch, dtype):
    rows = rng.normal(size=(*batch, 4)).astype(dtype)
    result = MAP.forward(torch.from_numpy(rows))
    assert_allclose(result.numpy(), MAP.forward(rows), atol=1e-6, strict=True)


def test_forward_is_differentiable_in_rows_and_weights(torch, rng):
    rows = torch.tensor(rng.normal(size=(3, 4)), requires_grad=True)
    weights = torch.tensor(MAP.weights, requires_grad=True)
    assert torch.autograd.gradcheck(
        lambda rows, weights: dataclasses.replace(MAP, weights=weights).forward(rows),
        (rows, weights),
    )


def test_a_tensor_keeps_its_device(torch):
    assert MAP.forward(torch.empty(3, 4, device="meta")).device.type == "meta"


def test_editing_the_matrix_leaves_the_map_alone():
    MAP.to_matrix().data[:] = 0
    assert_array_equal(MAP.to_matrix().toarray(), MATRIX)
