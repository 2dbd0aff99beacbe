import geomstats.backend as gs
import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy.stats import special_ortho_group
from sklearn.pipeline import make_pipeline

from geomstats_pns import PNS, ExactPGA, FrechetMean, TangentPCA
from geomstats_pns.backend import to_host
from geomstats_pns.spaces.shapes import ShapeToSphere
from tests.samples import close

dims = pytest.mark.parametrize("m", [2, 3])
reducers = pytest.mark.parametrize("kind", [PNS, TangentPCA, ExactPGA])


def specimens(n, k, m, noise=0.2, seed=0):
    rng = np.random.default_rng(seed)
    spreads = noise * rng.uniform(0.1, 1, (k, m))
    return posed(rng.standard_normal((k, m)) + spreads * rng.standard_normal((n, k, m)), seed)


def posed(landmarks, seed):
    n, _, m = landmarks.shape
    rng = np.random.default_rng(seed)
    turned = landmarks @ special_ortho_group.rvs(m, n, random_state=rng)
    return turned * rng.uniform(0.1, 10, (n, 1, 1)) + rng.uniform(-50, 50, (n, 1, m))


def geomstats_dist(first, second):
    space = PreShapeSpace(*first.shape[-2:]).equip_with_group_action("rotations")
    first, second = (space.projection(gs.array(to_host(each))) for each in (first, second))
    return to_host(space.equip_with_quotient().metric.dist(first, second))


@dims
@reducers
def test_landmarks_in_landmarks_out(kind, m):
    landmarks = specimens(40, 6, m)
    model = kind(PreShapeSpace(6, m)).fit(landmarks)
    assert model.n_components_ == {2: 8, 3: 11}[m]
    back = model.inverse_transform(model.transform(landmarks))
    assert back.shape == landmarks.shape
    assert model.sample(3, 0).shape == (3, 6, m)
    close(geomstats_dist(back, landmarks), 0, 1e-7)
    close(model.reconstruction_error(specimens(5, 6, m, noise=0.3)), 0, 1e-12)


@dims
@reducers
def test_scores_ignore_position_rotation_and_size(kind, m):
    landmarks, model = specimens(40, 5, m), kind(PreShapeSpace(5, m), 3)
    scores = model.fit_transform(landmarks)
    close(model.transform(posed(landmarks, 1)), scores, 1e-11)
    close(model.fit_transform(posed(landmarks, 2)[::-1])[::-1], scores, 1e-6)


@dims
@reducers
def test_errors_are_kendall_distances(kind, m):
    landmarks = specimens(30, 5, m)
    model = kind(PreShapeSpace(5, m), 2).fit(landmarks)
    back = model.inverse_transform(model.transform(landmarks))
    close(model.reconstruction_error(landmarks), geomstats_dist(back, landmarks), 1e-10)


@reducers
def test_few_specimens_still_span_the_whole_shape_space_when_asked(kind):
    landmarks = specimens(12, 8, 3)
    assert kind(PreShapeSpace(8, 3)).fit(landmarks[:6]).n_components_ == 5
    close(
        kind(PreShapeSpace(8, 3), 17).fit(landmarks[:6]).reconstruction_error(landmarks), 0, 1e-12
    )


@dims
@pytest.mark.parametrize("noise", [0.2, 30])
def test_the_mean_is_the_frechet_mean_of_shape_space(m, noise):
    landmarks, weights = specimens(30, 5, m, noise), np.arange(30) / 435
    mean = FrechetMean(PreShapeSpace(5, m)).fit(landmarks, weights=weights)
    assert mean.estimate_.shape == (5, m)

    def cost(point):
        return weights @ geomstats_dist(landmarks, point) ** 2

    point = to_host(mean.estimate_)
    assert mean.variance_ == pytest.approx(cost(point))
    for step in 1e-5 * np.random.default_rng(0).standard_normal((5, 5, m)):
        assert abs(cost(point + step) - cost(point - step)) < 1e-13


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_mean_of_diffuse_shapes_does_not_depend_on_which_comes_first(seed):
    landmarks = np.random.default_rng(seed).standard_normal((40, 10, 3))
    orders = [np.roll(landmarks, shift, axis=0) for shift in range(4)]
    means = [FrechetMean(PreShapeSpace(10, 3)).fit(each) for each in orders]
    adapters = [ShapeToSphere().fit(each) for each in orders]
    for mean, adapter in zip(means, adapters, strict=True):
        close(mean.estimate_, means[0].estimate_, 1e-7)
        close(adapter.mean_, adapters[0].mean_, 1e-6)


