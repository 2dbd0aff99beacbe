"""
Denoising, outliers and sampling
================================

**What can I do with a fitted model, besides plotting its scores?**

A model with few components splits each point in two: a position on the fitted sphere, and a
leftover. Keep the position, and you have removed noise. Measure the leftover, and you can spot
outliers. Draw new positions at random, and you have new data.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from geomstats_pns import PNS, TangentPCA

# sphinx_gallery_thumbnail_number = 3
RED, BLUE, GREY = "#d1352b", "#1f6fb5", "#3d4654"
rng = np.random.default_rng(0)

# %%
# Denoising
# ---------
# Each row is a wave of 50 samples on a constant background, scaled to unit length. Only its phase
# varies, which moves it round a small circle of :math:`S^{49}`. The model sees noisy rows only.

time = np.linspace(0, 2 * np.pi, 50, endpoint=False)
clean = 1 + np.cos(time - rng.normal(np.pi, 1, (700, 1)))
noisy = clean + rng.normal(0, 0.2, clean.shape)
clean, noisy = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (clean, noisy))
train, test, truth = noisy[:500], noisy[500:], clean[500:]

model = PNS(n_components=1).fit(train)
denoised = model.inverse_transform(model.transform(test))

before, after = (np.sqrt(np.mean((rows - truth) ** 2)) for rows in (test, denoised))
print(f"Denoising divides the RMS error by {before / after:.1f}.")

wave = pd.DataFrame({"Noisy": test[0], "Truth": truth[0], "Denoised": denoised[0]})
wave.plot(style=[".", ":", "-"], color=[GREY, GREY, RED], xlabel="Sample")
plt.show()

# %%
# This row was not in the fit, and the red curve still follows the truth. The noise spreads over
# all 49 directions of the sphere and the model keeps one, so at best the error shrinks by
# :math:`\sqrt{49} = 7`. We get more than 5, since the circle itself is estimated from noisy rows.
#
# Outliers
# --------
# Now we add ten waves that are too weak, with 30% of the usual height. The obvious screen is the
# distance from the mean. The better one is ``reconstruction_error``, the distance from the circle.
# For each we flag what exceeds the 99th percentile of the training rows.

weak = 1 + 0.3 * np.cos(time - rng.normal(np.pi, 1, (10, 1))) + rng.normal(0, 0.2, (10, 50))
weak /= np.linalg.norm(weak, axis=1, keepdims=True)

tangent = TangentPCA(n_components=2).fit(train)
mean = np.asarray(tangent.base_point_)
screens = {
    "Distance from the mean": lambda rows: np.arccos(rows @ mean),
    "Reconstruction error": model.reconstruction_error,
}

_, (plane, *axes) = plt.subplots(1, 3, figsize=(11, 3.6), layout="constrained")
plane.scatter(*tangent.transform(test).T, color="0.6", s=10, label="Ordinary")
plane.scatter(*tangent.transform(weak).T, color=RED, marker="x", label="Weak")
plane.plot(0, 0, "*", color=BLUE, markersize=14, label="Fréchet mean")
plane.set(aspect="equal", xticks=[], yticks=[], title="Seen from above")
plane.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False, fontsize="small")
caught = {}
for ax, (name, screen) in zip(axes, screens.items(), strict=True):
    limit = np.quantile(screen(train), 0.99)
    caught[name] = int((screen(weak) > limit).sum())
    ax.hist([screen(test), screen(weak)], bins=30, stacked=True, color=["0.7", RED])
    ax.axvline(limit, color="black", linestyle="--")
    ax.set(xlabel=f"{name} (rad)", ylabel="Rows", title=f"{caught[name]} of 10 caught")
plt.show()

# %%
# The weak waves lie *inside* the ring, no farther from the mean than ordinary ones, so the first
# screen catches none. They are far from the circle, and the second catches all ten: every red bar
# is to the right of the dashed limit. PNS is a least-squares fit, so outliers among the training
# rows would pull it. Fit on rows that you trust, or drop the flagged ones and fit again.
#
# Sampling
# --------
# ``sample`` draws independent Gaussian scores with the fitted variances, and maps them back to the
# sphere. We ask both models for 200 new waves.

samples = {
    "Data": test,
    "Drawn from PNS": np.asarray(model.sample(200, random_state=0)),
    "Drawn from tangent PCA": np.asarray(tangent.sample(200, random_state=0)),
}

_, axes = plt.subplots(1, 3, figsize=(10, 3), sharey=True, layout="constrained")
for (name, rows), ax in zip(samples.items(), axes, strict=True):
    pd.DataFrame(rows[:20].T).plot(title=name, color=GREY, linewidth=0.6, legend=False, ax=ax)
plt.show()

# %%
# Here are twenty waves of each. Those of PNS stay on the circle, so each is a clean wave of the
# right height. Tangent PCA draws a Gaussian blob that fills the circle and spills out of it, so its
# waves come in heights that the data never had. Both models draw from one bell curve per score, so
# neither would reproduce separate clusters.

# %%
# Exercises
# ---------
# 1. Denoise with 2, 5 and 20 components. Why does the error against the truth grow, while the error
#    against the noisy rows shrinks?
# 2. Draw the phases from two tight clusters, half a turn apart. Fit and sample again, and compare
#    histograms of the first score. Where does ``sample`` put waves that the data never had?
