import math
import pickle
import re

import geomstats.backend as gs
import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.nfold_manifold import NFoldManifold
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.spd_matrices import SPDMatrices
from scipy import signal, sparse, stats
from scipy.spatial.transform import Rotation
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, normalize

from geomstats_pns import (
    PCA,
    PNS,
    AxisToSphere,
    CompositePNS,
    CompositionToSphere,
    ExactPGA,
    FrechetMean,
    LatLonToSphere,
    RotationToSphere,
    ShapeToSphere,
    TangentPCA,
    TorusPCA,
    TorusToSphere,
    WarpToSphere,
    bootstrap,
)
from geomstats_pns.backend import to_host
from geomstats_pns.inference.regions import Calibration
from geomstats_pns.inference.resamples import Resamples
from geomstats_pns.util import make_nested_spheres

ARC = to_host(make_nested_spheres(60, radii=[0.7], arc=3, random_state=0))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def parallel(n_rows=60, latitude=60.0, span=150.0, width=0.5):
    """Places along a parallel that crosses the date line, longitude first."""
    east = (np.linspace(180 - span / 2, 180 + span / 2, n_rows) + 180) % 360 - 180
    return pd.DataFrame({"lon": east, "lat": latitude + width * noise(n_rows)})


def boxes(n_rows=40):
    """Boxes that vary in width, each turned at random."""
    corners = np.array([[0, 0], [2, 0], [2, 1], [0, 1.0]]) + 0.02 * noise(n_rows, 4, 2)
    corners[:, 1:3, 0] += 0.3 * noise(n_rows, 1, seed=1)
    turned = corners @ [1, 1j] * np.exp(3j * noise(n_rows, 1, seed=2))
    return np.stack([turned.real, turned.imag], axis=-1)


def test_the_stack_gives_what_a_loop_of_fits_gives():
    points = to_host(make_nested_spheres(50, [0.6, 1.1], noise=[0.03, 0.005], random_state=1))
    refits = bootstrap(PNS(), points, 20)._resampled.refits
    (weights,) = Resamples.of(20, np.random.default_rng(0), np.ones(50), None).in_pieces(20)
    for entry, counts in enumerate([np.ones(50), *weights[:4]]):
        fit = PNS(subsphere="small").fit(points.repeat(counts.astype(int), axis=0))
        assert refits.radii[entry] == pytest.approx(to_host(fit.radii_), abs=1e-6)
        assert refits.means[entry] == pytest.approx(to_host(fit.mean_), abs=1e-6)
        assert refits.axes[entry] == pytest.approx(to_host(fit.basis_)[:, 2:].T, abs=1e-6)
        shares = to_host(fit.explained_variance_ratio_)
        assert refits.shares[entry] == pytest.approx(shares, abs=1e-4)


def test_the_interval_of_a_radius_is_students_on_a_full_ring():
    places = parallel(100, span=356)
    table = bootstrap(PNS(LatLonToSphere()), places, 2000).table
    radii = 90 - places["lat"]
    low, high = stats.t.interval(0.95, 99, radii.mean(), stats.sem(radii))
    assert list(table.columns) == ["estimate", "low", "high"]
    assert table.loc["radius_degrees"][1:].tolist() == pytest.approx([low, high], abs=0.01)
    assert np.degrees(table.loc["radius_1"]).tolist() == pytest.approx(table.iloc[1].tolist())


def test_the_region_of_a_flat_mean_is_hotellings():
    rows = noise(30, 3) * [3, 1, 0.2]
    region = bootstrap(PCA(1), rows, 600).mean_region
    variances, axes = np.linalg.eigh(np.cov(rows.T) / 30)
    cut = 3 * 29 / 27 * stats.f.ppf(0.95, 3, 27)
    for half_axis in (axes * np.sqrt(cut * variances)).T:
        assert region.contains(rows.mean(axis=0) + 0.88 * half_axis)
        assert not region.contains(rows.mean(axis=0) + 1.12 * half_axis)


