import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation
from sklearn.pipeline import make_pipeline

from geomstats_pns import (
    PNS,
    IntrinsicPNS,
    LatLonToSphere,
    RotationToSphere,
    TangentPCA,
    TorusPCA,
    from_torch,
    load,
    save,
    to_onnx,
    to_torch,
)
from geomstats_pns.plotting import plot_biplot, plot_scree
from geomstats_pns.util import make_nested_spheres
from tests.export.models import CASES, REDUCERS, angles, fitted, places, points
from tests.samples import close

torch = pytest.importorskip("torch")

TRAINED = [*REDUCERS, "planar_tangent", "solid_pga", "torus_pca", "places_pipeline"]


def trained(name, dtype=torch.float64):
    model, rows = fitted(name)
    layer = to_torch(model, trainable=True).to(dtype)
    with torch.no_grad():
        for each in layer.parameters():
            each += 0.1 * torch.sin(1 + torch.arange(each.numel())).view_as(each)
    return layer, rows


@pytest.mark.parametrize("name", TRAINED)
def test_a_trained_layer_comes_back_as_an_estimator_that_saves(name, tmp_path):
    layer, rows = trained(name)
    save(from_torch(layer), tmp_path / "model.npz")
    model, scores = load(tmp_path / "model.npz"), layer(torch.tensor(rows))
    assert abs(fitted(name)[0].transform(rows) - model.transform(rows)).max() > 1e-3
    close(model.transform(rows), scores, 1e-12)
    close(model.inverse_transform(scores), layer.inverse(scores), 1e-12)
    for attribute in dir(model):
        getattr(model, attribute, None)
    if hasattr(model, "summary"):
        assert "nan" not in str(model.summary())


def test_a_trained_estimator_exports():
    graphs = pytest.importorskip("tests.export.test_onnx")
    layer, rows = trained("planar_pipeline")
    close(graphs.run(to_onnx(from_torch(layer), rows), rows), layer(torch.tensor(rows)), 1e-12)


@pytest.mark.parametrize("name", ["pns_two", "pga", "intrinsic"])
def test_the_attributes_describe_the_trained_spheres_and_claim_nothing_of_the_data(name):
    layer, rows = trained(name, torch.float32)
    model = from_torch(layer)
    close(model.radii_[:2], layer.steps[-1].radii, 1e-6)
    close(model.basis_.T @ model.basis_, np.eye(model.basis_.shape[1]), 1e-14)
    close(model.mean_, model.inverse_transform(np.zeros((1, 2)))[0], 1e-14)
    on_model = model.inverse_transform(model.transform(rows))
    close(model.nested_sphere(2).projection(rows), on_model, 1e-14)
    assert np.isnan(model.explained_variance_ratio_.tolist()).all()
    assert model.levels_.empty
    for needs_spread in (type(model).sample, plot_scree, plot_biplot):
        with pytest.raises(ValueError, match="from_torch"):
            needs_spread(model)


@pytest.mark.parametrize("name", CASES)
def test_a_layer_that_has_not_changed_gives_the_fit_back_whole(name):
    model, rows = fitted(name)
    back = from_torch(to_torch(model).float())
    assert back is not model
    assert repr(back) == repr(model)
    close(back.transform(rows), model.transform(rows), 0)
    if hasattr(model, "summary"):
        assert str(back.summary()) == str(model.summary())


def test_layer_and_estimator_share_nothing_and_hold_no_training_rows():
    layer, rows = trained("pca")
    model = from_torch(layer)
    before = model.transform(rows)
    layer.steps[-1].mean.data += 1
    close(model.transform(rows), before, 0)
    many, few = (to_torch(fitted("intrinsic", n_rows=n)[0]) for n in (60, 30))
    assert len(pickle.dumps(many)) == len(pickle.dumps(few))


@pytest.mark.parametrize("trainable", [False, True])
def test_a_state_brings_the_column_of_the_latitude_and_the_number_of_scores(trainable):
    frame = pd.DataFrame(places(), columns=["lat", "lon"])
    model = make_pipeline(LatLonToSphere(), PNS(None, 2)).fit(frame[["lon", "lat"]])
    layer = to_torch(make_pipeline(LatLonToSphere(), PNS(None, 1)).fit(frame), trainable=trainable)
    layer.load_state_dict(to_torch(model, trainable=trainable).state_dict())
    rows, scores = places()[:, ::-1].copy(), model.transform(frame[["lon", "lat"]])
    close(layer(torch.tensor(rows)), scores, 1e-12)
    close(layer.inverse(torch.tensor(scores)), rows, 1e-10)
    close(from_torch(layer).transform(rows), scores, 1e-12)


def test_a_state_brings_the_unit_in_which_errors_are_measured():
    model = TorusPCA(1, method="wrapped", unit="degrees").fit(rows := angles(360))
    layer = to_torch(TorusPCA(1, method="wrapped", unit="radians").fit(angles()))
    layer.load_state_dict(to_torch(model).state_dict())
    for each in (layer, from_torch(layer)):
        close(
            each.reconstruction_error(torch.tensor(rows)), model.reconstruction_error(rows), 1e-12
        )


def test_a_checkpoint_without_settings_loads():
    layer, rows = trained("pns_two")
    other = to_torch(PNS(None, 2).fit(points(seed=1)), trainable=True)
    other.load_state_dict({name: value.detach() for name, value in layer.named_parameters()})
    close(other(torch.tensor(rows)), layer(torch.tensor(rows)), 0)


def test_a_checkpoint_of_shapes_without_a_pose_gives_them_back_unturned():
    model, rows = fitted("planar_adapter")
    layer, aligned = to_torch(model), torch.tensor(model.transform(rows))
    layer.load_state_dict({"steps.0.mean": layer.steps[0].mean})
    close(layer.inverse(aligned), aligned, 1e-14)
    close(from_torch(layer).inverse_transform(aligned), aligned, 1e-14)


def test_other_modules_and_a_diverged_layer_are_refused():
    layer = trained("pns_two")[0]
    with pytest.raises(TypeError, match="pass the layer alone"):
        from_torch(torch.nn.Sequential(layer))
    next(layer.parameters()).data[0] = torch.nan
    with pytest.raises(ValueError, match="diverged"):
        from_torch(layer)


@pytest.mark.parametrize("trainable", [False, True])
def test_a_checkpoint_of_rotations_without_a_radius_keeps_its_half_angles(trainable):
    rows = torch.tensor(Rotation.from_rotvec(points()[:, :3] / 3).as_quat())
    layer = to_torch(PNS(RotationToSphere(), 2).fit(rows.numpy()), trainable=trainable)
    whole = layer(rows)
    layer.load_state_dict({key: x for key, x in layer.state_dict().items() if "sphere_" not in key})
    close(layer(rows), whole / 2, 1e-15)


def test_a_wide_model_without_its_training_rows_loads(tmp_path):
    rows = make_nested_spheres(100, radii=[1.2] * 20, random_state=0)
    model = from_torch(to_torch(IntrinsicPNS(1).fit(rows)))
    save(model, tmp_path / "model.npz")
    close(load(tmp_path / "model.npz").transform(rows), model.transform(rows), 0)


def test_a_trainable_tangent_pca_of_rotations_is_not_taken_for_whitened():
    rows = Rotation.from_rotvec(points()[:, :3] / 3).as_quat()
    layer = to_torch(TangentPCA(RotationToSphere(), 2).fit(rows), trainable=True)
    close(layer.steps[-1].as_map().score_gains, np.ones(2), 0)
