"""
Compositions and angles
=======================

**My data are proportions, or angles. What has a sphere to do with them?**

Both can be mapped onto a sphere and back. An *adapter* does the mapping, PNS works on the sphere,
and the results come back in your own units.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from geomstats_pns import PCA, PNS, CompositionToSphere, TorusPCA, TorusToSphere, plotting

rng = np.random.default_rng(0)

# %%
# Proportions: take the square root
# ---------------------------------
# Proportions sum to one, so their square roots form a unit vector. Unlike a logarithm, a square
# root has no trouble with zeros.
#
# We simulate the genotypes of 200 individuals in each of 80 populations. If allele A has frequency
# :math:`p`, the Hardy-Weinberg law expects AA, Aa and aa in the proportions :math:`p^2`,
# :math:`2p(1 - p)` and :math:`(1 - p)^2`. So one hidden number drives three columns. Can PNS find
# it from the counts alone?

frequency = rng.uniform(0.02, 0.98, 80)
expected = np.column_stack([frequency**2, (1 - frequency) ** 2, 2 * frequency * (1 - frequency)])
counts = pd.DataFrame(rng.multinomial(200, expected), columns=["AA", "aa", "Aa"])

model = make_pipeline(CompositionToSphere(), PNS(n_components=1)).fit(counts)
score = model.transform(counts)[:, 0]
radius = np.degrees(float(model[-1].radii_[0]))
print(f"Populations with a zero count: {(counts == 0).any(axis=1).sum()}")
print(f"Radius of the circle: {radius:.0f} degrees")

_, axes = plt.subplots(1, 3, figsize=(11, 4.2), width_ratios=[5, 4, 3.5], layout="constrained")
plotting.plot_ternary(model, counts, ax=axes[0])
plotting.plot_sphere(model, counts, view=(25, 45), ax=axes[1])
axes[2].scatter(score, frequency, color="#3d4654", s=14)
axes[2].set(xlabel="PNS score", ylabel="Hidden frequency of A", box_aspect=1)
plt.show()

# %%
# In the triangle, each corner is a population of a single genotype. The data form an arch that no
# straight line could follow. After the square root (middle) that arch is a small circle, and the
# position along it gives the hidden frequency (right).
#
# The match is no accident. The law says that :math:`\sqrt{AA} + \sqrt{aa} = 1`, which is a plane,
# and it cuts the sphere in a circle of radius 45°. PNS has found the law.
#
# Angles: mind the seam
# ---------------------
# An angle of 179° is next to one of -179°. A pair of angles, such as two torsions of a molecule,
# therefore lives on a *torus*: a square whose opposite edges are glued together. These simulated
# angles follow a single curve that happens to cross the edges.

turn = rng.uniform(-1, 1, 300)
angles = pd.DataFrame({"phi": 170 + 90 * turn, "psi": 130 + 90 * turn**2})
angles = (angles + rng.normal(0, 5, angles.shape) + 180) % 360 - 180

# %%
# :class:`~geomstats_pns.TorusPCA` cuts the torus open away from the data, bends it into a sphere
# and runs PNS there. We set it beside ordinary PCA, and measure both errors on the torus.

torus = TorusPCA(n_components=1, unit="degrees").fit(angles)
pca = PCA(n_components=1).fit(angles)

distance = TorusToSphere(unit="degrees").fit(angles).distance
errors = {}
for name, method in [("PCA", pca), ("Torus PCA", torus)]:
    rebuilt = method.inverse_transform(method.transform(angles))
    errors[name] = np.degrees(np.sqrt(np.mean(distance(angles, rebuilt) ** 2)))

_, axes = plt.subplots(1, 3, figsize=(11, 4), layout="constrained")
axes[0].scatter(angles["phi"], angles["psi"], color="#3d4654", s=10)
axes[0].plot(*pca.inverse_transform([[-300], [300]]).T, color="#1f6fb5")
axes[0].set(xlim=(-180, 180), ylim=(-180, 180), title=f"PCA: error {errors['PCA']:.0f}°")
plotting.plot_torus(torus, angles, ax=axes[1])
axes[1].set_title(f"Torus PCA: error {errors['Torus PCA']:.0f}°")
curve = torus.inverse_transform(np.sort(torus.transform(angles), axis=0))
axes[2].scatter(*(angles % 360).to_numpy().T, color="#3d4654", s=10)
axes[2].plot(*(curve % 360).T, color="#d1352b")
axes[2].set(xlim=(0, 360), ylim=(0, 360), title="With the edges moved")
for ax in axes[::2]:
    ax.set(xlabel="phi", ylabel="psi", aspect="equal")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set(major_locator=plt.MultipleLocator(90), major_formatter="{x:.0f}°")
plt.show()

# %%
# PCA (left) sees four separate clumps and draws a line through empty space. The curve of torus PCA
# (middle) leaves by one edge and comes back by the opposite one. It is a closed loop, so it carries
# on past the ends of the data. Drawn from 0° to 360° (right), the clumps join up into the one arc
# that they always were. The error that remains is little more than the 5° of noise that we added.
