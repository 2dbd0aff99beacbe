"""Every kind of data, with sixty rows of each."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from geomstats.geometry.euclidean import Euclidean
from geomstats.geometry.hypersphere import Hypersphere
from geomstats.geometry.nfold_manifold import NFoldManifold
from geomstats.geometry.positive_reals import PositiveReals
from geomstats.geometry.pre_shape import PreShapeSpace
from geomstats.geometry.product_manifold import ProductManifold
from geomstats.geometry.spd_matrices import SPDMatrices
from geomstats.geometry.special_orthogonal import SpecialOrthogonal
from scipy.spatial.transform import Rotation
from sklearn.pipeline import make_pipeline

import geomstats_pns as gp
from tests.export import models
from tests.products import SKELETAL, SPOKES, skeletal_models, turning_spokes


class Kind(NamedTuple):
    space: object
    rows: object
    family: str
    """ "sphere", "product", "flat" or "code": the row of the manual's table that it is in."""


@cache
def own_kind():
    """Return the names that the manual's page on a new kind defines, outside the package."""
    page = (Path(__file__).parents[1] / "docs/new-kind.md").read_text(encoding="utf-8")
    names = {"__name__": "__main__"}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        if "class " in code:
            exec(code, names)
    return names


def fold(axis=(70, 20), n_rows=60, seed=0):
    """The poles of a fold about this trend and plunge, each in the lower hemisphere."""
    rng, (trend, plunge) = np.random.default_rng(seed), np.radians(axis)
    along = np.cos(plunge) * np.array([np.cos(trend), np.sin(trend), np.tan(plunge)])
    start = np.cross(along, [0, 0, 1]) / np.cos(plunge)
    poles = Rotation.from_rotvec(rng.uniform(-1.1, 1.1, (n_rows, 1)) * along).apply(start)
    poles += rng.normal(0, 0.05, poles.shape)
    north, east, down = (poles * np.sign(poles[:, 2:])).T
    angles = np.arctan2(east, north) % (2 * np.pi), np.arctan2(down, np.hypot(north, east))
    return pd.DataFrame(np.degrees(angles).T, columns=["trend", "plunge"])


def joints():
    """Two joints that bend together. The second is half a turn from the identity."""
    rng = np.random.default_rng(0)
    bends = rng.uniform(-0.9, 0.9, (60, 1, 1)) * [[1, 0, 0], [0, 0.6, 0.3]]
    turns = Rotation.from_rotvec((bends + rng.normal(0, 0.03, bends.shape)).reshape(-1, 3))
    return [np.eye(3), np.diag([-1.0, -1, 1])] @ turns.as_matrix().reshape(60, 2, 3, 3)


def covariances():
    roots = np.eye(2) + np.random.default_rng(0).normal(0, 0.15, (60, 2, 2))
    return roots @ roots.mT


def with_gaps(shapes):
    shapes[::9, 2] = np.nan
    return shapes


def _joined(*parts):
    return np.hstack([each.reshape(60, -1) for each in parts])


_S2, _SO3 = Hypersphere(2), SpecialOrthogonal(3)
_VECTORS = SpecialOrthogonal(3, point_type="vector")
_SIZES = np.random.default_rng(1).lognormal(0, 0.2, (60, 3))
_ROTATIONS, _DIRECTIONS = Rotation.from_matrix(joints()[:, 1]), turning_spokes()[:, 0]
TREND_AND_PLUNGE = make_pipeline(gp.LatLonToSphere(order="lonlat"), gp.AxisToSphere())
KINDS = {
    "directions": Kind(None, models.points(), "sphere"),
    "hypersphere": Kind(_S2, _DIRECTIONS, "sphere"),
    "planar": Kind(PreShapeSpace(5, 2), models.landmarks(2), "sphere"),
    "solid": Kind(gp.ShapeToSphere(reflect=True), models.mirrored(models.landmarks(3)), "sphere"),
    "gaps": Kind(gp.ShapeToSphere(missing="estimate"), with_gaps(models.landmarks(2)), "sphere"),
    "parts": Kind(gp.CompositionToSphere(), 20 * _SIZES, "sphere"),
    "angles": Kind(gp.TorusToSphere("degrees"), models.angles(360), "sphere"),
    "places": Kind(gp.LatLonToSphere(), models.places(), "sphere"),
    "axes": Kind(gp.AxisToSphere(), models.axes(), "sphere"),
    "plunges": Kind(TREND_AND_PLUNGE, fold(), "sphere"),
    "quaternions": Kind(gp.RotationToSphere(), _ROTATIONS.as_quat(), "sphere"),
    "matrices": Kind(_SO3, _ROTATIONS.as_matrix(), "sphere"),
    "rotvecs": Kind(_VECTORS, _ROTATIONS.as_rotvec(), "sphere"),
    "warps": Kind(gp.WarpToSphere(), models.warps(), "sphere"),
    "own": Kind(own_kind()["ProfileToSphere"](), _SIZES, "sphere"),
    "spokes": Kind(SPOKES, turning_spokes(), "product"),
    "skeletal": Kind(SKELETAL, skeletal_models(), "product"),
    "joints": Kind(NFoldManifold(_SO3, 2), joints(), "product"),
    "mixed": Kind(
        ProductManifold([PositiveReals(), _VECTORS, _S2, PositiveReals()], point_ndim=1),
        _joined(_SIZES[:, 0], _ROTATIONS.as_rotvec(), _DIRECTIONS, _SIZES[:, 1]),
        "product",
    ),
    "euclidean": Kind(Euclidean(3), _SIZES, "flat"),
    "spd": Kind(SPDMatrices(2), covariances(), "code"),
    "spd_list": Kind([SPDMatrices(2), _S2], _joined(covariances(), _DIRECTIONS), "code"),
}
