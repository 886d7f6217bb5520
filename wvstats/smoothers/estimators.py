"""The paper's linear model as two scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    MultiOutputMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from wvstats.arguments import positive_number, whole_number
from wvstats.smoothers.algebra import centered, numerical_rank


class PrincipalComponentRegression(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Least squares on an intercept and the leading principal components of the inputs.

    Parameters
    ----------
    n_components : int, optional
        How many components to use, at most the rank of the centred inputs. By default all of
        them, which is minimum-norm least squares.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The fit in terms of the original inputs.
    n_components_ : int
        The number of components used.
    components_, singular_values_, mean_ : ndarray
        The components, a row each, their singular values, and the inputs' means.

    Examples
    --------
    >>> X = [[0, 0], [1, 1], [2, 2]]
    >>> PrincipalComponentRegression(1).fit(X, [1, 3, 5]).predict([[3, 3]]).round(6)
    array([7.])
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def fit(self, X: Any, y: Any) -> Self:
        """Find the components of ``X`` and regress ``y``, one column or several, on them."""
        X, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        wanted = len(X) if self.n_components is None else self.n_components
        wanted = whole_number(wanted, "n_components")
        X, self.mean_ = centered(X)
        scores, singular, components = linalg.svd(X, full_matrices=False, overwrite_a=True)
        used = self.n_components_ = min(wanted, numerical_rank(singular, X.shape))
        self.components_, self.singular_values_ = components[:used].copy(), singular[:used]
        y, y_mean = centered(np.asarray(y, dtype=float))
        self.coef_ = (y.T @ scores[:, :used] / self.singular_values_) @ self.components_
        self.intercept_ = y_mean - self.coef_ @ self.mean_
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The fitted values at ``X``."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return X @ self.coef_.T + self.intercept_


class RandomFourierFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Cosines and sines of random projections, standardised on the training rows.

    Columns alternate between the cosine and the sine of each projection. With one seed, fewer
    features are the leading columns of more.

    Parameters
    ----------
    n_features : int
        The number of columns made.
    scale : float
        The standard deviation of the projections' entries.
    random_state : int or RandomState, optional
        The seed of the projections.

    Attributes
    ----------
    projections_ : ndarray
        A row per projection.
    mean_, spread_ : ndarray
        Each feature's training mean and standard deviation.

    Examples
    --------
    >>> RandomFourierFeatures(5, random_state=0).fit_transform([[0, 1], [2, 3], [4, 4]]).shape
    (3, 5)
    """

    def __init__(
        self, n_features: int = 100, *, scale: float = 0.2, random_state: Any = None
    ) -> None:
        self.n_features = n_features
        self.scale = scale
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Draw the projections and measure the features on ``X``. ``y`` is ignored."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Fit to ``X`` and return its features."""
        X = validate_data(self, X, dtype=np.float64)
        count = self._n_features_out = whole_number(self.n_features, "n_features")
        scale = positive_number(self.scale, "scale")
        self.projections_ = draw_projections(count, X.shape[1], scale, self.random_state)
        features = waves(X, self.projections_, 0, count)
        center, self.spread_ = standardized(features)[1:]
        self.mean_ = center + _is_cosine(count)
        return self._standardize(features)

    def transform(self, X: Any) -> np.ndarray:
        """The features of ``X``."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self._standardize(waves(X, self.projections_, 0, len(self.mean_)))

    def _standardize(self, features: np.ndarray) -> np.ndarray:
        return (features - (self.mean_ - _is_cosine(len(self.mean_)))) / self.spread_


def _is_cosine(features: int) -> np.ndarray:
    return np.arange(features) % 2 == 0


def draw_projections(features: int, inputs: int, scale: float, seed: Any) -> np.ndarray:
    return check_random_state(seed).normal(scale=scale, size=((features + 1) // 2, inputs))


def waves(X: np.ndarray, projections: np.ndarray, start: int, stop: int) -> np.ndarray:
    """The unstandardised features numbered from ``start`` up to ``stop``, with cosines less 1.

    Beside that 1, a slow cosine would lose most of its digits, and once standardised its rounding
    errors would pass for components. Both waves come from the tangent of half the angle.
    """
    tangents = np.tan(X @ (projections[start // 2 : (stop + 1) // 2].T / 2))
    pairs = np.empty((*tangents.shape, 2))
    sines = np.divide(2 * tangents, 1 + tangents**2, out=pairs[..., 1])
    np.multiply(sines, -tangents, out=pairs[..., 0])
    return pairs.reshape(len(X), -1)[:, start % 2 :][:, : stop - start]


def standardized(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The standardised features, their means and their standard deviations."""
    features, mean = centered(features)
    spread = np.sqrt(np.einsum("ij,ij->j", features, features) / len(features))
    spread[spread < 1e-14] = 1  # Waves have a height of 1, so less than this is rounding.
    features /= spread
    return features, mean, spread
