"""The progress bar of long runs."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(total: int, unit: str, done: int = 0) -> tqdm:
    """A bar that appears after two seconds, in terminals and notebooks but not in logs."""
    # A notebook is no terminal. There tqdm's own default holds, which TQDM_DISABLE can change.
    options: dict[str, Any] = {} if "ipykernel" in sys.modules else {"disable": None}
    return tqdm(total=total, initial=done, unit=unit, delay=2, leave=False, **options)
