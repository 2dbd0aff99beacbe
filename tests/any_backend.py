"""One script that mixes data, scores, attributes and methods of spaces. It prints its results."""

import json

import geomstats.backend as gs
import numpy as np
from geomstats.geometry.spd_matrices import SPDMatrices
from geomstats.learning.geodesic_regression import GeodesicRegression

from geomstats_pns import PNS, FrechetMean, TangentPCA, util


def mixed_results():
    X = util.make_nested_spheres(30, [0.7, 1.2], arc=2, random_state=0)
    pns, tangent = PNS(n_components=2).fit(X), TangentPCA(n_components=2).fit(X)
    circle, metric, scores = pns.nested_sphere(1), pns.space_.metric, pns.transform(X)
    matrices = gs.array([[[2.0, 1], [1, 2]], [[1, 0], [0, 3]], [[4, -1], [-1, 1]]])
    spd = SPDMatrices(2)
    return [
        X - pns.mean_,
        util.circular_data(random_state=0) @ gs.array([1.0, 2, 3]),
        scores / gs.sqrt(pns.explained_variance_),
        metric.dist(X, pns.inverse_transform(scores)) - pns.reconstruction_error(X),
        metric.log(X, tangent.base_point_) @ gs.transpose(tangent.components_),
        circle.metric.dist(circle.projection(X), pns.mean_) - gs.abs(scores[:, 0]),
        pns.sample(2, random_state=0) - FrechetMean().fit(X).estimate_,
        spd.metric.dist(matrices, FrechetMean(spd).fit(matrices).estimate_),
        TangentPCA(spd, 1).fit_transform(matrices) * gs.array([2.0]),
    ]


def check_gradients():
    X = util.make_nested_spheres(30, [0.7, 1.2], arc=2, random_state=0)
    pns = PNS(subsphere="small").fit(X)
    for space in (pns.space_, pns.nested_sphere(2)):
        start, end = space.projection(X[0]), space.projection(X[1])
        for other in (end, start):
            square = gs.autodiff.value_and_grad(
                lambda x, s=space, y=other: s.metric.squared_dist(x, y)
            )
            slope = space.to_tangent(square(start)[1], start) + 2 * space.metric.log(other, start)
            assert gs.amax(gs.abs(slope)) < 1e-9

        def there_and_back(x, metric=space.metric, start=start):
            return gs.sum(metric.log(metric.exp(x, start), start) * X[2])

        slope = gs.autodiff.value_and_grad(there_and_back)(0 * start)[1]
        assert gs.amax(gs.abs(slope - space.to_tangent(X[2], start))) < 1e-9

    times, velocity = gs.linspace(-1.0, 1.0, 9), space.metric.log(end, start)
    points = space.metric.geodesic(start, end)(times)
    fit = GeodesicRegression(space, method="riemannian", initialization=(points[3], 0 * start))
    fit.set(tol=1e-12).fit(times, points)
    assert gs.amax(gs.abs(fit.coef_ - velocity)) < 1e-4


if __name__ == "__main__":
    if gs.has_autodiff():
        check_gradients()
    print(json.dumps([np.asarray(each).tolist() for each in mixed_results()]))
