"""The progress bar of long runs."""

import sys

from tqdm import tqdm


def progress_bar(total: int, unit: str, done: int = 0) -> tqdm:
    """A bar that appears after two seconds, in terminals and notebooks but not in logs."""
    in_notebook = "ipykernel" in sys.modules
    return tqdm(
        total=total,
        initial=done,
        unit=unit,
        delay=2,
        leave=False,
        disable=False if in_notebook else None,
    )
