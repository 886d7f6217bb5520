"""Smoother weights against R's hatvalues and predict(se.fit = TRUE)."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

import wvstats as wv
from parity.live_r import from_r, r, to_r

# The weights s(x) on outcomes of variance dispersion / w give a variance of sum(s^2 / w) times it.
ANSWER = r("""function(formula, family, train, new) {
    fit <- glm(as.formula(formula), get(family), train, weights = w)
    predicted <- predict(fit, new, se.fit = TRUE)
    list(hat = hatvalues(fit), fit = predicted$fit, weights = fit$weights,
         variance = (predicted$se.fit / predicted$residual.scale)^2)
}""")


@pytest.fixture(params=range(4))
def rows(request):
    rng, n = np.random.default_rng(request.param), 60 + 50 * request.param
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["a", "b", "c"])
    frame = frame.assign(g=rng.choice(list("uvw"), n), w=rng.integers(1, 4, n))
    frame["count"] = rng.poisson(np.exp(frame["a"] / 2))
    frame["size"] = rng.gamma(5, 1 + frame["b"].abs() / 5)
    return frame[20:], frame[:20]


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("size ~ a * g + poly(b, 2)", "gaussian"),
        ("size ~ a + I(2 * a) + b", "gaussian"),
        ("I(count > 0) ~ a + g", "binomial"),
        ("count ~ a + b + g", "poisson"),
        ("size ~ a + b", "Gamma"),
    ],
)
def test_a_glm(rows, formula, family):
    train, new = rows
    expected = from_r(ANSWER(formula, family, to_r(train), to_r(new)))
    fit = wv.glm(formula, train, family=family, weights="w")
    assert_allclose(wv.smoother_weights(fit, train).diagonal(), expected["hat"], rtol=1e-8)
    assert wv.smoother_trace(fit, train) == pytest.approx(sum(expected["hat"]))
    weights = wv.smoother_weights(fit, train, new)
    assert_allclose(weights @ fit.working_response, expected["fit"], rtol=1e-8)
    assert_allclose((weights**2 / expected["weights"]).sum(axis=1), expected["variance"], rtol=1e-8)


@pytest.mark.parametrize("model", [LinearRegression(), wv.PrincipalComponentRegression()])
def test_least_squares(rows, model):
    train, new = rows
    expected = from_r(ANSWER("size ~ a + b + c", "gaussian", to_r(train.assign(w=1)), to_r(new)))
    X, X_new = train[["a", "b", "c"]], new[["a", "b", "c"]]
    model.fit(X, train["size"])
    assert_allclose(wv.smoother_weights(model, X).diagonal(), expected["hat"], rtol=1e-10)
    weights = wv.smoother_weights(model, X, X_new)
    assert_allclose((weights**2).sum(axis=1), expected["variance"], rtol=1e-10)
    effective = len(X) * np.mean(expected["variance"])
    assert wv.effective_parameters(model, X, X_new) == pytest.approx(effective, rel=1e-10)