TRIANGLE = np.array([[1, 0], [-0.5, 0.75**0.5], [-0.5, -(0.75**0.5)]])


def test_the_procrustes_mean_leaves_a_first_specimen_that_is_a_saddle():
    landmarks = np.array([TRIANGLE * [1, -1], TRIANGLE, TRIANGLE])
    adapter = ShapeToSphere().fit(landmarks)
    close(adapter.distance(to_host(adapter.mean_)[None], TRIANGLE[None]), 0, 1e-8)


def test_several_mean_shapes_are_reported():
    with pytest.warns(UserWarning, match="not unique"):
        mean = FrechetMean(PreShapeSpace(3, 2)).fit([TRIANGLE, TRIANGLE * [1, -1]])
    assert mean.variance_ == pytest.approx((np.pi / 4) ** 2)


def lying_alike(m):
    """Specimens of unit size that share a pose, which is not that of their principal axes."""
    rng = np.random.default_rng(0)
    landmarks = rng.standard_normal((6, m)) + 0.05 * rng.standard_normal((30, 6, m))
    return to_host(PreShapeSpace(6, m).projection(gs.array(landmarks)))


@dims
@reducers
def test_reconstructions_and_axes_lie_as_the_specimens_do(kind, m):
    landmarks = lying_alike(m)
    for model in kind(PreShapeSpace(6, m)), make_pipeline(ShapeToSphere(), kind()):
        back = model.inverse_transform(model.fit_transform(landmarks))
        assert np.linalg.norm(back - landmarks, axis=(1, 2)).max() < 0.06
    model = kind(PreShapeSpace(6, m), 1).fit(landmarks)
    before, after = model.inverse_transform([[-1e-6], [1e-6]])
    axis = model.basis_[:, 1] if kind is PNS else model.components_[0]
    close((after - before).ravel() / 2e-6, axis, 1e-6)


@dims
def test_no_rotation_takes_a_mean_closer_to_the_specimens(m):
    landmarks, weights = specimens(30, 5, m), np.arange(30.0)
    given = to_host(PreShapeSpace(5, m).projection(gs.array(landmarks)))
    mean = FrechetMean(PreShapeSpace(5, m)).fit(landmarks, weights=weights).estimate_
    turns = special_ortho_group.rvs(m, 500, random_state=0)
    for point, total in [
        (mean, given.T @ weights),
        (ShapeToSphere().fit(landmarks).mean_, given.T.sum(-1)),
    ]:
        overlap = total @ to_host(point)
        close(overlap, overlap.T, 1e-10)
        assert np.trace(overlap) >= np.einsum("ij,nji->n", overlap, turns).max()


@dims
def test_the_adapters_unit_vectors_ignore_the_pose_of_the_training_specimens(m):
    landmarks = specimens(30, 5, m)
    close(*(ShapeToSphere().fit_transform(each) for each in (landmarks, posed(landmarks, 1))), 1e-7)


@pytest.mark.parametrize(
    ("space", "point"),
    [(None, [0, 0.6, 0.8]), (None, [0.6, -0.8]), (PreShapeSpace(6, 3), lying_alike(3)[0])],
)
def test_the_mean_of_one_point_is_that_point(space, point):
    mean = FrechetMean(space).fit([point])
    close(mean.estimate_, point, 1e-14)
    assert mean.variance_ < 1e-28


def test_a_base_point_sets_the_pose():
    landmarks = specimens(20, 4, 2)
    model = TangentPCA(PreShapeSpace(4, 2)).fit(landmarks, base_point=landmarks[3])
    expected = PreShapeSpace(4, 2).projection(gs.array(landmarks[3]))
    close(model.base_point_, expected, 1e-14)
    close(model.inverse_transform(model.transform(landmarks[3:4]))[0], expected, 1e-13)


def test_the_planar_mean_is_the_leading_complex_eigenvector():
    landmarks = specimens(30, 5, 2, noise=0.6)
    complex_rows = (landmarks - landmarks.mean(1, keepdims=True)) @ [1, 1j]
    complex_rows /= np.linalg.norm(complex_rows, axis=1, keepdims=True)
    leading = np.linalg.eigh(complex_rows.T @ complex_rows.conj())[1][:, -1]
    close(abs(np.vdot(leading, to_host(ShapeToSphere().fit(landmarks).mean_) @ [1, 1j])), 1, 1e-14)


@dims
def test_a_mirror_image_is_another_shape(m):
    landmarks = specimens(9, 5, m)
    mirrored = landmarks * [-1, 1, 1][:m]
    distances = ShapeToSphere().fit(landmarks).distance(landmarks, mirrored)
    close(distances, geomstats_dist(landmarks, mirrored), 1e-10)
    assert distances.min() > 0.01


