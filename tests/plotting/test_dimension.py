import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

from geomstats_pns.dimension import Gride, TwoNN
from geomstats_pns.plotting.dimension import plot_dimension


@pytest.fixture
def fits(rng):
    X = rng.normal(size=(500, 2))
    return TwoNN(n_min=20).fit(X), Gride().fit(X)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("x", ["scale", "n_points"])
def test_each_profile_is_drawn_with_its_errors_on_a_log_axis(fits, x):
    ax = plot_dimension(*fits, x=x)
    assert ax.get_xscale() == "log"
    for fit, (line, _, (bars,)) in zip(fits, ax.containers, strict=True):
        assert_allclose(line.get_xydata(), fit.profile_[[x, "dimension"]])
        assert_allclose(np.ptp(bars.get_segments(), axis=1)[:, 1], 2 * fit.profile_["error"])


def test_the_plateau_spans_its_scales(fits):
    gride = fits[1]
    ax = plot_dimension(*fits)
    assert_allclose(ax.lines[-1].get_xdata(), gride.plateau_["scale"].iloc[[0, 2]])
    assert_allclose(ax.lines[-1].get_ydata(), gride.dimension_)
    assert legend(ax)[0] == "TwoNN"
    assert legend(ax)[1].startswith(f"Gride: plateau at {gride.dimension_:.2f}")


def test_a_profile_with_ties_and_no_plateau_is_drawn_without_one():
    ax = plot_dimension(Gride().fit(np.indices((20, 20)).reshape(2, -1).T))
    ax.figure.canvas.draw()
    assert legend(ax) == ["Gride"]


def test_labels_stay_text_on_the_given_axes(fits):
    _, ax = plt.subplots()
    labels = ["_raw", r"$\nothing$"]
    assert plot_dimension(*fits, labels=labels, ax=ax) is ax
    ax.figure.canvas.draw()
    assert [name.split(":")[0] for name in legend(ax)] == labels


def test_bad_arguments_are_refused_before_a_figure_opens(fits):
    with pytest.raises(NotFittedError):
        plot_dimension(Gride())
    with pytest.raises(TypeError, match="fitted TwoNN or Gride"):
        plot_dimension(fits)
    with pytest.raises(ValueError, match="x must be"):
        plot_dimension(*fits, x="rank")
    with pytest.raises(ValueError, match="labels"):
        plot_dimension(*fits, labels=["one"])
    assert not plt.get_fignums()
