"""
Denoising, outliers and sampling
================================

**What can I do with a fitted model, besides plotting its scores?**

A model with few components splits each point in two: a position on the fitted sphere, and a
leftover. Keep the position, and you have removed noise. Draw new positions at random, and you have
new data. But first make sure that a few bad rows have not taken the model over.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from geomstats_pns import PNS, OutlierDetector, OutlierWarning, TangentPCA

# sphinx_gallery_thumbnail_number = 3
RED, GREY = "#d1352b", "#3d4654"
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
# In our second set of waves the phase varies only a little. In eight of them the recorder failed
# for one sample, and wrote -999. The fit warns of them; we catch the warning to print it.

waves = 1 + np.cos(time - rng.normal(np.pi, 0.15, (200, 1))) + rng.normal(0, 0.02, (200, 50))
broken = np.arange(10, 200, 25)
waves[broken, 20] = -999
waves /= np.linalg.norm(waves, axis=1, keepdims=True)

with warnings.catch_warnings(record=True, action="always", category=OutlierWarning) as caught:
    plain = PNS(n_components=1).fit(waves)
print(caught[0].message)
robust = PNS(n_components=1, robust=True).fit(waves)

_, axes = plt.subplots(1, 2, figsize=(9, 3.4), sharey=True, layout="constrained")
errors = {"Plain fit": plain.reconstruction_error(waves)}
errors["Robust fit"] = robust.reconstruction_error(waves)
for ax, (name, error) in zip(axes, errors.items(), strict=True):
    ax.semilogy(error, ".", color="0.6")
    ax.semilogy(broken, error[broken], "x", color=RED)
    ax.set(title=name, xlabel="Row")
axes[0].set_ylabel("Reconstruction error (rad)")
plt.show()

# %%
# The red crosses are the broken rows. In the plain fit they have the *smallest* errors, since least
# squares has bent the circle to pass through them. So a reconstruction error is no check for
# outliers. The robust fit first looks for the rows that lie close together, and leaves out those
# far from them. Its circle follows the good waves.
#
# `OutlierDetector` makes the same search, and then draws a tighter limit, which about one ordinary
# row in a hundred passes by chance. It also catches a subtler fault: three waves that are too weak.

weak = [30, 90, 150]
waves[weak] = 1 + 0.8 * np.cos(time - np.pi) + rng.normal(0, 0.02, (3, 50))
waves /= np.linalg.norm(waves, axis=1, keepdims=True)

detector = OutlierDetector(alpha=0.01).fit(waves)
detector.plot()
plt.show()

# %%
# The broken rows are far above the limit, and the three weak waves lie between. ``predict`` applies
# the same limit to new rows.
#
# Sampling
# --------
# ``sample`` draws independent Gaussian scores with the fitted variances, and maps them back to the
# sphere. We ask both models for 200 new waves.

tangent = TangentPCA(n_components=2).fit(train)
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
