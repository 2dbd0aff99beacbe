import functools
import json
import operator
import os
import pickle
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.hypersphere import Hypersphere, HypersphereMetric
from geomstats.geometry.pre_shape import PreShapeSpace
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse
from sklearn import decomposition
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import geomstats_pns
from geomstats_pns import PCA, PNS, FrechetMean, IntrinsicPNS, StableSphereMetric
from geomstats_pns.backend import is_tensor, to_host
from geomstats_pns.base import MapTransformer
from geomstats_pns.patches import PatchProjection
from geomstats_pns.spaces import SAVED, register
from geomstats_pns.storage import load, save
from geomstats_pns.storage.migrations import VERSION
from tests.export.models import CASES, fitted, images, landmarks, points
from tests.kinds import KINDS
from tests.samples import close
from tests.storage.write_files import behaviour

KEPT_FILES = sorted(Path(__file__).parent.glob("version_*/*.npz"))
# A plain MappedSphere only ever holds a map of the user's.
OURS = {name for name, kind in SAVED.items() if kind.__module__.startswith("geomstats_pns.")}
OURS -= {"MappedSphere"}
RECORD_FILES = [file for file in KEPT_FILES if file.parent.name != "version_1"]
OLD_FILES = [file for file in KEPT_FILES if file.parent.name != f"version_{VERSION}"]
TRANSFORMERS = [name for name, (model, _) in CASES.items() if not isinstance(model, Pipeline)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def reloaded(model, path):
    save(model, path)
    return load(path)


def assert_same_fit(loaded, model):
    assert type(loaded) is type(model)
    assert vars(loaded).keys() == vars(model).keys()
    for name in dir(model):
        if (
            name.endswith("_")
            and not name.startswith("_")
            and name != "space_"
            and hasattr(model, name)
        ):
            assert_same(getattr(loaded, name), getattr(model, name))
    if hasattr(model, "summary"):
        assert repr(loaded.summary()) == repr(model.summary())


def assert_same(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(actual, expected)
    elif sparse.issparse(expected):
        assert_array_equal(actual.toarray(), expected.toarray())
    elif isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    elif is_tensor(expected) or getattr(expected, "dtype", None) == np.float64:
        np.testing.assert_allclose(to_host(actual), to_host(expected), rtol=0, atol=1e-15)
    else:
        assert_equal(actual, expected)


def rewrite(path, arrays=(), **changes):
    with np.load(path) as file:
        content = dict(file) | dict(arrays)
    header = json.loads(content["header"].item()) | changes
    np.savez(path, **content | {"header": json.dumps(header).encode()})


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_a_loaded_transformer_has_the_same_parameters_attributes_and_results(name, path):
    model, rows = fitted(name)
    loaded = reloaded(model, path)
    assert_same_fit(loaded, model)
    assert_equal(loaded.get_params() | {"space": 0}, model.get_params() | {"space": 0})
    for key, expected in behaviour(model, rows).items():
        close(behaviour(loaded, rows)[key], expected, 1e-14)
    assert_array_equal(loaded.get_feature_names_out(), model.get_feature_names_out())


@pytest.mark.parametrize("space", [None, Hypersphere(4), PreShapeSpace(5, 3)])
def test_a_mean_survives(space, path):
    model = FrechetMean(space).fit(landmarks(3) if isinstance(space, PreShapeSpace) else points())
    loaded = reloaded(model, path)
    assert_same_fit(loaded, model)
    assert (type(loaded.space), loaded.space_.shape) == (type(space), model.space_.shape)


@pytest.mark.parametrize("name", [name for name in CASES if name not in TRANSFORMERS])
def test_a_pipeline_keeps_its_steps_their_names_and_their_nesting(name, path):
    inner, rows = fitted(name)
    loaded = reloaded(Pipeline([("nothing", "passthrough"), ("inner", inner)]), path)
    assert loaded.steps[0] == ("nothing", "passthrough")
    for step, model in inner.steps:
        assert_same_fit(loaded["inner"][step], model)
    close(loaded.transform(rows), inner.transform(rows), 1e-14)


def test_every_public_transformer_can_be_saved():
    public = [getattr(geomstats_pns, name) for name in geomstats_pns.__all__]
    kinds = {kind for kind in public if isinstance(kind, type) and issubclass(kind, MapTransformer)}
    assert kinds - {geomstats_pns.Adapter} <= set(SAVED.values())


@pytest.mark.parametrize("file", KEPT_FILES, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_a_kept_file_does_what_it_did_when_it_was_written(file):
    record, model = json.loads(file.with_suffix(".json").read_text()), load(file)
    results = behaviour(model, record.pop("rows"))
    if file.parent.name == "version_1" and "score_variance_ratio_" in results:
        # Its share was that of the scores.
        record["score_variance_ratio_"] = record.pop("explained_variance_ratio_")
    for key, expected in record.items():
        close(results[key], expected, 1e-12)
    if hasattr(model, "summary") and hasattr(model, "transform"):
        assert "variance share" in repr(model.summary())


@pytest.mark.parametrize("file", OLD_FILES, ids=lambda file: file.stem)
def test_an_old_file_saved_again_is_the_same_model(file, path):
    model = load(file)
    assert_same_fit(reloaded(model, path), model)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_files_of_every_version_are_kept(version):
    headers = ""
    for file in Path(__file__).parent.glob(f"version_{version}/*.npz"):
        with np.load(file, allow_pickle=False) as content:
            headers += content["header"].item().decode()
    assert f'"version": {version}' in headers
    assert version < VERSION or not [name for name in OURS if f'"{name}"' not in headers]


def test_feature_names_survive_as_text_and_are_still_checked(path):
    frame = pd.DataFrame(points(), columns=["é", "$x$", "a b", '"', "\0"])
    model = PNS().set_output(transform="pandas").fit(frame)
    loaded = reloaded(model, path)
    assert_array_equal(loaded.feature_names_in_, model.feature_names_in_, strict=True)
    assert isinstance(loaded.transform(frame), np.ndarray)
    with pytest.raises(ValueError, match="same order"):
        loaded.transform(frame.iloc[:, ::-1])


def test_a_space_keeps_its_metric_its_quotient_and_its_demand_for_unit_rows(path):
    stable = Hypersphere(4).equip_with_metric(StableSphereMetric)
    loaded = reloaded(PNS(stable).fit(points()), path)
    assert type(loaded.space.metric) is StableSphereMetric
    with pytest.raises(ValueError, match="not on the unit sphere"):
        loaded.transform(2 * points())
    bare = reloaded(PNS(Hypersphere(4, equip=False)).fit(points()), path)
    assert not hasattr(bare.space, "metric")
    shapes = PreShapeSpace(5, 2)
    shapes.equip_with_group_action("rotations")
    shapes.equip_with_quotient()
    loaded = reloaded(FrechetMean(shapes).fit(landmarks(2)), path)
    assert type(loaded.space.quotient.metric) is type(shapes.quotient.metric)


@pytest.mark.parametrize(
    "random_state",
    [
        np.int32(3),
        np.random.default_rng(3),
        np.random.Generator(np.random.Philox(3)),
        np.random.RandomState(3),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_loaded_model_refits_as_the_original_does(random_state, path):
    weights = pd.Series(np.arange(24.0))
    options = {"min_patch_dims": np.array([1, 2]), "dim_contiguous": (np.True_, False)}
    model = PatchProjection(5, feature_weight=weights, random_state=random_state, **options)
    loaded = reloaded(model.fit(images()), path)
    assert_same(clone(loaded).fit(images()).components_, model.fit(images()).components_)


def test_a_fit_on_tensors_or_taken_from_scikit_learn_survives(torch, path):
    weights = torch.ones(24, requires_grad=True)
    for model in [
        IntrinsicPNS(1).fit(torch.tensor(points(), dtype=torch.float32)),
        PatchProjection(3, feature_weight=weights).fit(torch.tensor(images())),
        PCA.from_sklearn(decomposition.PCA(2).fit(points())),
    ]:
        rows = np.eye(model.n_features_in_)
        close(reloaded(model, path).transform(rows), model.transform(rows), 1e-14)


def test_a_lazy_embedding_is_computed(path):
    dask_array = pytest.importorskip("dask.array")
    model = IntrinsicPNS(1, subsphere="great").fit(dask_array.from_array(points(), chunks=(30, 5)))
    close(to_host(reloaded(model, path).embedding_), model.embedding_.compute(), 0)


def test_a_failed_write_leaves_the_earlier_file_and_no_other(path, monkeypatch):
    save(fitted("pca")[0], path)
    before = path.read_bytes()

    def fill_the_disk(file, **arrays):
        file.write(b"PK")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        save(fitted("pns")[0], path)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_saving_again_keeps_the_name_the_permissions_and_links(tmp_path):
    target, link = tmp_path / "model", tmp_path / "latest"
    save(fitted("pca")[0], str(target))
    target.chmod(0o640)
    link.symlink_to(target)
    save(fitted("pns")[0], link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert isinstance(load(target), PNS)


def test_a_changed_byte_is_harmless_or_gives_a_clear_error(path):
    model, rows = fitted("pca")
    save(model, path)
    content, messages = path.read_bytes(), []
    for index in range(0, len(content), 5):
        path.write_bytes(content[:index] + bytes([content[index] ^ 0x5A]) + content[index + 1 :])
        try:
            assert_array_equal(load(path).transform(rows), model.transform(rows))
        except ValueError as error:
            messages.append(str(error))
    assert len(messages) > len(content) / 10
    assert all("model.npz is damaged" in message for message in messages)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-40]),
        lambda path: path.write_bytes(pickle.dumps(PNS())),
        lambda path: np.savez(path, rows=np.eye(3)),
        lambda path: rewrite(path, {"array_1": np.array([{}])}),
        lambda path: rewrite(path, {"array_2": np.full(1000, 10**9)}),
        lambda path: rewrite(path, format="other"),
        lambda path: rewrite(path, estimator="pathlib.Path"),
        lambda path: rewrite(path, record={}),
    ],
)
def test_a_damaged_or_foreign_file_gets_a_clear_error(spoil, path):
    save(fitted("patches")[0], path)
    spoil(path)
    with pytest.raises(ValueError, match=r"damaged, or was not written by geomstats_pns\.save"):
        load(path)


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_nan_in_any_array_of_the_fit_is_refused(name, path):
    save(fitted(name)[0], path)
    with np.load(path) as file:
        content, header = dict(file), json.loads(file["header"].item())
    may_be_nan = json.dumps([header["parameters"], (header["record"]["levels"] or {})])
    for key, array in content.items():
        if array.dtype.kind == "f" and array.size and f'"{key}"' not in may_be_nan:
            np.savez(path, **content | {key: array * np.nan})
            with pytest.raises(ValueError, match=r"holds NaN|impossible values"):
                load(path)


@pytest.mark.parametrize(
    ("name", "keys", "spoil"),
    [
        ("pns", ["spheres", "radii"], lambda radii: -radii),
        ("pns", ["spheres", "radii"], lambda radii: radii[1:]),
        ("pns", ["reduction", "basis"], lambda basis: 2 * basis),
        ("pns", ["reduction", "n_scores"], lambda count: 10**9),
        ("pns", ["variances", "of_scores"], lambda variances: -variances),
        ("pns", ["geometry", "n_columns"], lambda count: 10**9),
        ("pns", ["n_samples"], lambda count: "many"),
        ("pns", ["spheres"], lambda spheres: None),
        ("pca", ["reduction", "mean"], lambda mean: mean[:1]),
        ("tangent", ["reduction", "base_point"], lambda point: 0 * point),
        ("composition", ["charts", "items", 0, "power"], lambda power: -1.0),
        ("torus", ["charts", "items", 0, "period"], lambda period: 0.0),
        ("torus", ["charts", "items", 0, "permutation"], np.ones_like),
    ],
)
def test_impossible_values_are_refused(name, keys, spoil, path):
    save(fitted(name)[0], path)
    with np.load(path) as file:
        content, record = dict(file), json.loads(file["header"].item())["record"]
    node, last = functools.reduce(operator.getitem, keys[:-1], record), keys[-1]
    if isinstance(node[last], dict) and (key := node[last].get("key")):
        rewrite(path, {key: spoil(content[key])})
    else:
        node[last] = spoil(node[last])
        rewrite(path, record=record)
    with pytest.raises(ValueError, match="is damaged"):
        load(path)


@pytest.mark.parametrize("file", RECORD_FILES, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_a_file_that_lacks_a_needed_part_is_refused(file, path):
    with np.load(file) as content:
        header = json.loads(content["header"].item())
    expected = json.loads(file.with_suffix(".json").read_text())
    rows, record = expected.pop("rows"), header.get("record", {})
    # These have a default in an older file, and no result depends on them.
    for name in record.keys() - {"feature_names", "n_samples", "n_iter", "score_range", "inliers"}:
        for spoilt in {key: record[key] for key in record.keys() - {name}}, record | {name: None}:
            path.write_bytes(file.read_bytes())
            rewrite(path, record=spoilt)
            try:
                model = load(path)
            except ValueError:
                continue
            assert header["version"] < VERSION or name in spoilt
            assert_same_fit(model, load(file))
            for key, found in behaviour(model, rows).items():
                close(found, expected[key], 1e-12)


def claim_a_huge_array(path):
    with zipfile.ZipFile(path, "a") as archive, archive.open("huge.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9,)}
        np.lib.format.write_array_header_1_0(member, header)


def ask_for_many_landmarks(path):
    space = {"type": "PreShapeSpace", "k_landmarks": 5000, "ambient_dim": 2, "metric": None}
    rewrite(path, parameters={"space": space})


def compress_many_zeros(path):
    with np.load(path) as file:
        content = dict(file)
    np.savez_compressed(path, **content, zeros=np.zeros(10**6))


@pytest.mark.parametrize("spoil", [claim_a_huge_array, ask_for_many_landmarks, compress_many_zeros])
def test_a_small_file_cannot_ask_for_much_memory(spoil, path):
    save(fitted("planar_pns")[0], path)
    spoil(path)
    tracemalloc.start()
    with pytest.raises(ValueError, match="is damaged"):
        load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6


def test_a_newer_file_asks_for_an_upgrade(path):
    save(fitted("pca")[0], path)
    rewrite(path, version=VERSION + 1, release="9.0", estimator="Novel")
    with pytest.raises(ValueError, match=r"from geomstats-pns 9\.0.*Upgrade"):
        load(path)


def test_what_cannot_be_saved_is_refused_before_anything_is_written(path):
    class OwnMetric(HypersphereMetric):
        pass

    with pytest.raises(NotFittedError):
        save(PNS(), path)
    with pytest.raises(TypeError, match=r"got StandardScaler\. Save other estimators with joblib"):
        save(make_pipeline(PNS(), StandardScaler()).fit(points()), path)
    with pytest.raises(TypeError, match=r"space cannot be saved.*set_params"):
        save(
            PNS().fit(points()).set_params(space=Hypersphere(4).equip_with_metric(OwnMetric)), path
        )
    with pytest.raises(FileNotFoundError, match="Create it first"):
        save(fitted("pca")[0], path / "model.npz")
    with pytest.raises(ValueError, match="not a regular file"):
        save(fitted("pca")[0], path.parent)
    with pytest.raises(FileNotFoundError):
        load(path)
    assert not list(path.parent.iterdir())


def test_old_files_of_rotations_keep_half_angles_and_new_fits_give_whole_ones():
    file = Path(__file__).parent / "version_2/pns_of_matrices.npz"
    old, rows = load(file), KINDS["matrices"].rows
    new = clone(old).fit(rows)
    close(new.transform(rows), 2 * old.transform(rows), 1e-6)
    close(new.explained_variance_, 4 * old.explained_variance_, 1e-6)
    close(new.radii_, old.radii_, 1e-6)
    close(new.reconstruction_error(rows), old.reconstruction_error(rows), 1e-6)
    pd.testing.assert_frame_equal(new.levels_, old.levels_, atol=1e-6)


def test_a_kind_of_ones_own_must_be_registered_to_save_and_to_load(path, monkeypatch):
    space, rows, _ = KINDS["own"]
    model = PNS(space, 1).fit(rows)
    save(model, path)
    monkeypatch.delitem(SAVED, "ExportedProfileMap")
    with pytest.raises(ValueError, match=r"holds a ExportedProfileMap.*register"):
        load(path)
    with pytest.raises(TypeError, match=r"To save a ExportedProfileMap.*register"):
        save(model, path)
    with pytest.raises(ValueError, match="has a class PNS too"):
        register(type("PNS", (type(space),), {}))
