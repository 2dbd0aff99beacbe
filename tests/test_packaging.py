import re
import tomllib
from pathlib import Path

import geomstats_pns

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def test_the_lowest_versions_tested_are_the_stated_bounds():
    extras = PROJECT["optional-dependencies"]
    stated = "\n".join(PROJECT["dependencies"] + extras["onnx"] + extras["dask"])
    tested = (ROOT / ".ci" / "lowest.txt").read_text()
    assert set(re.findall(r"^([\w-]+)\S*?>=([\d.]+)", stated, re.MULTILINE)) == set(
        re.findall(r"^([\w-]+)==([\d.]+)", tested, re.MULTILINE)
    )


def test_one_version_everywhere():
    assert geomstats_pns.__version__ == PROJECT["version"]
    assert f"\nversion: {PROJECT['version']}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {PROJECT['version']}\n" in (ROOT / "CHANGELOG.md").read_text()
