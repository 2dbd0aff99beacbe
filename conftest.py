"""Settings shared by the tests and the docstring examples."""

from importlib.util import find_spec

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

_NEEDS = {
    "torch": [f"export/{name}.py" for name in ("fields", "layers", "substitutes", "trainable")],
    "skl2onnx": ["export/columns.py", "export/onnx_models.py"],
    "dask": ["fitting/dask_rows.py"],
}
collect_ignore_glob = [
    f"geomstats_pns/{path}"
    for extra, paths in _NEEDS.items()
    if not find_spec(extra)
    for path in paths
]

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")


@pytest.fixture
def geomstats_tangent_pca(monkeypatch):
    """Return the class, which imports a helper that scikit-learn 1.10 no longer has."""
    monkeypatch.setattr("sklearn.utils.extmath.stable_cumsum", np.cumsum, raising=False)
    from geomstats.learning.pca import TangentPCA

    return TangentPCA
