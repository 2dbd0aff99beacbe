import numpy as np
import pandas as pd
import pytest

from geomstats_pns import centroid_size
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
