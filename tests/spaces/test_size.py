import numpy as np
import pandas as pd
import pytest

from geomstats_pns import ShapeToSphere, centroid_size
from geomstats_pns.backend import to_host
from tests.samples import close, rotation

SPECIMEN = np.random.default_rng(0).normal(size=(4, 3))
SIZE = np.linalg.norm(SPECIMEN - SPECIMEN.mean(axis=0))
SPECIMENS = np.array([SPECIMEN, 3 * SPECIMEN @ rotation(3, 0) + 100])


def test_size_grows_with_scale_and_ignores_pose():
    frame = pd.DataFrame(SPECIMENS.reshape(2, -1), columns=[a + i for i in "1234" for a in "xyz"])
    close(centroid_size(SPECIMENS), [SIZE, 3 * SIZE], 1e-12)
    close(centroid_size(frame), [SIZE, 3 * SIZE], 1e-12)
    close(centroid_size(frame.to_numpy(), 3), [SIZE, 3 * SIZE], 1e-12)


def test_a_specimen_with_a_gap_is_named():
    with pytest.raises(ValueError, match="specimen 1"):
        centroid_size([SPECIMEN, SPECIMEN * [1, np.nan, 1]])


@pytest.mark.parametrize("scaling", ["unit size", "full Procrustes fit", "tangent projection"])
def test_specimens_that_were_scaled_already_raise_a_warning(scaling, rng):
    raw = SPECIMEN + rng.normal(0, 0.2, (30, 4, 3))
    adapter = ShapeToSphere().fit(raw)
    aligned = to_host(adapter.inverse_transform(adapter.transform(raw)))
    cosines = (aligned * to_host(adapter.mean_)).sum(axis=(1, 2), keepdims=True)
    power = {"unit size": 0, "full Procrustes fit": 1, "tangent projection": -1}[scaling]
    for measure in centroid_size, adapter.centroid_size:
        with pytest.warns(UserWarning, match="scaled or Procrustes-aligned.*raw landmarks"):
            measure((50 * aligned * cosines**power).round(2))


def test_specimens_that_were_only_centred_keep_their_sizes(rng):
    sizes = rng.uniform(0.99, 1.01, 30)
    specimens = (SPECIMEN - SPECIMEN.mean(axis=0)) / SIZE * sizes[:, None, None]
    close(centroid_size(specimens), sizes, 1e-12)
