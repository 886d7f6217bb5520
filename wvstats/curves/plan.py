"""Which fits a curve makes, how they are batched, and the random stream of each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wvstats.arguments import whole_number

# A batch is large enough to pay for its overheads, and small enough to share out and to hold.
BATCH_FITS = 256
BATCH_ROWS = 150_000
FEWEST_BATCHES = 32
# The sizes of one repeat stay together up to this multiple of the largest, to start one another.
NESTED_ROWS_FACTOR = 3


class Cell(NamedTuple):
    m: int
    repeat: int


@dataclass(frozen=True)
class Batch:
    """A unit of work. ``frame`` holds its draws, end to end, where the caller had to make them."""

    cells: tuple[Cell, ...]
    frame: pd.DataFrame | None = None


class Stream(IntEnum):
    TEST = 0
    TRAIN = 1
    MODEL = 2
    PROBE = 3


def generator(seed: int, stream: Stream, *position: int) -> np.random.Generator:
    """Random numbers that depend on these arguments alone, whoever asks and whenever."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, *position)))


def read_sizes(sizes: Any) -> list[int]:
    if not isinstance(sizes, Iterable) or isinstance(sizes, str):
        raise TypeError(f"sizes must be a sequence of training sizes; got {type(sizes).__name__}")
    whole = [whole_number(size, "each of sizes") for size in sizes]
    if not whole:
        raise ValueError("sizes must hold at least one training size; got none")
    return whole


def plan_cells(sizes: Sequence[int], repeats: Any) -> list[Cell]:
    """A cell per fit, in the order of ``sizes``. A size given twice gets both lots of repeats."""
    if repeats is None:
        repeats = [min(50, max(3, 5000 // m)) for m in sizes]
    elif isinstance(repeats, Real | str) or not isinstance(repeats, Iterable):
        repeats = [repeats] * len(sizes)
    counts = [whole_number(count, "repeats") for count in repeats]
    if len(counts) != len(sizes):
        raise ValueError(
            f"repeats must be one count, or one for each of the {len(sizes)} sizes; "
            f"got {len(counts)}"
        )
    totals: Counter[int] = Counter()
    for m, count in zip(sizes, counts, strict=True):
        totals[m] += count
    return [Cell(m, repeat) for m, total in totals.items() for repeat in range(total)]


def batch_cells(
    cells: Iterable[Cell], most_fits: int, rows_per_unit: float = 1, rows_per_repeat: float = 0
) -> list[Batch]:
    """Consecutive cells in batches, cut the same way whatever the number of workers."""
    batches: list[list[Cell]] = []
    rows = 0.0
    for cell in cells:
        rows += cell.m * rows_per_unit
        most_rows: float = BATCH_ROWS
        if batches and batches[-1][-1].repeat != cell.repeat:
            rows += rows_per_repeat
        elif batches:
            most_rows = max(BATCH_ROWS, NESTED_ROWS_FACTOR * batches[-1][0].m * rows_per_unit)
        if not batches or len(batches[-1]) == most_fits or rows > most_rows:
            batches.append([])
            rows = cell.m * rows_per_unit
        batches[-1].append(cell)
    return [Batch(tuple(batch)) for batch in batches]
