import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS, ExactPGA, ExtrinsicPNS, TangentPCA
from geomstats_pns.plotting.ternary import plot_ternary
from geomstats_pns.spaces import CompositionToSphere

ALLELE = np.linspace(0.1, 0.9, 30)
GENOTYPES = np.column_stack([ALLELE**2, (1 - ALLELE) ** 2, 2 * ALLELE * (1 - ALLELE)])


def drawn_shares(ax):
    x, y = next(line for line in ax.lines if line.get_label() == "First component").get_data()
    top = y / np.sqrt(0.75)
    return np.column_stack([1 - x - top / 2, x - top / 2, top])[~np.isnan(x)]


@pytest.mark.parametrize("reducer", [PNS(subsphere="small"), ExtrinsicPNS(subsphere="small")])
def test_the_curve_is_the_fitted_one(reducer):
    shares = np.column_stack([np.full(30, 0.2), 0.8 * ALLELE, 0.8 * (1 - ALLELE)])
    ax = plot_ternary(make_pipeline(CompositionToSphere(), reducer).fit(shares))
    assert_allclose(drawn_shares(ax)[:, 0], 0.2, atol=1e-7)


@pytest.mark.parametrize("reducer", [PNS(), ExactPGA(), TangentPCA(whiten=True)])
def test_the_curve_runs_through_the_reconstructions(reducer):
    model = make_pipeline(CompositionToSphere(), reducer.set_params(n_components=1)).fit(GENOTYPES)
    found = model.inverse_transform(model.transform(GENOTYPES))
    gaps = np.linalg.norm(found[:, None] - drawn_shares(plot_ternary(model)), axis=-1)
    assert gaps.min(axis=1).max() < 2e-3


def test_corners_carry_the_names_as_plain_text():
    frame = pd.DataFrame(100 * GENOTYPES, columns=["$a_$", "b", "c"])
    _, ax = plt.subplots()
    assert plot_ternary(make_pipeline(CompositionToSphere(), PNS()).fit(frame), frame, ax=ax) is ax
    ax.figure.canvas.draw()
    assert "$a_$" in [text.get_text() for text in ax.texts]
    assert_allclose(ax.collections[0].get_offsets()[:, 1], GENOTYPES[:, 2] * np.sqrt(0.75))


def test_other_steps_may_come_before_and_after():
    model = make_pipeline(SimpleImputer(), CompositionToSphere(), PNS(), Ridge())
    ax = plot_ternary(model.fit(GENOTYPES, ALLELE), [[0.2, np.nan, 0.3]])
    assert np.isfinite(ax.collections[0].get_offsets()).all()


def test_errors_say_what_to_pass(rng):
    model = make_pipeline(CompositionToSphere(), PNS())
    with pytest.raises(NotFittedError):
        plot_ternary(model)
    with pytest.raises(ValueError, match="three parts, and this model has 4"):
        plot_ternary(model.fit(rng.random((9, 4))))
    with pytest.raises(TypeError, match="follows CompositionToSphere"):
        plot_ternary(model[1])
