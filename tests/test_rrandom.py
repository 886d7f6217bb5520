import pickle

import numpy as np
import pytest

from parity import recordings
from parity.streams import SEEDS, draws
from wvstats import RRandom


@pytest.mark.parametrize("position", range(len(SEEDS)))
def test_recorded_streams(position):
    recorded = recordings.load("streams")[position]
    for text, values in draws(SEEDS[position]).items():
        last = values[len(values) - len(recorded[text]) :]
        np.testing.assert_allclose(last, recorded[text], rtol=1e-11, err_msg=text)


@pytest.mark.parametrize(
    "draw", [RRandom.runif, RRandom.rnorm, lambda rng, n: rng.sample(33, n, replace=True)]
)
def test_many_small_calls_equal_one_large_call(draw):
    rng = RRandom(5)
    pieces = [draw(rng, n) for n in range(200)]
    np.testing.assert_array_equal(np.concatenate(pieces), draw(RRandom(5), sum(range(200))))


def test_a_pickled_stream_carries_on():
    rng = RRandom(5)
    rng.runif(3)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(rng)).runif(9000), rng.runif(9000))


def test_a_list_of_one_number_is_not_a_range():
    assert RRandom(1).sample([7], 3, replace=True).tolist() == [7, 7, 7]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RRandom(2**31), "seed"),
        (lambda: RRandom("1"), "seed"),
        (lambda: RRandom(1).runif(-1), "n must"),
        (lambda: RRandom(1).runif(2, 1, 0), "max must not be below min"),
        (lambda: RRandom(1).rnorm(2, sd=-1), "sd must not be negative"),
        (lambda: RRandom(1).rnorm(2, mean=np.nan), "mean must be finite"),
        (lambda: RRandom(1).sample([1, 2], 3), "replace=True"),
        (lambda: RRandom(1).sample([], 1, replace=True), "holds only 0"),
        (lambda: RRandom(1).sample({1, 2}), "one-dimensional"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
