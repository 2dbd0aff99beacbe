"""Each kind of data, in a module or a folder of its own, and the list of their names."""

from dataclasses import is_dataclass

from geomstats_pns.geometry.maps import Map
from geomstats_pns.spaces import (
    axes,
    compositions,
    places,
    products,
    rotations,
    shapes,
    torus,
    warps,
)
from geomstats_pns.spaces.adapter import Adapter
from geomstats_pns.spaces.axes import AxisToSphere
from geomstats_pns.spaces.compositions import CompositionToSphere
from geomstats_pns.spaces.places import LatLonToSphere
from geomstats_pns.spaces.rotations import RotationToSphere
from geomstats_pns.spaces.shapes import ShapeToSphere, centroid_size
from geomstats_pns.spaces.sphere import Chained, MappedSphere, Sphere
from geomstats_pns.spaces.torus import TorusToSphere
from geomstats_pns.spaces.warps import WarpToSphere

__all__ = [
    "Adapter",
    "AxisToSphere",
    "CompositionToSphere",
    "LatLonToSphere",
    "Map",
    "RotationToSphere",
    "ShapeToSphere",
    "TorusToSphere",
    "WarpToSphere",
    "centroid_size",
    "register",
]

SAVED: dict[str, type] = {}
"""The only classes that a file can name, each by its own name."""


def register(*classes: type) -> None:
    """Let :func:`~geomstats_pns.save` and :func:`~geomstats_pns.load` hold a new kind of data.

    A file holds the names of these classes, and none of their code. So a program must register
    them before it loads one.

    Parameters
    ----------
    *classes : type
        The kind's adapter and its map.
    """
    for kind in classes:
        if not (isinstance(kind, type) and (is_dataclass(kind) or hasattr(kind, "get_params"))):
            raise TypeError(f"register takes the classes of an adapter and its map; got {kind!r}.")
        # A notebook defines a class anew each time that its cell is run.
        if SAVED.get(name := kind.__name__, kind).__module__ != kind.__module__:
            raise ValueError(f"{SAVED[name].__module__} has a class {name} too. Rename yours.")
        SAVED[name] = kind


register(Sphere, MappedSphere, Chained, products.Product, products.Numbers)
register(AxisToSphere, axes.Axes, axes.AxisMap, axes.Lineations, axes.PlungeMap)
register(CompositionToSphere, compositions.Compositions, compositions.SimplexMap)
register(LatLonToSphere, places.Places, places.LatLonMap)
register(RotationToSphere, rotations.Rotations, rotations.QuaternionMap)
register(rotations.RotationMatrixMap, rotations.RotationVectorMap)
register(ShapeToSphere, shapes.Shapes, shapes.ShapeMap)
register(TorusToSphere, torus.Torus, torus.TorusMap, torus.WrappedMap)
register(WarpToSphere, warps.Warps, warps.WarpMap)
