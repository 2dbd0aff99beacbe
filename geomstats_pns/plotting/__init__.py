"""Pictures of fitted models. Each function takes the axes to draw on, and none fits anything."""

from geomstats_pns.plotting.animations import animate_descent, animate_shape_mode
from geomstats_pns.plotting.biplot import plot_biplot
from geomstats_pns.plotting.composite import plot_composite_mode
from geomstats_pns.plotting.dimension import plot_dimension
from geomstats_pns.plotting.errors import plot_errors
from geomstats_pns.plotting.globe import plot_globe
from geomstats_pns.plotting.levels import plot_levels
from geomstats_pns.plotting.patches import plot_importances, plot_patches
from geomstats_pns.plotting.places import plot_places
from geomstats_pns.plotting.scores import plot_scores, plot_scree
from geomstats_pns.plotting.shapes import plot_shape_mode
from geomstats_pns.plotting.sphere import plot_sphere
from geomstats_pns.plotting.stereonet import plot_stereonet
from geomstats_pns.plotting.ternary import plot_ternary
from geomstats_pns.plotting.torus import plot_torus

__all__ = [
    "animate_descent",
    "animate_shape_mode",
    "plot_biplot",
    "plot_composite_mode",
    "plot_dimension",
    "plot_errors",
    "plot_globe",
    "plot_importances",
    "plot_levels",
    "plot_patches",
    "plot_places",
    "plot_scores",
    "plot_scree",
    "plot_shape_mode",
    "plot_sphere",
    "plot_stereonet",
    "plot_ternary",
    "plot_torus",
]
