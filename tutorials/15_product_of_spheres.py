"""
A product of spheres
====================

**How do 21 bones move together?**

Some objects are best described by many directions at once: the bones of a skeleton, or the spokes
that reach from the middle of an organ to its surface. Each direction lies on a sphere of its own,
and one specimen is a point on the *product* of those spheres.

`CompositePNS` works in two steps. First PNS unrolls each sphere into two scores. Then PCA finds how
all those scores vary together. We try it on geomstats' 52 hands.
"""

import matplotlib.pyplot as plt
import numpy as np
from geomstats.datasets.utils import load_hands
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.nfold_manifold import NFoldManifold
from scipy.spatial.transform import Rotation

from geomstats_pns import PCA, PNS, CompositePNS, compare, plotting

# sphinx_gallery_thumbnail_number = 2
hands, labels, bones = (np.asarray(array) for array in load_hands())
poses = np.where(labels == 0, "Grab", "Expand")


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


# %%
# From joints to directions
# -------------------------
# We care how the fingers bend, and not how the hand was held. So we first turn each hand to the
# axes of its own palm. A bone then runs from one joint to the next.

along = unit(hands[:, 10] - hands[:, 0])
outward = unit(np.cross(hands[:, 6] - hands[:, 18], along))
joints = hands @ np.stack([np.cross(along, outward), along, outward], axis=-1)

vectors = joints[:, bones[:, 1]] - joints[:, bones[:, 0]]
directions, lengths = unit(vectors), np.linalg.norm(vectors, axis=-1).mean(axis=0)
print(directions.shape)

# %%
# One sphere at a time
# --------------------
# Here are the three bones of the index finger, each with its own PNS. The farther out a bone is,
# the more of its circle it travels.

_, axes = plt.subplots(1, 3, figsize=(10, 4.2), layout="constrained")
for ax, bone, name in zip(axes, [6, 7, 8], ["Base", "Middle", "Tip"], strict=True):
    points = directions[:, bone]
    plotting.plot_sphere(PNS().fit(points), points, labels=poses, ax=ax).set_title(name)
plt.show()

# %%
# All together
# ------------
# ``NFoldManifold`` is geomstats' name for a product of equal spaces.

space = NFoldManifold(Hypersphere(2), n_copies=21)
model = CompositePNS(space, n_components=3).fit(directions)
print(model.summary())

# %%
# One number accounts for most of the movement of 21 bones. To see what it means, we walk along the
# first score, turn the scores back into directions, and join the bones end to end.


def build_hand(vectors: np.ndarray) -> np.ndarray:
    joints = np.zeros((22, 3))
    for (start, end), vector in zip(bones, vectors, strict=True):
        joints[end] = joints[start] + vector
    return joints


first = np.asarray(model.transform(directions))[:, 0]
steps = np.linspace(first.min(), first.max(), 5)
walked = np.asarray(model.inverse_transform(steps[:, None] * [1, 0, 0]))

_, axes = plt.subplots(1, 5, figsize=(10, 3), sharex=True, sharey=True, layout="constrained")
for ax, each, step in zip(axes, walked, steps, strict=True):
    x, y, z = build_hand(each * lengths[:, None])[bones].T
    ax.plot(0.8 * z + 0.6 * x, y, ".-", color="C0")
    ax.set(title=f"Score {step:.1f}", aspect="equal", xticks=[], yticks=[])
plt.show()

# %%
# The hand closes into a fist. `plot_composite_mode` draws such a walk on the
# spheres themselves, for any product.
#
# Bones keep their length
# -----------------------
# Why not run plain PCA on the 63 numbers? It would move each direction along a straight line,
# through the inside of its sphere. Halfway through a bend, the bone would shrink.

rows = directions.reshape(52, -1)
flat = PCA(n_components=1).fit(rows)
by_pca = np.asarray(flat.inverse_transform(flat.transform(rows))).reshape(directions.shape)

shortest = {
    name: np.linalg.norm(result, axis=-1).min()
    for name, result in {"PCA": by_pca, "Composite PNS": walked}.items()
}
print({name: f"{share:.0%} of its length" for name, share in shortest.items()})

# %%
# Does it reconstruct better?
# ---------------------------
# A good picture is not yet a good fit. `compare` tries each method on hands that it has not seen.
# It gives plain PCA a fair chance, by scaling its directions back to unit length.

columns = ["method", "test_error"]
grabbing = compare(directions, space, n_components=1)
print(grabbing.table[columns])

# %%
# On these hands it does not: plain PCA has the least error. The first picture hints at why. A
# finger is a hinge, so its bones swing close to great circles, with little bend for PNS to find.
# Most hands are also either open or closed, so the short cut between the two costs little.
#
# A twist is another matter. Turn one hand about its long axis, and each bone sweeps out a cone.

turns = Rotation.from_rotvec(np.linspace(-2, 2, 50)[:, None] * [0, 1, 0])
noise = np.random.default_rng(0).normal(0, 0.02, (50, 21, 3))
twisting = compare(unit(directions[0] @ turns.as_matrix() + noise), space, n_components=1)
print(twisting.table[columns])

# %%
# Now each direction runs along a small circle, and only composite PNS can follow them all with one
# score.

# %%
# Exercises
# ---------
# 1. A long bone moves its joint farther than a short one does. Pass ``block_weights=lengths``, so
#    that errors become distances. Does the first component still close the hand? What is its share?
# 2. Make the twist ten times smaller. How much of the lead of composite PNS is left, and why?
