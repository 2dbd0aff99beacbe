import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from geomstats_pns.backend import USES_TORCH, sin_cos
from tests.any_backend import check_gradients, mixed_results


def test_many_angles_get_sines_and_cosines_to_rounding(rng):
    angles = np.append(rng.uniform(-50, 50, 2000), np.pi * np.array([0, 0.5, 1, -1, 2, 1e-200]))
    sines, cosines = sin_cos(angles)
    np.testing.assert_allclose(sines, np.sin(angles), rtol=1e-15, atol=0)
    np.testing.assert_allclose(cosines, np.cos(angles), rtol=0, atol=5e-16)


def test_one_script_gives_the_same_under_autograd_and_has_gradients():
    if USES_TORCH:
        check_gradients()
    if not find_spec("autograd"):
        pytest.skip("needs autograd")
    command = [sys.executable, "-W", "error::RuntimeWarning", "-m", "tests.any_backend"]
    options = {
        "env": os.environ | {"GEOMSTATS_BACKEND": "autograd"},
        "cwd": Path(__file__).parents[1],
    }
    run = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert run.returncode == 0, run.stderr
    for there, here in zip(json.loads(run.stdout), mixed_results(), strict=True):
        np.testing.assert_allclose(there, np.asarray(here), atol=1e-6)
