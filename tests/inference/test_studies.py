"""Repeated measures and nested designs."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from geomstats_pns import anova
from geomstats_pns.inference.groups import Groups, residuals
from geomstats_pns.inference.hypothesis import flipped_squares
from tests.samples import close, cluster, equator, unit

ANIMAL, TASK = np.repeat(np.arange(12), 6), np.tile(np.repeat(np.arange(3), 2), 12)
DATA = pd.DataFrame(
    {
        "species": np.where(ANIMAL < 6, "x", "y"),
        "site": ANIMAL // 3,
        "animal": [f"no. {each}" for each in ANIMAL],
        "number": ANIMAL % 6,
        "depth": np.sin(ANIMAL),
        "task": np.array(list("abc"))[TASK],
    }
)


def draw(rng):
    """Animals differ, and each does each task in its own way. Species and tasks do not differ."""
    own = rng.normal(0, 0.05, (12, 1, 3)) + rng.normal(0, 0.03, (12, 3, 3))
    return unit(np.c_[own[ANIMAL, TASK] + rng.normal(0, 0.003, (72, 3)), np.ones(72)])


POINTS = draw(np.random.default_rng(0))


def run(formula, X=POINTS, data=DATA, **options):
    return anova(X, formula, data, **{"n_resamples": 199} | options)


def words(result):
    return " ".join(str(result).split())


def test_a_flipped_sum_is_divided_by_its_variance_under_each_groups_own_spread(rng):
    codes, basis = rng.integers(0, 9, 40), np.linalg.qr(rng.normal(size=(40, 5)))[0]
    groups, (tested, others) = Groups.read(codes, 40), np.hsplit(basis, [2])
    values, signs = residuals(rng.normal(size=(40, 3)), others), rng.choice([-1, 1], (4, 9))
    is_mate = codes[:, None] == codes
    lengths, axes = np.linalg.eigh(np.eye(40) - is_mate * (basis @ basis.T))
    noise = axes / np.sqrt(lengths) @ axes.T @ residuals(values, basis)
    shared = np.square(tested.T @ values).sum() / 2 / 9 / 2
    covariance = is_mate * (noise @ noise.T) + shared * np.eye(40)
    found = flipped_squares(tested, others, values, groups).of(signs)
    for pattern, statistic in zip(signs, found, strict=True):
        flipped = residuals(pattern[groups.codes, None] * tested, others)
        variance = np.trace(flipped.T @ covariance @ flipped)
        assert statistic == pytest.approx(np.square(flipped.T @ values).sum() / variance)


def test_groups_hold_the_level_between_and_within_where_rows_do_not(rng):
    def false_alarms(count, **options):
        tables = [run("species * task", draw(rng), **options).table for _ in range(count)]
        return np.mean([table["pvalue"][:3] <= 0.05 for table in tables], axis=0)

    assert (false_alarms(60, groups="animal") <= 0.1).all()
    assert false_alarms(10)[0] >= 0.5


@pytest.mark.parametrize(
    ("formula", "term"),
    [
        ("species + animal", "species"),
        ("animal + species", "species"),
        ("species / animal", "species"),
        ("species / C(number)", "species"),
        ("depth + animal", "depth"),
    ],
)
def test_a_term_is_tested_over_the_factor_that_is_nested_in_it(formula, term):
    result, expected = run(formula), run(term, groups=ANIMAL).table.loc[term]
    close(result.table.loc[term, ["sum_sq", "pvalue"]], expected[["sum_sq", "pvalue"]], 1e-12)
    assert f"is nested in {term}" in result.notes[0]
    assert run(formula, groups=range(72)).table["pvalue"][term] < 0.05 < expected["pvalue"]


@pytest.mark.parametrize("groups", [None, "animal"])
def test_too_few_groups_get_no_verdict(groups):
    result = run("species + C(site)", groups=groups)
    assert result.table["pvalue"]["species"] >= 1 / 8
    assert "too few levels of C(site) (4) to test species" in words(result)
    assert "species (" not in words(result)


def test_a_crossed_factor_is_not_taken_for_the_subject_but_is_named():
    result = run("animal + task")
    assert "tested" not in words(result)
    assert "If the levels of animal or task are subjects" in words(result)
    assert "are subjects" not in words(run("animal + task", POINTS[::2], DATA[::2]))
    assert "are subjects" not in words(run("species / C(number)"))
    assert not run("task", groups="animal").notes


def test_the_groups_may_be_terms_too():
    result, expected = run("animal * task", groups="animal"), run("task", groups="animal")
    assert result.table["pvalue"]["task"] == expected.table["pvalue"]["task"]
    assert result.table["pvalue"]["animal"] == 1 / 200
    assert "these very groups" in words(result)


@pytest.mark.parametrize("formula", ["diet", "diet + task"])
def test_one_tank_for_each_diet_tests_no_diet(formula):
    result = run(formula, data=DATA.assign(diet=DATA["animal"] + " diet"), groups="animal")
    assert result.table["pvalue"]["diet"] == 1
    assert "too few groups to test diet" in words(result)


@pytest.mark.parametrize("groups", ["tank", ANIMAL])
def test_a_dose_is_not_taken_for_the_tank_that_has_its_number(groups):
    result = run("C(dose) + task", data=DATA.assign(dose=ANIMAL, tank=ANIMAL), groups=groups)
    assert result.table["pvalue"]["C(dose)"] == 1


def test_groups_that_cut_across_nested_animals_are_refused():
    with pytest.raises(ValueError, match="groups cut across its levels"):
        run("species + animal", groups="task")


def test_numbered_animals_that_are_read_as_a_slope_are_noted():
    assert "write C(number), or p may be far too small" in run("species / number").notes[0]


def test_nested_animals_need_no_columns_for_other_species():
    data = {"species": np.arange(400) // 8, "animal": np.arange(400) // 2}
    result = run("C(species) / C(animal)", cluster(400, 3), data, n_resamples=9)
    assert result.table["df"].tolist() == [49, 150, 200, 399]


def test_a_class_of_three_animals_is_noted():
    data = DATA.assign(kind=np.digitize(ANIMAL, [3, 7]))
    assert "cannot be trusted" in run("C(kind)", data=data, groups="animal").notes[0]
    assert not run("C(kind)", data=DATA.assign(kind=ANIMAL // 4), groups="animal").notes


def test_subjects_that_drop_out_do_not_pass_their_means_off_as_an_effect():
    kept = (TASK < 2) | (ANIMAL < 8)
    angles = 0.1 * ANIMAL + 0.01 * (TASK == 2) + 1e-7 * np.cos(np.arange(72) ** 2)
    X, data = equator(angles[kept]), DATA[kept]
    result = run("task", X, data, groups="animal")
    close(
        result.table["sum_sq"]["task"], run("animal + task", X, data).table["sum_sq"]["task"], 1e-9
    )
    close(result.pairwise("task").table["distance"], [0, 0.01, 0.01], 1e-6)
    shift = 0.01 * (TASK[kept] == 2).mean()
    close(result.adjusted("task"), equator(0.1 * ANIMAL[kept] + shift), 1e-6)


def test_a_size_that_barely_varies_within_animals_is_tested_between_them(rng):
    data = {"size": ANIMAL + rng.normal(0, 1e-3, 72)}
    result = run("size", equator(0.1 * ANIMAL + rng.normal(0, 0.01, 72)), data, groups=ANIMAL)
    assert result.table["pvalue"]["size"] <= 0.01
    assert "over 12 groups" in words(result)


def test_a_design_with_too_many_columns_is_refused_before_it_is_built():
    X, data = cluster(20_000, 3), {"pair": np.arange(20_000) // 2, "side": np.arange(20_000) % 2}
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"10,000 columns.*pass it as groups"):
        run("C(pair) + side", X, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e7
    assert "within 10000 groups" in words(run("side", X, data, groups="pair"))


def test_groups_that_name_no_column_are_refused():
    with pytest.raises(
        ValueError, match="groups names 'subject', but data has the columns species"
    ):
        run("task", groups="subject")
