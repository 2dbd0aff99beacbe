"""Each tutorial runs, draws its figures, and bears out what its text says."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

TUTORIALS = Path(__file__).parents[1] / "tutorials"
# geomstats' load_hands passes torch a read-only array.
pytestmark = pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")


@pytest.fixture
def run(monkeypatch, capsys):
    """Return a function that runs a tutorial and gives its variables, and its output as `out`."""

    def show():
        # An animation starts on its figure's first draw.
        for number in plt.get_fignums():
            plt.figure(number).canvas.draw()
        plt.close("all")

    def run(number, needs=()):
        for module in needs:
            pytest.importorskip(module)
        (path,) = TUTORIALS.glob(f"{number:02}_*.py")
        names = runpy.run_path(str(path))
        out = capsys.readouterr().out
        # The tutorials print their own checks as True or False.
        assert "False" not in out
        return SimpleNamespace(out=out, **names)

    monkeypatch.setattr(plt, "show", show)
    return run


def correlation(first, second):
    return abs(np.corrcoef(np.ravel(first), np.ravel(second))[0, 1])


def test_every_tutorial_has_a_test():
    tested = {name[5:7] for name in globals() if name.startswith("test_")}
    assert {path.name[:2] for path in TUTORIALS.glob("*.py")} <= tested


@pytest.mark.parametrize("path", sorted(TUTORIALS.glob("*.py")), ids=lambda path: path.stem)
def test_a_tutorial_ends_with_two_exercises_and_has_no_markup_that_a_notebook_shows_raw(path):
    text = path.read_text(encoding="utf-8")
    assert re.findall(r"^# (\d)\. ", text.partition("\n# Exercises\n")[2], re.M) == ["1", "2"]
    # Of the roles, directives and links of Sphinx, only formulas become Markdown.
    assert not re.findall(r":(?!math:)[\w:]+:`|^(?:# )?\.\. (?!math::)\S+|`_\b", text, re.M)


def test_01_the_geodesic_is_shorter_and_the_two_means_differ(run):
    t = run(1)
    assert t.due_east_km - t.shortest_km == pytest.approx(1000, abs=50)
    assert t.stretch["London"] == pytest.approx(1.06, abs=0.005)
    assert t.stretch["Santiago"] > 2
    assert t.gap_km == pytest.approx(1700, abs=50)
    assert t.cost.idxmin() == 0
    moscow, frechet = t.atlas.inverse_transform([t.city["Moscow"], t.frechet])
    assert (frechet > moscow).all()


def test_02_the_methods_rank_by_faithfulness_and_agree_on_a_small_patch(run):
    t = run(2)
    assert t.lengths.min() < 0.5
    assert t.excess["PCA"].iloc[-1] == pytest.approx(17, abs=0.5)
    assert t.excess["Tangent PCA"].iloc[-1] == pytest.approx(6, abs=0.5)
    assert (abs(t.excess.loc[:25]) < 1).all(axis=None)


def test_03_the_steps_by_hand_are_the_estimator(run):
    t = run(3)
    assert t.radius == pytest.approx(0.6, abs=0.03)
    assert_allclose(t.unscaled, np.hstack([t.along, t.across]), atol=1e-6)
    assert_allclose(t.scaled, t.unscaled * [np.sin(t.radius), 1], atol=1e-6)
    assert list(t.deep_model.levels_["subsphere"]) == ["great", "great", "small", "small"]
    assert_allclose(t.deep_model.levels_["radius"], t.radii[::-1], atol=0.05)


def test_04_pns_wins_on_a_bend_only_and_shares_mislead(run):
    t = run(4)
    assert [result.winners[1] for result in t.results.values()] == ["PNS", None, None]
    assert t.results["Bent arc"].table["test_error"].iloc[-1] == pytest.approx(0.05, abs=0.005)
    assert t.shares[-1] > 0.55
    assert t.removed[-1] < 0
    assert t.held_out[-1] < 0
    assert_allclose(t.held_out[:2], 1 / 9, atol=0.02)


def test_05_closed_hands_lie_far_along_the_first_component(run):
    t = run(5)
    first, is_grab = t.scores[:, 0], t.poses == "Grab"
    assert first[is_grab].std() > 2 * first[~is_grab].std()
    # From the wrist along each finger: the straight distance, over the distance by the joints.
    fingers = t.hands[:, [[0, *range(knuckle, knuckle + 4)] for knuckle in (6, 10, 14, 18)]]
    reach = np.linalg.norm(fingers[:, :, -1] - fingers[:, :, 0], axis=-1)
    is_closed = (reach / np.linalg.norm(np.diff(fingers, axis=2), axis=-1).sum(-1)).mean(1) < 0.7
    assert np.median(abs(first[is_closed])) > abs(first[~is_grab]).max()
    assert t.shares["PNS"] == pytest.approx(t.shares["Tangent PCA"] + 0.02, abs=0.01)
    tangent, pns = t.result.table["test_error"]
    assert pns == pytest.approx(tangent, rel=0.1)


def test_06_pns_finds_hardy_weinberg_and_crosses_the_seam(run):
    t = run(6)
    assert (t.counts == 0).any(axis=None)
    assert t.radius == pytest.approx(45, abs=2)
    assert correlation(t.score, t.frequency) > 0.99
    assert t.torus.method_ == "sphere"
    assert t.errors["Torus PCA"] < 7
    assert t.errors["PCA"] > 60


def test_07_the_plateau_gives_the_dimension_until_noise_hides_it(run):
    t = run(7)
    assert t.two_nn.dimension_ == pytest.approx(7, abs=1)
    assert t.gride.dimension_ == pytest.approx(1, abs=0.1)
    assert (t.by_plateau.n_components_, t.by_variance.n_components_) == (1, 2)
    assert t.by_plateau.score(t.points) == pytest.approx(t.by_variance.score(t.points), rel=0.25)
    low, middle, high = (profile.dimension_ for profile in t.profiles)
    assert_allclose([low, middle], 1, atol=0.1)
    assert high > 5
    thick = t.util.make_nested_spheres(3000, t.radii, noise=t.noises[-1], arc=5, random_state=0)
    with pytest.raises(ValueError, match="plateau"):
        t.PNS(n_components="intrinsic").fit(thick)


def test_08_backends_agree_and_the_layer_reads_the_dial(run):
    t = run(8, needs=["torch"])
    assert t.kinds == {"numpy": "ndarray", "pytorch": "Tensor"}
    assert t.difference < 5e-7
    assert t.errors["PNS"] == pytest.approx(3, abs=0.5)
    assert t.errors["Tangent PCA"] > 20


def test_09_onnx_matches_python_with_a_graph_of_fixed_size(run):
    t = run(9, needs=["skl2onnx", "onnxruntime"])
    assert t.difference < 1e-5
    assert_allclose(t.proportions, t.model.inverse_transform(t.in_python), atol=1e-5)
    assert len(set(t.n_nodes.values())) == 1
    assert "Python: Row 0" in t.out


def test_10_the_circle_denoises_screens_and_samples(run):
    t = run(10)
    assert 5 < t.before / t.after < 7
    assert set(t.errors["Plain fit"].argsort()[:8]) == set(t.broken)
    assert set(np.flatnonzero(~np.asarray(t.robust.inlier_mask_))) >= set(t.broken)
    flagged = set(np.flatnonzero(t.detector.predict(t.waves) == -1))
    assert flagged >= {*t.broken, *t.weak}
    assert len(flagged) <= 8 + 3 + 3
    data = np.std(t.truth, axis=1).mean()
    assert_allclose(np.std(t.samples["Drawn from PNS"], axis=1), data, rtol=0.1)
    assert np.std(t.samples["Drawn from tangent PCA"], axis=1).min() < data / 2


def test_11_patches_beat_single_features(run):
    t = run(11)
    assert_allclose(t.sums[3], t.projection.components_ @ t.digits.data[3])
    for plain, patches in (t.accuracy.values(), t.image_accuracy.values()):
        assert 1 - patches < (1 - plain) / 2
    assert t.square.flat[t.patchy.feature_importances_.argmax()] > 0


def test_12_wide_and_lazy_fits_find_the_phase(run):
    t = run(12, needs=["dask"])
    assert tuple(t.wide.basis_.shape) == (10_000, 100)
    assert correlation(t.scores, t.new_phase) > 0.999
    assert t.density.sum() == 200_000
    assert t.difference < 1e-6


def test_13_treated_cells_differ_in_shape_mostly_as_they_do_in_size(run):
    t = run(13)
    assert (np.asarray(t.detector.predict(t.X)) == -1).sum() == 1
    assert t.resampled.table.loc["share_1", "estimate"] == pytest.approx(1 / 3, abs=0.02)
    assert list(t.resampled.stability["is_stable"]) == [True, False, False]
    assert (t.pairs.table["adjusted_pvalue"] < 0.05).all()
    assert t.disparity.variances["cytd"] > 3 * t.disparity.variances["control"]
    shares = [each.table["r_squared"]["treatment"] for each in (t.plain, t.allometry)]
    assert_allclose(shares, [0.1, 0.02], atol=0.005)
    assert list(t.at_one_size.table["adjusted_pvalue"] < 0.05) == [False, False, True]
    assert t.paired.table["pvalue"]["glaucoma"] > 0.05


def test_14_the_gesture_shows_in_two_spaces_and_plain_averages_leave_all_three(run):
    t = run(14)
    assert [each["p"] < 0.001 for each in t.findings.values()] == [True, False, True]
    assert t.findings["Palm"]["p"] > 0.05
    plain, frechet, typical = t.sizes.to_numpy()
    assert_allclose(frechet, typical, rtol=0.05)
    assert list(plain / typical < 0.9) == [True, True, False]
    assert plain[2] > 2 * typical[2]
    assert "TangentPCA" in t.out


def test_15_one_score_closes_the_hand_but_only_a_twist_needs_small_circles(run):
    t = run(15)
    assert float(t.model.explained_variance_ratio_[0]) > 0.5
    # How far the tip of the middle finger is from the wrist, along the walk.
    reach = [np.linalg.norm(t.build_hand(each * t.lengths[:, None])[13]) for each in t.walked]
    assert (np.diff(reach) < 0).all()
    assert t.shortest["PCA"] < 0.2
    assert t.shortest["Composite PNS"] == pytest.approx(1)
    assert t.grabbing.verdicts[1].best == "Euclidean PCA"
    assert t.twisting.winners[1] == "Composite PNS"
