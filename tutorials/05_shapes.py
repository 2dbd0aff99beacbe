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

hands, labels, bones = (np.asarray(array) for array in load_hands())
poses = np.where(labels == 0, "Grab", "Expand")
# sphinx_gallery_thumbnail_number = 2
COLORS = {"Expand": "C0", "Grab": "C1"}

# %%
# From landmarks to shapes
# ------------------------
# :class:`~geomstats_pns.ShapeToSphere` does the centring, scaling and turning, which is known as
# Procrustes alignment.

aligned = ShapeToSphere().fit_transform(hands).reshape(hands.shape)

_, axes = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
for ax, specimens, title in zip(axes, [hands, aligned], ["As recorded", "Aligned"], strict=True):
    for hand, pose in zip(specimens, poses, strict=True):
        ax.plot(hand[bones.T, 0], hand[bones.T, 1], color=COLORS[pose], linewidth=0.6, alpha=0.5)
    ax.set(title=title, aspect="equal", adjustable="datalim")
    ax.set_axis_off()
axes[1].legend([plt.Line2D([], [], color=color) for color in COLORS.values()], COLORS)
plt.show()

# %%
# As recorded, the hands differ mostly in where they were held. Once aligned, the palms nearly
# coincide, and what varies is the bend of the fingers.
#
# The main change of shape
# ------------------------
# Given a ``PreShapeSpace``, PNS aligns the raw landmarks itself. Its ``inverse_transform`` returns
# landmarks too, so we can walk along the first component and draw the hand at each stop.

space = PreShapeSpace(k_landmarks=22, ambient_dim=3)
model = PNS(space, n_components=2).fit(hands)
scores = model.transform(hands)

stops = np.linspace(*np.percentile(scores[:, 0], [5, 95]), 5)
walk = model.inverse_transform(np.column_stack([stops, np.zeros(5)]))

figure = plt.figure(figsize=(10, 6.2), layout="constrained")
top, bottom = figure.subfigures(2, 1)
axes = top.subplots(
    2, 5, sharex=True, sharey="row", height_ratios=[2, 1], subplot_kw={"aspect": "equal"}
)
for column, hand, stop in zip(axes.T, walk, stops, strict=True):
    column[0].set_title(f"Score {stop:.1f}")
    for ax, up in zip(column, [1, 2], strict=True):
        ax.plot(hand[bones.T, 0], hand[bones.T, up], ".-", color="#3d4654", clip_on=False)
        ax.set_axis_off()
plotting.plot_scores(model, hands, labels=poses, ax=bottom.subplots())
plt.show()

# %%
# The top two rows show each stop from above and from the side. The first component runs between a
# flat, spread hand and one whose fingers curl towards the palm.
#
# Below, each dot is a recorded hand. The expanding hands are much alike. The grabbing ones spread
# out: some are still open, and the closed ones lie far along the component. That is a circle, so a
# hand that goes past one dashed seam comes back in at the other.
#
# The scores depend on shape alone. We can move, turn and enlarge the hands without changing them.

moved = 3 * hands @ Rotation.from_rotvec([1, 2, 0.5]).as_matrix() + [10, -4, 7]
print("Same scores after moving the hands:", np.allclose(model.transform(moved), scores))

# %%
# Does PNS beat tangent PCA here?
# -------------------------------
# The shares of variance and the held-out errors give two answers.

shares = {
    "PNS": float(model.explained_variance_ratio_[0]),
    "Tangent PCA": float(TangentPCA(space).fit(hands).explained_variance_ratio_[0]),
}
print({name: f"{share:.0%}" for name, share in shares.items()})
result = compare(hands, space, n_components=1, methods={"Tangent PCA": TangentPCA(), "PNS": PNS()})
print(result)

# %%
# The shares suggest a clear win, but on hands that it has not seen, PNS does about as well as
# tangent PCA. A finger does swing along an arc, yet 52 hands are few for fixing a curve in a shape
# space of 59 dimensions. Either method is a fair choice here. The
# :doc:`previous tutorial <04_pns_against_tangent_pca>` shows why the shares mislead.
