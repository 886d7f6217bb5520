"""The paper's identities, and the shortcuts against the plain definition."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import wvstats as wv

N = 50


def draw(inputs, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(N, inputs)), rng.normal(size=N), rng.normal(size=(70, inputs))


@pytest.mark.parametrize("p", [1, 7, N - 1])
@pytest.mark.parametrize("intercept", [False, True])
def test_least_squares_uses_a_parameter_per_coefficient(p, intercept):
    X, y, _ = draw(p)
    model = LinearRegression(fit_intercept=intercept).fit(X, y)
    assert wv.effective_parameters(model, X) == pytest.approx(p + intercept)
    assert wv.smoother_trace(model, X) == pytest.approx(p + intercept)


@pytest.mark.parametrize("k", [1, 7, N])
def test_neighbors_use_n_over_k_everywhere(k):
    X, y, X_test = draw(3)
    model = KNeighborsRegressor(k).fit(X, y)
    for rows in (X, X_test):
        assert wv.effective_parameters(model, X, rows) == pytest.approx(N / k)
        assert wv.effective_neighbors(model, X, rows) == pytest.approx(k)


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(),
        DecisionTreeRegressor(),
        RandomForestRegressor(5, bootstrap=False, max_features="sqrt"),
    ],
)
def test_an_interpolator_uses_n_on_its_training_rows(model):
    X, y, _ = draw(120)
    assert_allclose(wv.smoother_weights(model.fit(X, y), X), np.eye(N), atol=1e-10)
    assert wv.effective_parameters(model, X) == pytest.approx(N)


def test_minimum_norm_regression_is_regression_on_all_components():
    X, y, X_test = draw(120)
    minimum_norm = (X_test - X.mean(0)) @ np.linalg.pinv(X - X.mean(0), 1e-10) + 1 / N
    for model in (LinearRegression(), wv.PrincipalComponentRegression()):
        assert_allclose(model.fit(X, y).predict(X_test), minimum_norm @ y, atol=1e-10)
        assert_allclose(wv.smoother_weights(model, X, X_test), minimum_norm, atol=1e-10)


def test_ridge_weights_are_the_textbook_ones():
    X, y, X_test = draw(6)
    expected = X_test @ np.linalg.solve(X.T @ X + 4 * np.eye(6), X.T)
    weights = wv.smoother_weights(Ridge(4, fit_intercept=False).fit(X, y), X, X_test)
    assert_allclose(weights, expected, atol=1e-12)


def leaf_means(tree, X_train, X, draws=1):
    together = (tree.apply(X)[:, None] == tree.apply(X_train)) * draws
    return together / together.sum(axis=1, keepdims=True)


def assert_weights(model, X, X_test, expected):
    assert_allclose(wv.smoother_weights(model, X, X_test), expected, atol=1e-12)
    plain = N * (expected**2).sum(axis=1).mean()
    assert wv.effective_parameters(model, X, X_test) == pytest.approx(plain, rel=1e-12)


@pytest.mark.parametrize(("trees", "depth"), [(1, 1), (6, 2), (6, None), (40, None)])
def test_forests_match_the_dense_definition(trees, depth):
    X, y, X_test = draw(4, trees)
    model = RandomForestRegressor(trees, max_depth=depth, random_state=0).fit(X, y)
    members = [
        leaf_means(tree, X, X_test, np.bincount(drawn, minlength=N))
        for tree, drawn in zip(model.estimators_, model.estimators_samples_, strict=True)
    ]
    assert_weights(model, X, X_test, np.mean(members, axis=0))


@pytest.mark.parametrize(("rounds", "depth", "rate"), [(1, 1, 1), (5, 2, 0.1), (30, 6, 0.85)])
def test_boosting_matches_the_dense_recursion(rounds, depth, rate):
    X, y, X_test = draw(4, rounds)
    model = GradientBoostingRegressor(n_estimators=rounds, max_depth=depth, learning_rate=rate)
    both = np.vstack([X, X_test])
    weights = np.full((len(both), N), 1 / N)
    for tree in model.fit(X, y).estimators_[:, 0]:
        weights += rate * leaf_means(tree, X, both) @ (np.eye(N) - weights[:N])
    assert_weights(model, X, X_test, weights[N:])


def test_the_measures_load_no_heavy_library_until_a_model_needs_it():
    code = (
        "import sys; from wvstats.smoothers import NotASmoother, effective_parameters;"
        "sys.exit(bool({'plotnine', 'sklearn', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
