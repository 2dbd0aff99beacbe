import pytest

from geomstats_pns.fitting import rows


@pytest.fixture(autouse=True)
def _keep_dask_rows_lazy(request, monkeypatch):
    """A small Dask array would otherwise be read into memory."""
    if "dask" in request.node.name:
        monkeypatch.setattr(rows, "HELD_ENTRIES", 0)
