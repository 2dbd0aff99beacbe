import pickle
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from scipy import sparse

from geomstats_pns import ShapeToSphere, TangentPCA, anova, centroid_size, two_sample_test
from geomstats_pns.backend import to_host
from geomstats_pns.inference.permutations import Draws
from tests.samples import close, cluster, equator

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {"a": RNG.choice(["x", "y"], 40), "b": RNG.choice(list("uvw"), 40), "t": RNG.uniform(1, 3, 40)},
    index=range(40, 0, -1),
)
POINTS = cluster(40, 5)
A, T = (DATA[["a"]] == "y").to_numpy(float), DATA[["t"]].to_numpy()
B = pd.get_dummies(DATA["b"]).to_numpy(float)


def run(formula, data=DATA, X=POINTS, space=None, **options):
    return anova(X, formula, data, space, **{"n_resamples": 199} | options)


def fitted(values, *columns):
    design = np.hstack([np.ones((40, 1)), *columns])
    return design @ np.linalg.lstsq(design, values)[0]


def boxes(widths):
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    return corners * np.column_stack([widths, np.ones(len(widths))])[:, None]


def test_sequential_sums_are_what_each_term_adds_to_a_least_squares_fit():
    scores, blocks = TangentPCA().fit_transform(POINTS), [T, A, B, A * B]
    left = [np.square(scores - fitted(scores, *blocks[:count])).sum() for count in range(5)]
    table = run("t + a * b", sums="sequential").table
    assert table["df"].to_dict() == {"t": 1, "a": 1, "b": 2, "a:b": 2, "Residual": 33, "Total": 39}
    close(table["sum_sq"], [*-np.diff(left), left[-1], left[0]], 1e-12)
    close(table["r_squared"], table["sum_sq"] / left[0], 1e-12)
    close(table["F"][:4], -np.diff(left) / [1, 1, 2, 2] / (left[-1] / 33), 1e-9)


def test_sequential_terms_keep_the_order_that_is_written():
    assert list(run("a * b + t", sums="sequential").table.index[:4]) == ["a", "b", "a:b", "t"]
    assert list(run("(a + b + t)**2", sums="sequential").table.index[:4]) == ["a", "b", "a:b", "t"]


def test_marginal_sums_are_what_each_term_adds_to_all_that_do_not_contain_it():
    scores, table = TangentPCA().fit_transform(POINTS), run("t + a * b").table
    for term, own, given in [("t", T, [A, B, A * B]), ("a", A, [T, B]), ("a:b", A * B, [T, A, B])]:
        gain = np.square(fitted(scores, own, *given) - fitted(scores, *given)).sum()
        assert table["sum_sq"][term] == pytest.approx(gain)
    pd.testing.assert_frame_equal(run("a * b + t").table.loc[table.index], table)


def test_a_tiny_class_is_tested_by_refitting_shuffled_residuals():
    scores, is_rare = TangentPCA().fit_transform(POINTS), np.arange(40)[:, None] < 2
    result = run("t + rare", DATA.assign(rare=1 * is_rare), n_resamples=3)
    rng = np.random.default_rng(Draws.read(3, 0).seed)
    orders = rng.permuted(np.tile(np.arange(40), (3, 1)), axis=1)
    for order, found in zip(orders, result.null_distribution[:, 1], strict=True):
        shuffled = (scores - fitted(scores, T))[np.argsort(order)]
        without, full = fitted(shuffled, T), fitted(shuffled, T, is_rare)
        expected = np.square(full - without).sum() / (np.square(shuffled - full).sum() / 37)
        assert found == pytest.approx(expected)
    assert "In rare, a class has too few rows" in result.notes[0]


def test_a_p_value_is_the_share_of_the_null_distribution_that_reaches_f():
    result = run("t + a * b")
    reached = (result.null_distribution >= result.table["F"].to_numpy()[:-2]).sum(axis=0)
    close(result.table["pvalue"][:-2], (1 + reached) / 200, 1e-12)


def test_a_strong_later_term_leaves_the_test_of_an_earlier_one_alone():
    data = {"a": np.tile(["x", "y"], 20), "b": np.repeat([-1.0, 1.0], 20)}
    noise = np.random.default_rng(0).normal(0, 1e-4, (40, 20))
    weak, strong = (
        run("a + b", data, np.c_[np.ones(40), effect * data["b"], noise]) for effect in (0, 0.01)
    )
    close(strong.null_distribution[:, 0], weak.null_distribution[:, 0], 1e-3)


def test_two_groups_give_goodalls_test():
    row, test = run("a", n_resamples=9999).table.loc["a"], two_sample_test(POINTS, DATA["a"])
    assert row["F"] == pytest.approx(test.statistic)
    assert row["pvalue"] == test.pvalue


