import numpy as np
import pytest
from sklearn import decomposition
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from geomstats_pns import (
    PCA,
    PNS,
    CompositionToSphere,
    ShapeToSphere,
    TangentPCA,
    TorusToSphere,
    compare,
)
from tests.samples import arcs, close

RNG = np.random.default_rng(0)
POINTS, COUNTS = arcs(40, 4), RNG.integers(0, 4, 40)
LANDMARKS = (
    RNG.normal(size=(4, 2)) + 0.3 * POINTS.reshape(40, 4, 1) + RNG.normal(0, 0.02, (40, 4, 2))
)
METHODS = [make_pipeline(StandardScaler(), PCA()), TangentPCA(), PNS(subsphere="small")]
COLUMNS = ["train_error", "test_error", "test_error_std", "test_explained"]


@pytest.mark.parametrize(
    ("X", "space", "y"),
    [
        (POINTS, None, POINTS[:, 0] ** 2),
        (POINTS**2, CompositionToSphere(), np.digitize(POINTS[:, 0] ** 2, [0.1, 0.3])),
        (LANDMARKS, ShapeToSphere(), POINTS[:, 1]),
        (2 * POINTS[:, :3], TorusToSphere("radians", subsphere="small"), POINTS[:, 1]),
    ],
)
def test_counts_on_any_scale_give_the_result_of_repeated_rows(X, space, y):
    options = {"space": space, "n_components": 2, "methods": METHODS, "cv": 2}
    weighted = compare(X, y=y, sample_weight=1e-3 * COUNTS, **options)
    repeated = compare(X.repeat(COUNTS, axis=0), y=y.repeat(COUNTS), **options)
    close(weighted.table[COLUMNS], repeated.table[COLUMNS], 1e-5)
    close(weighted.y_table.iloc[:, 3:], repeated.y_table.iloc[:, 3:], 1e-4)
    close(weighted.means["Fréchet"], repeated.means["Fréchet"], 1e-6)
    assert weighted.verdicts[1].p_values == pytest.approx(repeated.verdicts[1].p_values, rel=1e-3)


def test_a_row_without_weight_is_in_no_fold_of_a_splitter():
    spoilt = np.where(COUNTS[:, None] > 0, POINTS**2, [1, 1e-9, 1, 1])
    options = {"space": CompositionToSphere(), "sample_weight": COUNTS, "cv": KFold(2)}
    result = compare(spoilt, n_components=1, **options)
    close(result.table[COLUMNS], compare(POINTS**2, n_components=1, **options).table[COLUMNS], 1e-6)
    assert f"{np.count_nonzero(COUNTS)} weighted rows" in result.title


def test_a_few_heavy_rows_are_little_evidence():
    options = {"n_components": 1, "methods": METHODS[1:]}
    even = compare(POINTS, **options).verdicts[1]
    heavy = compare(POINTS, sample_weight=np.where(np.arange(40) < 2, 1e3, 1), **options)
    assert even.is_significant
    assert not heavy.verdicts[1].is_significant


def test_a_method_that_would_ignore_the_weights_is_refused():
    with pytest.raises(TypeError, match="PCA takes no sample_weight"):
        compare(POINTS, methods=[decomposition.PCA()], sample_weight=COUNTS)
