import numpy as np

from geomstats_pns import PNS
from geomstats_pns.backend import to_host
from tests.samples import arcs, close


def test_parallel_transport_is_the_limit_of_small_steps_along_the_geodesic():
    points = arcs(40, 5)
    space = PNS(subsphere="small").fit(points).nested_sphere(3)
    start, end, other = space.projection(points[:3])
    vector = space.metric.log(other, start)
    carried = vector
    for point in space.metric.exp(
        np.linspace(0, 1, 300)[:, None] * space.metric.log(end, start), start
    ):
        carried = space.to_tangent(carried, point)
    found = space.metric.parallel_transport(vector, start, end_point=end)
    close(found, carried, 0.01 * np.linalg.norm(vector))
    close(space.metric.norm(found, end), to_host(space.metric.norm(vector, start)), 1e-14)
    close(space.metric.parallel_transport(found, end, space.metric.log(start, end)), vector, 1e-14)
