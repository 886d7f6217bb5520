"""Random orders of rows or groups in which every stretch is a stratified sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wvstats.curves.outcome import Kind
from wvstats.curves.samples import Sample


@dataclass(frozen=True)
class Units:
    """What a split keeps whole: rows, or groups of rows."""

    by_stratum: np.ndarray
    stratum_sizes: np.ndarray
    unit_of_row: np.ndarray | None

    @classmethod
    def of(cls, sample: Sample, strata: np.ndarray | None = None) -> "Units":
        """The sample's units, stratified by its class outcome and by the codes in ``strata``."""
        stratum = np.zeros(len(sample), np.int64) if strata is None else strata
        if sample.pool.outcome.kind is not Kind.NUMERIC:
            stratum = stratum * (int(sample.y.max()) + 1) + sample.y
        stratum = pd.factorize(stratum)[0]
        unit_of_row = None if sample.groups is None else pd.factorize(sample.groups)[0]
        if unit_of_row is not None:
            # A group counts toward its rarest stratum, which is most at risk of being missed.
            rarity = np.bincount(stratum).argsort(kind="stable").argsort()[stratum]
            stratum = pd.Series(rarity).groupby(unit_of_row).min().to_numpy()
        narrow = stratum.astype(np.min_scalar_type(stratum.max()))  # Small integers sort fastest.
        sizes = np.bincount(stratum)
        return cls(narrow.argsort(kind="stable"), sizes[sizes > 0], unit_of_row)

    def __len__(self) -> int:
        return len(self.by_stratum)

    def shuffled(self, rng: np.random.Generator) -> "Order":
        """Shuffle each stratum, then interleave the strata evenly."""
        units = self.by_stratum.copy()
        places = []
        for members in np.split(units, self.stratum_sizes.cumsum()[:-1]):
            rng.shuffle(members)
            places.append((np.arange(len(members)) + rng.random()) / len(members))
        units = units[np.concatenate(places).argsort(kind="stable")]
        if self.unit_of_row is None:
            return Order(units, None)
        place_of_row = units.argsort()[self.unit_of_row]
        starts = np.concatenate([[0], np.bincount(place_of_row).cumsum()])
        return Order(place_of_row.argsort(kind="stable"), starts)


@dataclass(frozen=True)
class Order:
    """All rows, unit after unit. ``starts`` says where each group's rows begin."""

    rows: np.ndarray
    starts: np.ndarray | None

    def rows_of(self, first: int, stop: int) -> np.ndarray:
        """The rows of the units from place ``first`` up to place ``stop``."""
        if self.starts is None:
            return self.rows[first:stop]
        return self.rows[self.starts[first] : self.starts[stop]]


def fold_masks(sample: Sample, units: Units, folds: int, rng: np.random.Generator) -> np.ndarray:
    """For each fold, a mask of the rows that it holds out."""
    order = units.shuffled(rng)
    edges = np.linspace(0, len(units), folds + 1).round().astype(int)
    masks = np.zeros((folds, len(sample)), dtype=bool)
    for fold, mask in enumerate(masks):
        mask[order.rows_of(edges[fold], edges[fold + 1])] = True
    return masks
