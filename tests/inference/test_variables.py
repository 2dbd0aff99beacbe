"""A variable means the same in any frame, and the rows of data are those of X."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from geomstats_pns import anova, two_sample_test
from tests.samples import cluster

POINTS, DAY = cluster(24, 3), np.arange(24) // 4
IDS = [f"core {number}" for number in range(24)]
X = pd.DataFrame(POINTS, IDS)
COLUMNS = {
    "dates": ("v", [datetime.date(2020, 1, 1 + day) for day in DAY], "day"),
    "times": ("v", pd.Timestamp(0, tz="UTC") + pd.to_timedelta(DAY, "h"), "day"),
    "durations": ("v", pd.to_timedelta(DAY, "s"), "day"),
    "decimals": ("v", [Decimal(int(day)) / 10 for day in DAY], "day"),
    "categories": ("v", pd.Categorical(DAY.astype(str)), "C(day)"),
    "text": ("C(v)", DAY.astype(str), "C(day)"),
    "long ids": ("C(v)", 2**60 + DAY, "C(day)"),
    "truths": ("v", DAY > 2, "I(day > 2)"),
}


def run(formula, data, X=POINTS, **options):
    return anova(X, formula, data, n_resamples=19, **options).table.to_numpy()


def held(frame, holder):
    if holder == "pandas":
        return frame
    table = pytest.importorskip("pyarrow").table(frame)
    if holder == "pandas on arrow":
        return table.to_pandas(types_mapper=pd.ArrowDtype)
    if holder == "arrow":
        return table
    polars = pytest.importorskip("polars").from_arrow(table)
    return polars.lazy() if holder == "polars" else polars.to_dict()


@pytest.mark.parametrize("holder", ["pandas", "pandas on arrow", "arrow", "polars", "series"])
@pytest.mark.parametrize(("formula", "values", "meaning"), COLUMNS.values(), ids=COLUMNS)
def test_a_variable_means_the_same_in_any_frame(holder, formula, values, meaning):
    found = run(formula, held(pd.DataFrame({"v": values}), holder))
    np.testing.assert_allclose(found, run(meaning, {"day": DAY}), 1e-9)


@pytest.mark.parametrize("holder", ["pandas", "pandas on arrow", "arrow"])
def test_categories_that_are_numbers_stay_categories(holder):
    assert run("v", held(pd.DataFrame({"v": pd.Categorical(DAY)}), holder))[0, 0] == 5


@pytest.mark.parametrize("holder", ["pandas", "arrow"])
def test_groups_are_named_by_their_dates_and_keep_their_order(holder):
    sizes = pd.Categorical.from_codes(np.arange(24) % 3, ["small", "mid", "large"], ordered=True)
    data = held(pd.DataFrame({"day": COLUMNS["dates"][1], "size": sizes}), holder)
    result = anova(POINTS, "C(day) + size", data, n_resamples=9)
    assert next(iter(result.predict("C(day)"))) == "2020-01-01"
    assert list(result.predict("size")) == ["small", "mid", "large"]


def test_numbers_as_text_are_fine_as_labels_and_groups():
    text = DAY.astype(str)
    found = run("v", {"v": np.arange(24) % 4, "id": text}, groups="id")
    np.testing.assert_array_equal(found, run("v", {"v": np.arange(24) % 4}, groups=DAY))
    assert two_sample_test(POINTS, np.tile(["1", "2"], 12)).table["size"].tolist() == [12, 12]


def test_a_column_may_have_the_name_of_a_function():
    np.testing.assert_array_equal(run("C(v)", {"v": DAY, "C": DAY}), run("C(v)", {"v": DAY}))


def test_the_ids_of_x_in_another_order_are_refused_wherever_they_stand():
    table = pd.DataFrame({"day": DAY, "odd": DAY % 2}, IDS)
    shuffled = table.sample(frac=1, random_state=0)
    for call in [
        lambda: run("day", shuffled, X),
        lambda: run("day", dict(shuffled), X),
        lambda: run("day", shuffled.reset_index(), X),
        lambda: run(
            "v", {"v": DAY, "id": range(23, -1, -1)}, pd.DataFrame(POINTS).rename_axis("id")
        ),
        lambda: run("day", table, X, groups=shuffled["day"]),
        lambda: two_sample_test(X, shuffled["odd"]),
        lambda: two_sample_test(X, table["odd"], groups=shuffled["day"]),
    ]:
        with pytest.raises(ValueError, match="in another order"):
            call()
    with_partners = table.reset_index().assign(partner=IDS[::-1])
    np.testing.assert_array_equal(run("day", with_partners, X), run("day", table, X))
