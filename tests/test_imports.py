import subprocess
import sys

import pytest

import wvstats

HEAVY = {"plotnine", "sklearn", "statsmodels", "numba"}
FRAME = "__import__('pandas').DataFrame({'x': range(9), 'y': [1, 5, 2] * 3})"


@pytest.mark.parametrize(
    ("call", "needed"),
    [
        ("__name__", set()),
        ("deviance([0.5], [True])", set()),
        (f"glm('y ~ x', {FRAME}).tidy()", {"statsmodels"}),
        (f"learning_curve({FRAME}, [5])", {"statsmodels"}),
    ],
)
def test_a_call_loads_only_what_it_needs(call, needed):
    script = f"import sys, wvstats; wvstats.{call}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert HEAVY & set(loaded) == needed


@pytest.mark.parametrize("name", wvstats.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(wvstats, name).__doc__
