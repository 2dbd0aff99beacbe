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
print(f"Correlation with the hidden frequency: {abs(np.corrcoef(score, frequency)[0, 1]):.3f}")

_, (left, right) = plt.subplots(1, 2, figsize=(9, 4.4), layout="constrained")
plotting.plot_ternary(model, counts, ax=left)
plotting.plot_sphere(model, counts, labels=pd.Series(frequency, name="Frequency of A"), ax=right)
plt.show()

# %%
# In the triangle, each corner is a population of a single genotype. The data form an arch that no
# straight line could follow. After the square root (right) that arch is a small circle, and the
# position along it gives the hidden frequency.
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
# `TorusPCA` cuts the torus open away from the data, bends it into a sphere and runs PNS there. It
# also tries *wrapped PCA*, a straight line that wraps round the edges, and keeps that unless the
# sphere does clearly better. We set it beside ordinary PCA, and measure both errors on the torus.

torus = TorusPCA(n_components=1, unit="degrees").fit(angles)
pca = PCA(n_components=1).fit(angles)

distance = TorusToSphere(unit="degrees").fit(angles).distance
errors = {}
for name, method in [("PCA", pca), ("Torus PCA", torus)]:
    rebuilt = method.inverse_transform(method.transform(angles))
    errors[name] = np.degrees(np.sqrt(np.mean(distance(angles, rebuilt) ** 2)))
    print(f"{name}: an RMS error of {errors[name]:.0f} degrees")
print("Torus PCA chose:", torus.method_)

plotting.plot_torus(torus, angles)
plt.show()

# %%
# Ordinary PCA sees four separate clumps, and misses them by far. The curve of torus PCA leaves by
# one edge and comes back by the opposite one, so it joins the clumps into the one arc that they
# always were. It is a closed loop, and carries on past the ends of the data. The error that remains
# is little more than the 5° of noise that we added.

# %%
# Exercises
# ---------
# 1. Simulate 20 individuals in each population in place of 200. How many populations now have a
#    zero count, and is the radius still near 45°?
# 2. Fit `TorusPCA` with ``method="wrapped"``, and draw it. Then replace ``turn**2`` by ``turn``, so
#    that the curve is straight. Which method does the default choose now?
