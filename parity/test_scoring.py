"""Scores, densities and moving averages against live R."""

import numpy as np
import pandas as pd
import pytest
from rpy2 import robjects

import wvstats as wv


def in_r(body, **vectors):
    """The numbers that R gives for ``body``, with the named vectors as its variables."""
    function = robjects.r(f"function({', '.join(vectors)}) as.numeric({{ {body} }})")
    return np.array(function(*(robjects.FloatVector(v.astype(float)) for v in vectors.values())))


@pytest.fixture(params=range(12))
def rows(request):
    """Probabilities, with more or fewer ties, and their outcomes."""
    rng = np.random.default_rng(request.param)
    risk = (0.1 + 0.8 * rng.beta(2, 3, rng.integers(40, 400))).round(1 + request.param % 4)
    return {"p": risk, "y": rng.random(len(risk)) < risk}


def test_deviance(rows):
    expected = in_r("mean(binomial()$dev.resids(y, p, 1))", **rows)
    assert wv.deviance(*rows.values()) == pytest.approx(expected[0], rel=1e-12)


def test_auc_is_the_wilcoxon_statistic(rows):
    pairs = rows["y"].sum() * (~rows["y"]).sum()
    expected = in_r("wilcox.test(p[y == 1], p[y == 0], exact = FALSE)$statistic", **rows) / pairs
    assert wv.auc(*rows.values()) == pytest.approx(expected[0], rel=1e-12)


def test_density(rows):
    curve = wv.density_table(*rows.values()).query("truth")
    np.testing.assert_allclose(curve["score"], in_r("density(p[y == 1])$x", **rows), atol=1e-12)
    # R's coarser binning is good to about three digits.
    expected = in_r("density(p[y == 1])$y", **rows)
    np.testing.assert_allclose(curve["density"], expected, atol=2e-3 * expected.max())


def test_calibration_intervals(rows):
    for row in wv.calibration_table(*rows.values()).itertuples():
        call = f"prop.test({round(row.observed * row.count)}, {row.count}, conf.level = 0.9"
        expected = in_r(f"suppressWarnings({call}, correct = FALSE))$conf.int")
        assert (row.lower, row.upper) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("align", "sides"), [("center", 2), ("left", 1)])
def test_moving_average(rows, align, sides):
    expected = in_r(f"na.omit(filter(y[order(p)], rep(1 / 9, 9), sides = {sides}))", **rows)
    result = wv.moving_average(pd.DataFrame(rows), "p", "y", k=9, align=align)
    np.testing.assert_allclose(result["y"], expected, atol=1e-12)
