"""Text, categorical and date columns, in a form that a model can use."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from wvstats.memory import require_memory
from wvstats.models.formula.columns import Columns
from wvstats.models.formula.values import Factor, Value, numbers


def refuse_identifiers(frame: pd.DataFrame, predictors: Iterable[Hashable]) -> None:
    """Text that hardly ever repeats can only be memorised, and slowly."""
    if len(frame) < 100:
        return
    columns = Columns(frame)
    for name in predictors:
        value = columns[str(name)]
        if isinstance(value, Factor) and (count := len(value.used_levels())) > 0.9 * len(frame):
            raise ValueError(
                f"column {name!r} has {count:,} different texts in {len(frame):,} rows, so as a "
                "predictor it could only be memorised. If it is an identifier, drop it; if it "
                "holds numbers or dates, convert it."
            )


def standard_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Every column as floats or as a Categorical of sorted text, whichever dtype held it."""
    columns = Columns(frame)
    standard = pd.DataFrame({name: _standard(columns[name]) for name in columns.names})
    return standard.set_axis(frame.columns, axis=1)


def _standard(value: Value) -> np.ndarray | pd.Categorical:
    if not isinstance(value, Factor):
        return numbers(value)
    return pd.Categorical.from_codes(value.codes, value.levels).reorder_categories(
        sorted(value.levels)
    )


class Levels:
    """The levels that a training set has in its Categorical columns."""

    def __init__(self, train: pd.DataFrame) -> None:
        self._counts: dict[Hashable, pd.Series] = {}
        for name in train.select_dtypes("category"):
            counts = train[name].value_counts(sort=False)
            self._counts[name] = counts[counts > 0]

    def unseen(self, frame: pd.DataFrame) -> dict[Hashable, np.ndarray]:
        """For each column that has levels which training lacks, the mask of their rows."""
        masks = {
            name: (frame[name].notna() & ~frame[name].isin(counts.index)).to_numpy()
            for name, counts in self._counts.items()
        }
        return {name: mask for name, mask in masks.items() if mask.any()}

    def most_common(self, name: Hashable) -> str:
        return self._counts[name].idxmax()

    def restrict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """``frame`` with the training levels alone: any other becomes the most common of them."""
        restricted, unseen = frame.copy(deep=False), self.unseen(frame)
        for name, counts in self._counts.items():
            values = frame[name].cat.set_categories(counts.index.tolist())
            restricted[name] = (
                values.mask(unseen[name], counts.idxmax()) if name in unseen else values
            )
        return restricted

    def one_hot(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A restricted frame with a 0/1 column for each level."""
        if not self._counts:
            return frame if frame.columns.inferred_type == "string" else frame.rename(columns=str)
        widths = {name: len(counts) for name, counts in self._counts.items()}
        widest = max(widths, key=widths.__getitem__)
        require_memory(
            2 * len(frame) * sum(widths.values()),
            f"A column for each of the {widths[widest]:,} levels of {widest!r}",
            "If it is an ID, drop it or name it in from_table(groups=).",
        )
        return pd.get_dummies(frame, prefix_sep="=", dtype=float).rename(columns=str)