@dims
def test_the_adapter_gives_the_same_scores_from_any_layout(m):
    landmarks = specimens(40, 6, m)
    expected = PNS(PreShapeSpace(6, m), 3).fit_transform(landmarks)
    flat = landmarks.reshape(40, -1)
    frame = pd.DataFrame(flat, columns=[f"{axis}{i}" for i in range(6) for axis in "xyz"[:m]])
    for adapter, data in [
        (ShapeToSphere(), landmarks),
        (ShapeToSphere(m), flat),
        (ShapeToSphere(), frame),
    ]:
        pipeline = make_pipeline(adapter, PNS(n_components=3))
        close(pipeline.fit_transform(data), expected, 1e-7)
        assert pipeline.inverse_transform(expected).shape == data.shape
    close(PNS(PreShapeSpace(6, m), 3).fit_transform(frame), expected, 1e-12)
    assert adapter.variance(frame) == pytest.approx(
        FrechetMean(PreShapeSpace(6, m)).fit(flat).variance_
    )


@dims
def test_tensors_keep_their_gradient(m, torch):
    tensor = torch.tensor(specimens(20, 4, m))
    model = PNS(PreShapeSpace(4, m), 2).fit(tensor)
    assert torch.autograd.gradcheck(model.transform, tensor[:2].requires_grad_())


def spoiled(indices, value):
    landmarks = specimens(20, 5, 2)
    landmarks[indices] = value
    return landmarks


@pytest.mark.parametrize(
    "model", [PNS(PreShapeSpace(5, 2)), ShapeToSphere()], ids=["space", "adapter"]
)
@pytest.mark.parametrize(
    ("landmarks", "message"),
    [
        (spoiled(([3, 11], 2), np.nan), "missing .* in 2 specimens: 3, 11"),
        (spoiled(7, [0.1, 0.7]), "one point in specimen 7"),
        (np.moveaxis(specimens(20, 5, 2), 0, -1), r"R's \(k, m, n\) order"),
        (np.swapaxes(specimens(20, 5, 2), 1, 2), "swapaxes"),
        ([np.eye(5, 2), np.eye(5, 2), np.eye(6, 2)], r"Sample 2 has shape \(6, 2\).*resample"),
        (spoiled(7, 0), "one point in specimen 7"),
        (spoiled((3, 2), np.inf), "missing .* in specimen 3"),
        (spoiled(4, 1e-160 * np.eye(5, 2)), "specimen 4 .* Rescale"),
        (spoiled(4, 1e160 * np.eye(5, 2)), "specimen 4 .* Rescale"),
        (specimens(20, 2, 2), "landmarks|expected"),
        (
            pd.DataFrame(np.eye(10), columns=[f"{axis}{i}" for axis in "xy" for i in range(5)]),
            "Order them as x1, y1",
        ),
    ],
)
def test_errors_name_the_culprit(model, landmarks, message):
    with pytest.raises(ValueError, match=message):
        model.fit(landmarks)


def test_flat_columns_that_could_be_either_are_not_guessed():
    with pytest.raises(ValueError, match="6 planar landmarks or 4 in 3D"):
        ShapeToSphere().fit(specimens(9, 4, 3).reshape(9, 12))


@pytest.mark.parametrize("pattern", ["X{}", "x{}", "V{}", "{}"])
def test_numbered_columns_say_nothing_of_the_layout(pattern):
    flat = specimens(9, 6, 2).reshape(9, 12)
    frame = pd.DataFrame(flat, columns=map(pattern.format, range(12)))
    close(ShapeToSphere(2).fit_transform(frame), ShapeToSphere(2).fit_transform(flat), 1e-12)


@dims
@pytest.mark.parametrize("pattern", ["{p}{A}", "{p}_{a}", "{a}{i}", "X{i}.{a}", "{a}.X{i}"])
def test_the_layout_is_read_from_names_in_any_style(pattern, m):
    parts = ["nose", "chin", "apex", "eye", "xiphoid", "zygion"]
    names = np.array(
        [
            [pattern.format(p=p, i=i, a=a, A=a.upper()) for a in "xyz"[:m]]
            for i, p in enumerate(parts)
        ]
    )
    flat = specimens(9, 6, m).reshape(9, -1)
    assert ShapeToSphere().fit(pd.DataFrame(flat, columns=names.ravel())).mean_.shape == (6, m)
    with pytest.raises(ValueError, match="not grouped by landmark"):
        ShapeToSphere(m).fit(pd.DataFrame(flat, columns=names.T.ravel()))
