"""Rows to fit on and to score: pools of complete rows, and samples that point into them."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from wvstats.curves.outcome import Outcome

Derived = TypeVar("Derived")


class _Remembers:
    """Keeps what is derived from some rows for as long as the rows themselves are kept."""

    def __init__(self) -> None:
        self._derived: dict[Hashable, Any] = {}

    def derived(self, key: Hashable, build: Callable[[], Derived]) -> Derived:
        if key not in self._derived:
            self._derived[key] = build()
        return self._derived[key]


class Pool(_Remembers):
    """Rows that many samples share, so that each model encodes them once."""

    def __init__(self, frame: pd.DataFrame, outcome: Outcome, groups: np.ndarray | None) -> None:
        super().__init__()
        self.frame, self.outcome, self.groups = frame, outcome, groups

    @property
    def y(self) -> np.ndarray:
        return self.derived("y", lambda: self.outcome.read(self.frame))

    def __len__(self) -> int:
        return len(self.frame)


class Sample(_Remembers):
    """Some rows of a pool; all of them by default. It has every row of the sample ``inner``."""

    def __init__(
        self, pool: Pool, rows: np.ndarray | slice = slice(None), inner: "Sample | None" = None
    ) -> None:
        super().__init__()
        self.pool, self.rows, self.inner = pool, rows, inner
        self.y = self.take(pool.y)

    def take(self, values: np.ndarray) -> np.ndarray:
        """This sample's part of an array that has an entry for each row of the pool."""
        return values[self.rows] if isinstance(self.rows, slice) else values.take(self.rows, axis=0)

    def subset(self, mask: np.ndarray) -> "Sample":
        return Sample(self.pool, self.take(np.arange(len(self.pool)))[mask])

    @property
    def frame(self) -> pd.DataFrame:
        return self.pool.frame.iloc[self.rows]

    @property
    def groups(self) -> np.ndarray | None:
        return None if self.pool.groups is None else self.take(self.pool.groups)

    @property
    def is_whole_pool(self) -> bool:
        return isinstance(self.rows, slice) and len(self) == len(self.pool)

    def __len__(self) -> int:
        return len(self.y)


class Draw(NamedTuple):
    """What every model is fitted on and scored on, for one size and repeat."""

    train: Sample
    test: Sample
    had_missing_cells: bool = False
