import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    x = rng.normal(size=60)
    return pd.DataFrame(
        {
            "x": x,
            "k": rng.integers(1, 4, 60),
            "g": rng.choice(["apple", "Birch", "cedar"], 60),
            "flag": rng.random(60) < 0.5,
            "count": rng.poisson(np.exp(1 + x / 3)),
            "y": x + rng.logistic(size=60) > 0,
        }
    )
