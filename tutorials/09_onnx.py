"""
Export to ONNX and run it
=========================

**How do I use a fitted model where this package is not installed?**

ONNX is a file format for computations, with runtimes for C++, Java, JavaScript and more. A fitted
PNS suits it well. The fit goes level by level, but the result is one rotation followed by reading
off angles, and that takes only standard operators. This tutorial needs ``geomstats-pns[onnx]``.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from onnxruntime import InferenceSession
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS, CompositionToSphere, to_onnx, util

# %%
# Fit, export, run
# ----------------
# The data are counts of 30 species at 600 sites along a slope, where each species thrives at its
# own height. The pipeline takes raw counts, and so will the exported graph.

rng = np.random.default_rng(0)
height = rng.uniform(0, 1, (600, 1))
counts = rng.poisson(40 * np.exp(-(((height - np.linspace(0, 1, 30)) / 0.4) ** 2)))
train, new = counts[:300], counts[300:].astype(np.float32)
model = make_pipeline(CompositionToSphere(), PNS(n_components=2)).fit(train)

# %%
# `to_onnx` needs one example row, from which it takes the width and the
# precision. The graph then accepts any number of rows. Once the file is written, only
# ``onnxruntime`` is needed.

with TemporaryDirectory() as folder:
    path = Path(folder) / "pns.onnx"
    path.write_bytes(to_onnx(model, new[:1]).SerializeToString())
    print(f"The file has {path.stat().st_size / 1000:.1f} kB.")
    session = InferenceSession(path)

(scores,) = session.run(None, {"X": new})

# %%
# The way back, from scores to proportions, is a second graph.

inverse = InferenceSession(to_onnx(model, scores[:1], inverse=True).SerializeToString())
(proportions,) = inverse.run(None, {"X": scores})

in_python = model.transform(new.astype(np.float64))
difference = np.abs(scores - in_python).max()
print(f"Largest difference from Python: {difference:.0e}")

site = pd.DataFrame({"Observed": new[0] / new[0].sum(), "ONNX, from two scores": proportions[0]})
site.plot(style=["o", "-"], xlabel="Species", ylabel="Proportion at one site")
plt.show()

# %%
# The scores of ONNX and of Python differ by less than 0.00001, from the rounding of float32. The
# inverse graph turns two of them into a smooth profile of all 30 species.
#
# The graph does not grow
# -----------------------
# With 300 columns, PNS fits 298 nested spheres. You might expect a block of nodes for each.

n_nodes = {}
for width in [5, 30, 300]:
    points = util.make_nested_spheres(400, [1.5] * (width - 2), noise=0.01, random_state=0)
    graph = to_onnx(PNS(n_components=2, subsphere="great").fit(points), points[:1]).graph
    n_nodes[width] = len(graph.node)
    print(f"{width:3} columns: {n_nodes[width]} nodes")

# %%
# Only the stored matrix gets taller.
#
# The graph checks nothing
# ------------------------
# ``transform`` refuses a site with no counts at all, and says why. A graph cannot raise an error,
# so check such rows before they go in.

empty = np.zeros((1, 30), dtype=np.float32)
print("ONNX:", session.run(None, {"X": empty})[0])
try:
    model.transform(empty)
except ValueError as error:
    print("Python:", error)

# %%
# Exercises
# ---------
# 1. Export the model with a float64 example row, and run it on float64 rows. How large is the
#    difference from Python now?
# 2. Export the fitted `PNS` alone, as ``model[-1]``. What must you do to the counts before you pass
#    them to that graph?
