"""
How many components?
====================

**My data have many columns. How many numbers does a row really need?**

That count is the *intrinsic dimension*, and neighbours reveal it. Double the radius of a ball round
a point. On a curve it then holds twice as many points, on a surface four times as many, and in
:math:`d` dimensions :math:`2^d` times. So the ratios of distances to neighbours give :math:`d`.

The catch is that the answer depends on how closely you look. We take a noisy curve on :math:`S^9`,
with ten columns and one true dimension.
"""

import matplotlib.pyplot as plt
import numpy as np
from geomstats.geometry.hypersphere import Hypersphere

from geomstats_pns import PNS, Gride, TangentPCA, TwoNN, plotting, util

# sphinx_gallery_thumbnail_number = 2
radii = [0.7] + 7 * [np.pi / 2]
points = util.make_nested_spheres(3000, radii, noise=0.005, arc=5, random_state=0)

flat = np.asarray(TangentPCA(n_components=2).fit_transform(points))
centre = flat[np.argsort(np.abs(flat[:, 0]))[:20]].mean(axis=0)

_, axes = plt.subplots(1, 3, figsize=(10, 3.4), layout="constrained")
for ax, reach in zip(axes, [0.015, 0.15, 1.4], strict=True):
    ax.plot(*(flat - centre).T, ".", markersize=3)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set(xticks=[-reach, 0, reach], yticks=[], xlabel="Radians")
plt.show()

# %%
# These are the same points at three magnifications. Close up, noise fills every direction. From
# afar, the bend takes up a second one. Only in between do the data look like what they are.
#
# A profile across scales
# -----------------------
# `TwoNN` compares each point's second neighbour with its first, so it looks
# very closely. With ``n_min`` it repeats on ever thinner subsets, whose neighbours are farther
# apart. `Gride` keeps all the points, and steps back by comparing neighbour
# :math:`2k` with neighbour :math:`k` for growing :math:`k`.

sphere = Hypersphere(9)
two_nn = TwoNN(sphere, n_min=10).fit(points)
gride = Gride(sphere).fit(points)
print(f"TwoNN, at the smallest scale: {two_nn.dimension_:.1f}")
print(f"Gride, on the plateau: {gride.dimension_:.1f}")

plotting.plot_dimension(two_nn, gride)
plt.show()

# %%
# Read from left to right, as if walking away from the data. Both profiles start near 7, which is
# the noise. They fall once neighbours are farther apart than the noise is thick, and Gride's levels
# off at 1. That level stretch, the *plateau*, is the answer. TwoNN runs out of points just short of
# it, and its usual single number, the leftmost, is far off.
#
# Let the plateau choose
# ----------------------
# ``n_components="intrinsic"`` takes the count from Gride. A rule such as "keep 95% of the variance"
# asks something else: how many *straight* directions the data spread into.

by_plateau = PNS(n_components="intrinsic").fit(points)
by_variance = TangentPCA(n_components=0.95).fit(points)
for name, model in [("PNS, by plateau", by_plateau), ("Tangent PCA, by variance", by_variance)]:
    error = np.sqrt(-model.score(points))
    print(f"{name}: keeps {model.n_components_}, with an RMS error of {error:.3f} rad")

# %%
# PNS reaches about the same error with one component as tangent PCA with two. That works because
# this curve is a circle. The intrinsic dimension is the fewest components that could do, and a more
# tangled curve would need more, so check the error too.
#
# When noise hides the answer
# ---------------------------
# A plateau needs a range of scales between the thickness of the noise and the size of the data.
# More noise narrows that range until it is gone.

noises = [0.001, 0.01, 0.05]
profiles = [
    Gride(sphere).fit(util.make_nested_spheres(3000, radii, noise=noise, arc=5, random_state=0))
    for noise in noises
]
plotting.plot_dimension(*profiles, labels=[f"Noise {noise}" for noise in noises])
plt.show()

for noise, profile in zip(noises, profiles, strict=True):
    print(f"Noise {noise}: dimension {profile.dimension_:.1f}")

# %%
# With the most noise, the profile reaches 1 only as the points run out, too late to level off.
# ``dimension_`` is then read from the plateau of the noise, at small scales. So look at the profile
# before you trust the number: a steep fall to the right of the reading is a warning.
# On such data ``n_components="intrinsic"`` raises an error, and you must choose the count.

# %%
# Exercises
# ---------
# 1. Repeat the first profile with 300 points in place of 3,000. Which end of the curve is lost, and
#    is there still a plateau?
# 2. Make a surface: pass ``noise=[0.2] + 7 * [0.002]``, so that the points spread widely across the
#    circle. What do `TwoNN` and `Gride` read now?