def test_with_few_rows_the_region_is_a_ball_that_excludes_points_off_their_span():
    rows = np.pad(0.02 * noise(12, 40), [(0, 0), (1, 1)]) + np.eye(42)[0]
    result = bootstrap(PNS(n_components=1), rows / np.linalg.norm(rows, axis=1)[:, None], 30)
    assert not result.mean_region.contains(np.eye(42)[0] + 0.5 * np.eye(42)[-1])
    assert "ball" in repr(result)
    assert "only 12 rows" in " ".join(repr(result).split())


@pytest.mark.parametrize("model", [PNS(LatLonToSphere()), make_pipeline(LatLonToSphere(), PNS())])
def test_places_get_a_pole_and_a_radius_in_degrees(model):
    places = parallel(latitude=60, width=1e-4)
    result = bootstrap(model, places, 200)
    pole = result.axis_region()
    assert float(pole.center[1]) == pytest.approx(90, abs=1e-3)
    assert all(map(pole.contains, [[0, 90], [0, 0, 1], [0, 0, -1]]))
    assert not pole.contains([0, 89.9])
    assert result.mean_region.contains([180, 60])
    assert not result.mean_region.contains([180, 61])
    fitted = clone(model).fit(places)
    for text in [result, (fitted if isinstance(fitted, PNS) else fitted[-1]).summary()]:
        assert "90.00°N" in repr(text)
        assert "radius is 30.00°" in " ".join(repr(text).split())


def test_the_band_holds_the_true_circle_and_widens_at_its_ends():
    band = bootstrap(PNS(LatLonToSphere()), parallel(span=90), 200).band()
    misses, widths = np.radians(abs(to_host(band.points)[:, 1] - 60)), to_host(band.widths)
    assert (misses < widths).all()
    assert widths[30] < widths[0] < np.radians(0.8)


def test_a_circle_that_may_bend_either_way_has_a_radius_past_a_right_angle():
    result = bootstrap(PNS(LatLonToSphere(), subsphere="small"), parallel(30, 0, 20), 200)
    _, low, high = result.table.loc["radius_degrees"]
    assert low < 90 < high


@pytest.mark.parametrize(("span", "is_named"), [(6, True), (150, False)])
def test_an_arc_too_short_for_its_noise_is_named(span, is_named):
    result = bootstrap(PNS(LatLonToSphere(), subsphere="small"), parallel(30, 60, span), 100)
    assert ("too short" in repr(result)) == is_named


def test_a_great_sphere_stays_great():
    result = bootstrap(PNS(LatLonToSphere()), parallel(latitude=0), 50)
    assert result.table.loc["radius_1"].tolist() == [math.pi / 2] * 3
    assert "radius_1" not in repr(result)


@pytest.mark.parametrize("model", [PNS(), TangentPCA(), ExactPGA()])
def test_modes_of_equal_variance_are_called_unstable(model):
    turn = np.linspace(0, math.tau, 40, endpoint=False)
    offsets = np.column_stack([0.3 * np.cos(3 * turn), 0.05 * np.cos(turn), 0.05 * np.sin(turn)])
    rows = np.column_stack([np.ones(40), offsets])
    model = PNS(subsphere="great") if isinstance(model, PNS) else model
    result = bootstrap(model, rows / np.linalg.norm(rows, axis=1)[:, None], 30)
    assert result.stability["is_stable"].tolist() == [True, False, False]
    assert "Too unstable to interpret: components 2, 3" in repr(result)


def test_a_mode_of_shapes_owes_nothing_to_how_the_specimens_lie():
    model = TangentPCA(PreShapeSpace(4, 2), 2)
    result, fit = bootstrap(model, boxes(), 30), clone(model).fit(boxes())
    first, second = fit.components_
    assert result.stability["degrees"][1] < 8
    assert result.axis_region().contains(-first)
    assert not result.axis_region().contains(second)
    assert result.mean_region.contains(5 * to_host(fit.base_point_) @ [[0, 1], [-1, 0]] + 1)
    assert not result.mean_region.contains([[0, 0], [1, 0], [1, 1], [0, 1]])