def test_a_nested_term_has_the_degrees_of_freedom_that_it_adds():
    data = {"species": np.repeat(["x", "y"], 20), "animal": np.repeat(range(10), 4)}
    result = run("species + C(animal)", data, equator(data["animal"] / 10 + T[:, 0] * 1e-6))
    assert result.table["df"].tolist() == [1, 8, 30, 39]
    close(result.predict("C(animal)")["animal = 7"], equator(0.7), 1e-5)


@pytest.mark.parametrize("formula", ["t + a", "a + t", "a * t"])
def test_a_prediction_holds_the_other_variables_at_their_means(formula):
    size = T[:, 0] + A[:, 0]
    result = run(formula, DATA.assign(t=size), equator(0.1 * size + 0.3 * A[:, 0]))
    close(result.predict("a")["x"], equator(0.1 * size.mean()), 1e-9)
    close(result.predict("a")["y"], equator(0.1 * size.mean() + 0.3), 1e-9)
    ends = 0.1 * np.array([size.min(), size.max()]) + 0.3 * A.mean()
    close([to_host(point) for point in result.predict("t").values()], equator(ends), 1e-9)


def test_the_square_of_a_size_moves_with_it():
    predicted = run("t + I(t**2)", X=equator(0.1 * T[:, 0] ** 2)).predict("t")
    close(list(predicted.values())[1], equator(0.1 * T.max() ** 2), 1e-9)


def test_an_interaction_with_an_empty_cell_is_left_out_of_a_prediction():
    data = DATA.assign(b=DATA["b"].mask((DATA["a"] == "x") & (DATA["b"] == "u"), "v"))
    with pytest.warns(UserWarning, match="combinations in a:b have no rows"):
        first, second = run("a * b", data, equator(0.3 * A[:, 0])).predict("a").values()
    assert float(first @ second) == pytest.approx(np.cos(0.3))


def test_groups_that_cannot_be_told_from_another_term_get_no_prediction():
    data = {"a": np.repeat(list("pqrs"), 10), "b": np.tile([0, 1], 20) + np.repeat([0, 2], 20)}
    with pytest.raises(ValueError, match="cannot be told from"):
        run("a + C(b)", data).predict("a")


def test_an_interaction_predicts_the_mean_of_each_cell():
    angles = pd.Series(POINTS[:, 0], DATA.index)
    predicted = run("a * b", X=equator(angles)).predict("a:b")
    for (a, b), mean in angles.groupby([DATA["a"], DATA["b"]]).mean().items():
        close(predicted[f"{a}, {b}"], equator(mean), 1e-9)


def test_allometry_predicts_the_shapes_of_the_smallest_and_the_largest():
    widths = np.linspace(1, 1.2, 40)
    landmarks = boxes(widths) * np.exp(10 * widths)[:, None, None]
    result = run("log(size)", {"size": centroid_size(landmarks)}, landmarks, PreShapeSpace(4, 2))
    assert result.table["r_squared"]["log(size)"] > 0.999
    assert "explained by log(size) (99.9%)" in str(result)
    for predicted, specimen in zip(
        result.predict("log(size)").values(), landmarks[[0, -1]], strict=True
    ):
        assert ShapeToSphere().fit(landmarks).distance(predicted[None], specimen[None]) < 2e-3

    ax = result.plot_term("log(size)", edges="outline", magnify=2)
    small, large = (line.get_xydata() for line in ax.lines if line.get_marker() == "o")
    sides = np.linalg.norm(np.diff([small, large], axis=1), axis=2)
    close(sides[:, 0] / sides[:, 1], [0.91, 1.32], 0.01)


def test_predicted_shapes_lie_as_the_specimens_do():
    landmarks = boxes(1 + 0.2 * A[:, 0]) @ np.array([[0.6, 0.8], [-0.8, 0.6]])
    centred = landmarks[A.argmax()] - landmarks[A.argmax()].mean(axis=0)
    predicted = run("a", X=landmarks, space=ShapeToSphere()).predict("a")["y"]
    close(predicted, centred / np.linalg.norm(centred), 1e-6)


def test_the_plots_show_every_term_and_every_setting():
    result = pickle.loads(pickle.dumps(run("t * a")))
    widths = [bar.get_width() for bar in result.plot().patches]
    assert widths == result.table["r_squared"][:-1].tolist()
    for term in "a", "t:a":
        legend = result.plot_term(term).get_legend()
        assert [text.get_text() for text in legend.get_texts()] == ["x", "y"]
    with pytest.raises(ValueError, match="one of"):
        result.plot_term("b")


