import subprocess
import sys

import pytest

from geomstats_pns.backend import USES_TORCH
from geomstats_pns.export import to_onnx, to_torch
from tests.export.models import fitted


def test_importing_the_package_loads_no_extra():
    code = "import sys, geomstats_pns, geomstats_pns.export; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"skl2onnx", "onnx", "onnxruntime"}
    assert ("torch" in loaded) == USES_TORCH


def test_a_missing_extra_gives_an_error_that_says_what_to_install(monkeypatch):
    model, rows = fitted("pca")
    monkeypatch.setitem(sys.modules, "skl2onnx", None)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r'pip install "geomstats-pns\[onnx\]"'):
        to_onnx(model, rows)
    with pytest.raises(ImportError, match=r'pip install "geomstats-pns\[torch\]"'):
        to_torch(model)
