"""Rows to fit on and to score: pools of complete rows, and samples that point into them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from wvstats.curves.outcome import Outcome

Derived = TypeVar("Derived")


@dataclass(eq=False)
class Pool:
    """Rows that many samples share, so that each model encodes them once."""

    frame: pd.DataFrame
    outcome: Outcome
    groups: np.ndarray | None = None
    _derived: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @property
    def y(self) -> np.ndarray:
        return self.derived("y", self.outcome.read)

    def derived(self, key: Hashable, build: Callable[[pd.DataFrame], Derived]) -> Derived:
        """``build(frame)``, remembered under ``key``."""
        if key not in self._derived:
            self._derived[key] = build(self.frame)
        return self._derived[key]

    def __len__(self) -> int:
        return len(self.frame)


class Sample:
    """Some rows of a pool; all of them by default."""

    def __init__(self, pool: Pool, rows: np.ndarray | slice = slice(None)) -> None:
        self.pool, self.rows = pool, rows
        self.y = self.take(pool.y)

    def take(self, values: np.ndarray) -> np.ndarray:
        """This sample's part of an array that has an entry for each row of the pool."""
        return values[self.rows] if isinstance(self.rows, slice) else values.take(self.rows, axis=0)

    def subset(self, mask: np.ndarray) -> "Sample":
        return Sample(self.pool, self.take(np.arange(len(self.pool)))[mask])

    @cached_property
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
