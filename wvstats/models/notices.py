"""The warnings that R gives about a model."""

import sys
import warnings


class GlmWarning(UserWarning):
    """A fit has an answer, but R would warn about it, as when it did not converge.

    Examples
    --------
    >>> import warnings, wvstats as wv
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", wv.GlmWarning)  # a doubtful fit now raises
    """


def warn(message: str) -> None:
    """Warn at the user's line, however deep in the package the cause was found."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("wvstats."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, GlmWarning, stacklevel=level)
