"""geomstats' TangentPCA, which imports a helper that scikit-learn 1.10 no longer has."""

from unittest import mock

import numpy as np

with mock.patch("sklearn.utils.extmath.stable_cumsum", np.cumsum, create=True):
    from geomstats.learning.pca import TangentPCA

__all__ = ["TangentPCA"]
