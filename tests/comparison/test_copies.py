import numpy as np
import pytest
from scipy import sparse

from geomstats_pns import PCA, compare
from geomstats_pns.comparison.folds import sets_of_copies
from tests.samples import arcs, cluster, equator, unit


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("width", "noise"), [(3, 1e-4), (10, 3e-3), (300, 3e-3)])
def test_replicates_form_one_set_each(rng, width, noise, convert):
    specimen = rng.permutation(np.repeat(np.arange(20), rng.integers(1, 12, 20)))
    rows = convert(
        unit(cluster(20, width)[specimen] + rng.normal(0, noise, (len(specimen), width)))
    )
    sets = sets_of_copies(rows, rows)
    assert np.array_equal(sets[:, None] == sets, specimen[:, None] == specimen)


@pytest.mark.parametrize(
    "rows",
    [
        equator(np.linspace(0, 1, 500)),
        arcs(500, 3),
        cluster(500, 30),
        np.vstack([cluster(25, 10, 1e-3), np.eye(10)[:4]]),
        np.vstack([cluster(50, 10, 1e-3, seed=seed) for seed in range(6)]),
    ],
    ids=["dense curve", "noisy arc", "cluster", "outliers", "tight clusters"],
)
def test_distinct_rows_are_hardly_ever_joined(rows):
    assert sets_of_copies(rows, rows).max() + 1 >= 0.97 * len(rows)


def test_replicates_give_the_result_of_their_groups(rng):
    specimen = np.repeat(np.arange(10), 3)
    rows = unit(cluster(10, 4, 0.2)[specimen] + rng.normal(0, 1e-3, (30, 4)))
    found, given = compare(rows), compare(rows, groups=specimen)
    assert found.verdicts == given.verdicts
    assert "30 rows count as 10 observations" in " ".join(str(found).split())


def test_a_tight_class_is_not_held_out_whole(rng):
    classes = np.repeat(np.arange(10), 8)
    rows = unit(cluster(10, 6)[classes] + rng.normal(0, 1e-3, (80, 6)))
    assert compare(rows, y=classes, methods=[PCA()]).y_table["score"].iloc[-1] == 1
