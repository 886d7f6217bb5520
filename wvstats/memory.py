"""Refuses work that cannot fit in memory, before any of it is done."""

import psutil

_ALWAYS_FITS = 2**27  # Bytes. Asking the system takes longer than a small fit.


def has_room(numbers: float) -> bool:
    """Whether this many double-precision numbers fit, with a tenth of the free memory to spare."""
    return 8 * numbers <= _ALWAYS_FITS or 8 * numbers <= 0.9 * psutil.virtual_memory().available


def require_memory(numbers: float, purpose: str, advice: str) -> None:
    if not has_room(numbers):
        raise ValueError(
            f"{purpose} needs {8 * numbers // 10**8 / 10:,} GB of memory, and "
            f"{psutil.virtual_memory().available / 1e9:,.1f} GB is available. {advice}"
        )
