import numpy as np
import pytest
from geomstats.geometry.euclidean import Euclidean
from scipy import sparse

from geomstats_pns import PNS, two_sample_test
from geomstats_pns.backend import to_host
from tests.samples import equator, rotation

IS_FIRST = np.arange(40) < 16


def arc(radius_gap=0.0, turn_gap=0.0, width=3):
    rng = np.random.default_rng(0)
    turn = rng.uniform(-1.5, 1.5, 40) + turn_gap * IS_FIRST
    radius = rng.normal(0.7, 0.02, 40) + radius_gap * IS_FIRST
    rows = np.column_stack([equator(turn)[:, :2] * np.sin(radius)[:, None], np.cos(radius)])
    rows = np.hstack([rows, rng.normal(0, 0.01, (40, width - 3))])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True) @ rotation(width, 0)


def run(rows, statistic="pns", labels=IS_FIRST, space=None):
    return two_sample_test(rows, labels, space, statistic=statistic, n_resamples=99)


@pytest.mark.parametrize("width", [3, 8])
def test_parallel_circles_differ_though_goodalls_test_cannot_tell(width):
    rows = arc(radius_gap=0.05, width=width)
    assert run(rows).pvalue == 0.01
    assert run(rows, "goodall").pvalue > 0.05


def test_two_stretches_of_one_circle_differ_and_one_stretch_does_not():
    assert run(arc(turn_gap=1.5)).pvalue == 0.01
    assert run(arc()).pvalue > 0.05


def test_the_statistic_is_that_of_a_separate_fit_to_each_group():
    rows = arc(0.03, 0.5)
    parts, shares = [rows[IS_FIRST], rows[~IS_FIRST]], np.array([0.4, 0.6])
    pooled, *models = (PNS(n_components=1, subsphere="small").fit(each) for each in [rows, *parts])
    across = shares @ [-model.score(part) for model, part in zip(models, parts, strict=True)]
    along = shares @ [float(model.explained_variance_[0]) for model in models]
    apart = np.arccos(to_host(models[0].mean_) @ to_host(models[1].mean_))
    expected = 40 * np.log(-pooled.score(rows) / across * (1 + 0.24 * apart**2 / along))
    assert run(rows).statistic == pytest.approx(expected, rel=1e-5)
    assert run(sparse.csr_array(rows)).statistic == pytest.approx(expected, rel=1e-5)


def test_rows_on_a_great_circle_compare_their_means(rng):
    assert run(equator(rng.normal(0, 0.1, 40) + 0.3 * IS_FIRST)).pvalue == 0.01


def test_data_that_have_no_circles_are_refused():
    with pytest.raises(ValueError, match="needs 4 rows, but one has 3"):
        run(arc(), labels=np.arange(40) < 3)
    with pytest.raises(TypeError, match="needs data on a sphere"):
        run(arc(), space=[Euclidean(arc().shape[1])])
