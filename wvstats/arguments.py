"""Checks on simple arguments, with errors that say what was wanted and what came."""

import math
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


def suggestion(
    name: object, known: Iterable[object], likeness: float = 0.6, otherwise: str = ""
) -> str:
    """A sentence that offers the known name nearest to a mistyped one, or else lists some.

    ``likeness`` is how near it must be, and ``otherwise`` replaces the list.
    """
    by_lower_case = {str(candidate).lower(): candidate for candidate in known}
    if nearest := get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=likeness):
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    names = [repr(candidate) for candidate in by_lower_case.values()]
    return otherwise or f"Choose from {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."


def one_of(value: Any, choices: Collection[Any], argument: str) -> Any:
    """``value``, if it is among ``choices``."""
    if value not in list(choices):
        raise ValueError(f"{argument} cannot be {value!r}. {suggestion(value, choices)}")
    return value


def whole_number(value: Any, argument: str, minimum: int = 1) -> int:
    """``value`` as an int. Whole floats such as ``1e6`` count; booleans do not."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{argument} must be a whole number; got {type(value).__name__}")
    if not (isinstance(value, Integral) or float(value).is_integer()) or value < minimum:
        raise ValueError(f"{argument} must be a whole number of at least {minimum}; got {value}")
    return int(value)  # type: ignore[call-overload]


def positive_number(value: Any, argument: str) -> float:
    """``value`` as a float, if it is finite and above 0."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{argument} must be a number; got {type(value).__name__}")
    if not 0 < float(value) < math.inf:
        raise ValueError(f"{argument} must be positive and finite; got {value}")
    return float(value)


def confidence_level(level: Any) -> float:
    """``level``, if it lies strictly between 0 and 1."""
    if not isinstance(level, Real):
        raise TypeError(f"level must be a number; got {type(level).__name__}")
    if not 0 < float(level) < 1:
        raise ValueError(f"level must lie between 0 and 1, as 0.9 does; got {level}")
    return float(level)
