import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.plotting import plot_biplot, plot_scores
from geomstats_pns.plotting.torus import plot_torus
from geomstats_pns.spaces import TorusToSphere


@pytest.fixture
def angles(rng):
    degrees = np.degrees(rng.vonmises([0, 2, 3], [1, 3, 5], (80, 3))) % 360
    return pd.DataFrame(degrees, columns=["phi", "$psi_$", "chi"])


@pytest.fixture
def model(angles):
    return TorusPCA(1, method="sphere", unit="degrees").fit(angles)


def test_each_pair_gets_a_named_panel(model, angles):
    axes = plot_torus(model, angles)
    axes[0, 0].figure.canvas.draw()
    assert [ax.get_visible() for ax in axes.flat] == [True, False, True, True]
    assert [ax.get_xlabel() for ax in axes[1]] == ["phi", "$psi_$"]
    assert [ax.get_ylabel() for ax in axes[:, 0]] == ["$psi_$", "chi"]
    assert_allclose(axes[1, 0].collections[0].get_offsets(), angles[["phi", "chi"]])
    assert axes[1, 0].get_xlim() == (0, 360)


def test_the_curve_holds_the_reconstructions_and_never_crosses_a_panel(model, angles):
    curve = plot_torus(model)[0, 0].lines[0].get_xydata()
    found = model.inverse_transform(model.transform(angles))[:, :2]
    assert np.nanmin(np.linalg.norm(found[:, None] - curve, axis=-1), axis=1).max() < 0.5
    assert np.isnan(curve).any()
    assert np.nanmax(abs(np.diff(curve, axis=0))) < 5


def test_a_pipeline_draws_the_same_curve_on_the_axes_given(model, angles):
    expected = plot_torus(model)[1, 0].lines[0].get_xydata()
    for steps in ([TorusToSphere("degrees"), PNS()], [model]):
        _, ax = plt.subplots()
        plot_torus(make_pipeline(*steps).fit(angles), columns=["phi", 2], ax=ax)
        assert_allclose(ax.lines[0].get_xydata(), expected, atol=1e-6)


def test_wrapped_pca_is_drawn_as_a_straight_stretch_through_the_mean(angles):
    model = TorusPCA(2, method="wrapped", unit="degrees").fit(angles)
    curve, mean = (line.get_xydata() for line in plot_torus(model, angles)[0, 0].lines)
    assert_allclose(mean[0], model.mean_[:2])
    steps = np.diff(curve, axis=0)
    assert_allclose(np.nanstd(steps, axis=0), 0, atol=1e-10)
    assert "period" not in plot_scores(model, angles).get_xlabel()


def test_errors_say_what_to_pass(model):
    with pytest.raises(ValueError, match="2 x 2 grid"):
        plot_torus(model, ax=plt.subplots()[1])
    with pytest.raises(ValueError, match="'omega' in `columns`"):
        plot_torus(model, columns=["phi", "omega"])
    with pytest.raises(ValueError, match="from 2 to 10 angles"):
        plot_torus(model, columns=[0])
    with pytest.raises(TypeError, match="follows TorusToSphere"):
        plot_torus(PNS().fit(np.eye(3)))


def test_torus_pca_is_drawn_like_its_pipeline_in_scores_and_biplot(rng):
    turn = rng.uniform(-2, 2, (200, 1))
    angles = (turn * [1, 0.5, 0.2] + rng.normal(0, 0.1, (200, 3))) % (2 * np.pi)
    torus = TorusPCA(2, method="sphere").fit(angles)
    adapter = TorusToSphere(center=torus.center_, order=torus.order_)
    models = [torus, make_pipeline(adapter, PNS(n_components=2)).fit(angles)]
    first, second = (plot_scores(model, angles).get_xlabel() for model in models)
    assert "period" in first
    # The shares differ, since one is measured on the torus and the other on the sphere.
    assert first.partition(",")[2] == second.partition(",")[2]
    curves = [[line.get_xydata() for line in plot_biplot(model).lines[2:]] for model in models]
    np.testing.assert_allclose(*curves, atol=1e-6)
    assert abs(np.diff(curves, axis=2)).max() < 1
