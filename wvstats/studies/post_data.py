"""The post's synthetic problem: y depends on x1, though not monotonically; x2 and x3 are noise."""

import numpy as np
import pandas as pd

from wvstats.rrandom import RRandom

SEED = 2021
TRAINING_ROWS = 100
TEST_ROWS = 1_000_000
SIZES = range(3, 1001)
X_VALUES = np.array([0, 0.25, 0.5, 0.75, 1])
FORMULA = "y ~ x1 + x2 + x3"


def true_outcome(x1: np.ndarray) -> np.ndarray:
    return (x1 >= 0.375) & (x1 <= 0.875)


def draw_rows(m: int, stream: RRandom) -> pd.DataFrame:
    """The ``m`` rows that R would draw next."""
    x1 = stream.sample(X_VALUES, m, replace=True)
    x2 = stream.sample(X_VALUES, m, replace=True)
    return pd.DataFrame({"x1": x1, "x2": x2, "x3": stream.runif(m), "y": true_outcome(x1)})
