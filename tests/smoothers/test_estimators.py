import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import wvstats as wv

rng = np.random.default_rng(0)
X, X_test = rng.normal(5, size=(2, 40, 6))


@parametrize_with_checks([wv.PrincipalComponentRegression(), wv.RandomFourierFeatures()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("components", [1, 4])
def test_regression_on_components_is_pca_then_least_squares(components):
    Y = np.column_stack([X[:, 0] ** 2, X[:, 1]])
    expected = make_pipeline(PCA(components), LinearRegression()).fit(X, Y).predict(X_test)
    assert_allclose(wv.PrincipalComponentRegression(components).fit(X, Y).predict(X_test), expected)


def test_components_stop_at_the_rank_even_far_from_the_origin():
    assert wv.PrincipalComponentRegression(99).fit(X.T + 1e6, X[0]).n_components_ == 5


def test_features_are_standardised_waves_and_nest():
    many = wv.RandomFourierFeatures(2000, scale=0.7, random_state=1).fit(X)
    assert many.projections_.std() == pytest.approx(0.7, rel=0.03)
    angles = X @ many.projections_.T
    assert_allclose(many.transform(X)[:, 0::2], scale(np.cos(angles)), atol=1e-9)
    assert_allclose(many.transform(X)[:, 1::2], scale(np.sin(angles)), atol=1e-9)
    few = wv.RandomFourierFeatures(7, scale=0.7, random_state=1).fit(X)
    assert_allclose(few.transform(X_test), many.transform(X_test)[:, :7], atol=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        wv.PrincipalComponentRegression(0),
        wv.RandomFourierFeatures(2.5),
        wv.RandomFourierFeatures(scale=-1),
    ],
)
def test_bad_settings(model):
    with pytest.raises(ValueError, match="must be"):
        model.fit(X, X[:, 0])
