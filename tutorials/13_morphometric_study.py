"""
A morphometric study
====================

**Do two drugs change the shape of cancer cells?**

This tutorial goes through a whole study. It checks the specimens and describes how they vary. It
then asks which groups differ, whether they differ in spread, and what part size plays. Last, it
shows what changes when rows are not independent.

geomstats ships the outlines of 650 bone cancer cells from mice. We take those of the line dlm8.
They were left untreated, or given one of two drugs that disturb the skeleton of a cell:
cytochalasin D (``cytd``) or jasplakinolide (``jasp``).
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from geomstats.datasets.utils import load_cells, load_optical_nerves
from geomstats.geometry.pre_shape import PreShapeSpace

import geomstats_pns as gp
from geomstats_pns import plotting

outlines, lines, treatments = load_cells()
cells = pd.DataFrame({"line": lines, "treatment": treatments})
cells = cells.query("line == 'dlm8'")
print(cells["treatment"].value_counts())

# %%
# Landmarks
# ---------
# A cell has no nose or jaw to mark. So we start at its most pointed end, and put 12 landmarks at
# even steps round its outline.


def landmarks_of(outline: np.ndarray) -> np.ndarray:
    outline = np.asarray(outline, dtype=float)
    centred = outline - outline.mean(axis=0)
    lengthwise = centred @ np.linalg.svd(centred, full_matrices=False).Vh[0]
    start = np.argmax(lengthwise * np.sum(lengthwise**3))
    loop = np.vstack([outline[start:], outline[: start + 1]])
    walked = np.r_[0, np.linalg.norm(np.diff(loop, axis=0), axis=1).cumsum()]
    steps = np.linspace(0, walked[-1], 12, endpoint=False)
    return np.column_stack([np.interp(steps, walked, column) for column in loop.T])


X = np.array([landmarks_of(outlines[number]) for number in cells.index])
space = PreShapeSpace(k_landmarks=12, ambient_dim=2)

# %%
# Outliers
# --------
# One mistake in the landmarks can take over a whole analysis, so we look for odd specimens first.
# `OutlierDetector` gives each a score for how ordinary it is. Here are the three most ordinary
# cells, and the three least.

detector = gp.OutlierDetector(space).fit(X)
print(detector.summary())
order = np.argsort(-np.asarray(detector.score_samples(X)))

_, axes = plt.subplots(1, 6, figsize=(10, 2.2), layout="constrained")
for ax, row in zip(axes, [*order[:3], *order[-3:]], strict=True):
    ax.plot(*np.asarray(outlines[cells.index[row]]).T, color="0.6")
    ax.plot(*X[row].T, "o", color="C3", markersize=4)
    ax.set(title=f"Row {row}", xticks=[], yticks=[])
    ax.axis("equal")
plt.show()

# %%
# One of 258 is flagged, which is no more than chance would give. The least ordinary are real cells,
# thin or with long arms, and we keep them.
#
# Modes, and how sure they are
# ----------------------------
# PNS finds the main ways in which the shapes vary. `bootstrap` fits it again to samples drawn from
# our cells, to see how much of the result is chance. For a paper, take 1,000 resamples or more.

model = gp.PNS(space, n_components=3)
resampled = gp.bootstrap(model, X, n_resamples=200)
print(resampled)
resampled.plot(edges="outline")
plt.show()

# %%
# Each red line is the path of one landmark, and its band shows how far off that path may be. The
# first mode turns a round cell into a thin one, and accounts for about a third of the variance. The
# next two have similar shares and mix from sample to sample, so we read nothing into them.
#
# Do the groups differ?
# ---------------------
# `anova` asks how much of the variance the treatment explains, and whether chance could do as much.
# `pairwise` then says which groups differ. Judge the pairs by their adjusted p-values, which allow
# for making three tests.

plain = gp.anova(X, "treatment", cells, space)
pairs = plain.pairwise("treatment")
print(plain, pairs, sep="\n\n")

# %%
# All three differ. Groups can also differ in how varied they are, which is called *disparity*.

disparity = plain.disparity("treatment")
print(disparity)

# %%
# Cells that were given ``cytd`` vary over three times as much as untreated ones. That does not
# spoil the tests of the means, which allow each group its own spread.
#
# Is it only size?
# ----------------
# Shape often changes with size, which is called *allometry*. The treated cells cover much more of
# the dish, so that could be all that we have seen. With both terms in the formula, each is credited
# with what it adds to the other. Their order does not matter.

cells["size"] = np.asarray(gp.centroid_size(X))
print(cells.groupby("treatment")["size"].median().round())

allometry = gp.anova(X, "log(size) + treatment", cells, space)
at_one_size = allometry.pairwise("treatment")
print(allometry, at_one_size, sep="\n\n")
allometry.plot_term("log(size)", edges="outline")
plt.show()

# %%
# Within a treatment, small cells are round and large ones are drawn out. Beyond size, the treatment
# explains 2% of the variance, where alone it explained 10%. At one size the two drugs still differ,
# but we can no longer tell either from the control. This does not clear the drugs, which may well
# be what made the cells large.
#
# `adjusted` gives the shape that each cell would have at the usual size. Any other method can take
# these shapes.

adjusted = allometry.adjusted("log(size)")

_, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained", sharex=True, sharey=True)
components = gp.TangentPCA(space, n_components=2).fit(X)
for ax, title, shapes in zip(axes, ["As measured", "At one size"], [X, adjusted], strict=True):
    plotting.plot_scores(components, shapes, labels=cells["treatment"], ax=ax).set_title(title)
plt.show()

# %%
# The groups move onto one another, and the wider spread of ``cytd`` remains.
#
# When rows belong together
# -------------------------
# Every test so far took the cells to be independent. Cells from one dish are not quite that. These
# data do not say which dish each came from, and that caution belongs in the report.
#
# Where you know, pass it as ``groups``. Here are the optic nerve heads of 11 monkeys, each with
# glaucoma in one eye. The two eyes of a monkey are compared with each other, and the evidence is
# counted in monkeys.

nerves, glaucoma, monkey = load_optical_nerves()
eyes = {"glaucoma": glaucoma, "monkey": monkey}
paired = gp.anova(nerves, "glaucoma", eyes, PreShapeSpace(5, 3), groups="monkey")
print(paired)

# %%
# Eleven monkeys show no more change of shape than chance could give. The same ``groups`` serves for
# dishes within treatments, and for specimens that were digitised twice. The guide's page on
# testing groups lists the designs.

# %%
# Exercises
# ---------
# 1. Spoil ten cells with ``X[:10, 3] = -999``, a common code for a missing landmark. Does the
#    detector find them? What share does the first mode have now, with and without ``robust=True``?
# 2. Copy every cell five times, as if it had been digitised again, and test the pairs at one size.
#    What do you find now? Which ``groups`` puts that right?
