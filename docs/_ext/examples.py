"""A Sphinx extension that shows what a page's own examples draw and print.

A page's Python blocks run in order and share their names. Comments mark them:

- ``<!-- needs: torch, dask -->`` on the line above runs a block only with those modules, and
  ``<!-- skip: why -->`` never.
- ``<!-- picture: A caption. -->`` on the line below shows the figure that the block drew, and
  ``<!-- output -->`` what it printed.
"""

import contextlib
import io
import re
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

import matplotlib.pyplot as plt

_BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>needs|skip): (?P<note>[^\n]+) -->\n)?```python\n(?P<code>.*?)^```$"
    r"(?P<shown>(?:\n<!-- (?:output|picture: .+?) -->)*)",
    re.MULTILINE | re.DOTALL,
)
_SHOWN = re.compile(r"<!-- (?:output|picture: (?P<caption>.+?)) -->", re.DOTALL)
_PICTURES = "generated/pictures"


def blocks_of(text: str, path: Path) -> Iterator[tuple[re.Match[str], CodeType]]:
    """Yield each Python block of a page, and its code."""
    for block in _BLOCK.finditer(text):
        # With this padding, a traceback shows the page's own lines.
        padding = "\n" * text.count("\n", 0, block.start("code"))
        yield block, compile(padding + block["code"], str(path), "exec")


def illustrate(text: str, path: Path, root: Path) -> str:
    """Run a page as far as its last result to show, and return it with those results in place."""
    blocks = [each for each in blocks_of(text, path) if each[0]["mark"] != "skip"]
    while blocks and not blocks[-1][0]["shown"]:
        blocks.pop()
    if sum(len(_SHOWN.findall(block["shown"])) for block, _ in blocks) < len(_SHOWN.findall(text)):
        raise ValueError(f"{path}: put each picture or output mark right below a block that runs.")

    parts, start, names = [], 0, {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for number, (block, code) in enumerate(blocks, 1):
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, names)
            parts.append(text[start : block.start("shown")])
            start = block.end()
            for mark in _SHOWN.finditer(block["shown"]):
                if mark["caption"]:
                    parts.append(_figure(mark["caption"], root, f"{path.stem}-{number}.png"))
                else:
                    parts.append(f"\n\n```text\n{_wrapped(printed.getvalue())}\n```")
            plt.close("all")
    return "".join([*parts, text[start:]])


def _wrapped(printed: str) -> str:
    """Break long sentences, such as an error's, to fit the page. Rows of tables stay whole."""
    lines = printed.rstrip().splitlines()
    return "\n".join(line if "  " in line else textwrap.fill(line, 100) for line in lines)


def _figure(caption: str, root: Path, name: str) -> str:
    """Save the current figure, and return the directive that shows it."""
    caption = " ".join(caption.split())
    if not plt.get_fignums():
        raise ValueError(f"The block above the picture {caption!r} drew nothing.")
    (root / _PICTURES).mkdir(parents=True, exist_ok=True)
    plt.savefig(root / _PICTURES / name, dpi=150, bbox_inches="tight")
    width = round(90 * plt.gcf().get_figwidth())
    options = f":alt: {caption!r}\n:width: {width}px\n:align: center"
    return f"\n\n```{{figure}} /{_PICTURES}/{name}\n{options}\n\n{caption}\n```"


def _read_page(app: Any, name: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(name))
    if path.suffix == ".md":
        source[0] = illustrate(source[0], path, Path(app.srcdir))


def setup(app: Any) -> None:
    """Illustrate each page as Sphinx reads it, which it does again only if the page changes."""
    plt.switch_backend("agg")
    app.connect("source-read", _read_page)
