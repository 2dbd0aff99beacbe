"""Real sentence embeddings for the benchmarks, made from docstrings that every user has.

Needs ``pip install sentence-transformers``. The first call downloads the model.
"""

import ast
import importlib.util
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import numpy as np

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
CACHE = Path(__file__).parent / ".cache"

_PACKAGES = ("numpy", "scipy", "pandas", "sklearn", "matplotlib")
_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "idle_test"}
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)
# Six to forty plain words: no code, formula or table.
_PROSE = re.compile(r"[A-Z][a-z]*,?( [A-Za-z][A-Za-z'-]*,?){5,39}\.")


def sentence_embeddings(n_rows: int) -> np.ndarray:
    """Return float32 unit rows, shape ``[n_rows, 384]``, one for each of as many sentences."""
    path = CACHE / f"sentences-{n_rows}.npy"
    if not path.exists():
        sentences = _sentences(n_rows)
        from sentence_transformers import SentenceTransformer

        rows = SentenceTransformer(MODEL).encode(sentences, normalize_embeddings=True)
        CACHE.mkdir(exist_ok=True)
        # An interrupted run must not leave half a file under the final name.
        unfinished = path.with_suffix(".part.npy")
        np.save(unfinished, rows.astype(np.float32))
        unfinished.replace(path)
    return np.load(path)


def _sentences(count: int) -> list[str]:
    # The model ignores case, so sentences with the same letters would give duplicate rows.
    distinct = {
        re.sub("[^a-z]", "", sentence.lower()): sentence
        for docstring in _docstrings()
        for paragraph in docstring.split("\n\n")
        for sentence in re.split(r"(?<=\.) ", " ".join(paragraph.split()))
        if _PROSE.fullmatch(sentence)
    }
    if count > len(distinct):
        raise ValueError(f"Asked for {count} sentences, but found only {len(distinct)}.")
    sentences = sorted(distinct.values())
    return [sentences[i] for i in np.random.default_rng(0).permutation(len(sentences))[:count]]


def _docstrings() -> Iterator[str]:
    specs = [importlib.util.find_spec(name) for name in _PACKAGES]
    folders = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    for folder in [Path(sysconfig.get_path("stdlib")), *folders]:
        for path in sorted(folder.rglob("*.py")):
            if _SKIPPED_FOLDERS.isdisjoint(path.relative_to(folder).parts):
                for node in ast.walk(ast.parse(path.read_bytes())):
                    if isinstance(node, _DOCUMENTED):
                        yield ast.get_docstring(node) or ""
