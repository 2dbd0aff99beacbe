"""Many fits at once: each entry is its single fit."""

import numpy as np
import pytest

from geomstats_pns import PNS, FrechetMean
from geomstats_pns.fitting import stacks
from geomstats_pns.fitting.rules import Rule
from geomstats_pns.fitting.stacks import fit_stack, mean_stack
from tests.fitting.test_scale import peak_bytes
from tests.samples import arcs, cities, close, cluster, uniform, unit

# A few of the resamples give one row most of the variance.
pytestmark = pytest.mark.filterwarnings("ignore:.*of the variance")


def rule(subsphere, points):
    return Rule(subsphere, points.shape[-1] - 1, 0.05, 1e-7, 200, 0)


def counts(n_rows, n_entries):
    return np.random.default_rng(0).multinomial(n_rows, np.ones(n_rows) / n_rows, n_entries) * 1.0


def with_far_row(seed):
    points = cluster(60, 4, 0.03, seed=seed)
    points[0] = unit(points[0] + uniform(1, 4, seed + 1)[0] * (seed % 2))
    return points


def assert_same(stack, entry, model, points):
    count = model.n_components_
    close(stack.spheres(entry).truncate(count).forward(points), model.transform(points), 1e-6)
    close(stack.variances[entry, :count], model.explained_variance_, 1e-6)
    assert list(stack.is_small[entry, ::-1]) == list(model.levels_["subsphere"] == "small")


DATA_SETS = {
    "arcs": lambda seed: arcs(60, 5, seed),
    "rival minima": lambda seed: uniform(40, 3, seed),
    "rival minima in 4D": lambda seed: uniform(40, 5, seed),
    "far rows in some": with_far_row,
    "circles": lambda seed: uniform(9, 2, seed),
}


@pytest.mark.parametrize("subsphere", ["auto", "small", "great", "bic"])
@pytest.mark.parametrize("name", DATA_SETS)
def test_each_data_set_gets_its_own_fit(name, subsphere):
    points = np.array([DATA_SETS[name](seed) for seed in range(8)])
    stack = fit_stack(points, None, rule(subsphere, points))
    assert stack.converged.all()
    for entry, rows in enumerate(points):
        assert_same(stack, entry, PNS(subsphere=subsphere).fit(rows), rows)


@pytest.mark.parametrize("subsphere", ["auto", "small", "sequential"])
@pytest.mark.parametrize("points", [cities(), arcs(50, 6), uniform(40, 4), with_far_row(1)])
def test_each_weight_vector_gets_its_own_fit(points, subsphere):
    weights = counts(len(points), 6)
    stack = fit_stack(points, weights, rule(subsphere, points), n_errors=1)
    for entry, each in enumerate(weights):
        model = PNS(subsphere=subsphere).fit(points, sample_weight=each)
        assert_same(stack, entry, model, points)
        first = model.set_params(n_components=1).fit(points, sample_weight=each)
        close(stack.squared_errors[entry], -first.score(points, sample_weight=each), 1e-7)


def test_entries_of_different_rank_have_different_levels():
    points, weights = arcs(12, 14), counts(12, 6)
    assert len(set((weights > 0).sum(1))) > 1
    stack = fit_stack(points, weights, rule("great", points))
    for entry, each in enumerate(weights):
        assert_same(stack, entry, PNS(subsphere="great").fit(points, sample_weight=each), points)


@pytest.mark.parametrize("width", [2, 3, 6])
def test_a_stack_of_means(width):
    points = np.array([uniform(15, width, seed) for seed in range(6)])
    for rows, weights in (points, None), (points[0], counts(15, 6)):
        means = mean_stack(rows, weights)
        for entry in range(6):
            data = (rows[entry], None, None) if weights is None else (rows, None, weights[entry])
            single = FrechetMean().fit(*data)
            close(means.point[entry], single.estimate_, 1e-9)
            close(means.variance[entry], single.variance_, 1e-12)


def test_a_long_stack_runs_in_pieces_of_bounded_memory(monkeypatch):
    points, weights = arcs(300, 4), counts(300, 400)
    whole = fit_stack(points, weights, rule("small", points))
    monkeypatch.setattr(stacks, "CACHED_ENTRIES", 6000)
    pieces = []
    peak = peak_bytes(lambda: pieces.append(fit_stack(points, weights, rule("small", points))))
    assert peak < 3 * weights.nbytes
    close(pieces[0].basis, whole.basis, 1e-9)
