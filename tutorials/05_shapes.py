"""
Shapes of hands
===============

**How does a hand change shape when it grabs?**

A shape is what is left of a set of landmarks once you remove position, size and orientation. Centre
the landmarks and scale their coordinates to unit length, and each specimen becomes one point on a
sphere of high dimension. Then turn each to match the mean, and what still differs is shape.

geomstats ships 52 hands from the SHREC 2017 gesture data, each with 22 joints in three dimensions.
Each is labelled as grabbing or expanding.
"""

import matplotlib.pyplot as plt
import numpy as np
from geomstats.datasets.utils import load_hands
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy.spatial.transform import Rotation

from geomstats_pns import PNS, ShapeToSphere, TangentPCA, compare, plotting

# sphinx_gallery_thumbnail_number = 2
hands, labels, bones = (np.asarray(array) for array in load_hands())
poses = np.where(labels == 0, "Grab", "Expand")

# %%
# From landmarks to shapes
# ------------------------
# `ShapeToSphere` does the centring, scaling and turning, which is known as
# Procrustes alignment.

aligned = ShapeToSphere().fit_transform(hands).reshape(hands.shape)

_, axes = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
for ax, specimens, title in zip(axes, [hands, aligned], ["As recorded", "Aligned"], strict=True):
    x, y, _ = specimens[:, bones].reshape(-1, 2, 3).T
    ax.plot(x, y, color="C0", linewidth=0.6, alpha=0.4)
    ax.set(title=title, aspect="equal", xticks=[], yticks=[])
plt.show()

# %%
# As recorded, the hands differ mostly in where they were held. Once aligned, the palms nearly
# coincide, and what varies is the bend of the fingers.
#
# The main change of shape
# ------------------------
# Given a ``PreShapeSpace``, PNS aligns the raw landmarks itself. Its ``inverse_transform`` returns
# landmarks too, so we can walk along the first component and watch the hand change.

space = PreShapeSpace(k_landmarks=22, ambient_dim=3)
model = PNS(space, n_components=2).fit(hands)
scores = model.transform(hands)

animation = plotting.animate_shape_mode(model, edges=bones)
animation

# %%
# The first component runs between a flat, spread hand and one whose fingers curl towards the palm.
# The mean hand stays behind in grey. For a still picture of the same, use `plot_shape_mode`.

plotting.plot_scores(model, hands, labels=poses)
plt.show()

# %%
# Each dot is a recorded hand. The expanding hands are much alike. The grabbing ones spread out:
# some are still open, and the closed ones lie far along the component.
#
# The scores depend on shape alone. We can move, turn and enlarge the hands without changing them.

moved = 3 * hands @ Rotation.from_rotvec([1, 2, 0.5]).as_matrix() + [10, -4, 7]
print("Same scores after moving the hands:", np.allclose(model.transform(moved), scores))

# %%
# Does PNS beat tangent PCA here?
# -------------------------------
# Look at the share of the variance that one component removes, and then at held-out errors.

shares = {
    "PNS": float(model.explained_variance_ratio_[0]),
    "Tangent PCA": float(TangentPCA(space).fit(hands).explained_variance_ratio_[0]),
}
print({name: f"{share:.0%}" for name, share in shares.items()})
result = compare(hands, space, n_components=1, methods={"Tangent PCA": TangentPCA(), "PNS": PNS()})
print(result)

# %%
# PNS removes a little more, but on the hands that it was fitted to, which flatters the more
# flexible model. On hands that it has not seen, it does about as well as tangent PCA. A finger does
# swing along an arc, yet 52 hands are few for fixing a curve in a shape space of 59 dimensions.
# Either method is a fair choice here.

# %%
# Exercises
# ---------
# 1. Animate the second component, with ``component=2``. Which fingers does it move? Does it tell
#    grabbing from expanding?
# 2. Mirror one hand, by changing the sign of its first coordinate. Do its scores change? Which of
#    position, size, orientation and handedness does alignment remove?
