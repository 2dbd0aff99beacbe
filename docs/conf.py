"""Settings of the manual: ``sphinx-build -W docs docs/_build/html``.

Add ``-D plot_gallery=0`` to build it without running the tutorials.
"""

import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

sys.path.append(str(Path(__file__).parent / "_ext"))

project = "geomstats-pns"
release = metadata.version(project)
author = "The geomstats-pns developers"
copyright = author

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.mathjax",
    # A local MathJax, so that formulas show without a network.
    "sphinx-mathjax-offline",
    "sphinx_gallery.gen_gallery",
    "myst_parser",
    "numpydoc",
    "examples",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

# The docstrings give types and shapes in words.
autodoc_typehints = "none"
numpydoc_show_class_members = False
# Curled quotes would spoil the strings in those types.
smartquotes = False

sphinx_gallery_conf = {
    "examples_dirs": "../tutorials",
    "gallery_dirs": "tutorials",
    "filename_pattern": r"\d\d_\w+\.py$",
    "within_subsection_order": "FileNameSortKey",
    "matplotlib_animations": True,
    # The line above already shows their players.
    "ignore_repr_types": r"Movie",
    "remove_config_comments": True,
    "download_all_examples": False,
    "write_computation_times": False,
}

html_theme = "pydata_sphinx_theme"
html_title = project
html_show_sourcelink = False
# One sidebar a page leaves room for lines of 100 characters.
_standalone = ["mathematics", "development"]
html_sidebars = {page: [] for page in _standalone}
html_theme_options = {
    "secondary_sidebar_items": {"**": []} | {page: ["page-toc"] for page in [*_standalone, "api"]}
}


def _escape_stars(*arguments: Any) -> None:
    """Keep the star of ``shape=[n_samples, *data_dims]`` from opening emphasis."""
    lines = arguments[-1]
    lines[:] = [re.sub(r"(?<=, )\*(?=[\w.]+\])", r"\\*", line) for line in lines]


def _link_names(app: Sphinx, page: str, source: list[str]) -> None:
    """In a tutorial, link a name in single backticks. A notebook shows it as plain code."""
    if page.startswith("tutorials/"):
        source[0] = f".. default-role:: any\n\n{source[0]}"


def setup(app: Sphinx) -> None:
    """Add this manual's hooks to Sphinx."""
    app.connect("autodoc-process-docstring", _escape_stars)
    app.connect("source-read", _link_names)