def test_an_axis_on_any_manifold_is_one_of_its_tangent_vectors():
    matrices = np.exp(SPREAD[:, :2, None] + [[3], [0]]) * np.eye(2) + 0.02 * noise(25, 1, 1, seed=1)
    model = TangentPCA(SPDMatrices(2), 2)
    result = bootstrap(model, matrices, 20)
    first, second = to_host(model.fit(matrices).components_).reshape(2, -1)
    region = result.axis_region()
    assert to_host(region.center) == pytest.approx(first, abs=1e-4)
    assert region.contains(first)
    assert not region.contains(second)
    assert result.mean_region.contains(model.base_point_)
    assert not result.mean_region.contains(np.eye(2))
    assert to_host(result.band().widths).max() < 0.5


def test_copies_in_a_group_count_once():
    once = bootstrap(PNS(), ARC, 50).table
    copies = bootstrap(PNS(), ARC.repeat(3, axis=0), 50, groups=np.arange(180) // 3).table
    pd.testing.assert_frame_equal(copies, once, atol=1e-5)


@pytest.mark.parametrize("model", [PNS(), FrechetMean(), make_pipeline(AxisToSphere(), PNS())])
def test_a_row_of_weight_zero_is_never_drawn(model):
    rows, weights = np.vstack([np.eye(3), ARC]), np.r_[0, 0, 0, np.full(60, 7)]
    weighted = bootstrap(model, rows, 20, sample_weight=weights).table
    pd.testing.assert_frame_equal(weighted, bootstrap(model, ARC, 20).table, atol=1e-5)


def test_the_seed_decides_and_the_model_is_left_alone():
    model = PNS()
    first, again, other = (bootstrap(model, ARC, 20, random_state=seed).table for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)
    assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize(
    "form", [np.ndarray.tolist, pd.DataFrame, gs.array, sparse.csr_array, np.float32]
)
def test_any_form_of_the_rows_gives_the_same_table(form):
    expected = bootstrap(PNS(), ARC, 20).table
    pd.testing.assert_frame_equal(bootstrap(PNS(), form(ARC), 20).table, expected, atol=1e-5)


def test_rows_too_wide_for_a_whole_basis_are_resampled_in_their_span():
    rows = np.pad(make_nested_spheres(20, [0.7, 1.3, 1.4], random_state=0), [(0, 0), (0, 2100)])
    model = PNS(n_components=1, pca_dim=2, subsphere="great")
    wide, narrow = (bootstrap(model, each, 20).table for each in (rows, rows[:, :5]))
    assert wide.loc["share_1"].tolist() == pytest.approx(narrow.loc["share_1"].tolist(), abs=1e-3)


SPREAD = noise(25, 3) * [0.3, 0.1, 0.03]
POSITIVE = np.exp(SPREAD)
WARPS = np.pad(POSITIVE.cumsum(1) / POSITIVE.sum(1, keepdims=True), [(0, 0), (1, 0)])


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (PNS(), ARC),
        (PNS(), np.column_stack([np.cos(SPREAD[:, 0]), np.sin(SPREAD[:, 0])])),
        (PNS(PreShapeSpace(4, 2)), boxes()),
        (make_pipeline(ShapeToSphere(), PNS()), boxes()),
        (FrechetMean(PreShapeSpace(4, 2)), boxes()),
        (make_pipeline(LatLonToSphere(), TangentPCA(whiten=True)), parallel()),
        (make_pipeline(CompositionToSphere(), PCA(2)), POSITIVE),
        (make_pipeline(WarpToSphere(), PNS()), WARPS),
        (PNS(RotationToSphere()), Rotation.from_rotvec(SPREAD).as_matrix()),
        (make_pipeline(TorusToSphere("radians"), PNS()), SPREAD),
        (TorusPCA(2, unit="radians"), SPREAD),
        (
            CompositePNS(NFoldManifold(Hypersphere(2), 2), 2),
            make_nested_spheres(60, arc=1.5, random_state=0).reshape(30, 2, 3),
        ),
    ],
)
def test_every_kind_of_data_prints_and_plots(model, X):
    plt = pytest.importorskip("matplotlib.pyplot")
    result = bootstrap(model, X, 20)
    region, table = result.mean_region, result.table
    assert region.contains(region.center)
    assert 0 < region.reach < 0.5
    assert (table["low"] <= table["estimate"] + 1e-9).all()
    assert (table["estimate"] <= table["high"] + 1e-9).all()
    assert "20 resamples" in result._repr_html_()
    ax = result.plot()
    assert "Mean" in [text.get_text() for text in ax.get_legend().get_texts()]
    plt.close(ax.figure)


