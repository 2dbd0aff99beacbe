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
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier

from geomstats_pns import plotting
from geomstats_pns.patches import PatchObliqueRandomForestClassifier, PatchProjection

rng = np.random.default_rng(0)

# %%
# Patch sums as features
# ----------------------
# `PatchProjection` draws random boxes and returns the sum over each.
# It is an ordinary transformer, so it can go before PNS or a classifier in a pipeline.

# sphinx_gallery_thumbnail_number = 3
digits = load_digits()
projection = PatchProjection(6, min_patch_dims=2, max_patch_dims=4).fit(digits.images)
sums = projection.transform(digits.images)
print("The six features of one digit:", sums[3])

plotting.plot_patches(projection)
plt.show()

# %%
# These are the six patches, on the 8 by 8 grid of a digit. Each feature is the amount of ink in its
# box.
#
# A faint bump in a time series
# -----------------------------
# Half of these recordings have a low bump somewhere near step 120. At any single step it is only
# 0.7 times as high as the noise.
#
# An ordinary tree asks about one step at a time. The trees of a
# `PatchObliqueRandomForestClassifier` ask about the sum over a patch.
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
print(pd.Series(accuracy, name="Accuracy").round(2).to_frame())

recording = pd.DataFrame({"One recording": series[1], "Its bump": bumps[1]})
importances = pd.DataFrame(
    {"Single steps": plain.feature_importances_, "Patches": np.asarray(patchy.feature_importances_)}
)

_, (top, bottom) = plt.subplots(2, 1, figsize=(8, 4.8), sharex=True, layout="constrained")
recording.plot(ylabel="Signal", color=["0.7", "black"], ax=top)
importances.plot(xlabel="Step", ylabel="Importance", ax=bottom)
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
print(pd.Series(image_accuracy, name="Accuracy").round(2).to_frame())

pictures = {
    "The hidden square": square,
    "One image that has it": images[1],
    "Single pixels": plain.feature_importances_.reshape(24, 24),
    "Patches": np.asarray(patchy.importance_map_),
}
_, axes = plt.subplots(1, 4, figsize=(10, 2.8), layout="constrained")
for ax, (title, picture) in zip(axes, pictures.items(), strict=True):
    ax.imshow(picture, cmap="Greys")
    ax.set(title=title, xticks=[], yticks=[])
plt.show()

# %%
# In the two panels on the right, a darker pixel is one that the forest leans on more. The plain
# forest picks out scattered pixels, many of them by chance. The patch forest finds the region.
#
# Patches help when the signal is spread over neighbours, as it is here by design. Set
# ``max_patch_dims`` near the size of what you are looking for.

# %%
# Exercises
# ---------
# 1. Shuffle the 200 time steps, in the same way for every recording, and train both forests again.
#    Which one suffers, and why?
# 2. Try ``max_patch_dims`` of 2, 10, 40 and 200 on the recordings, and plot the accuracy against
#    it. The bump is 31 steps wide: where is the best value?
