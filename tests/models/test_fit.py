import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.genmod.generalized_linear_model import GLMResults

import wvstats as wv
from parity.data_set_cases import as_frame
from parity.recordings import load


@pytest.fixture
def fit(data):
    return wv.glm("y ~ ns(x, 2) + g + flag", data, family="binomial")


def test_a_pickled_fit_still_works(fit, data):
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.summary() == fit.summary()
    pd.testing.assert_series_equal(copy.predict(data), fit.predict(data))
    pd.testing.assert_frame_equal(copy.anova(), fit.anova())


def test_values_per_row_keep_the_index(data):
    data = data.set_axis(data.index[::-1] * 10).assign(x=lambda d: d["x"].mask(d["k"] == 1))
    fit = wv.glm("count ~ x", data, "poisson")
    for values in (fit.residuals(), fit.fitted_values, fit.hat_values(), fit.predict()):
        assert values.index.equals(data.dropna().index)
    pd.testing.assert_series_equal(fit.predict(data).isna(), data["x"].isna(), check_names=False)


def test_new_rows_may_be_none_or_all_missing(fit, data):
    assert fit.predict(data[:0], se_fit=True).shape == (0, 2)
    for name in ("x", "g", "flag"):
        assert fit.predict(data[:2].assign(**{name: None})).isna().tolist() == [True, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.assign(g="oak"), "g has new levels 'oak'"),
        (lambda d: d.assign(g=1), "g was fitted as a factor, but the new data has numbers"),
        (lambda d: d.assign(flag=1), "flag was fitted as TRUE/FALSE"),
        (lambda d: d.assign(x="1"), "expected numbers; got text"),
        (lambda d: d.rename(columns={"flag": "Flag"}), "no column 'flag'. Did you mean 'Flag'"),
    ],
)
def test_new_rows_must_be_like_the_old(fit, data, change, message):
    with pytest.raises(ValueError, match=message):
        fit.predict(change(data))


@pytest.mark.filterwarnings("error")
def test_an_aliased_fit_warns_only_about_rows_it_cannot_know(data):
    data = data.assign(twice=2 * data["x"])
    fit = wv.glm("count ~ x + twice", data, "poisson")
    np.testing.assert_allclose(fit.predict(data), fit.linear_predictor)
    with pytest.warns(wv.GlmWarning, match="doubtful for 3 of the rows"):
        fit.predict(data[:3].assign(twice=9.0))


def test_warnings_point_at_the_call(data):
    with pytest.warns(wv.GlmWarning) as caught:
        fit = wv.glm("x > 0 ~ x", data, "binomial")
    assert [warning.filename for warning in caught] == [__file__] * 2
    assert not fit.converged


def test_a_diverged_fit_warns_although_its_deviance_has_settled(data):
    with pytest.warns(wv.GlmWarning, match="diverged"):
        fit = wv.glm("y ~ x", data, "quasibinomial", start=[20, -40])
    assert fit.converged


def test_the_fit_is_the_smoother_of_its_last_step(fit):
    X, w = fit.model_matrix, fit.working_weights
    smoother = X @ np.linalg.solve(X.T * w @ X, X.T * w)
    np.testing.assert_allclose(smoother @ fit.working_response, fit.linear_predictor)
    np.testing.assert_allclose(smoother.diagonal(), fit.hat_values())


def test_wald_intervals(fit):
    row = fit.tidy().iloc[-1]
    expected = row["estimate"] + 1.959963985 * row["std_error"] * np.array([-1, 1])
    intervals = fit.confint("flagTRUE", method="wald")
    np.testing.assert_allclose(intervals.loc["flagTRUE", ["2.5 %", "97.5 %"]], expected)


