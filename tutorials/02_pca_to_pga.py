"""
From PCA to tangent PCA to exact PGA
====================================

**What is the "best straight line" through points on a sphere?**

PCA finds the line through the mean that passes closest to the data. There are three ways to carry
that over to a sphere, each more faithful than the last: ignore the curvature, flatten it away, or
work on the sphere itself. We try them on fifty cities, and give each method one number per city
from which to rebuild its position.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from geomstats.datasets.utils import load_cities
from geomstats.geometry.hypersphere import Hypersphere

from geomstats_pns import PCA, ExactPGA, StableSphereMetric, TangentPCA, plotting

# sphinx_gallery_thumbnail_number = 2
metric = Hypersphere(2).equip_with_metric(StableSphereMetric).metric
cities = np.asarray(load_cities()[0])

# %%
# PCA: ignore the curvature
# -------------------------
# Ordinary PCA sees fifty points in three-dimensional space, and nothing tells it about the sphere.

pca = PCA(n_components=1).fit(cities)
on_line = pca.inverse_transform(pca.transform(cities))
lengths = np.linalg.norm(on_line, axis=1)
print(f"Rebuilt cities lie {lengths.min():.2f} to {lengths.max():.2f} from the centre.")

plotting.plot_globe(cities, moved_to=on_line)
plt.show()

# %%
# Each thin line joins a city to its reconstruction, in red. The principal line tunnels through the
# globe, so the reconstructions are not places at all until we push them back to the surface.
#
# Tangent PCA: flatten first
# --------------------------
# `TangentPCA` takes the log of the data at their Fréchet mean and runs PCA on
# that flat map. A line through the centre of the map is a great circle of the sphere, so every
# reconstruction is a real place. But the line is chosen by distances on the map, and those are
# stretched far from the centre.
#
# Exact PGA: stay on the sphere
# -----------------------------
# Principal geodesic analysis, `ExactPGA`, also picks a great circle through
# the mean. It takes the one with the least squared distance to the data *on the sphere*. No formula
# gives that circle, so it is found by iteration.

tangent = TangentPCA(n_components=1).fit(cities)
exact = ExactPGA(n_components=1).fit(cities)

plotting.plot_sphere(exact, cities, others=[tangent], view=(60, -130))
plt.show()

# %%
# Both curves pass through the mean, and yet they differ. The cities far from the mean pull hard on
# tangent PCA (blue), because the flat map exaggerates how far off the line they are. Exact PGA
# (red) measures on the globe and settles on another direction. Faded marks lie on the far side.
#
# When does it matter?
# --------------------
# We score each method by the root mean square (RMS) distance over the surface from a city to its
# reconstruction. Then we draw the cities in towards their mean, and score again.

mean = np.asarray(exact.base_point_)
arrows = metric.log(cities, mean)
shrinks = np.linspace(0.05, 1, 20)
models = {"PCA": pca, "Tangent PCA": tangent, "Exact PGA": exact}
errors = pd.DataFrame(index=shrinks, columns=list(models), dtype=float)
for shrink in shrinks:
    points = metric.exp(shrink * arrows, mean)
    for name, model in models.items():
        rebuilt = model.inverse_transform(model.fit_transform(points))
        rebuilt /= np.linalg.norm(rebuilt, axis=1, keepdims=True)
        errors.loc[shrink, name] = np.sqrt(np.mean(metric.dist(points, rebuilt) ** 2))
print(errors.iloc[-1].rename("RMS error on the real cities (rad)").round(2).to_frame())

errors.index = np.degrees(shrinks * np.sqrt(np.mean(metric.dist(cities, mean) ** 2)))
excess = 100 * (errors.div(errors["Exact PGA"], axis=0) - 1)

ax = excess.plot(color=["C1", "C0", "C3"])
ax.set(xlabel="RMS distance from the mean (degrees)", ylabel="Error above exact PGA's (%)")
plt.show()

# %%
# The real cities are at the right-hand end. There PCA's error is 17% above that of exact PGA, and
# tangent PCA's 6%. Below a spread of 25° the three agree to within 1%: a small patch of a sphere is
# nearly flat, and tangent PCA is all you need.
#
# Tangent PCA and exact PGA share two limits. Their curve must be a great circle, and it must pass
# through the mean. Principal nested spheres, in the next tutorial, drops both.

# %%
# Exercises
# ---------
# 1. Drop the ten cities that are farthest from the mean, and draw both curves again. Do they still
#    differ as much?
# 2. Give each method two components. Which of the three rebuild the cities exactly, and why not
#    all?
