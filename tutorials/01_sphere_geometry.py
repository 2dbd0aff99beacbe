"""
Geometry on the sphere
======================

**Where is the middle of fifty of the world's great cities?**

You cannot add two points of a sphere and stay on it, so even an average needs thought. Three ideas
stand in for the arithmetic of flat space. *Geodesics* replace straight lines, the *log* and *exp*
maps replace subtraction and addition, and the *Fréchet mean* replaces the average. Everything else
in these tutorials is built from them.

A place is a unit vector, and a distance is an angle in radians.
"""

import matplotlib.pyplot as plt
import numpy as np
from geomstats.datasets.utils import load_cities
from geomstats.geometry.hypersphere import Hypersphere

from geomstats_pns import FrechetMean, LatLonToSphere, StableSphereMetric, util

KM_PER_RADIAN = 6371
RED, BLUE, GREY = "#d1352b", "#1f6fb5", "#3d4654"

# sphinx_gallery_thumbnail_number = 3
sphere = Hypersphere(2).equip_with_metric(StableSphereMetric)
metric = sphere.metric

cities, names = load_cities()
# geomstats counts longitude from the date line. Half a turn puts Greenwich at zero.
cities = np.asarray(cities) * [-1, -1, 1]
city = dict(zip(names, cities, strict=True))
atlas = LatLonToSphere().fit([[-90, -180], [90, 180]])

# %%
# Geodesics: the shortest way
# ---------------------------
# Madrid and Beijing both lie at 40° north, but the shortest way between them does not run due
# east. It follows a *great circle*, one whose centre is the centre of the sphere.
#
# ``log(b, a)`` is the arrow at ``a`` that points along that route, as long as the route itself.
# ``exp(arrow, a)`` follows an arrow and returns where you arrive. So a share of the arrow takes you
# that share of the way.

madrid, beijing = city["Madrid"], city["Beijing"]
arrow = metric.log(beijing, madrid)
geodesic = metric.exp(np.linspace(0, 1, 200)[:, None] * arrow, madrid)
due_east = atlas.transform(np.linspace(*atlas.inverse_transform([madrid, beijing]), 200))

shortest_km = KM_PER_RADIAN * metric.dist(madrid, beijing)
due_east_km = KM_PER_RADIAN * metric.dist(due_east[:-1], due_east[1:]).sum()

figure = plt.figure(figsize=(9, 4), layout="constrained")
globe = figure.add_subplot(121, projection="3d", computed_zorder=False)
chart = figure.add_subplot(122)
globe.plot_wireframe(*util.unit_sphere(), rcount=18, ccount=12, color="0.88", linewidth=0.5)
for route, color, label in [
    (geodesic, RED, f"Geodesic, {shortest_km:,.0f} km"),
    (due_east, BLUE, f"Due east, {due_east_km:,.0f} km"),
]:
    globe.plot(*route.T, color=color, linewidth=2)
    latitude, longitude = atlas.inverse_transform(route).T
    chart.plot(longitude, latitude, color=color, linewidth=2, label=label)
for name, side in [("Madrid", "right"), ("Beijing", "left")]:
    globe.text(*city[name], f" {name} ", ha=side)
    chart.text(*atlas.inverse_transform([city[name]])[0, ::-1] - [0, 4], name, ha="center")
globe.view_init(60, 56)
globe.set_box_aspect((1, 1, 1), zoom=1.6)
globe.set_axis_off()
chart.set(xlabel="Longitude", ylabel="Latitude", xlim=(-20, 135), ylim=(20, 75))
chart.legend(frameon=False)
plt.show()

# %%
# On the flat chart (right) the blue route looks straight and the red one like a detour. The globe
# (left) shows that the red one is direct. It saves about 1,000 km.
#
# Log and exp: a flat map around one point
# ----------------------------------------
# The arrows at one *base point* all lie in the plane that touches the sphere there, its *tangent
# space*. Taking the log of every city unrolls the globe onto that plane. At the north pole the
# plane is horizontal, so we can draw the first two coordinates.

pole = np.array([0.0, 0.0, 1.0])
flat = metric.log(cities, pole)
print("exp undoes log:", np.allclose(metric.exp(flat, pole), cities))

