"""The optimiser and its problems, apart from any estimator."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from geomstats_pns.backend import to_backend
from geomstats_pns.fitting import geodesics, losses, offsets
from geomstats_pns.fitting.bfgs import Evaluation
from geomstats_pns.fitting.level import BorrowedLevel, Level
from geomstats_pns.fitting.mean import MeanProblems
from geomstats_pns.fitting.multistart import Status, minimise
from geomstats_pns.fitting.rows import Rows
from geomstats_pns.fitting.subsphere import SubsphereProblems
from geomstats_pns.spaces.shapes.means import squared_sines, to_shapes
from geomstats_pns.spaces.shapes.procrustes import to_preshapes
from tests.samples import arcs, close, cluster, unit


@dataclass
class Rayleigh:
    """``sum(values * w**2)``, least on the axis of the least value."""

    values: np.ndarray
    slope: float = 1.0

    def select(self, index):
        return Rayleigh(self.values[index], self.slope)

    def evaluate(self, points):
        costs = (self.values * points**2).sum(1)
        gradients = 2 * self.slope * (self.values - costs[:, None]) * points
        return Evaluation(costs, gradients, 1e-15 * costs, costs)

    def curvatures(self, points, found):
        return np.ones_like(points)


class TwoWells(Rayleigh):
    """Least on the first axis, with a higher minimum on the second."""

    def select(self, index):
        return self

    def evaluate(self, points):
        costs = 3 - points**4 @ self.values
        slopes = -4 * self.values * points**3
        gradients = slopes - (slopes * points).sum(1, keepdims=True) * points
        return Evaluation(costs, gradients, 1e-15 * costs, costs)


def run(problems, starts, tol=1e-9, max_iter=200, **options):
    starts = unit(np.array(starts, dtype=float))
    return minimise(problems, starts, np.ones(starts.shape[:2], bool), tol, max_iter, **options)


def test_each_problem_of_a_stack_reaches_its_known_minimum(rng):
    values = rng.permuted(np.tile(np.geomspace(1, 30, 6), (40, 1)), axis=1)
    starts = rng.standard_normal((40, 1, 6))
    found = run(Rayleigh(values), starts)
    assert (found.status == Status.CONVERGED).all()
    close(abs(found.point), values == 1, 1e-7)
    for entry in (0, 17):
        alone = run(Rayleigh(values[[entry]]), starts[[entry]])
        assert alone.n_iter == found.n_iter[entry]
        close(alone.point[0], found.point[entry], 1e-12)


@pytest.mark.parametrize("start", np.eye(3)[1:], ids=["saddle", "peak"])
def test_a_start_without_slope_is_not_taken_for_a_minimum(start):
    found = run(Rayleigh(np.array([[1.0, 2, 3]])), [[start]])
    close(abs(found.point), [[1, 0, 0]], 1e-7)


def test_the_lower_of_two_basins_wins_and_both_can_be_kept():
    wells, starts = TwoWells(np.array([2.0, 1.9, 0])), [[[0.1, 1, 0.1], [1, 0.6, 0.3]]]
    close(abs(run(wells, starts).point), [[1, 0, 0]], 1e-7)
    close(run(wells, starts, thorough=True).cost, [[1.1, 1]], 1e-12)


def test_too_few_iterations_are_reported_with_the_best_point_so_far():
    problem, start = Rayleigh(np.array([[1.0, 5, 30]])), unit(np.ones((1, 3)))
    found = run(problem, [start], max_iter=3)
    assert (found.status, found.n_iter) == (Status.OUT_OF_ITERATIONS, 3)
    close(found.cost, problem.evaluate(found.point).cost, 0)
    assert found.cost < problem.evaluate(start).cost


def test_a_gradient_that_misleads_stalls_and_is_not_called_converged():
    found = run(Rayleigh(np.array([[1.0, 2, 3]]), slope=-1), [[[1, 1, 1]]])
    assert found.status == Status.STALLED
    assert found.n_iter < 200


def test_a_tolerance_below_rounding_still_converges():
    found = run(Rayleigh(np.array([[1.0, 2, 3]])), [[[1, 1, 1]]], tol=1e-300)
    assert found.status == Status.CONVERGED


def weighted(points, n_blocks):
    weights = np.random.default_rng(1).uniform(0.2, 2, len(points))
    return Rows.split(*np.array_split(to_backend(points), n_blocks)).weighted(weights)


def level_of(points, n_blocks=1):
    frame = np.linalg.svd(points, full_matrices=False)[2].T[None]
    frame *= np.sign(points.sum(0) @ frame[0, :, 0])
    rows = weighted(points, n_blocks).then(offsets.enter, frame).keep()
    return Level(rows, np.eye(points.shape[1])[None])


def subspheres(level, is_small):
    values, directions, _ = level.chart(is_small)
    kind, entries = np.array([[is_small]]), np.zeros(1, int)
    return SubsphereProblems(level, entries, kind, values, directions, level.rows, level.offset)


def borrowed(is_small):
    above = level_of(arcs(80, 7), 2)
    return subspheres(
        BorrowedLevel(above, unit(above.chart(True).directions[0, 0]), 0, 1), is_small
    )


def shapes(loss, ambient_dim):
    specimens = np.arange(6) ** 2 + np.random.default_rng(0).normal(size=(40, 6))
    rows = weighted(to_preshapes(specimens, ambient_dim), 2)
    return MeanProblems(rows, partial(to_shapes, loss, ambient_dim))


def geodesic():
    rows = weighted(arcs(80, 7), 2).then(geodesics._enter, np.eye(7), True)
    return geodesics.GeodesicProblem(rows, *geodesics._principal_axes(rows))


PROBLEMS = {
    "great": lambda: subspheres(level_of(arcs(80, 6)), False),
    "small": lambda: subspheres(level_of(arcs(80, 6)), True),
    "small, in blocks": lambda: subspheres(level_of(arcs(80, 6), 3), True),
    "borrowed great": partial(borrowed, False),
    "borrowed small": partial(borrowed, True),
    "mean": lambda: MeanProblems(weighted(arcs(80, 6), 2), losses.to_points),
    "planar Kendall mean": partial(shapes, losses.squared_angles, 2),
    "planar Procrustes mean": partial(shapes, squared_sines, 2),
    "geodesic": geodesic,
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_gradients_match_finite_differences(name, rng):
    problem, point, step = PROBLEMS[name](), unit(rng.standard_normal(6)), 1e-6
    costs = [problem.evaluate(unit(point + sign * step * np.eye(6))).cost for sign in (1, -1)]
    close(problem.evaluate(point[None]).gradient[0], (costs[0] - costs[1]) / (2 * step), 1e-7)


@pytest.mark.parametrize("name", ["great", "small", "mean"])
def test_curvatures_match_the_hessian_of_tight_data(name):
    problem, point = subspheres(level_of(arcs(4000, 5)), name == "small"), np.eye(1, 5)
    if name == "great":
        problem = subspheres(level_of(cluster(4000, 5, 0.03, thinnest=0.2)), False)
    if name == "mean":
        tight = unit(point + 0.02 * np.random.default_rng(0).normal(size=(500, 5)))
        problem = MeanProblems(weighted(tight, 1), losses.to_points)
    ahead, behind = (problem.evaluate(unit(point + each * np.eye(5))) for each in (1e-5, -1e-5))
    hessian = (ahead.gradient - behind.gradient)[1:, 1:] / 2e-5
    model = (problem.curvatures(point, problem.evaluate(point)) * np.ones(5))[0, 1:]
    close(hessian / np.sqrt(np.outer(model, model)), np.eye(4), 0.1)
