"""
PNS against tangent PCA
=======================

**Is PNS worth it for my data?**

Tangent PCA is simpler, and often just as good. PNS earns its place when the data bend more tightly
than a great circle does. The fair test is to hide some rows, squeeze each to a few scores, and
measure how far from the truth it comes back. `compare` runs that test.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.stats import vonmises_fisher

from geomstats_pns import PNS, TangentPCA, compare, plotting, util

# %%
# Where it wins and where it ties
# -------------------------------
# Three samples of 300 points, and one component for each method.

samples = {
    "Bent arc": util.make_nested_spheres(300, [0.7], noise=0.05, arc=4.5, random_state=0),
    "Great arc": util.make_nested_spheres(300, [np.pi / 2], noise=0.05, arc=2, random_state=0),
    "Round cluster": vonmises_fisher([0, 0.6, 0.8], 20).rvs(300, random_state=0),
}
methods = {"Tangent PCA": TangentPCA(), "PNS": PNS()}
results = {name: compare(points, methods=methods) for name, points in samples.items()}
errors = {name: each.table.set_index("method")["test_error"] for name, each in results.items()}
print(pd.DataFrame(errors).round(2))

_, axes = plt.subplots(1, 3, figsize=(10.5, 4.2), layout="constrained")
for (name, points), ax in zip(samples.items(), axes, strict=True):
    plotting.plot_sphere(PNS().fit(points), points, others=[TangentPCA().fit(points)], ax=ax)
    ax.set_title(name)
plt.show()

# %%
# On the bent arc, tangent PCA must pass through the Fréchet mean (blue star), where there are no
# data. PNS follows the bend, and its error is just the noise that we added, 0.05. On the other two
# samples PNS finds no evidence for a small circle and keeps a great one, so the curves nearly
# coincide and the errors tie. Printing a result gives the table and the verdict.

print(results["Bent arc"])

# %%
# Two shares of variance
# ----------------------
# The PNS paper reports each score's share of the variance of the scores, ``score_variance_ratio_``.
# Our ``explained_variance_ratio_`` is the share that a component removes. To see how they differ,
# take a round cluster on :math:`S^9`. No direction is special, so one component out of nine should
# explain about 11%. We add a PNS that is forced to take a small sphere at every level.

cluster = vonmises_fisher(np.eye(10)[0], 100).rvs(300, random_state=0)
methods["PNS, always small"] = PNS(subsphere="small")
fits = [method.fit(cluster) for method in methods.values()]
shares = np.array([float(fit.score_variance_ratio_[0]) for fit in fits])
removed = np.array([float(fit.explained_variance_ratio_[0]) for fit in fits])
held_out = compare(cluster, n_components=1, methods=methods).table["test_explained"].to_numpy()
table = {"Of the scores": shares, "Removed": removed, "Held out": held_out}
print(pd.DataFrame(table, index=list(methods)).round(2))

blob = samples["Round cluster"]
plotting.plot_sphere(PNS(subsphere="small").fit(blob), blob)
plt.show()

# %%
# The globe shows the trouble in two dimensions. The circle curls up inside the cluster, and points
# that are close together get positions all round it. Those positions have a large variance, though
# they describe no trend.
#
# On :math:`S^9` the forced model gives well over half of the variance of its scores to one
# component. Yet that component removes less than nothing: its reconstructions are worse than the
# mean alone. The default PNS finds no evidence for small spheres, and holds up as tangent PCA does.
#
# So set ``explained_variance_ratio_`` beside the share of tangent PCA, and never the paper's share.
# It is measured on the training rows, so choose between methods by their held-out errors.

# %%
# Exercises
# ---------
# 1. Shorten the bent arc, with ``arc`` of 3, 2, 1 and 0.5. At what length does the win of PNS
#    become a tie?
# 2. Run `compare` on 15 points with ``arc=1.5``, for several values of ``random_state``. How
#    often is there a winner? Does a tie show that the methods are equally good?
