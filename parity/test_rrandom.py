"""RRandom against live R."""

import numpy as np
import pytest

from parity import live_r
from parity.streams import CALLS, SEEDS, draws


@pytest.mark.parametrize("seed", SEEDS)
def test_stream(seed):
    expected = live_r.call("stream_answer", seed, list(CALLS))
    for text, values in draws(seed).items():
        tolerance = 1e-14 if text.startswith("rnorm") else 0
        np.testing.assert_allclose(values, expected[text], tolerance, tolerance, err_msg=text)
