"""The parity suite's cases against R's recorded answers. ``python -m parity.record`` makes them."""

import pytest

import wvstats as wv
from parity.case import check, check_design
from parity.data_set_cases import MODELS, data_set_case
from parity.random_cases import random_case, random_terms
from parity.recordings import load
from parity.streams import POST_DRAWS, check_post_draw, post_data


@pytest.mark.parametrize("position", range(len(MODELS)), ids=[model[1] for model in MODELS])
def test_data_sets(position):
    name, formula, fields = MODELS[position]
    check(
        data_set_case(load("data_sets")[name], formula, fields), load("data_set_models")[position]
    )


@pytest.mark.parametrize("seed", range(len(load("random_problems"))))
def test_random_problems(seed):
    check(random_case(seed), load("random_problems")[seed])


def test_random_term_algebra():
    for seed, expected in enumerate(load("term_algebra")):
        check_design(*random_terms(seed), expected)


def test_the_posts_draws():
    for (seed, m), expected in zip(POST_DRAWS, load("post_draws"), strict=True):
        check_post_draw(seed, m, expected)


def test_the_posts_model():
    fit = wv.glm("y ~ x1 + x2 + x3", post_data(wv.RRandom(2021), 100), family="binomial")
    published = [-1.328988978212, 1.582466665234, -0.508610640179, 0.976661903200]
    assert fit.coefficients.tolist() == pytest.approx(published, abs=1e-11)
    assert "Residual deviance: 127.43  on 96  degrees of freedom\nAIC: 135.43" in fit.summary()
    assert fit.iterations == 4
