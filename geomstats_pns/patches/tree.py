"""A decision tree that splits on sums over patches."""

import copy
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from geomstats_pns.patches.classifier import PatchClassifier


class PatchObliqueDecisionTreeClassifier(PatchClassifier):
    """A decision tree whose nodes compare the sum over a patch with a threshold.

    ``fit`` draws a pool of patches as :class:`PatchProjection` does, and grows scikit-learn's
    tree on their sums.

    Parameters
    ----------
    data_dims, min_patch_dims, max_patch_dims, dim_contiguous, boundary, feature_weight
        The grid and its patches, as in :class:`PatchProjection`.
    n_patches : int, optional
        Size of the pool. By default twice the number of features, or as many as the nodes can
        try if that is fewer, and at least 512.
    max_features : int, float, {"auto", "sqrt", "log2"} or None, default=None
        How many patches of the pool a node tries: a count, or a share or function of the number
        of features. ``None`` is as many as there are features; for ``"auto"``, see
        :class:`PatchObliqueRandomForestClassifier`.
    criterion, splitter, max_depth, min_samples_split, min_samples_leaf
        As in :class:`sklearn.tree.DecisionTreeClassifier`.
    min_weight_fraction_leaf, max_leaf_nodes, min_impurity_decrease, ccp_alpha, class_weight
        Likewise.
    random_state : int, Generator, RandomState or None, default=0
        Seed of the pool and of each node's choice from it.

    Attributes
    ----------
    classes_ : numpy.ndarray, shape=[n_classes]
        The labels, sorted.
    components_ : scipy.sparse.csr_array, shape=[n_patches, n_features]
        The pool, with a row per patch.
    tree_ : object
        scikit-learn's arrays of nodes; ``tree_.feature`` holds rows of ``components_``.
    feature_importances_ : array, shape=[n_features]
        Each split's decrease in impurity, shared among the cells of its patch. They sum to one.
    importance_map_ : array, shape=data_dims_
        The same on the grid.
    data_dims_ : tuple of int
        Shape of the grid.

    Examples
    --------
    >>> signals = [[1, 1, 0, 0], [0, 2, 0, 0], [0, 0, 1, 1], [0, 0, 2, 0]]
    >>> tree = PatchObliqueDecisionTreeClassifier(min_patch_dims=2, max_features=50)
    >>> tree.fit(signals, ["early", "early", "late", "late"]).predict([[2, 0, 0, 0]]).tolist()
    ['early']
    """

    def __init__(
        self,
        *,
        data_dims: Any = None,
        min_patch_dims: Any = None,
        max_patch_dims: Any = None,
        dim_contiguous: Any = None,
        boundary: str | None = None,
        feature_weight: Any = None,
        n_patches: int | None = None,
        max_features: int | float | str | None = None,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.data_dims = data_dims
        self.min_patch_dims = min_patch_dims
        self.max_patch_dims = max_patch_dims
        self.dim_contiguous = dim_contiguous
        self.boundary = boundary
        self.feature_weight = feature_weight
        self.n_patches = n_patches
        self.max_features = max_features
        self.criterion = criterion
        self.splitter = splitter
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.ccp_alpha = ccp_alpha
        self.class_weight = class_weight
        self.random_state = random_state

    def _grow(
        self,
        sums: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        options: dict[str, Any],
        rng: np.random.Generator,
    ) -> dict[str, Any]:
        seed = int(rng.integers(2**32))
        tree = DecisionTreeClassifier(**options, splitter=self.splitter, random_state=seed)
        return {"_trees": [tree.fit(sums, labels, weights, check_input=False)]}

    @property
    def tree_(self) -> Any:
        """The nodes, as scikit-learn stores them, with thresholds in the units of ``X``."""
        check_is_fitted(self)
        nodes = copy.deepcopy(self._trees[0].tree_)
        splits = nodes.feature >= 0
        nodes.feature[splits] = self._used[nodes.feature[splits]]
        nodes.threshold[splits] = self._pool.in_given_units(
            nodes.threshold[splits], nodes.feature[splits]
        )
        return nodes
