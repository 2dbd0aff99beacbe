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
import pandas as pd
from geomstats.datasets.utils import load_cities
from geomstats.geometry.hypersphere import Hypersphere

from geomstats_pns import FrechetMean, LatLonToSphere, StableSphereMetric, plotting, util

KM_PER_RADIAN = 6371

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

routes = {
    f"Geodesic, {shortest_km:,.0f} km": geodesic,
    f"Due east, {due_east_km:,.0f} km": due_east,
}
plotting.plot_globe(curves=routes, marks={"Madrid": madrid, "Beijing": beijing})
plt.show()

# %%
# On a wall map the blue route would look straight, and the red one like a detour. The globe shows
# that the red one is direct. It saves about 1,000 km.
#
# Log and exp: a flat map around one point
# ----------------------------------------
# The arrows at one *base point* all lie in the plane that touches the sphere there, its *tangent
# space*. Taking the log of every city unrolls the globe onto that plane. At the north pole the
# plane is horizontal, so we can draw the first two coordinates.

pole = np.array([0.0, 0.0, 1.0])
flat = metric.log(cities, pole)
print("exp undoes log:", np.allclose(metric.exp(flat, pole), cities))

stretch = {}
for first, second in [("London", "Moscow"), ("Santiago", "São Paulo")]:
    on_map = np.linalg.norm(metric.log(city[first], pole) - metric.log(city[second], pole))
    stretch[first] = on_map / metric.dist(city[first], city[second])
    print(f"{first} to {second}: {stretch[first]:.2f} times its true length")

# %%
# To see why, we draw a circle of the same size round every city, and take the log of those too.

rings = np.array([metric.log(util.circle(place, 0.1).T, pole) for place in cities])

_, ax = plt.subplots(figsize=(6, 5), subplot_kw={"aspect": "equal", "xlabel": "Radians"})
ax.plot(rings[..., 0].T, rings[..., 1].T, "C0", 0, 0, "k+", linewidth=1)
plt.show()

# %%
# The cross is the base point. Every distance *from it* is exact on this map. Other distances are
# stretched, and more so the farther out they lie, which turns the circles into ovals. The stretch
# is 6% in Europe, and more than twofold in South America. Methods that work in a tangent space
# inherit this distortion.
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

plotting.plot_globe(cities, marks={"Fréchet mean": frechet, "Euclidean mean": euclidean})
plt.show()

# %%
# The Fréchet mean lies north-east of Moscow. The Euclidean mean is 1,700 km away, towards the many
# cities of Asia. A tunnel shortens long trips the most, so that mean gives the distant American
# cities less say. Faded cities are on the far side.
#
# We can check the Fréchet mean by walking from it through the Euclidean one. At each stop we
# measure the mean squared distance to the cities, and it is least where we set out.

km = np.linspace(-2500, 2500, 51)
stops = metric.exp(np.outer(km / gap_km, metric.log(euclidean, frechet)), frechet)
cost = pd.Series([np.mean(metric.dist(cities, stop) ** 2) for stop in stops], km)

cost.plot(xlabel="Kilometres from the Fréchet mean", ylabel="Cost (rad²)", figsize=(6, 4))
plt.show()

# %%
# At the Fréchet mean the arrows to the data cancel, just as deviations from an ordinary mean sum to
# zero. That makes it the natural base point for the PCA of the next tutorial.

print("The arrows cancel:", np.allclose(metric.log(cities, frechet).mean(axis=0), 0))

# %%
# Exercises
# ---------
# 1. Find the point halfway from London to Tokyo with ``log`` and ``exp``, and read its latitude
#    with ``atlas.inverse_transform``. Is it between the latitudes of the two cities?
# 2. Keep only the cities within 3,000 km of Paris, and compute both means again. How far apart are
#    they now, and why?