def test_anova_refuses_fits_that_cannot_be_compared(fit, data):
    for other, message in [
        (wv.glm("y ~ x", data[1:], "binomial"), "same size"),
        (wv.glm("flag ~ x", data, "binomial"), "same response"),
        (wv.glm("y ~ x", data), "families differ"),
        ("Chisq", "fits from glm"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            fit.anova(other)


def test_drop1_takes_a_scope(fit):
    pd.testing.assert_frame_equal(fit.drop1("g"), fit.drop1().loc[["<none>", "g"]])


@pytest.mark.parametrize(
    ("family", "theirs"),
    [
        ("gaussian", sm.families.Gaussian()),
        ("poisson", sm.families.Poisson()),
        ("Gamma(log)", sm.families.Gamma(sm.families.links.Log())),
    ],
)
@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("cov_type", ["nonrobust", "HC0", "cluster"])
def test_statsmodels_results_equal_its_own_fit(data, family, theirs, cov_type):
    fit = wv.glm("count + 1 ~ x + I(2 * x)", data, family, weights="k", offset="k/9", epsilon=1e-14)
    options = {"groups": data.index % 9} if cov_type == "cluster" else {}
    model = sm.GLM(
        data["count"] + 1, sm.add_constant(data["x"]), theirs, data["k"] / 9, var_weights=data["k"]
    )
    model._optim_hessian = "eim"  # R's expected information; it differs for Gamma's log link
    expected = model.fit(cov_type=cov_type, cov_kwds=options, tol=1e-13)
    results = fit.to_statsmodels(cov_type, **options)
    assert isinstance(results, GLMResults)
    for name in ("params", "bse", "deviance", "llf", "df_resid", "resid_pearson", "null_deviance"):
        np.testing.assert_allclose(getattr(results, name), getattr(expected, name), 1e-6, 1e-8)
    np.testing.assert_allclose(
        results.get_influence().cooks_distance[0], expected.get_influence().cooks_distance[0], 1e-5
    )
    assert "(Intercept)" in str(results.summary())
    assert results.params.tolist() == fit.coefficients.dropna().tolist()


def test_robust_errors_are_those_of_rs_sandwich_package():
    cars = as_frame(load("data_sets")["mtcars"])
    linear = wv.glm("mpg ~ factor(cyl) + wt", cars)
    probit = wv.glm("am ~ wt", cars, "binomial", link="probit")
    # sandwich 3.1: vcovHC(fit, type), and vcovCL(fit, ~carb, type = "HC1").
    for results, expected in [
        (linear.to_statsmodels("HC1"), [1.933, 1.206, 1.509, 0.658]),
        (linear.to_statsmodels("HC3"), [2.141, 1.289, 1.608, 0.755]),
        (probit.to_statsmodels("HC0"), [2.369, 0.742]),
        (probit.to_statsmodels("cluster", groups=cars["carb"]), [2.538, 0.801]),
    ]:
        assert results.bse == pytest.approx(expected, abs=6e-4)


def test_clusters_follow_the_index_past_dropped_rows(data):
    data = data.assign(x=data["x"].where(data.index % 7 > 0), k=data["k"] - 1)
    used = data.dropna().query("k > 0")
    expected = wv.glm("count ~ x", used, "poisson", weights="k").to_statsmodels(
        "cluster", groups=used["g"].to_numpy()
    )
    fit = wv.glm("count ~ x", data, "poisson", weights="k")
    shuffled = data["g"].sample(frac=1, random_state=0)
    assert fit.to_statsmodels("cluster", groups=shuffled).bse == pytest.approx(expected.bse)
    for groups in ("g", data["g"].to_numpy()):
        with pytest.raises(ValueError, match="groups must be a pandas Series of the data"):
            fit.to_statsmodels("cluster", groups=groups)
    with pytest.raises(ValueError, match=r"groups has \d+ missing"):
        fit.to_statsmodels("cluster", groups=data["g"].where(data["flag"]))


def test_statsmodels_does_not_take_data_for_a_model_matrix(data):
    fit = wv.glm("count ~ x", data)
    results = fit.to_statsmodels()
    assert results.predict(sm.add_constant(data["x"])).tolist() == pytest.approx(fit.predict())
    for method in (results.predict, results.get_prediction):
        with pytest.raises(ValueError, match="the fit's own predict"):
            method(data[["count", "x"]])


def test_a_subset_is_a_condition_or_booleans(data):
    expected = wv.glm("count ~ x", data[data["k"] > 1])
    for subset in ("k > 1", data["k"][::-1] > 1):
        fit = wv.glm("count ~ x", data, subset=subset)
        pd.testing.assert_series_equal(fit.fitted_values, expected.fitted_values)
        assert fit.dropped_rows == 0
    for subset, message in [("k", "not a row number"), ("k > 9", "true for no row")]:
        with pytest.raises(ValueError, match=message):
            wv.glm("count ~ x", data, subset=subset)


def test_text_stays_text_in_a_notebook(data):
    fit = wv.glm("y ~ `<b>` + g", data.rename(columns={"x": "<b>"}), "binomial")
    assert "<b>" not in fit._repr_html_()
    assert "&lt;b&gt;" in fit._repr_html_()
    assert repr(fit.summary()).startswith("\nCall:\nglm(formula = y ~ `<b>` + g, family = binomial")
