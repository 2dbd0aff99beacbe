"""
Wide data and Dask
==================

**What if I have ten thousand columns, or more rows than fit in memory?**

PNS takes one step for each dimension, so wide data sound hopeless. But :math:`n` points span at
most :math:`n` dimensions, however many columns they have, and the fit works inside that span. Tall
data are handled another way: each step needs only sums over rows, which can be taken one chunk at a
time. The second half of this tutorial needs ``geomstats-pns[dask]``.
"""

import dask.array as da
import matplotlib.pyplot as plt
import numpy as np

from geomstats_pns import PNS

rng = np.random.default_rng(0)

# %%
# Wide: 10,000 columns
# --------------------
# We make 150 noisy pictures of stripes, each of 100 by 100 pixels, that differ in the stripes'
# phase. Scaled to unit length, a picture is a point on :math:`S^{9999}`.

y, x = np.mgrid[:100, :100].reshape(2, -1)
phase = rng.uniform(0, 5, (150, 1))
pictures = 1 + np.cos(2 * np.pi * (2 * x + y) / 100 - phase) + rng.normal(0, 0.5, (150, 10_000))
pictures /= np.linalg.norm(pictures, axis=1, keepdims=True)

wide = PNS(n_components=1).fit(pictures[:100])
print(wide.levels_["status"].value_counts())
print("Shape of the stored basis:", tuple(wide.basis_.shape))

new, new_phase = pictures[100:], phase[100:, 0]
scores = wide.transform(new)
rebuilt = wide.inverse_transform(scores)
print(f"Correlation with the hidden phase: {abs(np.corrcoef(scores[:, 0], new_phase)[0, 1]):.4f}")

_, axes = plt.subplots(2, 4, figsize=(8, 4), subplot_kw={"xticks": [], "yticks": []})
for ax, picture in zip(axes.flat, [*new[:4], *rebuilt[:4]], strict=True):
    ax.imshow(picture.reshape(100, 100), cmap="gray", vmin=-0.003, vmax=0.018)
plt.show()

# %%
# The fit saw 100 pictures, so it stores 100 directions and not 10,000. The top row shows four of
# the other 50. A single score tracks their phase, and gives the stripes back with much less noise
# (bottom row).
#
# If rows and columns both run into the thousands, the span is large too. PNS then takes the upper
# levels from one PCA, as great spheres, and optimises only the last few dozen. ``pca_dim`` sets
# that number. SciPy sparse matrices work as they are.
#
# Tall: a Dask array
# ------------------
# A Dask array is a recipe for chunks of rows, which are made or read when needed. This one is small
# enough to check against a fit in memory. Yours might come from ``da.from_zarr``.

lazy_rng = da.random.default_rng(0)
lazy_phase = lazy_rng.uniform(0, 5, (200_000, 1), chunks=(50_000, 1))
noise = lazy_rng.normal(0, 0.1, (200_000, 6), chunks=(50_000, 6))
waves = 1 + da.cos(np.linspace(0, 2 * np.pi, 6, endpoint=False) - lazy_phase) + noise
waves /= da.linalg.norm(waves, axis=1, keepdims=True)

tall = PNS(n_components=2).fit(waves)
lazy_scores = tall.transform(waves)
print(lazy_scores)

# %%
# ``fit`` runs at once and uses every row. ``transform`` returns another Dask array, so nothing is
# computed until you ask. We ask for a histogram, which never needs all the scores at one time.

edges = [np.linspace(-1.8, 1.8, 121), np.linspace(-0.2, 0.2, 41)]
density = da.histogramdd(lazy_scores, bins=edges)[0].compute()

_, ax = plt.subplots(figsize=(9, 3), layout="constrained")
ax.pcolormesh(*edges, density.T, cmap="Greys")
ax.set(xlabel="First score: along the circle", ylabel="Second score: off it")
plt.show()

# %%
# The 200,000 rows form a straight, even band about the fitted circle, as they should: the phase is
# uniform and the noise is the same everywhere. A bend in the band would be structure that the first
# component had missed.
#
# Chunking is no approximation. The scores match those of a fit in memory.

in_memory = PNS(n_components=2).fit_transform(waves.compute())
difference = np.abs(lazy_scores.compute() - in_memory).max()
print(f"Largest difference: {difference:.0e}")

# %%
# This ran on Dask's local threads. Start a ``dask.distributed.Client`` first, and the same code
# runs on its workers. For data that do fit in memory, a plain array is faster.

# %%
# Exercises
# ---------
# 1. Fit `TangentPCA` to the same 100 pictures. How many components does it need to rebuild the new
#    ones as well as PNS does with one? Compare their ``score``.
# 2. Fit the tall model on the first 2,000 rows only, and compare its ``radii_`` with those from all
#    200,000. When would such a sample be enough?
