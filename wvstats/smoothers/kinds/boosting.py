"""Squared-error gradient boosting: each round smooths what the earlier rounds left unexplained."""

from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.dummy import DummyRegressor

from wvstats.smoothers.kernels import add_boosted_weights, leaves_in_common
from wvstats.smoothers.kinds.leaves import leaf_sizes, leaves_reached
from wvstats.smoothers.weights import NotASmoother, Weights

QUERIES_IN_CACHE = 64
MOST_LEAVES = 6000  # Leaf space holds four square matrices of this side.


class BoostingWeights(Weights):
    """Leaves are rounds by rows. Starting from the mean is a round with one leaf and rate 1."""

    def __init__(self, model: Any, X_train: Any, X: Any) -> None:
        from_mean = _starts_from_mean(model)
        trees = list(model.estimators_[:, 0])

        def reached(rows: Any) -> np.ndarray:
            leaves = leaves_reached(model, trees, rows)
            return np.pad(leaves, [(int(from_mean), 0), (0, 0)])

        self.train = reached(X_train)
        for tree, leaves in zip(trees, self.train[int(from_mean) :], strict=True):
            leaf_sizes(tree, leaves)
        self.query = self.train if X is X_train else reached(X)
        self.shape = (self.query.shape[1], self.train.shape[1])
        self.sizes = node_sizes(self.train)
        self.rates = np.array([1.0] * from_mean + [float(model.learning_rate)] * len(trees))

    def rows(self, block: slice) -> np.ndarray:
        queries, parts = self.query[:, block], []
        for start in range(0, queries.shape[1], QUERIES_IN_CACHE):
            few = queries[:, start : start + QUERIES_IN_CACHE].copy()
            parts.append(np.zeros((self.shape[1], few.shape[1])))
            add_boosted_weights(parts[-1], self.train, self.sizes, self.rates, few)
        return np.hstack(parts).T

    def sum_of_squares(self) -> float:
        if not self._leaf_space_is_cheaper():
            return super().sum_of_squares()
        coupling, shared = self._leaf_space()
        queried = shared if self.query is self.train else self._rows_in_common(self.query)
        return float(np.vdot(coupling @ shared, queried @ coupling))

    def trace(self) -> float:
        if not self._leaf_space_is_cheaper():
            return super().trace()
        return float(np.vdot(*self._leaf_space()))

    def _leaf_space_is_cheaper(self) -> bool:
        leaves = int(np.count_nonzero(self.sizes))
        return leaves <= MOST_LEAVES and leaves**3 < self.train.size * self.shape[0]

    def _leaf_space(self) -> tuple[np.ndarray, np.ndarray]:
        """C and G = L'L, where the weights are L0 C L' for leaf indicators L0 and L."""
        rounds, nodes = np.nonzero(self.sizes)
        step = self.rates[rounds] / self.sizes[rounds, nodes]
        shared = self._rows_in_common(self.train)
        later = np.where(rounds[:, None] > rounds, step[:, None] * shared, 0)
        return solve_triangular(later, np.diag(step), lower=True, unit_diagonal=True), shared

    def _rows_in_common(self, leaves: np.ndarray) -> np.ndarray:
        numbers = (np.cumsum(self.sizes != 0) - 1).reshape(self.sizes.shape).astype(np.uint32)
        numbered = np.take_along_axis(numbers, leaves, axis=1)
        lower = leaves_in_common(numbered, int(np.count_nonzero(self.sizes)))
        return lower + np.tril(lower, -1).T


def node_sizes(leaves: np.ndarray) -> np.ndarray:
    """The rows that end in each node, rounds by nodes."""
    width = int(leaves.max()) + 1
    return np.array([np.bincount(reached, minlength=width) for reached in leaves])


def _starts_from_mean(model: Any) -> bool:
    """Whether a boosted smoother starts from the mean or from zero. Refuses any other model."""
    start = model.init_
    from_mean = type(start) is DummyRegressor and start.strategy == "mean"
    if model.loss != "squared_error":
        reason = f"loss={model.loss!r} is not linear in the outcomes"
    elif not (from_mean or isinstance(start, str)):
        reason = f"init={start!r} is neither the mean nor 'zero'"
    elif model.subsample < 1:
        reason = f"subsample={model.subsample} draws rows that the model does not record"
    elif model.n_iter_no_change is not None:
        reason = "n_iter_no_change holds out rows that the model does not record"
    elif not _rate_explains_losses(model):
        reason = "some rounds were fitted at another learning_rate"
    else:
        return from_mean
    raise NotASmoother(f"the weights of {type(model).__name__} cannot be recovered: {reason}")


def _rate_explains_losses(model: Any) -> bool:
    """Whether each round's recorded fall in squared error is the one its rate would give."""
    trees, rate = [stage.tree_ for stage in model.estimators_[:, 0]], model.learning_rate
    before = np.array([tree.impurity[0] + tree.value[0, 0, 0] ** 2 for tree in trees])
    explained = [
        np.average(
            tree.value[:, 0, 0] ** 2,
            weights=tree.weighted_n_node_samples * (tree.children_left < 0),
        )
        for tree in trees
    ]
    after = before - rate * (2 - rate) * np.array(explained)
    return np.allclose(after, model.train_score_, rtol=1e-4, atol=1e-6 * before[0] + 1e-20)
