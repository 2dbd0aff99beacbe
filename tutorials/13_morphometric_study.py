"""
A morphometric study
====================

**Does a drug change the shape of cancer cells?**

This tutorial goes through a whole study. It checks the specimens, describes how they vary, tests
two groups, asks what part size plays, and tries a classifier.

geomstats ships the outlines of 650 bone cancer cells from mice. We take those of the line dlm8 that
were left untreated, or given cytochalasin D, a drug that disturbs the skeleton of a cell.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from geomstats.datasets.utils import load_cells
from geomstats.geometry.pre_shape import PreShapeSpace
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import geomstats_pns as gp
from geomstats_pns import plotting

outlines, lines, treatments = load_cells()
cells = pd.DataFrame({"line": lines, "treatment": treatments})
cells = cells.query("line == 'dlm8' and treatment != 'jasp'")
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
# None is flagged. The least ordinary are real cells, thin or with long arms, and we keep them.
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
# The treated cells are fewer and more varied, which can fool the default test. James's statistic
# allows for that.

test = gp.two_sample_test(X, cells["treatment"], space, statistic="james", n_resamples=999)
print(test)
plotting.plot_scores(model.fit(X), X, labels=cells["treatment"])
plt.show()

# %%
# They do. Many untreated cells are round, and form a tight clump. Few treated cells are.
#
# Is it only size?
# ----------------
# Shape often changes with size, which is called *allometry*. The treated cells cover much more of
# the dish, so that could be all that we have seen. `anova` first gives size the credit for what it
# can explain, and then asks whether the treatment adds anything.

cells["size"] = np.asarray(gp.centroid_size(X))
print(cells.groupby("treatment")["size"].median().round())

allometry = gp.anova(X, "log(size) + treatment", cells, space, n_resamples=999)
print(allometry)
allometry.plot_term("log(size)", edges="outline")
plt.show()

# %%
# Small cells are round, and large ones are drawn out. Beyond that, we find no effect of the
# treatment. This does not clear the drug, which may well be what made the cells large. It says that
# the change of shape goes hand in hand with the change of size.
#
# A classifier
# ------------
# Can we tell from one cell whether it was treated? A linear classifier cannot use the first PNS
# score, whose two ends are the same place, so we take tangent PCA. It sits inside the pipeline, so
# that it too never sees the cells that it is tested on.

y = cells["treatment"].to_numpy()
by_shape = make_pipeline(gp.TangentPCA(space, n_components=8), LinearDiscriminantAnalysis())
accuracy = {
    "Always control": np.mean(y == "control"),
    "Shape": cross_val_score(by_shape, X, y).mean(),
    "Size": cross_val_score(LinearDiscriminantAnalysis(), np.log(cells[["size"]]), y).mean(),
}
print({name: f"{share:.0%}" for name, share in accuracy.items()})

# %%
# Shape does much better than a guess, but size alone does better still.
#
# One caution belongs in the report. Every test here takes the cells to be independent. Cells from
# one dish are not quite that, and the data do not say which dish each came from.

# %%
# Exercises
# ---------
# 1. Spoil ten cells with ``X[:10, 3] = -999``, a common code for a missing landmark. Does the
#    detector find them? What share does the first mode have now, with and without ``robust=True``?
# 2. Take the cells of both lines that were given ``jasp``, and compare the two lines. Does their
#    difference in shape remain once size is allowed for?
