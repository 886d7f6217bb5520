"""Least squares, ridge and principal components: weights of low rank, held as two factors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from wvstats.memory import require_memory
from wvstats.smoothers.algebra import centered, numerical_rank
from wvstats.smoothers.weights import FactoredWeights, NotASmoother, dense

DIRECT_SOLVERS = {"svd", "cholesky"}
SOLVER_TOLERANCE = 1e-3


def least_squares(model: Any, X_train: Any, X: Any) -> FactoredWeights:
    _refuse_positive(model)
    design = Design(model, X_train, model.fit_intercept)
    if not hasattr(model, "singular_"):  # It was fitted on a sparse matrix, by iteration.
        design.require_convergence(clone(model), sparse.csr_array(design.inputs), np.reciprocal)
        return design.weights(X, np.reciprocal)
    design.require_singular_values(model.singular_)
    return design.weights(X, np.reciprocal, model.rank_)


def principal_components(model: Any, X_train: Any, X: Any) -> FactoredWeights:
    design = Design(model, X_train, intercept=True)
    design.require_singular_values(model.singular_values_)
    return design.weights(X, np.reciprocal, model.n_components_)


def ridge(model: Any, X_train: Any, X: Any) -> FactoredWeights:
    _refuse_positive(model)
    penalty = one_penalty(model, model.alpha_ if hasattr(model, "alpha_") else model.alpha)
    design = Design(model, X_train, model.fit_intercept)

    def gain(singular: np.ndarray) -> np.ndarray:
        return singular / (singular**2 + penalty)

    if getattr(model, "solver_", "svd") not in DIRECT_SOLVERS:
        refit = clone(model).set_params(solver=model.solver_, alpha=penalty, random_state=0)
        design.require_convergence(refit, design.inputs, gain)
    return design.weights(X, gain)


def one_penalty(model: Any, alpha: Any) -> float:
    if len(penalties := np.unique(alpha)) > 1:
        raise NotASmoother(
            f"{type(model).__name__} has an alpha per output, so its outputs have different weights"
        )
    return float(penalties[0])


class Design:
    """The singular value decomposition of a linear model's training inputs."""

    def __init__(self, model: Any, X_train: Any, intercept: bool) -> None:
        self.model, self.intercept = model, intercept
        self.inputs = self._validated(X_train)
        n, p = self.inputs.shape
        require_memory(4 * n * p, f"Decomposing {n:,} rows of {p:,} inputs", "Use fewer of either.")
        values, self.mean = dense(self.inputs), np.zeros(p)
        if intercept:
            values, self.mean = centered(values)
        self.scores, self.singular, self.components = np.linalg.svd(values, full_matrices=False)

    def _validated(self, X: Any) -> Any:
        return validate_data(self.model, X, reset=False, dtype=np.float64, accept_sparse="csr")

    def require_singular_values(self, recorded: np.ndarray) -> None:
        """Other rows, or sample weights, would have left other singular values in the model."""
        ours = self.singular[: len(recorded)]
        size = self.singular[0] + np.linalg.norm(self.mean) * np.sqrt(len(self.scores))
        noise = 100 * np.finfo(recorded.dtype).eps * size
        if ours.shape != recorded.shape or not np.allclose(ours, recorded, 1e-5, noise):
            raise NotASmoother(
                f"X_train is not what {type(self.model).__name__} was fitted on, or it was fitted "
                "with sample weights, which it does not keep: their singular values differ"
            )

    def require_convergence(self, model: Any, inputs: Any, gain: Callable) -> None:
        """An iterative solver must come close to the exact fit of a trial outcome."""
        trial = np.random.default_rng(0).normal(size=len(self.scores))
        exact = self._factors(inputs, gain, None)
        miss = model.fit(inputs, trial).predict(inputs) - exact.query @ (trial @ exact.train)
        if (gap := np.linalg.norm(miss) / np.linalg.norm(trial)) > SOLVER_TOLERANCE:
            raise NotASmoother(
                f"the iterative solver of {type(model).__name__} stops {gap:.1%} short of the "
                "solution on these rows. Fit dense inputs with a direct solver, or lower tol."
            )

    def weights(self, X: Any, gain: Callable, rank: int | None = None) -> FactoredWeights:
        """``gain`` maps a singular value to its component's coefficient per unit of outcome."""
        return self._factors(self._validated(X), gain, rank)

    def _factors(self, X: Any, gain: Callable, rank: int | None) -> FactoredWeights:
        used = np.arange(numerical_rank(self.singular, self.inputs.shape))[:rank]
        loadings = self.components[used].T * gain(self.singular[used])
        if sparse.issparse(X):
            query = X @ loadings - self.mean @ loadings
        else:
            query = (X - self.mean) @ loadings
        train = self.scores[:, used]
        if self.intercept:
            query, train = (
                np.pad(factor, [(0, 0), (1, 0)], constant_values=len(train) ** -0.5)
                for factor in (query, train)
            )
        return FactoredWeights(query, train)


def _refuse_positive(model: Any) -> None:
    if getattr(model, "positive", False):
        raise NotASmoother(
            f"{type(model).__name__}(positive=True) constrains its coefficients, "
            "so it is not linear in the outcomes"
        )
