import numpy as np

from geomstats_pns.fitting.principal import spectrum


def test_small_eigenvalues_are_found_where_the_quick_svd_fails(rng, monkeypatch):
    def fail(matrices):
        raise np.linalg.LinAlgError("SVD did not converge")

    rows = rng.normal(size=(2, 30, 3)) * [1, 1e-4, 1e-9] @ np.linalg.qr(rng.normal(size=(3, 3))).Q
    expected = np.linalg.svdvals(rows) ** 2
    monkeypatch.setattr(np.linalg, "svd", fail)
    values, _ = spectrum(rows.mT @ rows, lambda axes: (rows @ axes).mT @ (rows @ axes))
    np.testing.assert_allclose(values, expected, 1e-5)
