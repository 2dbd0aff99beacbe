"""Every call on every kind of data: it works, or is refused with advice that works."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone

import geomstats_pns as gp
from geomstats_pns import plotting
from geomstats_pns.backend import to_host
from geomstats_pns.spaces.reading import read_sample
from tests.kinds import KINDS
from tests.samples import close

HALVES = np.arange(60) % 2


@pytest.fixture(params=KINDS)
def name(request):
    return request.param


def measured(name):
    """Return the geometry, and a function that measures from the data to rows like them."""
    space, rows, _ = KINDS[name]
    geometry = read_sample(rows, space).geometry
    flat = geometry.check(to_host(geometry.read(rows)), 0)
    return geometry, lambda back: geometry.distance(flat, to_host(back).reshape(-1, flat.shape[1]))


def reducers(name, count):
    space, _, family = KINDS[name]
    models = [gp.TangentPCA(space, count)]
    if family == "sphere":
        models += [gp.PNS(space, count), gp.ExactPGA(space, count)]
        models += [gp.IntrinsicPNS(count, space=space), gp.ExtrinsicPNS(count + 1, space=space)]
    return [*models, gp.CompositePNS(space, count)] if family == "product" else models


def test_the_mean_has_the_variance_that_it_reports(name):
    space, rows, _ = KINDS[name]
    mean, (_, distances) = gp.FrechetMean(space).fit(rows), measured(name)
    close(np.mean(distances(mean.estimate_) ** 2), mean.variance_, 1e-10)


def test_reducers_invert_and_measure_in_the_spaces_own_distance(name):
    rows, (geometry, distances) = KINDS[name].rows, measured(name)
    for model in reducers(name, geometry.dim):
        close(model.fit(rows).reconstruction_error(rows), np.zeros(60), 1e-6)
    variance = gp.FrechetMean(KINDS[name].space).fit(rows).variance_
    for model in reducers(name, 1):
        scores = model.fit_transform(rows)
        errors = to_host(model.reconstruction_error(rows))
        close(errors, distances(model.inverse_transform(scores)), 1e-9)
        assert "component" in repr(model.summary())
        if name != "angles" and hasattr(model, "explained_variance_"):
            # An arc is a little longer than its chord, and half angles would give a quarter.
            assert 0.8 < (np.var(scores) + np.mean(errors**2)) / variance < 1.5


def test_a_method_that_does_not_apply_names_one_that_does(name):
    space, rows, family = KINDS[name]
    refused = [] if family == "product" else [gp.CompositePNS(space)]
    if family != "sphere":
        refused += [gp.PNS(space), gp.ExactPGA(space)]
        refused += [gp.IntrinsicPNS(space=space), gp.ExtrinsicPNS(space=space)]
    for model in refused:
        with pytest.raises(TypeError, match="TangentPCA"):
            model.fit(rows)


def test_robust_fits_and_the_detector_find_a_far_row(name):
    (space, rows, _), (geometry, _) = KINDS[name], measured(name)
    flat = geometry.check(to_host(geometry.read(rows)), 0)
    center = to_host(gp.FrechetMean(space).fit(rows).estimate_).ravel()
    # Drawn in close, the rows leave room for an outlier on any space.
    logs = geometry.log(flat, center)
    shrunk = logs * np.where(np.arange(60) == 7, 0.8, 0.004)[:, None]
    shrunk[7] *= 0.5 / max(np.linalg.norm(shrunk[7]), 1e-9)
    spoilt = to_host(geometry.restore(geometry.exp(shrunk, center)))
    for model in [gp.FrechetMean(space), *reducers(name, 1)]:
        if "robust" in model.get_params():
            assert not model.set_params(robust=True).fit(spoilt).inlier_mask_[7]
            assert model.n_samples_ >= 55
    assert gp.OutlierDetector(space).fit(spoilt).score_samples(spoilt).argmin() == 7


def test_the_dimension_is_that_of_the_spaces_own_distances(name):
    (space, rows, _), (geometry, _) = KINDS[name], measured(name)
    flat = geometry.check(to_host(geometry.read(rows)), 0)
    table = np.array([to_host(geometry.distance(flat, each[None])) for each in flat])
    # Without a space, these two measure along straight lines.
    space = space or geometry.manifold
    for kind in gp.TwoNN, gp.Gride:
        close(kind(space).fit(rows).dimension_, kind("precomputed").fit(table).dimension_, 1e-6)


def test_compare_measures_tangent_pca_as_the_estimator_does(name):
    space, rows, family = KINDS[name]
    everything = np.arange(60)
    result = gp.compare(rows, space, 1, cv=[(everything, everything)])
    errors = result.table.set_index("method")["train_error"]
    expected = np.sqrt(-gp.TangentPCA(space, 1).fit(rows).score(rows))
    close(errors["Wrapped PCA" if name == "angles" else "Tangent PCA"], expected, 1e-3 * expected)
    assert {"sphere": "PNS", "product": "Composite PNS"}.get(family, "Tangent PCA") in errors
    assert repr(result) == repr(result.summary())


def test_the_bootstrap_surrounds_its_own_estimate(name):
    space, rows, _ = KINDS[name]
    for model in [gp.FrechetMean(space), *reducers(name, 1)[:2]]:
        result = gp.bootstrap(model, rows, 20)
        assert result.mean_region.contains(result.mean_region.center)
        assert 0 < result.mean_region.reach < 1
        assert "true mean" in repr(result) or "The mean is" in repr(result)
    if len(result.table.filter(like="radius", axis=0)) or isinstance(model, gp.TangentPCA):
        assert result.axis_region().contains(result.axis_region().center)
    assert result.plot().has_data()


def test_the_group_tests_find_a_split_along_the_first_component(name):
    space, rows, _ = KINDS[name]
    scores = to_host(gp.TangentPCA(space, 1).fit_transform(rows))[:, 0]
    data = {"side": np.where(scores > np.median(scores), "high", "low"), "half": HALVES}
    assert gp.two_sample_test(rows, data["side"], space, n_resamples=99).pvalue == 0.01
    result = gp.anova(rows, "side + half", data, space, n_resamples=99)
    assert result.table["pvalue"]["side"] == 0.01
    assert np.shape(result.adjusted("half")) == np.shape(rows)
    assert result.pairwise("side").table["distance"].item() > 0
    assert result.plot_term("side").has_data()


def test_the_pictures_of_any_reducer_are_drawn(name):
    rows = KINDS[name].rows
    model = reducers(name, 2)[:2][-1].fit(rows)
    drawn = plotting.plot_scores(model, rows).collections[0].get_offsets()
    close(np.asarray(drawn), model.transform(rows), 1e-12)
    assert plotting.plot_biplot(model).has_data()


def test_a_file_holds_every_model_whose_metric_is_not_code(name, tmp_path):
    space, rows, family = KINDS[name]
    for model in [gp.FrechetMean(space), gp.OutlierDetector(space), *reducers(name, 2)]:
        model.fit(rows)
        if family == "code":
            with pytest.raises(TypeError, match="pickle"):
                gp.save(model, tmp_path / "model")
            loaded = pickle.loads(pickle.dumps(model))
        else:
            gp.save(model, tmp_path / "model")
            loaded = gp.load(tmp_path / "model")
        for each in loaded, clone(loaded).fit(rows):
            if isinstance(model, gp.FrechetMean):
                close(each.estimate_, model.estimate_, 1e-10)
            else:
                method = "transform" if hasattr(model, "transform") else "score_samples"
                close(getattr(each, method)(rows), getattr(model, method)(rows), 1e-8)


def test_a_torch_layer_agrees_and_has_gradients(name, torch):
    _, rows, family = KINDS[name]
    for model in reducers(name, 2):
        if family == "code":
            with pytest.raises(TypeError, match="Run its transform in Python"):
                gp.to_torch(model.fit(rows))
            continue
        layer = gp.to_torch(model.fit(rows), trainable=True)
        batch = torch.tensor(np.asarray(rows), requires_grad=True)
        close(layer(batch), model.transform(rows), 1e-10)
        close(layer.inverse(layer(batch)), model.inverse_transform(model.transform(rows)), 1e-8)
        close(layer.reconstruction_error(batch), model.reconstruction_error(rows), 1e-7)
        layer(batch).square().sum().backward()
        assert batch.grad.isfinite().all()
        assert layer(batch.float()).dtype == torch.float32
        close(gp.from_torch(layer).transform(rows), model.transform(rows), 1e-10)


def test_a_graph_agrees(name):
    pytest.importorskip("skl2onnx")
    from onnxruntime import InferenceSession

    def run(model, given, **options):
        graph = gp.to_onnx(model, given[:1], **options)
        return InferenceSession(graph.SerializeToString()).run(None, {"X": given})[0]

    _, rows, family = KINDS[name]
    for model in reducers(name, 2)[:2]:
        scores = to_host(model.fit_transform(rows))
        if family == "code" or name in ("solid", "gaps"):
            with pytest.raises((TypeError, NotImplementedError), match=r"Python|estimate_missing"):
                run(model, np.asarray(rows))
        else:
            close(run(model, np.asarray(rows)), scores, 1e-10)
        if family != "code":
            close(run(model, scores, inverse=True), model.inverse_transform(scores), 1e-8)
