"""Refuses a design that cannot fit in memory, before any of it is built."""

from collections.abc import Callable

import psutil

_SMALL = 2**27
_SQUARE_MATRICES = 8  # the most that a fit holds at once


def require_room(rows: int, columns: int, culprit: Callable[[], str]) -> None:
    """``culprit`` says what makes the design so wide."""
    needed = 8 * columns * (rows + _SQUARE_MATRICES * columns)
    if needed > _SMALL and needed > (available := psutil.virtual_memory().available):
        raise ValueError(
            f"with {culprit()}, a design of {rows:,} rows and {columns:,} columns needs "
            f"{needed // 10**8 / 10:,} GB of memory, and {available / 1e9:,.1f} GB is free. "
            "Leave an identifier out of the formula, as in 'y ~ . - id'."
        )
