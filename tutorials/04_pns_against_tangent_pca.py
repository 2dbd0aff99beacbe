"""
PNS against tangent PCA
=======================

**Is PNS worth it for my data?**

Tangent PCA is simpler, and often just as good. PNS earns its place when the data bend more tightly
than a great circle does. The fair test is to hide some rows, squeeze each to a few scores, and
measure how far from the truth it comes back. :func:`~geomstats_pns.compare` runs that test.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import vonmises_fisher

from geomstats_pns import PNS, TangentPCA, compare, plotting, util

RED, BLUE = "#d1352b", "#1f6fb5"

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

_, axes = plt.subplots(2, 3, figsize=(10.5, 5.7), height_ratios=[5, 1], layout="constrained")
for (name, points), (top, bottom) in zip(samples.items(), axes.T, strict=True):
    plotting.plot_sphere(PNS().fit(points), points, others=[TangentPCA().fit(points)], ax=top)
    winner = results[name].winners[1]
    top.set_title(f"{name}: {winner} wins" if winner else f"{name}: a tie")
    table = results[name].table
    bars = bottom.barh(range(2), table["test_error"], color=[BLUE, RED])
    bottom.bar_label(bars, table["method"] + table["test_error"].map(": {:.2f}".format), padding=3)
    bottom.set(xlim=(0, 0.68), yticks=[], xlabel="Held-out error (rad)")
plt.show()

# %%
# On the bent arc, tangent PCA must pass through the Fréchet mean (blue star), where there are no
# data. PNS follows the bend, and its error is just the noise that we added, 0.05. On the other two
# samples PNS finds no evidence for a small circle and keeps a great one, so the curves nearly
# coincide and the errors tie. Printing a result gives the table and the verdict.

print(results["Bent arc"])

# %%
# Why percent variance misleads
# -----------------------------
# It is tempting to skip all this and compare ``explained_variance_ratio_``. To see what goes wrong,
# take a round cluster on :math:`S^9`. No direction is special, so one component out of nine should
# explain about 11%. We add a PNS that is forced to take a small sphere at every level.

cluster = vonmises_fisher(np.eye(10)[0], 100).rvs(300, random_state=0)
methods["PNS, always small"] = PNS(subsphere="small")
shares = np.array([float(m.fit(cluster).explained_variance_ratio_[0]) for m in methods.values()])
held_out = compare(cluster, n_components=1, methods=methods).table["test_explained"].to_numpy()

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), width_ratios=[2, 3], layout="constrained")
blob = samples["Round cluster"]
plotting.plot_sphere(PNS(subsphere="small").fit(blob), blob, ax=left)
left.set_title("A small circle, forced on a round cluster")
for shift, values, color, label in [
    (-0.2, shares, "0.7", "explained_variance_ratio_"),
    (0.2, held_out, RED, "Variance explained on held-out rows"),
]:
    bars = right.bar(np.arange(3) + shift, 100 * values, 0.4, color=color, label=label)
    right.bar_label(bars, fmt="%.0f%%")
right.axhline(0, color="black", linewidth=0.8)
right.set_xticks(range(3), list(methods))
right.set(ylabel="Percent, with one component", title="A round cluster on $S^9$")
right.margins(y=0.15)
right.legend(frameon=False, loc="upper left")
plt.show()

# %%
# The globe shows the trouble in two dimensions. The circle curls up inside the cluster, and points
# that are close together get positions all round it. Those positions have a large variance, though
# they describe no trend.
#
# On :math:`S^9` (right) the forced model claims well over half of the variance for one component.
# On held-out rows it explains less than nothing: its reconstructions are worse than the mean alone.
# The default PNS finds no evidence for small spheres, and holds up as tangent PCA does.
#
# So compare methods by their held-out errors, and never by their shares of variance.