def test_a_world_map_shades_across_its_edge_and_over_the_pole():
    plt = pytest.importorskip("matplotlib.pyplot")
    ax = bootstrap(PNS(LatLonToSphere()), parallel(60, 40, 300, 3), 50).plot()
    band, _, pole = (patch.get_path() for patch in ax.patches)
    assert band.contains_points([[179.9, 40], [-179.9, 40]]).all()
    assert not band.contains_point([0, 40])
    assert pole.contains_points([[-170, 89.9], [0, 89.9], [170, 89.9]]).all()
    assert not pole.contains_point([0, 80])
    plt.close(ax.figure)


@pytest.mark.parametrize(
    ("model", "X", "options", "message"),
    [
        (PNS(), ARC[:4], {}, "at least 5 that count; there are 4"),
        (PNS(), ARC, {"groups": np.zeros(60)}, "whole groups.*there are 1"),
        (PNS(), ARC, {"groups": [None, *range(59)]}, "Row 0 of groups is missing"),
        (PNS(), ARC, {"groups": range(5)}, "one label per row"),
        (PNS(), ARC, {"confidence": 95}, "confidence must be"),
        (PNS(), ARC, {"n_resamples": 3}, "n_resamples must be"),
        (PNS(), ARC[[0] * 9], {}, "same point"),
        (ARC, PNS(), {}, "first argument"),
        (make_pipeline(Normalizer(), PNS()), ARC, {}, "pipeline of adapters"),
    ],
)
def test_bad_input_is_named(model, X, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        bootstrap(model, X, **options)


def test_too_many_resamples_to_keep_are_refused_at_once():
    with pytest.raises(MemoryError, match="Lower n_resamples"):
        bootstrap(PNS(), ARC, 10**12)


def test_only_a_long_run_shows_progress(capsys, monkeypatch):
    bootstrap(PNS(), ARC, 20)
    assert not capsys.readouterr().err
    monkeypatch.setattr("geomstats_pns.inference.resamples._QUIET_SECONDS", 0)
    bootstrap(PNS(), ARC, 20)
    assert "Bootstrap" in capsys.readouterr().err


def test_a_confidence_that_the_resamples_cannot_give_is_refused():
    with pytest.raises(ValueError, match="Set n_resamples to 10000 or more"):
        bootstrap(PNS(), ARC, confidence=0.9999)


def test_a_long_arc_inside_a_small_sphere_is_not_sent_to_great_spheres():
    points = make_nested_spheres(30, radii=[0.7, 1.2], noise=0.03, random_state=0)
    text = " ".join(repr(bootstrap(PNS(), points, 20)).split())
    assert "fits as well in other small spheres" in text
    assert "great" not in text


def test_a_robust_fit_says_how_many_rows_it_left_out():
    text = repr(bootstrap(PNS(robust=True), np.vstack([ARC, -ARC[:2]]), 20))
    assert "rests on 60 of 62 rows" in text


def test_angles_in_degrees_print_in_degrees():
    result = bootstrap(FrechetMean(TorusToSphere(unit="degrees")), 10 * noise(30, 2), 20)
    assert f"{math.degrees(result.mean_region.reach):.3g}°" in repr(result)
    assert "square radians" in " ".join(repr(result).split())


def test_the_picture_of_a_circle_has_a_height():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    turns = 0.4 * noise(30)
    points = np.column_stack([np.cos(turns), np.sin(turns)])
    ax = bootstrap(FrechetMean(), points, 20).plot(ax=figure.subplots())
    assert ax.get_position().height > 0.5


def said(result):
    return " ".join(repr(result).split())


def near_pole(offsets):
    rows = np.column_stack([offsets, np.ones(len(offsets))])
    return rows / np.linalg.norm(rows, axis=1)[:, None]


def girdle(n_rows, width):
    """Axes that reach the edge of any hemisphere."""
    turn = 0.9 * noise(n_rows)
    rows = np.column_stack([np.cos(turn), np.sin(turn), 0.1 * noise(n_rows, width - 2, seed=1)])
    return rows / np.linalg.norm(rows, axis=1)[:, None]


def boxes_with_gaps():
    landmarks = boxes()
    landmarks[::3, 2] = np.nan
    return landmarks


GREAT = PNS(n_components=1, subsphere="great")
WIDE_ANGLES = noise(40, 2) * [1.6, 0.2]


def mean_of(model):
    adapter, last = model if hasattr(model, "steps") else (None, model)
    point = last.estimate_ if isinstance(last, FrechetMean) else last.mean_
    return to_host(point if adapter is None else adapter.inverse_transform(point[None])).ravel()


@pytest.mark.parametrize(
    ("model", "X"),
    [
        (clone(GREAT).set_params(space=AxisToSphere()), girdle(40, 3)),
        (make_pipeline(AxisToSphere(), GREAT), girdle(12, 30)),
        (make_pipeline(AxisToSphere(), FrechetMean()), girdle(40, 3)),
        (clone(GREAT).set_params(space=RotationToSphere()), girdle(40, 4)),
        (
            make_pipeline(TorusToSphere("radians", center="gap", order="widest_last"), GREAT),
            WIDE_ANGLES,
        ),
        (make_pipeline(TorusToSphere("radians", order="widest_last"), GREAT), WIDE_ANGLES),
        (make_pipeline(TorusToSphere("radians", center="mean"), FrechetMean()), WIDE_ANGLES),
        (clone(GREAT).set_params(space=ShapeToSphere(missing="estimate")), boxes_with_gaps()),
    ],
)
def test_a_resample_learns_again_what_the_adapter_learnt(model, X):
    resampled = bootstrap(model, X, 20)._resampled
    (counts,) = Resamples.of(20, np.random.default_rng(0), np.ones(len(X)), None).in_pieces(20)
    for found, weights in zip(resampled.means[1:7], counts, strict=False):
        names = [f"{name}__sample_weight" for name in getattr(model, "named_steps", [])]
        fit = clone(model).fit(X, **dict.fromkeys(names or ["sample_weight"], weights))
        assert float(resampled.geometry.distance(mean_of(fit)[None], found[None])[0]) < 1e-4


def test_axes_that_every_side_turns_alike_are_not_turned_again():
    axes = near_pole(0.1 * noise(30, 2)) * np.sign(noise(30, 1, seed=1))
    maps = bootstrap(PNS(AxisToSphere()), axes, 20)._resampled.refits.maps
    assert all(each[0] is maps[0][0] for each in maps)


def test_a_bend_that_the_default_rule_barely_found_may_be_none():
    along = noise(100)
    rows = near_pole(np.column_stack([0.3 * along, 0.03 * noise(100, seed=1) + 0.0075 * along**2]))
    assert 0.01 < PNS().fit(rows).levels_["p_likelihood_ratio"].iloc[0] < 0.05
    radii = bootstrap(PNS(), rows, 100)._resampled.refits.radii[:, 0]
    assert radii[0] < math.pi / 2
    assert 0.2 < np.mean(radii == math.pi / 2) < 0.6
    given = bootstrap(PNS(subsphere="small"), rows, 100)._resampled.refits.radii
    assert not (given == math.pi / 2).any()


def test_shares_of_few_rows_in_many_dimensions_reach_past_the_resamples():
    variances = 0.85 ** np.arange(14)
    rows = near_pole(0.02 * noise(18, 14) * np.sqrt(variances))
    shares = bootstrap(PNS(subsphere="great"), rows, 100).table.filter(like="share", axis=0)
    truth = variances[:10] / variances.sum()
    assert ((shares["low"] < shares["estimate"]) & (shares["estimate"] < shares["high"])).all()
    assert ((shares["low"] < truth) & (truth < shares["high"])).sum() >= 9


def test_a_radius_beyond_all_its_resamples_still_has_an_interval():
    _, low, high = Calibration(0.95, 100).interval(np.append(2, np.linspace(0, 1, 99)))
    assert low < 0.05
    assert high == 1


@pytest.mark.filterwarnings("ignore:.*of the variance")
def test_a_resample_of_copies_has_no_variance_to_share_out():
    rows = near_pole(0.1 * noise(25, 2) * (np.arange(25) < 3)[:, None])
    shares = bootstrap(PNS(), rows, 200)._resampled.refits.shares
    assert (abs(shares.sum(axis=1)) < 1e-6).any()
    assert abs(shares - 0.5).max() < 0.5 + 1e-6


def test_a_time_series_is_named_with_blocks_that_widen_its_region():
    rows = near_pole(signal.lfilter([1], [1, -0.8], 0.01 * noise(2000, 2), axis=0))
    n_blocks = int(
        re.search(r"groups=np.arange\(2000\)\*(\d+)//2000", repr(bootstrap(PNS(), rows, 20)))[1]
    )
    result = bootstrap(GREAT, rows, 100, groups=np.arange(2000) * n_blocks // 2000)
    # The mean of such a series has the standard error of its steps over 1 - 0.8.
    reach = math.sqrt(stats.chi2.ppf(0.95, 2)) * 0.01 / 0.2 / math.sqrt(2000)
    assert result.mean_region.reach == pytest.approx(reach, rel=0.3)
    assert "time series" not in said(result)
    assert "Merge neighbouring" in said(bootstrap(GREAT, rows, 20, groups=np.arange(2000) // 2))


def test_rows_that_are_only_sorted_by_class_are_no_time_series():
    assert "time series" not in said(
        bootstrap(PNS(Hypersphere(3)), normalize(load_iris().data), 20)
    )


@pytest.mark.parametrize(
    ("model", "X"),
    [(PNS(AxisToSphere()), girdle(30, 3)), (TangentPCA(PreShapeSpace(4, 2)), boxes())],
)
def test_results_pickle(model, X):
    result = bootstrap(model, X, 20)
    parts = result, result.mean_region, result.axis_region(), result.band()
    loaded, mean, axis, band = pickle.loads(pickle.dumps(parts))
    assert repr(loaded) == repr(result)
    assert mean.contains(mean.center)
    assert axis.contains(axis.center)
    assert not mean.contains(to_host(band.points)[0])


def test_groups_with_the_ids_of_the_rows_in_another_order_are_refused():
    places = parallel()
    groups = pd.Series(np.arange(60) // 3).iloc[::-1]
    with pytest.raises(ValueError, match="same ids"):
        bootstrap(make_pipeline(LatLonToSphere(), PNS()), places, groups=groups)
