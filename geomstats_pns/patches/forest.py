"""A random forest that splits on sums over patches."""

from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from geomstats_pns.backend import Array
from geomstats_pns.patches.classifier import PatchClassifier
from geomstats_pns.patches.pool import count_or_share
from geomstats_pns.patches.tree import PatchObliqueDecisionTreeClassifier
from geomstats_pns.validation import check_choice, warn


class PatchObliqueRandomForestClassifier(PatchClassifier):
    """A random forest whose nodes compare the sum over a patch with a threshold.

    ``fit`` draws one pool of patches as :class:`PatchProjection` does, and sums each of them once.
    Every tree then grows on its own bootstrap sample, and every node tries its own random patches
    of the pool.

    Parameters
    ----------
    n_estimators : int, default=100
        Number of trees.
    data_dims, min_patch_dims, max_patch_dims, dim_contiguous, boundary, feature_weight
        The grid and its patches, as in :class:`PatchProjection`.
    n_patches : int, optional
        Size of the pool. By default twice the number of features, or as many as the nodes can
        try if that is fewer, and at least 512.
    max_features : int, float, {"auto", "sqrt", "log2"} or None, default="auto"
        How many patches of the pool a node tries: a count, or a share or function of the number
        of features. ``None`` is as many as there are features. ``"auto"`` is
        ``sqrt(n_features) / area**0.25``, where an average patch has ``area`` cells.
    criterion, max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf
        As in :class:`sklearn.tree.DecisionTreeClassifier`.
    max_leaf_nodes, min_impurity_decrease, ccp_alpha, class_weight
        Likewise.
    bootstrap : bool, default=True
        Whether each tree draws rows with replacement, in proportion to their weights. Otherwise
        it gets all rows with their weights.
    max_samples : int or float, optional
        How many rows a tree draws: a count, or a share of those with positive weight; all of
        those by default.
    oob_score : bool, default=False
        Whether to score each training row with the trees that did not draw it.
    n_jobs : int, optional
        Number of threads for ``fit`` and predictions; -1 uses all cores. Results do not depend
        on it.
    random_state : int, Generator, RandomState or None, default=0
        Seed of the pool and of the trees.

    Attributes
    ----------
    classes_, components_, feature_importances_, importance_map_, data_dims_
        As in :class:`PatchObliqueDecisionTreeClassifier`.
    estimators_ : list of PatchObliqueDecisionTreeClassifier
        The fitted trees.
    oob_score_ : float
        With ``oob_score``, the weighted accuracy on the rows that some tree left out.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> digits = load_digits()
    >>> forest = PatchObliqueRandomForestClassifier(30, max_patch_dims=(3, 3))
    >>> forest = forest.fit(digits.images[::2], digits.target[::2])
    >>> forest.score(digits.images[1::2], digits.target[1::2]) > 0.94
    True
    >>> tuple(forest.importance_map_.shape)
    (8, 8)
    """

    _oob_score: float | None

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        data_dims: Any = None,
        min_patch_dims: Any = None,
        max_patch_dims: Any = None,
        dim_contiguous: Any = None,
        boundary: str | None = None,
        feature_weight: Any = None,
        n_patches: int | None = None,
        max_features: int | float | str | None = "auto",
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        class_weight: Any = None,
        bootstrap: bool = True,
        max_samples: int | float | None = None,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.data_dims = data_dims
        self.min_patch_dims = min_patch_dims
        self.max_patch_dims = max_patch_dims
        self.dim_contiguous = dim_contiguous
        self.boundary = boundary
        self.feature_weight = feature_weight
        self.n_patches = n_patches
        self.max_features = max_features
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.min_weight_fraction_leaf = min_weight_fraction_leaf
        self.max_leaf_nodes = max_leaf_nodes
        self.min_impurity_decrease = min_impurity_decrease
        self.ccp_alpha = ccp_alpha
        self.class_weight = class_weight
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.oob_score = oob_score
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _grow(
        self,
        sums: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        options: dict[str, Any],
        rng: np.random.Generator,
    ) -> dict[str, Any]:
        seeds = rng.integers(2**32, size=self.n_estimators)
        n_draws = self._count_draws(int(np.count_nonzero(weights)))
        chances = weights / weights.sum()

        def tree_weights(seed: int) -> np.ndarray:
            if not self.bootstrap:
                return weights
            return np.random.default_rng(seed).multinomial(n_draws, chances).astype(float)

        def grow_tree(seed: int) -> DecisionTreeClassifier:
            tree = DecisionTreeClassifier(**options, random_state=seed)
            return tree.fit(sums, labels, tree_weights(seed), check_input=False)

        trees = Parallel(self.n_jobs, prefer="threads")(map(delayed(grow_tree), seeds.tolist()))
        oob_score = None
        if self.oob_score:
            votes: Array = sum(
                tree.predict_proba(sums, check_input=False) * (tree_weights(seed) == 0)[:, None]
                for tree, seed in zip(trees, seeds, strict=True)
            )
            oob_score = _accuracy_of_votes(votes, labels, weights)
        return {"_trees": trees, "_oob_score": oob_score}

    def _count_draws(self, n_rows: int) -> int:
        check_choice("bootstrap", self.bootstrap, (True, False))
        check_choice("oob_score", self.oob_score, (True, False))
        if not self.bootstrap and (self.oob_score or self.max_samples is not None):
            raise ValueError("oob_score and max_samples need bootstrap=True.")
        if self.max_samples is None:
            return n_rows
        return count_or_share("max_samples", self.max_samples, n_rows, [None])

    @property
    def estimators_(self) -> list[PatchObliqueDecisionTreeClassifier]:
        """The fitted trees, which share the forest's pool."""
        check_is_fitted(self)
        fitted = (
            "_pool",
            "_used",
            "_used_matrix",
            *(name for name in vars(self) if name.endswith("_")),
        )
        members = [PatchObliqueDecisionTreeClassifier() for _ in self._trees]
        for member, tree in zip(members, self._trees, strict=True):
            inherited = {*vars(member), *fitted} & vars(self).keys()
            member.__dict__.update({name: vars(self)[name] for name in inherited}, _trees=[tree])
        return members

    @property
    def oob_score_(self) -> float:
        """The weighted accuracy on the rows that some tree left out."""
        check_is_fitted(self)
        if self._oob_score is None:
            raise AttributeError("oob_score_ needs a fit with oob_score=True.")
        return self._oob_score


def _accuracy_of_votes(votes: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    scored = weights * votes.any(axis=1)
    if not scored.any():
        raise ValueError("No tree left a row out, so there is no oob_score. Raise n_estimators.")
    if n_missed := np.count_nonzero(weights > scored):
        warn(
            f"oob_score_ leaves out {n_missed} row(s) that every tree drew, which hold "
            f"{1 - scored.sum() / weights.sum():.1%} of the weight. Raise n_estimators or lower "
            "max_samples."
        )
    return float(np.average(votes.argmax(axis=1) == labels, weights=scored))
