"""
One analysis on three spaces
============================

**Does the same recipe work for directions, rotations and covariance matrices?**

A mean needs only a distance: it is the point that is closest to all the data. Tangent PCA needs a
flat map round that mean, and a test of two groups can work on the same map. geomstats supplies a
distance and such maps for many spaces. So we can write an analysis once, and change only the space.

We take the 52 hands that geomstats ships, and measure three things on each.
"""

import textwrap

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from geomstats.datasets.utils import load_hands
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.spd_matrices import SPDMatrices
from geomstats.geometry.special_orthogonal import SpecialOrthogonal

from geomstats_pns import PNS, FrechetMean, TangentPCA, plotting, two_sample_test

hands, labels, _ = (np.asarray(array) for array in load_hands())
poses = np.where(labels == 0, "Grab", "Expand")


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


# %%
# Three measurements
# ------------------
# **How is the palm turned?** The wrist and the knuckles give it three axes: across, along and out
# of the palm. Together they form a rotation matrix.

along = unit(hands[:, 10] - hands[:, 0])  # from the wrist to the middle knuckle
outward = unit(np.cross(hands[:, 6] - hands[:, 18], along))
palms = np.stack([np.cross(along, outward), along, outward], axis=-1)

# %%
# **Where does the tip of the index finger point?** Seen from the palm, that is a unit vector.

joints = hands @ palms
tips = unit(joints[:, 9] - joints[:, 8])

# %%
# **How are the joints spread?** Their covariance matrix is long and flat for an open hand, and
# rounder for a fist. It is symmetric and positive definite, or SPD.

spreads = np.array([np.cov(hand.T) for hand in 100 * joints])

# %%
# The same three steps
# --------------------
# For each, we find the mean, draw the two main components, and test whether grabbing hands differ
# from expanding ones.

measurements = {
    "Fingertip": (Hypersphere(2), tips),
    "Palm": (SpecialOrthogonal(3), palms),
    "Spread": (SPDMatrices(3), spreads),
}
means, findings = {}, {}

_, axes = plt.subplots(1, 3, figsize=(11, 3.8), layout="constrained")
for ax, (name, (space, points)) in zip(axes, measurements.items(), strict=True):
    means[name] = np.asarray(FrechetMean(space).fit(points).estimate_)
    model = TangentPCA(space, n_components=2).fit(points)
    test = two_sample_test(points, poses, space)

    findings[name] = {"first share": float(model.explained_variance_ratio_[0]), "p": test.pvalue}
    plotting.plot_scores(model, points, labels=poses, ax=ax).set_title(name)
plt.show()
print(pd.DataFrame(findings).T.round(4))

# %%
# The gesture shows in the fingertip and in the spread of the joints: no resample parts the groups
# as well as the true data do. The palms overlap, and their small difference could be chance.
#
# Why not just average the numbers?
# ---------------------------------
# The plain average of points on a curved space is not like those points. Unit vectors average to a
# shorter vector, and rotations to a matrix that also shrinks things. Covariance matrices average to
# one that is swollen, as its determinant shows.


def size(point: np.ndarray) -> float:
    return np.linalg.norm(point) if point.ndim == 1 else np.linalg.det(point)


sizes = pd.DataFrame(index=["Plain average", "Fréchet mean", "Median hand"])
for name, (_, points) in measurements.items():
    typical = np.median([size(point) for point in points])
    sizes[name] = [size(points.mean(axis=0)), size(means[name]), typical]
print(sizes.round(2))

# %%
# The first column holds lengths, and the others determinants. In all three, the Fréchet mean is
# like a real hand.
#
# Where PNS comes in
# ------------------
# `PNS` needs a sphere. Directions lie on one. So do rotations, since each is a unit quaternion. The
# fingertip swings along one circle as the hand closes:

pns = PNS(Hypersphere(2)).fit(tips)
plotting.plot_sphere(pns, tips, labels=poses)
plt.show()

# %%
# SPD matrices form no sphere, and the error says what to use.

try:
    PNS(SPDMatrices(3)).fit(spreads)
except TypeError as error:
    print(textwrap.fill(str(error), 95))

# %%
# Exercises
# ---------
# 1. Hold the camera at another angle: multiply ``palms`` from the left by one fixed rotation
#    matrix. Which of the mean, the shares and the p-value change?
# 2. geomstats' ``load_connectomes`` gives 86 correlation matrices of brain activity, then their
#    identifiers, and then a label for schizophrenia. Run the three steps on ``SPDMatrices(28)``. Do
#    the groups differ? Can you see that in the first two components?
