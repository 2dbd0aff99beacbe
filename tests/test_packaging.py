import tomllib
from pathlib import Path

import geomstats_pns

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_python_that_is_selected_is_the_one_required():
    selected = (ROOT / ".python-version").read_text().strip()
    assert PROJECT["requires-python"].startswith(f">={selected},")


def test_one_version_everywhere():
    assert geomstats_pns.__version__ == PROJECT["version"]
    assert f"\nversion: {PROJECT['version']}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {PROJECT['version']}\n" in (ROOT / "CHANGELOG.md").read_text()
