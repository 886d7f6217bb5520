"""The rows that the double-descent study runs on."""

from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, is_zipfile

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn import datasets

from wvstats.arguments import whole_number

ARRAYS = ("X_train", "y_train", "X_test", "y_test")
FEWEST_ROWS = 20
PAPER_ROWS = 10_000


class Data(NamedTuple):
    description: str
    X_train: np.ndarray
    y_train: np.ndarray | pd.Categorical
    X_test: np.ndarray
    y_test: np.ndarray | pd.Categorical
    scale: float  # Of the random Fourier projections.


def load(data: str, rows: int | None) -> Data:
    """The first ``rows`` training rows, and up to as many test rows."""
    if rows is not None:
        rows = whole_number(rows, "rows", FEWEST_ROWS)
    if data == "digits":
        return _first_rows(_digits(rows or 1000), rows)
    if data == "mnist":
        return _first_rows(_mnist(), rows or PAPER_ROWS)
    if Path(data).suffix.lower() != ".npz":
        raise ValueError(f"data must be digits, mnist or the path of an .npz file; got {data!r}")
    stored = _from_file(Path(data))
    return _first_rows(stored, rows or (PAPER_ROWS if len(stored.X_train) > PAPER_ROWS else None))


def _first_rows(data: Data, rows: int | None) -> Data:
    available = len(data.X_train)
    if available < (rows or FEWEST_ROWS):
        raise ValueError(
            f"{rows or FEWEST_ROWS:,} training rows are needed; there are {available:,}"
        )
    return data._replace(**{name: getattr(data, name)[:rows] for name in ARRAYS})


def _digits(rows: int) -> Data:
    X, y = datasets.load_digits(return_X_y=True)
    order = np.random.RandomState(0).permutation(len(X))  # The file is ordered by writer.
    train, test = np.split(order, [min(max(rows, 1000), 1500)])
    X, y = X / 16, pd.Categorical(y)
    return Data("scikit-learn's digits", X[train], y[train], X[test], y[test], 0.5)


def _mnist() -> Data:
    try:
        X, y = datasets.fetch_openml("mnist_784", version=1, return_X_y=True, as_frame=False)
    except (OSError, HTTPException) as error:
        raise OSError(
            f"MNIST could not be downloaded from OpenML ({error}). When offline, use digits, "
            f"or an .npz file that holds {', '.join(ARRAYS)}."
        ) from error
    X, y, test = X / 255, pd.Categorical(y), -PAPER_ROWS
    return Data("MNIST (LeCun, Cortes and Burges)", X[:test], y[:test], X[test:], y[test:], 0.2)


def _from_file(path: Path) -> Data:
    """Bytes are pixels, and whole numbers with few values are labels."""
    X_train, y_train, X_test, y_test = _arrays(path)
    if y_train.ndim == 1 and y_train.dtype.kind in "iub" and len(np.unique(y_train)) <= 20:
        y_train, y_test = pd.Categorical(y_train), pd.Categorical(y_test)
    if X_train.dtype == np.uint8:
        X_train, X_test = X_train / 255, X_test / 255
    # The paper's scale of 0.2 suits MNIST, whose rows lie about 10 apart.
    distances = pdist(X_train[:: max(1, len(X_train) // 500)])
    if not distances.any():
        raise ValueError(f"{path}: the rows of X_train are all the same")
    scale = float(f"{2 / np.median(distances[distances > 0]):.1g}")
    return Data(path.name, X_train, y_train, X_test, y_test, scale)


def _arrays(path: Path) -> list[np.ndarray]:
    with path.open("rb") as file:
        if not is_zipfile(file):
            raise ValueError(f"{path} is not an .npz file")
    try:
        with np.load(path) as stored:
            found = {name: np.asarray(stored[name]) for name in ARRAYS if name in stored}
    except (ValueError, BadZipFile, EOFError) as error:
        raise ValueError(f"{path} cannot be read as arrays of numbers or text: {error}") from error
    if missing := [name for name in ARRAYS if name not in found]:
        raise ValueError(f"{path} must hold {', '.join(ARRAYS)}; it lacks {', '.join(missing)}")
    for part in ("train", "test"):
        X, y = found[f"X_{part}"], found[f"y_{part}"]
        if X.ndim < 2 or not X.size or X.shape[:1] != y.shape[:1]:
            raise ValueError(
                f"{path}: X_{part} needs rows and columns, and y_{part} as many rows; "
                f"got shapes {X.shape} and {y.shape}"
            )
        if X.dtype.kind not in "fiub" or not np.isfinite(X).all():
            raise ValueError(f"{path}: X_{part} must hold only finite numbers")
        found[f"X_{part}"] = X.reshape(len(X), -1)
    return list(found.values())
