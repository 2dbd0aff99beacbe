"""The input rules, and scikit-learn's conventions, for every estimator on a sphere."""

import pickle

import geomstats.backend as gs
import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.hypersphere import Hypersphere
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import check_estimator

from geomstats_pns import PCA, PNS, ExactPGA, ExtrinsicPNS, FrechetMean, IntrinsicPNS, TangentPCA
from geomstats_pns.backend import to_host
from tests.samples import arcs, close, uniform

POINTS = arcs(60, 4)
NAMES = list("abcd")
FRAME = pd.DataFrame(POINTS, columns=NAMES)
reducers = pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA])
transformers = pytest.mark.parametrize(
    "kind", [PNS, IntrinsicPNS, ExtrinsicPNS, TangentPCA, ExactPGA, PCA]
)
on_sphere = pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA, FrechetMean])


def with_row(index, value):
    points = POINTS.copy()
    points[index] = value
    return points


def read_only(points):
    points = points.copy()
    points.flags.writeable = False
    return points


@transformers
@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        pd.DataFrame,
        lambda points: pd.DataFrame(points).astype("Float64"),
        lambda points: pd.DataFrame(points).astype(pd.SparseDtype(float, 0)),
        lambda points: pd.DataFrame(points).astype(pd.SparseDtype(float, points[0, 0])),
        lambda points: pd.DataFrame(points).astype({0: pd.SparseDtype(float, 0)}),
        lambda points: pd.Series(list(points)),
        lambda points: points.view(np.matrix),
        read_only,
        np.asfortranarray,
        lambda points: points[::-1].copy()[::-1],
        lambda points: np.repeat(points, 2, axis=1)[:, ::2],
        lambda points: points.astype(">f8"),
        lambda points: points.astype(object),
    ],
)
def test_every_container_gives_the_same_array(kind, form):
    scores = kind().fit_transform(form(POINTS))
    assert type(scores) is np.ndarray
    close(scores, kind().fit_transform(POINTS), 1e-9)


@transformers
def test_the_callers_array_is_not_modified(kind):
    points = POINTS * 1.005
    model = kind().fit(points)
    scores = model.transform(points)
    before = scores.copy()
    model.inverse_transform(scores)
    close(points, POINTS * 1.005, 0)
    close(scores, before, 0)


@transformers
def test_float32_stays_float32_and_attributes_are_float64(kind):
    model = kind().fit(POINTS.astype(np.float32))
    scores = model.transform(POINTS.astype(np.float32))
    assert scores.dtype == model.inverse_transform(scores).dtype == np.float32
    assert gs.is_array(model.mean_ if kind is not ExactPGA else model.base_point_)
    assert to_host(model.mean_ if kind is not ExactPGA else model.base_point_).dtype == np.float64
    close(scores, kind().fit_transform(POINTS), 1e-5)


@transformers
def test_tensors_keep_their_kind_and_gradient(kind, torch):
    tensor = torch.tensor(POINTS, requires_grad=True)
    model = kind(n_components=2).fit(tensor)
    close(model.transform(tensor), model.transform(POINTS), 1e-13)
    assert model.transform(tensor.float()).dtype == torch.float32
    few = tensor[:3].detach().requires_grad_()
    assert torch.autograd.gradcheck(lambda x: model.inverse_transform(model.transform(x)), few)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_gradients_are_finite_at_the_mean_and_on_the_axes(torch, dtype):
    for points in (POINTS, np.eye(4)[[0, 0, 1]]):
        model = PNS(n_components=3).fit(points)
        basis = to_host(model.basis_).T
        special = np.vstack([to_host(model.mean_), basis, -basis, np.eye(4)]).astype(dtype)
        tensor = torch.tensor(special, requires_grad=True)
        model.transform(tensor).sum().backward()
        assert tensor.grad.isfinite().all()


@reducers
def test_rounded_rows_are_accepted_silently(kind):
    close(kind(Hypersphere(3)).fit_transform(POINTS.round(3)), kind().fit_transform(POINTS), 0.02)


@reducers
@pytest.mark.parametrize("scale", [3.0, 1e200, 1e-200])
def test_other_lengths_are_directions_with_one_warning(kind, scale):
    rows = POINTS * scale * np.arange(1, 61)[:, None]
    with pytest.warns(UserWarning, match="CompositionToSphere") as caught:
        model = kind().fit(rows)
    assert len(caught) == 1
    close(model.transform(rows), kind().fit_transform(POINTS), 1e-7)
    close(model.reconstruction_error(rows), 0, 1e-12)


def test_integers_become_float64():
    assert PNS().fit_transform(np.eye(3, dtype=int)).dtype == np.float64


@on_sphere
@pytest.mark.parametrize(
    ("space", "points", "message"),
    [
        (Hypersphere(3), with_row(7, POINTS[7] * 1.02), "Row 7 of X has length 1.02"),
        (Hypersphere(2), POINTS, r"4 columns.*Hypersphere\(2\) have 3"),
        (None, POINTS.T, "transposed"),
        (Hypersphere(3), POINTS.T, "transposed"),
        (None, with_row(5, 0), "Row 5 of X is all zeros"),
        (None, with_row(9, np.nan), "Row 9 of X contains NaN"),
        (None, with_row(2, np.inf), "Row 2 of X contains NaN or infinity"),
        (None, np.ma.masked_equal(with_row(4, 7), 7), "Row 4 of X contains NaN"),
        (None, POINTS[:0], "0 sample"),
        (None, POINTS[0], "2D array"),
        (None, POINTS + 0j, "Complex"),
        (None, POINTS.reshape(20, 6, 2), "PreShapeSpace.*ShapeToSphere"),
        (None, [[1, 0, 0], [0, 1]], r"Sample 1 has shape \(2,\)"),
        (None, FRAME.assign(site="cave"), "Column 'site'"),
        (None, FRAME.assign(day=pd.Timestamp("2020-01-01")), "Column 'day'"),
        (Hypersphere, POINTS, "the class Hypersphere"),
        (2, POINTS, "Write n_components=2"),
        (Hypersphere(2, intrinsic=True), POINTS, "intrinsic"),
    ],
)
def test_bad_input_is_named_and_leaves_the_fit_alone(kind, space, points, message):
    model = kind().fit(pd.DataFrame(uniform(9, 3), columns=NAMES[:3]))
    state = dict(vars(model), space=space)
    with pytest.raises((ValueError, TypeError), match=message):
        model.set_params(space=space).fit(points)
    assert vars(model).keys() == state.keys()
    assert all(vars(model)[name] is value for name, value in state.items())


@pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA])
def test_one_row_has_no_components(kind):
    with pytest.raises(ValueError, match="1 sample"):
        kind().fit(POINTS[:1])


@transformers
def test_bad_column_names_are_refused_before_the_rows_are_read(kind):
    with pytest.raises(TypeError, match="string names"):
        kind().fit(pd.DataFrame(with_row(0, np.nan), columns=["a", "b", "c", 4]))


@transformers
def test_a_bad_row_far_down_is_named(kind):
    points = np.tile(POINTS, (1200, 1))
    points[70_001] = np.nan
    for call in (kind().fit, kind().fit(POINTS).transform):
        with pytest.raises(ValueError, match="Row 70001 "):
            call(points)


@reducers
def test_new_rows_are_checked_too(kind):
    model = kind(Hypersphere(3), 2).fit(POINTS)
    with pytest.raises(ValueError, match="Row 0 of X has length 2"):
        model.transform(2 * POINTS)
    with pytest.raises(ValueError, match="3 features"):
        model.transform(uniform(4, 3))
    with pytest.raises(ValueError, match="3 columns"):
        model.inverse_transform(np.zeros((1, 3)))
    with pytest.raises(ValueError, match="Row 0 of X contains NaN"):
        model.inverse_transform([[0, np.nan]])


@pytest.mark.parametrize(
    "setting",
    [
        {"n_components": 0},
        {"n_components": 4},
        {"n_components": 1.5},
        {"n_components": True},
        {"subsphere": "tiny"},
        {"subsphere": ["small"]},
        {"subsphere": ["small", "auto"]},
        {"alpha": 1},
        {"tol": -1},
        {"max_iter": 0},
        {"pca_dim": 0},
        {"random_state": "seed"},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        PNS(**{"subsphere": "sequential"} | setting).fit(POINTS)


@reducers
def test_nothing_works_before_fit(kind):
    model = kind()
    for call in (model.transform, model.inverse_transform, model.score, model.sample):
        with pytest.raises(NotFittedError):
            call(3)
    assert not hasattr(model, "explained_variance_")


@reducers
def test_a_refit_starts_afresh(kind):
    model = kind().fit(uniform(20, 3))
    assert model.space_.dim == 2
    assert model.fit_transform(arcs(20, 5)).shape == (20, 4)
    assert model.space_.dim == 4
    assert model.get_params() == kind().get_params()


@reducers
def test_clone_pickle_and_frames(kind):
    frame = pd.DataFrame(POINTS, columns=NAMES, index=range(100, 160))
    model = clone(kind(Hypersphere(3), 2)).set_output(transform="pandas").fit(frame)
    scores = pickle.loads(pickle.dumps(model)).transform(frame)
    assert list(scores.columns) == [f"{kind.__name__.lower()}{index}" for index in range(2)]
    assert scores.index.equals(frame.index)
    assert list(model.feature_names_in_) == NAMES
    assert model.space_ is model.space
    close(model.inverse_transform(scores), model.inverse_transform(scores.to_numpy()), 0)
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame[NAMES[::-1]])


def test_grid_search_in_two_processes():
    target = PNS().fit_transform(POINTS)[:, 0]
    pipeline = make_pipeline(PNS(Hypersphere(3), 1), LinearRegression())
    search = GridSearchCV(pipeline, {"pns__subsphere": ["great", "small"]}, cv=3, n_jobs=2)
    assert search.fit(POINTS, target).best_params_ == {"pns__subsphere": "small"}


@pytest.mark.filterwarnings("ignore:The rows of X are not unit vectors")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "kind", [PNS, IntrinsicPNS, ExtrinsicPNS, TangentPCA, ExactPGA, FrechetMean, PCA]
)
def test_scikit_learn_checks_fail_only_on_zero_rows(kind):
    failures = [
        check for check in check_estimator(kind(), on_fail=None) if check["status"] == "failed"
    ]
    causes = {
        check["check_name"]: f"{check['exception']} {check['exception'].__cause__}"
        for check in failures
    }
    # By default there are as many components as rows allow, and repeating rows allows more.
    for name in [name for name in causes if "weight_equivalence" in name]:
        assert "shapes" in causes.pop(name)
        getattr(estimator_checks, name)(kind.__name__, kind(n_components=3))
    assert {name: cause for name, cause in causes.items() if "all zeros" not in cause} == {}
    assert len(causes) <= (0 if kind is PCA else 4)


def test_a_warning_from_inside_a_pipeline_points_at_the_caller():
    rows = 3 * np.random.default_rng(0).standard_normal((20, 3))
    with pytest.warns(UserWarning, match="not unit vectors") as caught:
        make_pipeline(PNS(), "passthrough").fit(rows)
    assert caught[0].filename == __file__
