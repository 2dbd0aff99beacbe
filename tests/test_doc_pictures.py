"""The manual shows what its examples draw and print."""

import pytest

from docs._ext.examples import illustrate

DRAW = "```python\nimport matplotlib.pyplot as plt\nplt.figure(figsize=(1, 1))\nx = 6\n```"
PRINT = "```python\nprint(7 * x)\n```"


def test_marks_become_the_figure_and_the_output_and_later_blocks_do_not_run(tmp_path):
    later = "\n\nText.\n\n```python\n1 / 0\n```\n"
    page = f"{DRAW}\n<!-- picture: A blank\nsquare. -->\n\n{PRINT}\n<!-- output -->{later}"
    shown = illustrate(page, tmp_path / "page.md", tmp_path)
    assert shown.startswith(f"{DRAW}\n\n```{{figure}} /generated/pictures/page-1.png\n")
    assert shown.endswith(f"A blank square.\n```\n\n{PRINT}\n\n```text\n42\n```{later}")
    assert (tmp_path / "generated/pictures/page-1.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (f"{DRAW}\n\n<!-- picture: Astray. -->", "right below"),
        (f"{DRAW}\n\n{PRINT}\n<!-- picture: Of an earlier block. -->", "drew nothing"),
    ],
)
def test_a_picture_that_would_be_missing_stops_the_build(page, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        illustrate(page, tmp_path / "page.md", tmp_path)
