"""
NumPy, PyTorch and a PNS layer
==============================

**Does PNS give the same answer on PyTorch, and can I train through it?**

geomstats computes with NumPy or with PyTorch, and this package follows its choice. A fitted model
is only a matrix product and some arctangents, so it also has gradients and can be a layer of a
network. This tutorial needs ``geomstats-pns[torch]``.
"""

import json
import os
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch

from geomstats_pns import PNS, TangentPCA, to_torch

# %%
# One experiment, two backends
# ----------------------------
# geomstats reads ``GEOMSTATS_BACKEND`` once, on import, so a process has a single backend. In a
# shell you would write ``GEOMSTATS_BACKEND=pytorch python experiment.py``. Here we start a process
# for each backend and give both the same code.

EXPERIMENT = """
import json
from geomstats_pns import PNS, util

points = util.make_nested_spheres(300, radii=[0.7, 1.2], noise=[0.05, 0.01], random_state=0)
model = PNS().fit(points)
kind = type(model.radii_).__name__
print(json.dumps([kind, model.radii_.tolist(), model.transform(points).tolist()]))
"""

kinds, scores = {}, {}
for backend in ["numpy", "pytorch"]:
    environment = os.environ | {"GEOMSTATS_BACKEND": backend}
    output = subprocess.check_output([sys.executable, "-c", EXPERIMENT], env=environment)
    kinds[backend], radii, scores[backend] = json.loads(output)
    print(f"{backend:8} radii_ is of type {kinds[backend]:8} {np.round(radii, 6)}")

difference = np.abs(np.subtract(scores["numpy"], scores["pytorch"])).max()
print(f"Largest difference between the scores: {difference:.0e}")

# %%
# The backend decides the type of the fitted attributes, and the numbers agree to at least six
# decimals. ``transform`` follows its input on either backend: an array gives an array, and a tensor
# gives a tensor with its device and gradient.
#
# A PNS layer
# -----------
# Now a task for a network. A dial turns through 320°, and three sensors report a noisy direction
# that swings round a cone as it turns. The network must read the dial through a bottleneck of one
# number.

rng = np.random.default_rng(0)
dial = rng.uniform(-2.8, 2.8, (600, 1))
readings = np.hstack([0.6 * np.cos(dial), 0.6 * np.sin(dial), np.full_like(dial, 0.8)])
readings += rng.normal(0, 0.03, readings.shape)
readings /= np.linalg.norm(readings, axis=1, keepdims=True)
train, test = torch.tensor(readings).split(300)
train_dial, test_dial = torch.tensor(dial).split(300)

# %%
# `to_torch` turns a fitted model into a ``torch.nn.Module``, whichever backend
# is active. We fit without labels, add a linear output, and then train both layers together. The
# same network with a tangent PCA layer is the baseline.

torch.manual_seed(0)
networks, losses = {}, {}
for name, model in [("Tangent PCA", TangentPCA(n_components=1)), ("PNS", PNS(n_components=1))]:
    layer = to_torch(model.fit(train), trainable=True)
    network = torch.nn.Sequential(layer, torch.nn.Linear(1, 1, dtype=torch.float64))
    optimizer = torch.optim.Adam(
        [{"params": layer.parameters(), "lr": 0.002}, {"params": network[1].parameters()}], lr=0.1
    )
    networks[name], losses[name] = network, []
    for _ in range(150):
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(network(train), train_dial)
        loss.backward()
        optimizer.step()
        losses[name].append(loss.item())

truth = np.degrees(test_dial.numpy().ravel())
predicted = pd.DataFrame(
    {
        name: np.degrees(network(test).detach().numpy().ravel())
        for name, network in networks.items()
    },
    index=truth,
)
errors = np.sqrt((predicted.sub(truth, axis=0) ** 2).mean())
print(errors.rename("RMS error (degrees)").round().to_frame())

_, (left, right) = plt.subplots(1, 2, figsize=(9.5, 3.9), layout="constrained")
pd.DataFrame(losses).plot(logy=True, xlabel="Step", ylabel="Training loss", ax=left)
predicted.plot(style=".", xlabel="Dial (degrees)", ylabel="Predicted, on held-out rows", ax=right)
plt.show()

# %%
# A perfect reader would put every point on the diagonal at the right. The PNS layer unrolls the
# circle, so its error is about 3°, which is the noise of the sensors. Tangent PCA projects the
# circle onto a line. That folds the ends back, so two settings of the dial share one score, and
# training does not part them.
#
# The optimiser moved the layer's axes and radius, yet they still describe nested spheres. No step
# can break that, because the constraints are built into the parameters.

basis = networks["PNS"][0].steps[-1].basis.detach().numpy()
print("The axes are still orthonormal:", np.allclose(basis.T @ basis, np.eye(3)))

# %%
# Exercises
# ---------
# 1. Train only the linear output, by leaving the layer's parameters out of the optimiser. How much
#    of the PNS network's accuracy came from the fit without labels?
# 2. Let the dial turn through only 90°. Does the tangent PCA layer catch up? Explain why from the
#    right-hand picture.
