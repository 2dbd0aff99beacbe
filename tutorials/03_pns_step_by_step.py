"""
PNS step by step
================

**How do you fit a curve to data that bend round a sphere?**

PCA builds upward: a mean, then a line through it, then a plane. Principal nested spheres (PNS)
works downward. It slices the sphere with the plane that fits the data best, moves the data onto the
slice, and repeats. Every slice of a sphere is a sphere of one dimension less, so the same step
works all the way down to a circle. The mean comes last.

Here we take each step by hand, with the functions of ``geomstats_pns.pns``.
"""

import matplotlib.pyplot as plt
import numpy as np

from geomstats_pns import PNS, plotting, util
from geomstats_pns.pns import embed, pns, proj, pss

# sphinx_gallery_thumbnail_number = 3
points = util.make_nested_spheres(60, radii=[0.6], noise=0.07, arc=4.5, random_state=0)
points = np.asarray(points)

# %%
# One step down
# -------------
# **Fit.** A *subsphere* is all the points at one angle, its radius, from an axis. Think of a circle
# of latitude round a tilted pole. With radius π/2 it is a *great* sphere, like the equator, and
# with less a *small* one. ``pss`` finds the subsphere of least squared distance to the data.

axis, radius = pss(points)
print(f"Radius {radius:.2f} rad. The data were drawn with 0.6.")

plotting.plot_globe(points, curves={"Subsphere": util.circle(axis, radius).T}, marks={"Axis": axis})
plt.show()

# %%
# **Project.** ``proj`` slides each point straight towards or away from the axis until it meets the
# subsphere. The signed distance that it travels is its *residual*: what this step forgets.

projected, across = proj(points, axis, radius)

plotting.plot_globe(points, moved_to=projected, marks={"Axis": axis})
plt.show()

# %%
# **Embed.** The subsphere is a circle that sits off-centre in three dimensions. ``embed`` centres
# it and enlarges it to the unit circle, so each point now needs only two coordinates.

on_circle = embed(projected, axis, radius)

# %%
# **Repeat.** A subsphere of a circle is a single point, the Fréchet mean. The last residual is the
# angle from it.

mean, _ = pss(on_circle)
_, along = proj(on_circle, mean, 0)

# %%
# The `PNS` estimator takes all these steps in one call. Press play to watch them. Each point keeps
# its colour, and the mean ends up on the circle, among the data, and not in the empty centre.

model = PNS().fit(points)
animation = plotting.animate_descent(model, points)
animation

# %%
# Scaled and unscaled residuals
# -----------------------------
# The residuals are the new coordinates, and the last one found is the first component. But the
# embedding enlarged the circle, whose true size is sin(radius), so angles on it overstate distances
# on the sphere. *Scaled* residuals undo that. The generator ``pns`` runs all the steps and yields
# either kind.

unscaled, scaled = (
    np.hstack([residuals for *_, residuals in pns(points, residual=kind)][::-1])
    for kind in ("unscaled", "scaled")
)
print(f"sin(radius) = {np.sin(radius):.2f}")

plotting.plot_scores(model, points).set(aspect="equal", ylim=(-0.8, 0.8))
plt.show()

# %%
# The curved band is now straight, with the fitted circle as its centre line. The dashed lines mark
# where the circle closes. Scaling shrinks the first coordinate by sin(radius) and leaves the second
# alone. Use unscaled residuals when the angle itself has a meaning, such as a phase. Use scaled
# ones to compare distances, since both axes are then in radians of the original sphere.
#
# Scores, and more dimensions
# ---------------------------
# The scores of the estimator, which we just drew, are the scaled residuals. With all of them
# nothing is lost, and ``inverse_transform`` climbs back up.

scores = model.transform(points)
print("Scores are the scaled residuals:", np.allclose(scores, scaled, atol=1e-6))
print("They give the points back:", np.allclose(model.inverse_transform(scores), points))

# %%
# In more dimensions there are just more steps. At each, the estimator tests whether the data call
# for a small sphere, and otherwise keeps a great one. These points on :math:`S^5` were drawn from
# two great spheres, then small ones of radius 1.1 and 0.6.

radii = [0.6, 1.1, np.pi / 2, np.pi / 2]
deep = util.make_nested_spheres(500, radii, noise=[0.08, 0.02, 0.01, 0.005], random_state=0)
deep_model = PNS().fit(deep)
plotting.plot_levels(deep_model)
plt.show()

# %%
# Read from the left, in the order of the fit. Each dot is the radius found at one step, and a small
# p-value is evidence for a small sphere. PNS recovers all four levels.

# %%
# Exercises
# ---------
# 1. Draw the first sample again with ``arc=1``, and then with ``arc=0.3``. How close is the radius
#    from ``pss`` to 0.6? Does `PNS` still choose a small circle?
# 2. Take the points ``deep`` down by hand, calling ``pss``, ``proj`` and ``embed`` in a loop.
#    Compare your radii with ``deep_model.levels_``. Why are the first two not quite π/2?
