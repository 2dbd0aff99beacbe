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
from onnxruntime import InferenceSession
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS, CompositionToSphere, to_onnx, util

RED, BLUE, GREY = "#d1352b", "#1f6fb5", "#3d4654"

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
# :func:`~geomstats_pns.to_onnx` needs one example row, from which it takes the width and the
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

_, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
left.scatter(height[300:], in_python[:, 0], s=50, color="0.8", label="Python")
left.scatter(height[300:], scores[:, 0], s=4, color=RED, label="ONNX")
left.set(xlabel="Height of the site", ylabel="First score", title="Forward")
right.bar(range(30), new[0] / new[0].sum(), color="0.8", label="Observed at one site")
right.plot(proportions[0], "o-", color=RED, markersize=4, label="ONNX, from two scores")
right.set(xlabel="Species", ylabel="Proportion", title="Inverse")
right.margins(y=0.25)
left.legend(frameon=False)
right.legend(frameon=False)
plt.show()

# %%
# On the left, every red dot from ONNX sits in the middle of its grey dot from Python. They differ
# by less than 0.00001, from the rounding of float32. On the right, the inverse graph turns two
# scores into a smooth profile of all 30 species.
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
