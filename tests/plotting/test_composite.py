import matplotlib.pyplot as plt
import numpy as np
import pytest

from geomstats_pns import CompositePNS
from geomstats_pns.plotting import plot_composite_mode, plot_scores, plot_shape_mode
from tests.products import SKELETAL, skeletal_models
from tests.samples import close


@pytest.fixture(scope="module")
def model():
    return CompositePNS(SKELETAL, 2).fit(skeletal_models())


def test_each_kind_of_factor_gets_a_panel_with_its_change(model):
    axes = plot_composite_mode(model, n_sd=1)
    titles = ["Shape", "Directions", "Positive numbers", "Points of $S^{1}$", "Numbers"]
    assert [ax.get_title() for ax in axes][:5] == titles
    mean, high = model.inverse_transform([[0, 0], [float(model.explained_variance_[0]) ** 0.5, 0]])
    close(axes[2].lines[-1].get_ydata(), 100 * (high / mean - 1)[28:34], 1e-10)
    close(axes[3].lines[-1].get_ydata(), np.degrees(np.arccos(high[34:36] @ mean[34:36])), 1e-8)


def test_the_shape_of_a_product_can_be_drawn_alone(model):
    ax = plot_shape_mode(model, edges="outline")
    (mean,) = (line for line in ax.lines if line.get_label() == "Mean")
    close(mean.get_xydata().ravel(), model.mean_[:10], 1e-12)


def test_the_scores_have_no_period(model):
    assert "period" not in plot_scores(model, skeletal_models()).get_xlabel()


def test_too_few_axes_are_refused(model):
    with pytest.raises(ValueError, match="needs 6 axes"):
        plot_composite_mode(model, ax=plt.subplots()[1])
