"""What keeps a kind of data in one place, and the package small enough to read."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

import geomstats_pns
from geomstats_pns import PNS, util

PACKAGE = Path(geomstats_pns.__file__).parent
TREES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
    for path in PACKAGE.rglob("*.py")
}
OUTSIDE = {path: tree for path, tree in TREES.items() if not path.startswith("spaces/")}


def classes_in(trees):
    return [node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]


def test_no_code_outside_spaces_can_name_a_class_of_a_kind():
    inside = (tree for path, tree in TREES.items() if path not in OUTSIDE)
    kinds = set(classes_in(inside)) - {"Adapter"}
    modules = {
        "spaces",
        *(part for path in TREES if path not in OUTSIDE for part in Path(path[:-3]).parts),
    }
    users = {
        path
        for path, tree in OUTSIDE.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("geomstats_pns")
        for alias in node.names
        if alias.name in kinds or (alias.name in modules and "spaces" in node.module + alias.name)
    }
    # The first only lists the public names, and the second is a method for angles alone.
    assert users == {"__init__.py", "learning/torus_pca.py"}


def test_no_two_classes_share_a_name():
    counts = Counter(name for name in classes_in(TREES.values()) if not name.startswith("_"))
    assert counts.most_common(1)[0][1] == 1


def test_a_small_fit_runs_through_few_files():
    points, files = util.make_nested_spheres(200, radii=[0.7, 1.2], random_state=0), set()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        PNS().fit(points)
    finally:
        sys.setprofile(None)
    assert 10 < sum(file.startswith(str(PACKAGE)) for file in files) <= 35


def test_every_public_name_is_there_after_one_import():
    script = "import geomstats_pns as gp; [getattr(gp, name) for name in [*gp.__all__, 'spaces']]"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
