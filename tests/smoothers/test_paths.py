from io import StringIO

import numpy as np
import pandas as pd
import polars as pl
import pytest

import wvstats as wv

X = np.arange(12.0)[:, None]
with pytest.warns(UserWarning, match="all the same"):
    GRID = wv.complexity_grid(wv.Trees([2, 5, None], [1, 2, 3]), X, X[:, 0], X + 0.3, X[:, 0])
INF = np.inf


@pytest.mark.parametrize(
    ("switch_at", "cells"),
    [
        (None, [(2, 1), (5, 1), (INF, 1), (INF, 2), (INF, 3)]),
        (INF, [(2, 1), (5, 1), (INF, 1), (INF, 2), (INF, 3)]),
        (5, [(2, 1), (5, 1), (5, 2), (5, 3)]),
        (2, [(2, 1), (2, 2), (2, 3)]),
        ([], [(2, 1), (5, 1), (INF, 1)]),
        ([5, 2], [(2, 1), (5, 1), (5, 2), (INF, 2)]),
        ((5, 2, None), [(2, 1), (5, 1), (5, 2), (INF, 2), (INF, 3)]),
    ],
)
def test_the_cells_on_a_path(switch_at, cells):
    path = wv.descent_path(GRID, switch_at)
    assert list(zip(path["leaves"], path["members"], strict=True)) == cells
    assert len(path.merge(GRID)) == len(cells)
    assert (path["axis"][1:] == "members").equals(path["members"].diff()[1:] > 0)


def test_a_saved_shuffled_or_polars_grid_gives_the_same_path():
    saved = pd.read_csv(StringIO(GRID.sample(frac=1, random_state=0).to_csv()))
    for grid in (saved, pl.from_pandas(GRID)):
        expected = wv.descent_path(GRID, 5)
        pd.testing.assert_frame_equal(wv.descent_path(grid, 5)[expected.columns], expected)


@pytest.mark.parametrize(
    ("grid", "switch_at", "message"),
    [
        (GRID, 4, "growing leaves, and can switch at 2, 5, inf; got 4"),
        (GRID, [5, 2, 2], "can switch at 5, inf; got 2"),
        (GRID.drop(index=3), None, "no cell"),
        (pd.concat([GRID, GRID]), None, "one row for each"),
        (GRID.drop(columns="test_mse"), None, "must come from complexity_grid"),
    ],
)
def test_impossible_paths(grid, switch_at, message):
    with pytest.raises(ValueError, match=message):
        wv.descent_path(grid, switch_at)
