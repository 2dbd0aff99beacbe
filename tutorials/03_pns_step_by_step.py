"""
PNS step by step
================

**How do you fit a curve to data that bend round a sphere?**

PCA builds upward: a mean, then a line through it, then a plane. Principal nested spheres (PNS)
works downward. It slices the sphere with the plane that fits the data best, moves the data onto the
slice, and repeats. Every slice of a sphere is a sphere of one dimension less, so the same step
works all the way down to a circle. The mean comes last.

Here we take each step by hand, with the functions of :mod:`geomstats_pns.pns`.
"""

import matplotlib.pyplot as plt
import numpy as np

from geomstats_pns import PNS, plotting, util
from geomstats_pns.pns import embed, pns, proj, pss

RED, GREY = "#d1352b", "#3d4654"

points = util.make_nested_spheres(60, radii=[0.6], noise=0.07, arc=4.5, random_state=0)

# %%
# One step down
# -------------
# **Fit.** A *subsphere* is all the points at one angle, its radius, from an axis. Think of a circle
# of latitude round a tilted pole. With radius π/2 it is a *great* sphere, like the equator, and
# with less a *small* one. ``pss`` finds the subsphere of least squared distance to the data.

axis, radius = pss(points)
print(f"Radius {radius:.2f} rad. The data were drawn with 0.6.")

# %%
# **Project.** ``proj`` slides each point straight towards or away from the axis until it meets the
# subsphere. The signed distance that it travels is its *residual*: what this step forgets.

projected, across = proj(points, axis, radius)

# %%
# **Embed.** The subsphere is a circle that sits off-centre in three dimensions. ``embed`` centres
# it and enlarges it to the unit circle, so each point now needs only two coordinates.

on_circle = embed(projected, axis, radius)

# %%
# **Repeat.** A subsphere of a circle is a single point, the Fréchet mean. The last residual is the
# angle from it.

mean, _ = pss(on_circle)
_, along = proj(on_circle, mean, 0)

figure = plt.figure(figsize=(10.5, 3.9), layout="constrained")
first = figure.add_subplot(131, projection="3d", computed_zorder=False)
second = figure.add_subplot(132, projection="3d", computed_zorder=False)
for ax in (first, second):
    ax.plot_wireframe(*util.unit_sphere(), rcount=18, ccount=12, color="0.88", linewidth=0.5)
    ax.plot(*util.circle(axis, radius), color=RED)
    ax.view_init(np.degrees(np.arcsin(axis[2])) - 25, np.degrees(np.arctan2(axis[1], axis[0])))
    ax.set_box_aspect((1, 1, 1), zoom=1.75)
    ax.set_axis_off()
colors = {"c": along.ravel(), "s": 16, "zorder": 3}
first.scatter(*points.T, depthshade=False, **colors)
first.plot(*axis, "+", color=RED, markersize=12)
first.text(*axis, "   axis", color=RED, va="center")
for pair in zip(points, projected, strict=True):
    second.plot(*np.transpose(pair), color=GREY, linewidth=0.8)
second.scatter(*projected.T, depthshade=False, **colors)

third = figure.add_subplot(133, aspect="equal", xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
third.add_patch(plt.Circle((0, 0), 1, color=RED, fill=False, linewidth=1.5))
third.scatter(*on_circle.T, **colors)
third.plot(*mean, "*", color=RED, markersize=18, markeredgecolor="white", zorder=4)
third.text(*0.7 * mean, "mean", color=RED, ha="center", va="center")
third.set_axis_off()
for ax, title in zip(figure.axes, ["Fit", "Project", "Embed, and take the mean"], strict=True):
    ax.set_title(title)
plt.show()

# %%
# A point keeps its colour from panel to panel. The short lines in the middle are the residuals of
# the first step. The mean lies on the circle, among the data, and not in the empty centre.
#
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

_, axes = plt.subplots(2, 1, figsize=(8, 3.4), sharex=True, sharey=True, layout="constrained")
for ax, residuals, title in zip(axes, [unscaled, scaled], ["Unscaled", "Scaled"], strict=True):
    ax.axhline(0, color=RED)
    ax.scatter(*residuals.T, **colors)
    ax.set(title=title, ylabel="Across", ylim=(-0.35, 0.35), aspect="equal")
axes[1].set_xlabel("Along the circle (radians)")
plt.show()

# %%
# The curved band is now straight, with the fitted circle as its red centre line. Scaling shrinks
# the first coordinate by sin(radius) and leaves the second alone. Use unscaled residuals when
# the angle itself has a meaning, such as a phase. Use scaled ones to compare variances or
# distances, since both axes are then in radians of the original sphere.
#
# All the steps in one call
# -------------------------
# The scores of the :class:`~geomstats_pns.PNS` estimator are the scaled residuals. With all of them
# nothing is lost, and ``inverse_transform`` climbs back up.

model = PNS().fit(points)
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
