"""A small fitted model of every kind, with rows to give it."""

import functools
import warnings

import numpy as np
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.special_orthogonal import SpecialOrthogonal
from scipy.spatial.transform import Rotation
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from geomstats_pns import PCA, PNS, ExactPGA, ExtrinsicPNS, IntrinsicPNS, TangentPCA
from geomstats_pns.learning.composite_pns import CompositePNS
from geomstats_pns.learning.torus_pca import TorusPCA
from geomstats_pns.patches import PatchProjection
from geomstats_pns.spaces import (
    AxisToSphere,
    CompositionToSphere,
    LatLonToSphere,
    RotationToSphere,
    ShapeToSphere,
    TorusToSphere,
    WarpToSphere,
)
from tests.products import SKELETAL, SPOKES, skeletal_models, turning_spokes
from tests.samples import make_nested_spheres


def points(width=5, n_samples=60, seed=0):
    radii = np.r_[0.8, np.full(width - 3, 1.3)][: width - 2]
    noise = np.geomspace(0.1, 0.03, width - 2)
    return make_nested_spheres(n_samples, radii, noise=noise, arc=3, random_state=seed)


def landmarks(ambient_dim):
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(5, ambient_dim)) + 0.1 * rng.normal(size=(60, 5, ambient_dim))
    turns = np.linalg.qr(rng.normal(size=(60, ambient_dim, ambient_dim)))[0]
    turns[..., 0] *= np.linalg.det(turns)[:, None]
    return 3 * shapes @ turns + rng.normal(size=(60, 1, ambient_dim))


def mirrored(shapes):
    shapes[::3, :, 1] *= -1
    return shapes


def counts():
    return np.random.default_rng(0).poisson([20, 9, 3, 0.7], size=(60, 4)).astype(float)


def angles(period=2 * np.pi):
    rng = np.random.default_rng(0)
    turns = rng.normal(size=(60, 1)) * [0.04, 0.1, 0.06] + rng.normal(
        [0.95, 0.5, 0.1], 0.02, (60, 3)
    )
    return turns % 1 * period


def places():
    return np.random.default_rng(0).normal([-30, 170], [12, 25], size=(60, 2))


def axes(width=4):
    return points(width) * np.random.default_rng(0).choice([-1, 1], (60, 1))


def rotations():
    return Rotation.from_quat(axes())


def warps():
    steps = np.random.default_rng(0).dirichlet([8, 5, 5, 3, 9], 60)
    return 2 + 3 * np.pad(steps.cumsum(axis=1), [(0, 0), (1, 0)])


def images():
    return np.random.default_rng(0).uniform(size=(60, 4, 6))


REDUCERS = {
    "pns": (PNS(subsphere="small"), points),
    "pns_one": (PNS(n_components=1, subsphere="small"), points),
    "pns_two": (PNS(Hypersphere(4), 2, subsphere=["great", "small", "small"]), points),
    "pns_circle": (PNS(), lambda: points()[:, :2] / np.hypot(*points()[:, :2].T)[:, None]),
    "intrinsic": (IntrinsicPNS(2), points),
    "extrinsic": (ExtrinsicPNS(3, subsphere="small"), points),
    "extrinsic_great": (ExtrinsicPNS(2, subsphere="great"), points),
    "extrinsic_all": (ExtrinsicPNS(5), points),
    "tangent": (TangentPCA(n_components=2, whiten=True), points),
    "tangent_normal": (TangentPCA(n_components=5), points),
    "pga": (ExactPGA(n_components=2), points),
    "pca": (PCA(2, whiten=True), lambda: points() + 3),
}
OTHERS = {
    "extrinsic_mean": (ExtrinsicPNS(1), points),
    "planar_pns": (PNS(PreShapeSpace(5, 2), 2), lambda: landmarks(2)),
    "planar_tangent": (TangentPCA(PreShapeSpace(5, 2), 7), lambda: landmarks(2)),
    "planar_adapter": (ShapeToSphere(), lambda: landmarks(2).reshape(60, -1)),
    "planar_pipeline": (make_pipeline(ShapeToSphere(), PNS(None, 2)), lambda: landmarks(2)),
    "planar_mirrored": (ShapeToSphere(reflect=True), lambda: mirrored(landmarks(2))),
    "solid_mirrored": (ShapeToSphere(reflect=True), lambda: mirrored(landmarks(3))),
    "spokes": (CompositePNS(SPOKES, 2), turning_spokes),
    "skeletal": (CompositePNS(SKELETAL, 3, block_weights=[3, 2, 1, 1, 1, 1]), skeletal_models),
    "solid_pga": (ExactPGA(PreShapeSpace(5, 3), 2), lambda: landmarks(3)),
    "solid_adapter": (ShapeToSphere(), lambda: landmarks(3)),
    "composition": (CompositionToSphere(0.3), counts),
    "composition_pipeline": (make_pipeline(CompositionToSphere(), PNS(None, 2)), counts),
    "torus": (TorusToSphere(), angles),
    "torus_one": (TorusToSphere(), lambda: angles()[:, :1]),
    "torus_pipeline": (make_pipeline(TorusToSphere(range_start=-np.pi), PNS(None, 2)), angles),
    "torus_pca": (TorusPCA(2, method="sphere"), angles),
    "wrapped_pca": (TorusPCA(2, method="wrapped"), angles),
    "torus_pca_degrees": (TorusPCA(1, method="sphere", unit="degrees"), lambda: angles(360)),
    "places_degrees": (LatLonToSphere(order="lonlat"), lambda: places()[:, ::-1]),
    "places_pipeline": (
        make_pipeline(LatLonToSphere("radians"), PNS(None, 1)),
        lambda: np.radians(places()),
    ),
    "axes": (AxisToSphere(), axes),
    "quaternions_pipeline": (make_pipeline(RotationToSphere(True), PNS(None, 2)), axes),
    "quaternions": (RotationToSphere(), axes),
    "rotation_matrices": (RotationToSphere(), lambda: rotations().as_matrix()),
    "rotation_vectors": (RotationToSphere(rotvec=True), lambda: rotations().as_rotvec()),
    "rotations_tangent": (TangentPCA(SpecialOrthogonal(3), 2), lambda: rotations().as_matrix()),
    "warps_pns": (PNS(WarpToSphere(), 2), warps),
    "warps": (WarpToSphere(), warps),
    "patches": (PatchProjection(7, feature_weight=np.linspace(0.1, 1, 24)), images),
    "patches_pipeline": (make_pipeline(PatchProjection(7), PNS(None, 2)), images),
}
CASES = REDUCERS | OTHERS
INVERTIBLE = [name for name in CASES if not name.startswith("patches")]


@functools.cache
def fitted(name, dtype=np.float64, n_rows=None):
    """Return the model and its read-only training rows."""
    model, make_rows = CASES[name]
    rows = make_rows()[:n_rows].astype(dtype)
    rows.flags.writeable = False
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The rows of X are not unit vectors")
        return clone(model).fit(rows), rows
