"""
Patches of images and time series
=================================

**How do I tell a model that neighbouring pixels belong together?**

Shuffle the columns of a table, and PCA or a random forest gives an equally good fit. For an image
or a recording, that throws away something you know. A simple way to use it is to sum over
*patches*, small boxes of adjacent pixels or time steps. Within a patch the signal adds up, while
independent noise partly cancels.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier

from geomstats_pns import plotting
from geomstats_pns.patches import PatchObliqueRandomForestClassifier, PatchProjection

RED, BLUE = "#d1352b", "#1f6fb5"
rng = np.random.default_rng(0)

# %%
# Patch sums as features
# ----------------------
# :class:`~geomstats_pns.patches.PatchProjection` draws random boxes and returns the sum over each.
# It is an ordinary transformer, so it can go before PNS or a classifier in a pipeline.

# sphinx_gallery_thumbnail_number = 3
digits = load_digits()
projection = PatchProjection(6, min_patch_dims=2, max_patch_dims=4).fit(digits.images)
sums = projection.transform(digits.images)

_, axes = plt.subplots(2, 6, figsize=(10, 3.9), layout="constrained")
plotting.plot_patches(projection, axes=axes[0])
masks = projection.components_.toarray().reshape(6, 8, 8)
for ax, mask, total in zip(axes[1], masks, sums[3], strict=True):
    ax.imshow(digits.images[3], cmap="Greys")
    ax.imshow(np.ma.masked_equal(mask, 0), cmap="Reds", vmin=0, vmax=1.4, alpha=0.5)
    ax.set(xticks=[], yticks=[], xlabel=f"Sum {total:.0f}")
plt.show()

# %%
# The top row shows six patches, and the bottom row lays them over one digit. Each feature is the
# amount of ink in its box.
#
# A faint bump in a time series
# -----------------------------
# Half of these recordings have a low bump somewhere near step 120. At any single step it is only
# 0.7 times as high as the noise.
#
# An ordinary tree asks about one step at a time. The trees of a
# :class:`~geomstats_pns.patches.PatchObliqueRandomForestClassifier` ask about the sum over a patch.
# We train both kinds of forest on 100 recordings, and test them on 1,000 more.

steps = np.arange(200)
has_bump = np.arange(1100) % 2
bumps = 0.7 * (np.abs(steps - rng.integers(110, 131, (1100, 1))) <= 15) * has_bump[:, None]
series = bumps + rng.normal(size=bumps.shape)

plain = RandomForestClassifier(random_state=0).fit(series[:100], has_bump[:100])
patchy = PatchObliqueRandomForestClassifier(max_patch_dims=40).fit(series[:100], has_bump[:100])
accuracy = {
    "Single steps": plain.score(series[100:], has_bump[100:]),
    "Patches": patchy.score(series[100:], has_bump[100:]),
}

_, (top, bottom) = plt.subplots(2, 1, figsize=(8, 4.8), sharex=True, layout="constrained")
top.plot(series[1], color="0.6", linewidth=0.8, label="One recording")
top.plot(bumps[1], color="black", label="Its bump")
top.legend(frameon=False, ncols=2, loc="upper left")
top.set(ylabel="Signal", ylim=(-3.5, 4.5))
for name, forest, color in zip(accuracy, [plain, patchy], [BLUE, RED], strict=True):
    label = f"{name}: {accuracy[name]:.0%} correct"
    bottom.plot(np.asarray(forest.feature_importances_), color=color, label=label)
bottom.set(xlabel="Step", ylabel="Importance")
bottom.legend(frameon=False)
plt.show()

# %%
# The bump is hard to see in one recording (top). The lower panel shows how much each forest leans
# on each step. Both look in the right place, but the plain forest trusts a few lucky steps, while
# the patch forest spreads its weight over the whole bump. It makes less than half as many mistakes.
#
# The same in two dimensions
# --------------------------
# Half of these images hide a faint square. Pass them in their own shape, and the patches become
# rectangles.

has_square = np.arange(1200) % 2
square = np.zeros((24, 24))
square[5:12, 12:19] = 0.5
images = has_square[:, None, None] * square + rng.normal(size=(1200, 24, 24))
pixels = images.reshape(1200, -1)

plain = RandomForestClassifier(random_state=0).fit(pixels[:100], has_square[:100])
patchy = PatchObliqueRandomForestClassifier(max_patch_dims=8).fit(images[:100], has_square[:100])
image_accuracy = {
    "Single pixels": plain.score(pixels[100:], has_square[100:]),
    "Patches": patchy.score(images[100:], has_square[100:]),
}

_, axes = plt.subplots(1, 3, figsize=(10, 3.6), layout="constrained")
axes[0].imshow(images[1], cmap="Greys")
axes[0].set_title("One image with a square")
for ax, name, forest in zip(axes[1:], image_accuracy, [plain, patchy], strict=True):
    ax.imshow(np.asarray(forest.feature_importances_).reshape(24, 24), cmap="Reds")
    ax.set_title(f"{name}: {image_accuracy[name]:.0%} correct")
for ax in axes:
    ax.add_patch(plt.Rectangle((11.5, 4.5), 7, 7, fill=False, color=BLUE, linewidth=1.5))
    ax.set(xticks=[], yticks=[])
plt.show()

# %%
# The blue frame marks the square, and darker red means that a forest leans more on that pixel. The
# plain forest picks out scattered pixels, many of them by chance. The patch forest finds the
# region.
#
# Patches help when the signal is spread over neighbours, as it is here by design. Set
# ``max_patch_dims`` near the size of what you are looking for.
