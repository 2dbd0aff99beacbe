"""The Python blocks of the README and the manual run as written. See docs/_ext/examples.py."""

import builtins
import doctest
import re
import symtable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from docs._ext.examples import blocks_of
from geomstats_pns import PNS, util

ROOT = Path(__file__).parents[1]
MODULES = ["", ".plotting", ".patches", ".pns", ".util"]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text(encoding="utf-8")
]
pytestmark = pytest.mark.filterwarnings(
    # geomstats' load_hands passes torch a read-only array.
    "ignore:The given NumPy array is not writable",
    # geomstats' load_connectomes calls what torch has deprecated.
    "ignore:torch.sparse.SparseTensor",
    # torch's exporter calls what torch has deprecated.
    "ignore:.*LeafSpec:FutureWarning",
)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    blocks = list(blocks_of(text, page))
    assert len(blocks) == text.count("```python")
    shown = "".join(block["shown"] for block, _ in blocks)
    marks = re.compile(r"^<!-- (?:output|picture)", re.MULTILINE)
    assert marks.findall(shown) == marks.findall(text), "Put each mark right below its block."

    names, absent = {"__name__": "__main__"}, set()
    for block, code in blocks:
        needed = re.findall(r"\w+", block["note"]) if block["mark"] == "needs" else []
        missing = {module for module in needed if not find_spec(module)}
        absent |= missing
        if block["mark"] != "skip" and not missing:
            exec(code, names)
    if absent:
        pytest.skip(f"some blocks need {', '.join(sorted(absent))}; the others ran")


@pytest.mark.parametrize("module", MODULES)
def test_the_api_page_has_every_public_name(module):
    words = re.findall(r"\w+", (ROOT / "docs/api.md").read_text(encoding="utf-8"))
    assert set(import_module(f"geomstats_pns{module}").__all__) <= set(words)


def test_the_readme_links_every_page():
    linked = set(re.findall(r"docs/([\w-]+)\.md", (ROOT / "README.md").read_text(encoding="utf-8")))
    assert linked | {"index", "guide"} == {page.stem for page in ROOT.glob("docs/*.md")}


def test_the_guide_explains_every_column_of_the_levels():
    named = re.findall(r"`(\w+)`", (ROOT / "docs/great-or-small.md").read_text(encoding="utf-8"))
    assert set(PNS().fit(util.circular_data(random_state=0)).levels_) <= set(named)


@pytest.mark.parametrize("module", MODULES)
def test_every_public_name_has_an_example_that_needs_no_other_import(module):
    public = import_module(f"geomstats_pns{module}")
    for name in public.__all__:
        value = getattr(public, name)
        if callable(value):
            source = "".join(
                each.source for each in doctest.DocTestParser().get_examples(value.__doc__)
            )
            assert source, f"{name} has no example"
            unbound = _unbound_names(source) - {value.__name__}
            assert not unbound, f"The example of {name} does not import {unbound}"


def _unbound_names(source):
    symbols = symtable.symtable(source, "example", "exec").get_symbols()
    used = {each.get_name() for each in symbols if not (each.is_assigned() or each.is_imported())}
    return used - set(dir(builtins))
