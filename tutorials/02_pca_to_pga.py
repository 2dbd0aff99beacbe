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
from geomstats.datasets.utils import load_cities
from geomstats.geometry.hypersphere import Hypersphere

from geomstats_pns import PCA, ExactPGA, StableSphereMetric, TangentPCA, plotting, util

RED, BLUE, ORANGE, GREY = "#d1352b", "#1f6fb5", "#e69f00", "#3d4654"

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

figure = plt.figure(figsize=(5, 5), layout="constrained")
ax = figure.add_subplot(projection="3d", computed_zorder=False)
ax.plot_wireframe(*util.unit_sphere(), rcount=18, ccount=12, color="0.88", linewidth=0.5)
for pair in zip(cities, on_line, strict=True):
    ax.plot(*np.transpose(pair), color="0.65", linewidth=0.6)
ax.plot(*cities.T, "o", color=GREY, markersize=4, label="Cities")
ax.plot(*on_line.T, "o-", color=ORANGE, markersize=4, label="Rebuilt by PCA")
ax.view_init(20, 170)
ax.set_box_aspect((1, 1, 1), zoom=1.55)
ax.set_axis_off()
ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
plt.show()

# %%
# Each thin line joins a city to its reconstruction. The principal line tunnels through the globe,
# so the reconstructions are not places at all until we push them back to the surface.
#
# Tangent PCA: flatten first
# --------------------------
# :class:`~geomstats_pns.TangentPCA` takes the log of the data at their Fréchet mean and runs PCA on
# that flat map. A line through the centre of the map is a great circle of the sphere, so every
# reconstruction is a real place. But the line is chosen by distances on the map, and those are
# stretched far from the centre.
#
# Exact PGA: stay on the sphere
# -----------------------------
# Principal geodesic analysis, :class:`~geomstats_pns.ExactPGA`, also picks a great circle through
# the mean. It takes the one with the least squared distance to the data *on the sphere*. No formula
# gives that circle, so it is found by iteration.

tangent = TangentPCA(n_components=1).fit(cities)
exact = ExactPGA(n_components=1).fit(cities)

flat_map = TangentPCA(n_components=2).fit(cities)
flat = flat_map.transform(cities)
exact_line = flat_map.transform(exact.inverse_transform([[-2.4], [2.4]]))

_, (left, right) = plt.subplots(1, 2, figsize=(10, 4.8), layout="constrained")
left.add_patch(plt.Circle((0, 0), np.pi / 2, color="#eef2f7", label="Within 90° of the mean"))
left.vlines(flat[:, 0], 0, flat[:, 1], color="0.65", linewidth=0.6)
left.scatter(*flat.T, color=GREY, s=16, zorder=3)
left.plot([-2.4, 2.4], [0, 0], color=BLUE, linewidth=2, label="Tangent PCA")
left.plot(*exact_line.T, color=RED, linewidth=2, label="Exact PGA")
left.set(aspect="equal", xlabel="Radians", ylim=(-2.2, 2.2), title="In the tangent space")
left.legend(loc="lower left", frameon=False, fontsize="small")
plotting.plot_sphere(exact, cities, others=[tangent], ax=right)
right.set_title("On the sphere")
plt.show()

# %%
# Tangent PCA (blue) makes the thin vertical lines on the left as short as it can. The cities
# outside the shaded disc pull hard on it, because the map exaggerates how far off the line they
# are. Exact PGA (red) measures on the globe and settles on another direction. On the right, faded
# marks lie on the far side.
#
# When does it matter?
# --------------------
# We score each method by the root mean square (RMS) distance over the surface from a city to its
# reconstruction. Then we draw the cities in towards their mean, and score again.

mean = np.asarray(exact.base_point_)
arrows = metric.log(cities, mean)
shrinks = np.linspace(0.05, 1, 20)
models = {"PCA": pca, "Tangent PCA": tangent, "Exact PGA": exact}
errors = {name: np.empty(len(shrinks)) for name in models}
for index, shrink in enumerate(shrinks):
    points = metric.exp(shrink * arrows, mean)
    for name, model in models.items():
        rebuilt = model.inverse_transform(model.fit_transform(points))
        rebuilt /= np.linalg.norm(rebuilt, axis=1, keepdims=True)
        errors[name][index] = np.sqrt(np.mean(metric.dist(points, rebuilt) ** 2))

for name in models:
    print(f"{name:12} {errors[name][-1]:.2f} rad on the real cities")

spreads = np.degrees(shrinks * np.sqrt(np.mean(metric.dist(cities, mean) ** 2)))
excess = {name: 100 * (errors[name] / errors["Exact PGA"] - 1) for name in models}
_, ax = plt.subplots(figsize=(6.5, 3.8), layout="constrained")
for name, color in zip(models, [ORANGE, BLUE, RED], strict=True):
    ax.plot(spreads, excess[name], "o-", color=color, markersize=3, label=name)
ax.set(xlabel="RMS distance from the mean (degrees)", ylabel="Error above exact PGA's (%)")
ax.legend(frameon=False)
plt.show()

# %%
# The real cities are at the right-hand end. There PCA's error is 17% above that of exact PGA, and
# tangent PCA's 6%. Below a spread of 25° the three agree to within 1%: a small patch of a sphere is
# nearly flat, and tangent PCA is all you need.
#
# Tangent PCA and exact PGA share two limits. Their curve must be a great circle, and it must pass
# through the mean. Principal nested spheres, in the next tutorial, drops both.
