"""R's operators and elementwise functions, with its rules for NA."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from scipy import special

from wvstats.models.formula.values import (
    Factor,
    Logical,
    Remember,
    Value,
    as_labels,
    collation_key,
    is_missing,
    numbers,
    scalar,
    strings,
)


def recycled(*vectors: np.ndarray) -> tuple[np.ndarray, ...]:
    """Single values repeat. R would repeat any short vector, which is nearly always a slip."""
    lengths = sorted({len(vector) for vector in vectors} - {1})
    if len(lengths) > 1:
        raise ValueError(f"lengths differ: {lengths}. To test for one of several values, use %in%")
    return tuple(np.broadcast_arrays(*vectors))


def elementwise(function: Callable[[np.ndarray], np.ndarray]) -> Callable[..., Value]:
    return lambda x: function(numbers(x))


def _arithmetic(function: np.ufunc) -> Callable[..., Value]:
    def apply(e1: Value, e2: Value | None = None) -> Value:
        left, right = (np.zeros(1), e1) if e2 is None else (e1, e2)
        return function(*recycled(numbers(left), numbers(right)))

    return apply


def _comparison(function: np.ufunc) -> Callable[..., Value]:
    def apply(remember: Remember, e1: Value, e2: Value) -> Logical:
        if isinstance(e1, Factor) or isinstance(e2, Factor):
            left, right = _ranks(remember, e1, e2, function not in (np.equal, np.not_equal))
        else:
            left, right = numbers(e1), numbers(e2)
        left, right = recycled(left, right)
        return Logical(np.where(np.isnan(left) | np.isnan(right), np.nan, function(left, right)))

    return apply


def _ranks(remember: Remember, e1: Value, e2: Value, by_order: bool) -> list[np.ndarray]:
    """Both sides' labels as positions in one list."""
    sides = [as_labels(e1), as_labels(e2)]
    levels = list(dict.fromkeys(sides[0].levels + sides[1].levels))
    if by_order:
        if declared := remember(lambda: next((s.levels for s in sides if s.ordered), ())):
            levels = declared
        elif sides[0].is_text and sides[1].is_text:
            levels.sort(key=collation_key)
        else:
            raise ValueError(
                "only numbers, ordered factors, or text with text have an order. "
                "Compare dates before the call, in a column of their own."
            )
    codes = [side.with_known_levels(levels).codes for side in sides]
    return [np.where(side < 0, np.nan, side) for side in codes]


def truth_of(value: Value) -> np.ndarray:
    return np.abs(np.sign(numbers(value)))


def _connective(decisive: int) -> Callable[..., Value]:
    """``&`` or ``|``: one decisive side settles the answer even if the other is NA."""

    def apply(e1: Value, e2: Value) -> Logical:
        left, right = recycled(truth_of(e1), truth_of(e2))
        settled = (left == decisive) | (right == decisive)
        return Logical(np.where(settled, decisive, np.maximum(left, right)))

    return apply


def _is_in(x: Value, table: Value) -> Logical:
    if isinstance(x, Factor) or isinstance(table, Factor):
        factor, wanted = as_labels(x), set(strings(table))
        found = factor.lookup([level in wanted for level in factor.levels], None in wanted)
    else:
        found = np.isin(numbers(x), numbers(table)) | is_missing(x) & is_missing(table).any()
    return Logical(found.astype(float))


def _log(x: Value, base: Value | None = None) -> np.ndarray:
    if base is None:
        return np.log(numbers(x))
    exact = {2.0: np.log2, 10.0: np.log10}.get(radix := scalar(base, "base"))
    return exact(numbers(x)) if exact else np.log(numbers(x)) / np.log(radix)


def _round(x: Value, digits: Value | int = 0) -> np.ndarray:
    """The nearer of the two candidates as doubles, and on a tie the even one."""
    size, scale = np.abs(numbers(x)), np.float64(10) ** np.floor(scalar(digits, "digits") + 0.5)
    steps = np.floor(size * scale)
    down, up = steps / scale, np.ceil(size * scale) / scale
    goes_down = (size - down < up - size) | (size - down == up - size) & (steps % 2 == 0)
    rounded = np.where(size * scale < 1e15, np.where(goes_down, down, up), size)
    return np.copysign(rounded, numbers(x))


def _parallel(strict: np.ufunc, lenient: np.ufunc, *values: Value, na_rm: Value | int = 0) -> Value:
    return reduce(lenient if scalar(na_rm, "na.rm") else strict, recycled(*map(numbers, values)))


def _ifelse(test: Value, yes: Value, no: Value) -> Value:
    branches = [yes, no]
    if any(isinstance(branch, Factor) and not branch.is_text for branch in branches):
        raise ValueError("a branch is a factor; wrap it in as.character() or as.numeric()")
    if any(isinstance(branch, Factor) for branch in branches):
        first, second = as_labels(yes), as_labels(no)
        levels = tuple(dict.fromkeys(first.levels + second.levels))
        chosen, *codes = recycled(
            truth_of(test), first.with_levels(levels).codes, second.with_levels(levels).codes
        )
        return Factor(np.select([chosen == 1, chosen == 0], codes, -1), levels, is_text=True)
    chosen, *options = recycled(truth_of(test), numbers(yes), numbers(no))
    values = np.select([chosen == 1, chosen == 0], options, np.nan)
    return Logical(values) if all(isinstance(branch, Logical) for branch in branches) else values


_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_ARITHMETIC |= {"%%": np.mod, "%/%": np.floor_divide}
_COMPARISONS = {"==": np.equal, "!=": np.not_equal, "<": np.less, ">": np.greater}
_COMPARISONS |= {"<=": np.less_equal, ">=": np.greater_equal}
_AS_IN_NUMPY = """log2 log10 log1p exp expm1 sqrt abs sign floor trunc
    sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"""

FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{symbol: _arithmetic(function) for symbol, function in _ARITHMETIC.items()},
    **{symbol: _comparison(function) for symbol, function in _COMPARISONS.items()},
    **{name: elementwise(getattr(np, name)) for name in _AS_IN_NUMPY.split()},
    "(": lambda x: x,
    "I": lambda x: x,
    "offset": lambda object: numbers(object),
    "&": _connective(decisive=0),
    "|": _connective(decisive=1),
    "!": lambda x: Logical(1 - truth_of(x)),
    "%in%": _is_in,
    "is.na": lambda x: Logical(is_missing(x).astype(float)),
    "log": _log,
    "ceiling": elementwise(np.ceil),
    "qlogis": elementwise(special.logit),
    "plogis": elementwise(special.expit),
    "round": _round,
    "pmin": partial(_parallel, np.minimum, np.fmin),
    "pmax": partial(_parallel, np.maximum, np.fmax),
    "ifelse": _ifelse,
}
