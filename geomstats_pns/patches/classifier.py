"""What the patch-oblique tree and forest share: scikit-learn's trees on a pool of patch sums."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import assert_all_finite, gen_batches
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, column_or_1d

from geomstats_pns import backend, validation
from geomstats_pns.backend import Array
from geomstats_pns.patches.grid import read_rows, read_training_rows
from geomstats_pns.patches.pool import Pool, count_patches

_SUMS_PER_BATCH = 2**22
_MIN_BATCH_ROWS = 64
_TREE_PARAMETERS = (
    "criterion",
    "max_depth",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "ccp_alpha",
)


class PatchClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier that draws a pool of patches, and grows trees on the sums over them."""

    n_patches: int | None
    max_features: int | float | str | None
    class_weight: Any
    random_state: Any
    classes_: np.ndarray
    data_dims_: tuple[int, ...]
    _pool: Pool
    _trees: list[DecisionTreeClassifier]
    # The patches of the pool that some node splits on: their numbers, and their matrix.
    _used: np.ndarray
    _used_matrix: sparse.csr_array

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Draw a pool of patches and learn splits on their sums.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features] or [n_samples, *data_dims]
            Images or time series.
        y : array-like, shape=[n_samples]
            Class labels.
        sample_weight : array-like, shape=[n_samples], optional
            Non-negative weight of each row.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        validation.check_ids(X, y=y, sample_weight=sample_weight)
        rows, grid = read_training_rows(X, self)
        rows = backend.to_host(rows)
        validation.check_finite(rows)
        n_rows, n_features = rows.shape
        y = _read_labels(y, n_rows)
        classes, labels = np.unique(y, return_inverse=True)
        weights = self._row_weights(y, sample_weight)
        n_trees = validation.check_integer("n_estimators", getattr(self, "n_estimators", 1), 1)
        n_nodes = n_trees * int(np.count_nonzero(weights))
        n_patches, n_candidates = count_patches(grid, self.n_patches, self.max_features, n_nodes)
        validation.check_memory(
            4 * n_rows * (n_patches + n_features),
            f"Summing {n_patches} patches of {n_rows} rows",
            "Lower n_patches, or fit on fewer rows.",
        )
        rng = validation.as_generator(self.random_state)
        pool = Pool.draw(grid, n_patches, rows, rng)

        options = {name: getattr(self, name) for name in _TREE_PARAMETERS}
        options["max_features"] = n_candidates
        # Deep nodes hold few classes, so they read less memory if a class's rows lie together.
        order = labels.argsort(kind="stable")
        grown = self._grow(pool.all_sums(rows, order), labels[order], weights[order], options, rng)
        used = _renumber_splits(grown["_trees"])
        used_matrix = pool.patches.to_matrix(used)
        validation.record_columns(self, X, n_features)
        self.__dict__.update(
            grown,
            _pool=pool,
            _used=used,
            _used_matrix=used_matrix,
            classes_=classes,
            n_classes_=len(classes),
            data_dims_=grid.dims,
        )
        return self

    @abstractmethod
    def _grow(
        self,
        sums: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        options: dict[str, Any],
        rng: np.random.Generator,
    ) -> dict[str, Any]:
        """Return fitted attributes, ``_trees`` among them; ``options`` are those of a tree."""

    def _row_weights(self, y: np.ndarray, sample_weight: Any) -> np.ndarray:
        weights = np.ones(len(y))
        if sample_weight is not None:
            validation.check_weights(sample_weight, len(y), "sample_weight")
            # As given, since whole weights then act exactly like repeated rows.
            weights *= backend.to_host(validation.as_floats(sample_weight))
        if self.class_weight is not None:
            weights *= compute_sample_weight(self.class_weight, y)
            validation.check_weights(weights, len(y), "class weights")
        return weights

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the weighted share of the rows whose class is predicted right."""
        validation.check_ids(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def predict_proba(self, X: Any) -> Array:
        """Return the share of each class in a row's leaf, averaged over the trees.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features] or [n_samples, *data_dims]
            Images or time series like those given to ``fit``.

        Returns
        -------
        probabilities : array, shape=[n_samples, n_classes]
            In the order of ``classes_``. A tensor for a tensor, and a NumPy array otherwise.
        """
        check_is_fitted(self)
        given = read_rows(X, self.data_dims_)[0]
        rows = backend.to_host(given)
        validation.check_columns(self, X, rows.shape[1])
        validation.check_finite(rows)
        size = max(_MIN_BATCH_ROWS, _SUMS_PER_BATCH // (len(self._used) + rows.shape[1]))
        batches = Parallel(getattr(self, "n_jobs", None), prefer="threads")(
            delayed(self._vote)(rows[batch]) for batch in gen_batches(len(rows), size)
        )
        probabilities = np.concatenate(batches)
        return backend.like(probabilities, given) if backend.is_tensor(given) else probabilities

    def _vote(self, rows: np.ndarray) -> np.ndarray:
        sums = self._pool.sums(rows, self._used_matrix)
        votes = np.zeros((len(rows), len(self.classes_)))
        for tree in self._trees:
            votes += tree.tree_.predict(sums)
        return votes / len(self._trees)

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class of each row.

        Parameters
        ----------
        X : array-like, shape=[n_samples, n_features] or [n_samples, *data_dims]
            Images or time series like those given to ``fit``.

        Returns
        -------
        labels : numpy.ndarray, shape=[n_samples]
            Entries of ``classes_``.
        """
        winners = backend.to_host(self.predict_proba(X)).argmax(axis=1)
        return self.classes_[winners]

    @property
    def components_(self) -> sparse.csr_array:
        """The pool, with a row per patch. It is built each time that it is read."""
        check_is_fitted(self)
        return self._pool.patches.to_matrix(np.arange(len(self._pool.patches)))

    def __dir__(self) -> list[str]:
        # A notebook reads every attribute listed here, and the pool of a volume takes gigabytes.
        names = object.__dir__(self)
        return [name for name in names if name != "components_" and hasattr(self, name)]

    @property
    def feature_importances_(self) -> Array:
        """Each patch's decrease in impurity, shared among its cells by their absolute weights."""
        check_is_fitted(self)
        sizes = abs(self._used_matrix)
        by_patch = sum(tree.feature_importances_[: len(self._used)] for tree in self._trees)
        importances = by_patch / sizes.sum(axis=1) @ sizes
        return backend.to_backend(importances / (importances.sum() or 1))

    @property
    def importance_map_(self) -> Array:
        """``feature_importances_`` in the shape of the grid."""
        return self.feature_importances_.reshape(self.data_dims_)


def _renumber_splits(trees: list[DecisionTreeClassifier]) -> np.ndarray:
    """Return the patches that some node splits on, and let each node point into that list."""
    used = np.unique(np.concatenate([tree.tree_.feature for tree in trees]))
    used = used[used >= 0]
    for tree in trees:
        patches = tree.tree_.feature
        patches[patches >= 0] = used.searchsorted(patches[patches >= 0])
    return used


def _read_labels(y: Any, n_rows: int) -> np.ndarray:
    y = column_or_1d(backend.to_host(y) if backend.is_tensor(y) else y, warn=True)
    if len(y) != n_rows:
        raise ValueError(f"X has {n_rows} rows and y has {len(y)} labels; pass one label per row.")
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    return y