def test_a_quantity_is_drawn_on_a_scale_of_colours():
    ax = run("log(t) + a").plot_term("log(t)")
    bar = ax.figure.axes[-1]
    assert (bar.get_ylabel(), bar.get_ylim()) == ("t", (T.min(), T.max()))
    assert len(np.unique(ax.collections[0].get_facecolors(), axis=0)) > 30


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype({"a": pd.CategoricalDtype(["unused", "x", "y"]), "t": object}),
        lambda frame: frame.assign(t=pd.Timestamp(0) + pd.to_timedelta(frame["t"], "D")),
        lambda frame: frame.assign(t=1e9 + 1e3 * frame["t"], unused=np.nan),
        lambda frame: pytest.importorskip("polars").DataFrame(frame.to_dict("list")),
    ],
)
def test_the_variables_may_come_in_any_form(convert):
    pd.testing.assert_frame_equal(run("t + a * b", convert(DATA)).table, run("t + a * b").table)


def test_wide_sparse_rows_predict_what_dense_ones_do():
    rows = np.hstack([POINTS, np.zeros((40, 60))])
    close(
        run("a", X=sparse.csr_array(rows)).predict("a")["x"],
        run("a", X=rows).predict("a")["x"],
        1e-9,
    )


def test_whole_numbers_are_said_to_be_a_quantity():
    assert "for groups, write C(site)" in " ".join(
        str(run("site", {"site": np.arange(40) % 4})).split()
    )


def test_a_term_that_rests_on_few_rows_is_noted():
    assert "cannot be trusted" in run("exp(9 * t)").notes[0]
    assert not run("t + a").notes


def test_many_rows_need_no_square_matrix():
    run("a")
    tracemalloc.start()
    run("a", {"a": np.arange(20_000) % 2}, cluster(20_000, 3), n_resamples=99)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 5


@pytest.mark.parametrize(
    ("formula", "data", "message"),
    [
        ("a + c", DATA.assign(c=DATA["a"] == "x"), "singular: the term a adds nothing to c"),
        ("t + I(2 * t)", DATA, "singular"),
        ("a", DATA.assign(a="x"), "only one group"),
        ("t", DATA.assign(t=0.1), "same in every row"),
        ("C(t)", DATA, "Too few rows"),
        ("a", DATA.assign(a=[*DATA["a"][1:], None]), "Row 39 of the variable a is missing"),
        ("scale(t)", DATA.assign(t=[np.nan, *T[1:, 0]]), "Row 0 of the variable t is missing"),
        ("log(t)", DATA.assign(t=range(40)), "not a finite number in row 0"),
        ("a", DATA[1:], "39 values of a, but X has 40"),
        ("sex", DATA, "columns a, b, t.*sex"),
        ("a +", DATA, "Cannot build"),
        ("log(t t)", DATA, "Cannot build"),
        ("C(a, levels=['x'])", DATA, "no level for row"),
        ("t", DATA.assign(t=T[:, 0].astype(str)), "numbers as text.*C\\(t\\)"),
        ("log(t)", DATA.assign(t=["?", *T[1:, 0].astype(str)]), "numbers as text"),
        ("t + (1 | a)", DATA, "pass groups"),
        ("t + Error(a)", DATA, "pass groups"),
        (".", DATA, "Name each term"),
        ("t.mean()", DATA, "Cannot build"),
        ("t", DATA.set_axis(["a", "t", "t"], axis=1), "several columns named t"),
        ("shape ~ a", DATA, "X is the response"),
        ("0 + a + b", DATA, "its intercept"),
        ("1", DATA, "a term to test"),
        (DATA, "a", "dict of columns"),
    ],
)
@pytest.mark.filterwarnings("ignore:Data has categories outside", "ignore:Constructing a Categ")
def test_bad_designs_are_named(formula, data, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(formula, data)


def test_columns_outside_the_formula_may_hold_anything():
    data = {"a": DATA["a"], "points": POINTS, "tags": 20 * [["x", "y"], ["z"]]}
    named = pd.DataFrame(POINTS).rename(index=str)
    for X in POINTS, named:
        pd.testing.assert_frame_equal(run("a", data, X).table, run("a").table)


@pytest.mark.parametrize(("name", "term"), [("body mass", "`body mass`"), ("Total", "I(Total)")])
def test_an_awkward_name_is_told_how_to_be_written(name, term):
    data = {name: DATA["t"]}
    with pytest.raises(ValueError, match=re.escape(term)):
        run(name, data)
    assert run(term, data).table["F"].iloc[0] == pytest.approx(run("t").table["F"].iloc[0])


def test_too_few_permutations_for_any_finding_are_named():
    assert "no effect can reach" in repr(run("a", n_resamples=18))
    assert "no effect can reach" not in repr(run("a", n_resamples=19))
