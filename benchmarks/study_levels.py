"""Count the false alarms of the group tests, and their power, in simulated studies.

python benchmarks/study_levels.py level    # the designs that the tests are meant for
python benchmarks/study_levels.py rare     # rarer classes and skewed covariates
python benchmarks/study_levels.py power    # beside shuffling, at even spread
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from geomstats.geometry.pre_shape import PreShapeSpace
from samples import unit

from geomstats_pns import CompositionToSphere, anova, two_sample_test
from geomstats_pns.inference.design import Design
from geomstats_pns.inference.permutations import Draws
from geomstats_pns.inference.tangent import TangentSample

LEVEL, N_RESAMPLES = 0.05, 199
OUTLINE = np.random.default_rng(0).normal(size=(8, 2))

# Each kind of data: the dimension of its noise, the rows that offsets lead to, and their space.
KINDS: dict[str, tuple[int, Callable[[np.ndarray], np.ndarray], Any]] = {
    "sphere": (2, lambda offsets: unit(np.c_[0.02 * offsets, np.ones(len(offsets))]), None),
    "shapes": (16, lambda offsets: OUTLINE + 0.02 * offsets.reshape(-1, 8, 2), PreShapeSpace(8, 2)),
    "parts": (6, lambda offsets: np.arange(3, 9) * np.exp(0.02 * offsets), CompositionToSphere()),
}
# Each kind of noise: the spread of the smaller class over the others', and the skewness.
NOISES = {"even": (1, 0), "uneven": (2, 0), "skewed": (1, 1), "both": (2, 1)}


@dataclass
class Study:
    """Draws the rows of one kind of data, and tests them."""

    kind: str
    spread: float
    skewness: float
    rng: np.random.Generator

    def noise(self, is_few: np.ndarray) -> np.ndarray:
        size = len(is_few), KINDS[self.kind][0]
        if self.skewness:
            shape = 4 / self.skewness**2
            values = (self.rng.gamma(shape, size=size) - shape) / np.sqrt(shape)
        else:
            values = self.rng.normal(size=size)
        return values * np.where(is_few, self.spread, 1)[:, None]

    def effect(self, sizes: np.ndarray) -> np.ndarray:
        direction = unit(np.cos(np.arange(KINDS[self.kind][0]) ** 2))
        return np.outer(sizes, direction)

    def test(self, function: Callable, offsets: np.ndarray, *given: Any, **options: Any) -> Any:
        _, rows_of, space = KINDS[self.kind]
        options |= {"n_resamples": N_RESAMPLES, "random_state": self.rng}
        return function(rows_of(offsets), *given, space, **options)


Found = dict[str, tuple[float, tuple[str, ...]]]
"""The p-value of each true null, and the notes of its result."""


def of_terms(result: Any, **terms: str) -> Found:
    found = {}
    for name, term in terms.items():
        notes = tuple(note for note in result.notes if f" {term}," in note or f" {term} " in note)
        found[name] = result.table["pvalue"][term], notes
    return found


def two_classes(study: Study, n_few: int, n_rows: int) -> Found:
    is_few = np.arange(n_rows) < n_few
    result = study.test(two_sample_test, study.noise(is_few), is_few)
    return {"two samples": (result.pvalue, result.notes)}


def beside_size(study: Study, n_few: int, n_rows: int) -> Found:
    """The class has no effect, but goes with a size that has a strong one."""
    is_few = np.arange(n_rows) < n_few
    data = {"few": is_few, "size": study.rng.normal(size=n_rows) + is_few}
    result = study.test(
        anova, study.noise(is_few) + study.effect(5 * data["size"]), "few + size", data
    )
    return of_terms(result, **{"beside a size": "few"})


def three_classes(study: Study, n_few: int, n_rows: int) -> Found:
    """For the pair and the disparity, the third class lies far off."""
    classes = np.where(np.arange(n_rows) < n_few, 0, 1 + np.arange(n_rows) % 2)
    data, noise = {"c": classes}, study.noise(classes == 0)
    found = of_terms(study.test(anova, noise, "C(c)", data), **{"three classes": "C(c)"})
    result = study.test(anova, noise + study.effect(10 * (classes == 2)), "C(c)", data)
    pairs, disparity = result.pairwise("C(c)"), result.disparity("C(c)")
    found["a pair"] = pairs.table["pvalue"].iloc[0], pairs.notes
    # With uneven noise, only the last two classes are equally spread.
    p_value = disparity.pvalue if study.spread == 1 else disparity.table["pvalue"].iloc[-1]
    return found | {"disparity": (p_value, disparity.notes)}


def nested(study: Study, n_few: int, n_animals: int) -> Found:
    """Each animal is measured two to four times."""
    is_few = np.arange(n_animals) < n_few
    animal = np.repeat(np.arange(n_animals), study.rng.integers(2, 5, n_animals))
    offsets = study.noise(is_few)[animal] + 0.5 * study.noise(is_few[animal])
    data = {"species": is_few[animal], "animal": animal}
    result = study.test(anova, offsets, "species + C(animal)", data)
    found = of_terms(result, nested="species")
    if study.spread == 1:
        disparity = result.disparity("species")
        found["their disparity"] = disparity.pvalue, disparity.notes
    return found


def repeated(study: Study, n_few: int, n_subjects: int) -> Found:
    """Each subject does three tasks twice, in a way of its own. A tenth of the rows are lost."""
    subject, task, _ = np.indices((n_subjects, 3, 2)).reshape(3, -1)
    is_few = np.arange(n_subjects) < n_few
    offsets = 2 * study.noise(is_few)[subject] + 0.5 * study.noise(is_few[subject])
    offsets += study.noise(np.repeat(is_few, 3))[3 * subject + task]
    kept = study.rng.random(len(subject)) > 0.1
    data = {"few": is_few[subject][kept], "task": task[kept]}
    result = study.test(anova, offsets[kept], "few * C(task)", data, groups=subject[kept])
    found = of_terms(result, between="few", within="C(task)", interaction="few:C(task)")
    pairs = result.pairwise("C(task)")
    return found | {"a pair within": (pairs.table["pvalue"].iloc[0], pairs.notes)}


def skewed_size(study: Study, _: int, n_rows: int) -> Found:
    """With uneven noise, the spread grows in step with a lognormal size."""
    size = study.rng.lognormal(size=n_rows)
    offsets = study.noise(np.zeros(n_rows, bool)) * (1 + (study.spread - 1) * size)[:, None]
    return of_terms(study.test(anova, offsets, "size", {"size": size}), **{"skewed size": "size"})


# Each design, with the size of its smaller class and that of the whole.
CASES = {
    "level": [
        *(
            (design, *sizes)
            for design in (two_classes, beside_size, three_classes)
            for sizes in [(6, 20), (6, 60), (20, 60)]
        ),
        *(
            (design, *sizes)
            for design in (nested, repeated)
            for sizes in [(4, 8), (4, 18), (6, 18)]
        ),
    ],
    "rare": [
        *((two_classes, n_few, n_rows) for n_few in (2, 3, 4, 5) for n_rows in (20, 60)),
        *((nested, *sizes) for sizes in [(3, 6), (2, 18), (3, 18)]),
        *((skewed_size, 0, n_rows) for n_rows in (20, 60, 200)),
    ],
}


def false_alarms(options: argparse.Namespace) -> None:
    rows = []
    for design, n_few, total in CASES[options.part]:
        if options.designs and design.__name__ not in options.designs:
            continue
        for kind in options.kinds:
            for noise, (spread, skewness) in NOISES.items():
                rng = np.random.default_rng([options.seed, len(rows)])
                study = Study(kind, spread, skewness * options.skewness, rng)
                for _ in range(options.runs):
                    rows += [
                        (test, f"{n_few} of {total}", kind, noise, p_value <= LEVEL, doubts(notes))
                        for test, (p_value, notes) in design(study, n_few, total).items()
                    ]
    table = pd.DataFrame(rows, columns=["test", "sizes", "kind", "noise", "rejected", "doubted"])
    rates = partial(table.pivot_table, index=["test", "sizes"], sort=False)
    print(f"Percent of {options.runs} true nulls rejected at {LEVEL:.0%}")
    print((100 * rates("rejected", columns=["noise", "kind"])).round(1).to_string())
    print("\nThe same over all kinds of data, and the percent of results with a note of doubt")
    print((100 * rates(["rejected", "doubted"], columns="noise")).round(1).to_string())


def doubts(notes: tuple[str, ...]) -> bool:
    return any("cannot be trusted" in note or "equally spread" in note for note in notes)


def by_shuffling(X: np.ndarray, formula: str, data: dict, space: Any, **options: Any) -> float:
    """The p-value of the class, as the package finds it for very small ones."""
    design = Design.read(formula, data, None, True, X, len(X))
    hypothesis, values = design.hypothesis(design.term("few")), TangentSample.read(X, space)
    return hypothesis.shuffle(values.coordinates, Draws.read(**options)).pvalue


def power(options: argparse.Namespace) -> None:
    rows = []
    for kind in options.kinds:
        study = Study(kind, 1, 0, np.random.default_rng(options.seed))
        for n_few, n_rows in [(7, 20), (20, 60), (4, 60), (6, 60)]:
            is_few = np.arange(n_rows) < n_few
            # This shift is found in about two studies of three.
            shift = 2.3 * KINDS[kind][0] ** 0.18 / np.sqrt(n_few * (1 - n_few / n_rows))
            for formula, strength in [("few", 0), ("few + size", 10)]:
                for _ in range(options.runs):
                    data = {"few": is_few, "size": study.rng.normal(size=n_rows)}
                    offsets = study.noise(is_few)
                    offsets += study.effect(shift * is_few + strength * data["size"])
                    flipped = study.test(anova, offsets, formula, data).table["pvalue"]["few"]
                    shuffled = study.test(by_shuffling, offsets, formula, data)
                    found = 100 * (np.array([flipped, shuffled]) <= LEVEL)
                    rows.append((f"{n_few} of {n_rows}", formula, kind, *found))
    table = pd.DataFrame(rows, columns=["sizes", "formula", "kind", "flipping", "shuffling"])
    print(f"Percent of {options.runs} true effects found at {LEVEL:.0%}")
    print(table.pivot_table(index=["sizes", "formula"], columns="kind", sort=False).round(1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["level", "rare", "power"])
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--skewness", type=float, default=1, help="2 is an exponential's")
    parser.add_argument("--kinds", nargs="+", default=list(KINDS), choices=list(KINDS))
    parser.add_argument("--designs", nargs="+", help="names of functions in this file")
    options = parser.parse_args()
    (power if options.part == "power" else false_alarms)(options)
