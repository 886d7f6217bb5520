"""RRandom against live R."""

import numpy as np
import pytest

import wvstats as wv
from parity import live_r
from parity.streams import CALLS, SEEDS, draws


@pytest.mark.parametrize("seed", SEEDS)
def test_stream(seed):
    expected = live_r.call("stream_answer", seed, list(CALLS))
    for text, values in draws(seed).items():
        tolerance = 1e-14 if text.startswith("rnorm") else 0
        np.testing.assert_allclose(values, expected[text], tolerance, tolerance, err_msg=text)


def test_a_long_shuffle_and_a_fractional_size():
    calls = ["sample(2e6, 1.1e6)", "sample(32, 0.7 * 32)"]
    expected, rng = live_r.call("stream_answer", 3, calls), wv.RRandom(3)
    np.testing.assert_array_equal(rng.sample(2 * 10**6, 1_100_000), expected[calls[0]])
    np.testing.assert_array_equal(rng.sample(32, 0.7 * 32), expected[calls[1]])
