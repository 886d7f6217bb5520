"""glm against live R: numbers, names, warnings, refusals and printed text."""

import numpy as np
import pandas as pd
import pytest

import wvstats as wv
from parity import live_r
from parity.case import Case, assert_same, check, check_design
from parity.data_set_cases import LIVE_MODELS, MODELS, as_frame, data_set_case
from parity.random_cases import Draws, random_case, random_terms
from parity.streams import POST_DRAWS, TEST_ROWS, check_post_draw
from wvstats.models.formula.values import collation_key

CHANGED_IN_R = {
    "mpg ~ ns(pmax(hp, 115), df = 4)": "knots that fall on the boundary",
    "mpg ~ bs(pmin(hp, 150), df = 6)": "knots that fall on the boundary",
}


@pytest.mark.parametrize(("name", "formula", "fields"), MODELS + LIVE_MODELS)
def test_data_sets(name, formula, fields):
    if live_r.OUTDATED and formula in CHANGED_IN_R:
        pytest.skip(f"{live_r.VERSION} differs from current R on {CHANGED_IN_R[formula]}")
    case = data_set_case(live_r.call("data_set", name), formula, fields)
    check(case, live_r.answer(case))


@pytest.mark.parametrize("seed", range(1000))
def test_random_problems(seed):
    case = random_case(seed)
    check(case, live_r.answer(case))


@pytest.mark.parametrize("seed", range(400))
def test_random_term_algebra(seed):
    formula, data = random_terms(seed)
    check_design(formula, data, live_r.call("design_answer", formula, data))


@pytest.mark.parametrize(("seed", "m"), POST_DRAWS)
def test_the_posts_draws(seed, m):
    check_post_draw(seed, m, live_r.call("post_answer", seed, m, TEST_ROWS))


@pytest.mark.parametrize("family", ["gaussian", "binomial", "quasipoisson"])
@pytest.mark.parametrize(
    "terms",
    [
        "x + z + a",
        "x + I(x + z/1000)",
        "x + I(x + z/1e6)",
        "x + z + I(x - z) + a",
        "year + I(year^2) + x",
        "I(x * 1e12) + I(z/1e12)",
        "a * I(a == 'p')",
    ],
)
def test_tall_designs_well_and_ill_conditioned(terms, family):
    """On tall designs the solver tries cross-products first."""
    rng, n = Draws(3), 5000
    data = pd.DataFrame({"x": rng.rnorm(n), "z": rng.rnorm(n), "year": rng.runif(n, 1990, 2020)})
    data["a"] = rng.sample(["p", "q", "r"], n, replace=True)
    data["y"] = (data["x"] + data["z"] + rng.rnorm(n, sd=4) > 0).astype(float)
    case = Case(f"y ~ {terms}", data, family, newdata=data[:5])
    check(case, live_r.answer(case))


@pytest.mark.parametrize("options", ["exclude = 3", "c(NA, 2, 1), exclude = NULL"])
def test_missing_values_as_a_level_beside_excluded_ones(options):
    """Only the design: at prediction R takes an excluded value for the missing level."""
    data = pd.DataFrame({"y": 0.0, "x": [1, 2, 3, np.nan] * 2})
    formula = f"y ~ factor(x, {options})"
    check_design(formula, data, live_r.call("design_answer", formula, data))


def test_text_sorts_as_in_desktop_r():
    rng = Draws(0)
    alphabet = list("aAbBzZ019 _-,.:()[]/&%+<=>$")
    words = sorted({"".join(rng.sample(alphabet, rng.pick([1, 2, 3]), True)) for _ in range(2000)})
    assert sorted(words, key=collation_key) == live_r.call("sort", words)


@pytest.mark.parametrize("digits", [-1, 0, 1, 2, 3])
def test_round_breaks_ties_as_r_does(digits):
    data = pd.DataFrame({"y": 0.0, "x": np.arange(-2000, 2000) * 5 / 10 ** (digits + 1)})
    formula = f"y ~ round(x, {digits})"
    check_design(formula, data, live_r.call("design_answer", formula, data))


@pytest.mark.parametrize("cov_type", ["HC0", "HC1", "HC2", "HC3"])
@pytest.mark.parametrize(
    ("formula", "family", "link"),
    [
        ("carb ~ hp + am", "poisson", "log"),
        ("am ~ wt", "binomial", "probit"),
        ("mpg ~ factor(cyl) + wt", "gaussian", "identity"),
        ("mpg ~ hp", "Gamma", "log"),
    ],
)
def test_robust_covariance_through_statsmodels(formula, family, link, cov_type):
    fields = {"family": family, "link": link, "weights": "gear", "offset": "log(wt)"}
    case = data_set_case(live_r.call("data_set", "mtcars"), formula, fields)
    sandwich = live_r.r(f"""local({{
      fit <- glm({formula}, {family}({link}), mtcars, gear, offset = log(wt))
      h <- hatvalues(fit)
      factor <- list(HC0 = 1, HC1 = 32 / fit$df.residual, HC2 = 1 / (1 - h), HC3 = 1 / (1 - h)^2)
      scores <- model.matrix(fit) * residuals(fit, "working") * fit$weights
      bread <- summary(fit)$cov.unscaled
      bread %*% crossprod(scores * sqrt(factor${cov_type})) %*% bread
    }})""")
    ours = case.fit().to_statsmodels(cov_type).cov_params()
    assert_same(np.ravel(ours), live_r.from_r(sandwich), 1e-6, cov_type)


@pytest.mark.parametrize("subset", ["Month > 6", "Solar.R > 100", "Month != 7 & Day < 20"])
def test_a_subset_is_taken_after_the_terms_are_learned(subset):
    data = as_frame(live_r.call("data_set", "airquality"))
    formula = "Ozone ~ poly(Wind, 2) + scale(Temp) + factor(Month)"
    printed = live_r.r(f"""local({{
      data <- airquality
      printed(glm({formula}, family = gaussian, data = data, subset = {subset}))
    }})""")
    assert repr(wv.glm(formula, data, subset=subset)) == printed[0]
