"""The terms of a formula, each a product of factors."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from geomstats_pns.inference.groups import Groups


@dataclass(frozen=True, eq=False)
class Factor:
    """A variable, or an expression such as ``log(size)``, with its value in each row."""

    name: str
    variables: frozenset[str]
    columns: np.ndarray
    """Its numbers, or an indicator for each class."""
    values: pd.Series
    """What a reader knows it by, such as the size itself. Classes are categorical."""

    @property
    def is_class(self) -> bool:
        """Whether it sorts the rows into classes. If not, it is a quantity."""
        return isinstance(self.values.dtype, pd.CategoricalDtype)

    def label(self, row: int) -> str:
        """Write its value in one row."""
        value = self.values[row]
        if isinstance(value, str):
            return value
        if isinstance(value, pd.Timestamp):
            return str(value).removesuffix(" 00:00:00")
        if isinstance(value, float):
            value = f"{value:.{15 if self.is_class else self._n_digits}g}"
        return f"{self.values.name} = {value}"

    @cached_property
    def _n_digits(self) -> int:
        """Enough to show three digits of a quantity's range."""
        return 4 + max(int(math.log10(abs(self.values).max() / np.ptp(self.values))), 0)


@dataclass(frozen=True, eq=False)
class Term:
    """A main effect, which has one factor, or an interaction."""

    name: str
    factors: tuple[Factor, ...]

    @property
    def classes(self) -> list[Factor]:
        """The factors that are classes."""
        return [factor for factor in self.factors if factor.is_class]

    @property
    def quantities(self) -> list[Factor]:
        """The other factors."""
        return [factor for factor in self.factors if not factor.is_class]

    @cached_property
    def cells(self) -> Groups:
        """The combinations of its classes that have rows, in order."""
        codes = np.zeros(len(self.factors[0].values), dtype=int)
        for factor in self.classes:
            classes = factor.values.cat
            codes = codes * len(classes.categories) + classes.codes.to_numpy()
            codes = np.unique(codes, return_inverse=True)[1]
        return Groups(codes, f"levels of {self.name}")

    @cached_property
    def cell_names(self) -> list[str]:
        """A name for each of ``cells``."""
        rows = self.cells.first_rows
        return [", ".join(factor.label(row) for factor in self.classes) for row in rows]

    def determines(self, factor: Factor) -> bool:
        """Tell whether a factor is one of its own, or the same throughout each of its cells."""
        return factor in self.factors or self.cells.are_uniform_in(factor.columns)

    def contains(self, other: Term) -> bool:
        """Tell whether it is finer than another term: its interaction, or nested in it."""
        return all(map(self.determines, other.factors)) and not all(
            map(other.determines, self.factors)
        )

    @cached_property
    def _needed(self) -> list[Factor]:
        """The factors but those that a finer class determines, as animals do their species."""
        alone = {each: Term("", (each,)) for each in self.classes if each.columns.shape[1] > 1}
        coarse = [
            each for each in alone if any(fine.contains(alone[each]) for fine in alone.values())
        ]
        return [factor for factor in self.factors if factor not in coarse]

    @property
    def width(self) -> int:
        """How many columns it has."""
        return math.prod(factor.columns.shape[1] for factor in self._needed)

    def columns(
        self, held: Collection[Factor] = (), rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Return its columns in some rows, with the product of the ``held`` factors at its mean."""
        free: list[np.ndarray] = []
        fixed: list[np.ndarray] = []
        for axis, factor in enumerate(self._needed, 1):
            others = tuple(each for each in range(1, len(self._needed) + 1) if each != axis)
            part = np.expand_dims(factor.columns, others)
            (fixed if factor in held else free).append(part)
        n_rows = len(self.cells.codes[rows])
        product = np.ones((n_rows,) + (1,) * len(self._needed))
        for part in free:
            product = product * part[rows]
        if fixed:
            product = product * reduce(np.multiply, fixed).mean(axis=0)
        return product.reshape(n_rows, -1)