_, ax = plt.subplots(figsize=(6, 5.5), layout="constrained")
for latitude in [60, 30, 0, -30, -60]:
    ring = metric.log(util.circle(pole, np.radians(90 - latitude)).T, pole)
    ax.plot(*ring[:, :2].T, color="0.85", zorder=0)
    ax.text(-np.radians(90 - latitude), 0, f"{latitude}°", color="0.5", ha="center")
ax.scatter(*flat[:, :2].T, color=GREY, s=12)

stretch = {}
for pair, color in [(("London", "Moscow"), BLUE), (("Santiago", "São Paulo"), RED)]:
    ends = np.array([city[name] for name in pair])
    on_map = metric.log(ends, pole)[:, :2]
    stretch[pair[0]] = np.linalg.norm(on_map[0] - on_map[1]) / metric.dist(*ends)
    label = f"{' to '.join(pair)}: {stretch[pair[0]]:.2f} times its true length"
    ax.plot(*on_map.T, "o-", color=color, label=label)
ax.plot(0, 0, "k+", markersize=12, label="Base point")
ax.set_aspect("equal")
ax.set_axis_off()
ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False)
plt.show()

# %%
# The rings are parallels of latitude, and the dots are cities. Every distance *from the base point*
# is exact on this map. Other distances are stretched, and more so the farther out they lie: by 6%
# in Europe, and more than twofold in South America. Methods that work in a tangent space inherit
# this distortion.
#
# Two means
# ---------
# The plain average of the cities' vectors lies inside the Earth. Pushed back out to the surface, it
# is the *Euclidean mean*: the place with the least mean squared distance by straight tunnel. The
# *Fréchet mean* has the least mean squared distance over the surface.

average = cities.mean(axis=0)
euclidean = average / np.linalg.norm(average)
frechet = np.asarray(FrechetMean(sphere).fit(cities).estimate_)
gap_km = KM_PER_RADIAN * metric.dist(euclidean, frechet)
print(f"The average lies {KM_PER_RADIAN * (1 - np.linalg.norm(average)):,.0f} km underground.")
print(f"The two means are {gap_km:,.0f} km apart.")

longitudes, latitudes = np.meshgrid(np.linspace(-180, 180, 121), np.linspace(-90, 90, 61))
grid = atlas.transform(np.column_stack([latitudes.ravel(), longitudes.ravel()]))
cost = np.mean([metric.dist(grid, place) ** 2 for place in cities], axis=0)

figure, ax = plt.subplots(figsize=(9, 4.4), layout="constrained")
# The levels crowd near the minimum, where the cost is flat.
levels = cost.min() + np.ptp(cost) * np.linspace(0, 1, 16) ** 2.5
cost = cost.reshape(latitudes.shape)
shades = ax.contourf(longitudes, latitudes, cost, levels, cmap="Greys", vmax=8)
ax.contour(longitudes, latitudes, cost, levels[1:-1], colors="0.6", linewidths=0.4)
figure.colorbar(shades, label="Mean squared distance to the cities (rad²)", format="%.2f")
for points, style in [
    (cities, {"color": GREY, "s": 12, "label": "Cities"}),
    ([frechet], {"color": RED, "marker": "*", "s": 220, "label": "Fréchet mean"}),
    ([euclidean], {"color": BLUE, "marker": "D", "s": 60, "label": "Euclidean mean"}),
]:
    ax.scatter(*atlas.inverse_transform(points).T[::-1], zorder=3, **style)
ax.set(xlabel="Longitude", ylabel="Latitude")
ax.legend(loc="lower right")
plt.show()

# %%
# The contours show the cost that the Fréchet mean minimises, and they close in on the red star,
# north-east of Moscow. The Euclidean mean lies 1,700 km away, towards the many cities of Asia. A
# tunnel shortens long trips the most, so that mean gives the distant American cities less say.
#
# At the Fréchet mean the arrows to the data cancel, just as deviations from an ordinary mean sum to
# zero. That makes it the natural base point for the PCA of the next tutorial.

print("The arrows cancel:", np.allclose(metric.log(cities, frechet).mean(axis=0), 0))
