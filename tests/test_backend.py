import numpy as np

from geomstats_pns.backend import sin_cos


def test_many_angles_get_sines_and_cosines_to_rounding(rng):
    angles = np.append(rng.uniform(-50, 50, 2000), np.pi * np.array([0, 0.5, 1, -1, 2, 1e-200]))
    sines, cosines = sin_cos(angles)
    np.testing.assert_allclose(sines, np.sin(angles), rtol=1e-15, atol=0)
    np.testing.assert_allclose(cosines, np.cos(angles), rtol=0, atol=5e-16)
