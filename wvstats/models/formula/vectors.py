"""R's functions that build vectors and matrices, and those that summarise a column."""

from collections.abc import Callable

import numpy as np

from wvstats.models.formula.operators import recycled
from wvstats.models.formula.values import (
    Factor,
    Logical,
    Matrix,
    Remember,
    Value,
    numbers,
    scalar,
    strings,
)

_LONGEST_SEQUENCE = 10**6


def _concatenate(*parts: Value) -> Value:
    if any(isinstance(part, Factor) for part in parts):
        labels = [label for part in parts for label in strings(part)]
        levels = tuple(label for label in dict.fromkeys(labels) if label is not None)
        codes = [-1 if label is None else levels.index(label) for label in labels]
        return Factor(np.array(codes), levels, is_text=True)
    joined = np.concatenate([np.empty(0), *map(numbers, parts)])
    return Logical(joined) if all(isinstance(part, Logical) for part in parts) else joined


def _sequence(
    from_: Value, to: Value, by: Value | None = None, length_out: Value | None = None
) -> np.ndarray:
    first, last = scalar(from_, "from"), scalar(to, "to")
    if length_out is not None:
        count = np.ceil(scalar(length_out, "length.out"))
    else:
        step = np.copysign(1, last - first) if by is None else np.float64(scalar(by, "by"))
        count = np.floor((last - first) / step + 1e-10) + 1
    if not 1 <= count <= _LONGEST_SEQUENCE:
        raise ValueError(f"a sequence must have 1 to {_LONGEST_SEQUENCE:,} values; got {count:g}")
    if length_out is not None:
        return np.linspace(first, last, int(count))
    return np.clip(first + step * np.arange(count), min(first, last), max(first, last))


def bind_columns(values: list[Value], names: list[str]) -> Matrix:
    """``cbind``. ``names`` holds each argument's name, or "" if it has none."""
    columns: list[np.ndarray] = []
    labels: list[str] = []
    for value, name in zip(values, names, strict=True):
        columns.extend(value.values.T if isinstance(value, Matrix) else [numbers(value)])
        labels.extend(value.names if isinstance(value, Matrix) else [name])
    if not any(labels):
        labels = [str(position + 1) for position in range(len(labels))]
    return Matrix(np.array(recycled(*columns)).T, tuple(labels))


def _present(x: np.ndarray, na_rm: Value | int) -> np.ndarray:
    if np.isnan(x).any() and not scalar(na_rm, "na.rm"):
        raise ValueError("some values are missing; add na.rm = TRUE")
    if np.isnan(x).all():
        raise ValueError("there are no values")
    return x[~np.isnan(x)]


def _summary(function: Callable[[np.ndarray], float]) -> Callable[..., Value]:
    def apply(remember: Remember, x: Value, *, na_rm: Value | int = 0) -> np.ndarray:
        return np.array([remember(lambda: float(function(_present(numbers(x), na_rm))))])

    return apply


def quantiles(x: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """R's default quantiles, to the last bit, since rows that equal one get compared with it."""
    ordered = np.sort(x)
    position = 1 + (len(x) - 1) * probabilities
    below = ordered[np.floor(position).astype(int) - 1]
    above = ordered[np.ceil(position).astype(int) - 1]
    share = position - np.floor(position)
    return np.where(below == above, below, (1 - share) * below + share * above)


def _quantile(
    remember: Remember, x: Value, probs: Value | None = None, na_rm: Value | int = 0
) -> np.ndarray:
    wanted = np.linspace(0, 1, 5) if probs is None else numbers(probs)
    if not ((wanted >= 0) & (wanted <= 1)).all():
        raise ValueError("probs must lie between 0 and 1")
    return np.array(remember(lambda: tuple(quantiles(_present(numbers(x), na_rm), wanted))))


def _scale(
    remember: Remember, x: Value, center: Value | None = None, scale: Value | None = None
) -> np.ndarray:
    values = numbers(x)

    def option(value: Value | None, name: str, estimate: float, off: float) -> float:
        if value is None or isinstance(value, Logical):
            return estimate if value is None or scalar(value, name) else off
        return scalar(value, name)

    def learn() -> tuple[float, float]:
        present = _present(values, na_rm=True)
        shift = option(center, "center", present.mean(), off=0)
        spread = np.sqrt(((present - shift) ** 2).sum() / max(1, len(present) - 1))
        return shift, option(scale, "scale", spread, off=1)

    shift, spread = remember(learn)
    return (values - shift) / spread


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "c": _concatenate,
    ":": _sequence,
    "seq": _sequence,
    "mean": _summary(np.mean),
    "median": _summary(np.median),
    "sd": _summary(lambda x: x.std(ddof=1)),
    "var": _summary(lambda x: x.var(ddof=1)),
    "min": _summary(np.min),
    "max": _summary(np.max),
    "sum": _summary(np.sum),
    "range": lambda remember, x, *, na_rm=0: _quantile(remember, x, np.array([0.0, 1.0]), na_rm),
    "quantile": _quantile,
    "scale": _scale,
}
