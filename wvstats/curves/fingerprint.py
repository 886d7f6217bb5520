"""Digests that are the same in any process for the same run, and differ for another.

Pickles will not do: those of functions name the file and line, which change between notebooks.
"""

import hashlib
from collections.abc import Mapping
from functools import partial
from pickle import PicklingError
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd

from wvstats.curves.freshness import row_hashes
from wvstats.curves.samples import Draw

# These change how a fit is run, never what it gives.
IRRELEVANT_PARAMETERS = {"n_jobs", "verbose"}


def digest(value: Any) -> str:
    return hashlib.sha256(repr(_describe(value, ())).encode()).hexdigest()[:32]


def digest_draw(draw: Draw) -> str:
    """Covers the draw's rows and, where they were picked from a table, that whole table."""
    return digest(
        [
            [side.frame, side.y]
            if isinstance(side.rows, slice)
            else [side.pool.frame, side.pool.y, side.rows]
            for side in (draw.train, draw.test)
        ]
    )


def _describe(value: Any, enclosing: tuple[int, ...]) -> Any:
    if id(value) in enclosing:
        return "itself"
    describe = partial(_describe, enclosing=(*enclosing, id(value)))
    match value:
        case np.generic():
            return value.item()
        case None | str() | bytes() | int() | float():
            return value
        case pd.DataFrame():
            return [str(name) for name in value.columns], describe(row_hashes(value))
        case np.ndarray() if value.dtype != object:
            return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case Mapping():
            return [(str(key), describe(item)) for key, item in value.items()]
        case list() | tuple() | np.ndarray() | pd.Series():
            return [describe(item) for item in value]
        case set() | frozenset():
            return sorted(map(repr, value))
        case ModuleType():
            return value.__name__
        case type():
            return value.__qualname__
        case MethodType():
            return describe([value.__func__, value.__self__])
        case partial():
            return describe([value.func, value.args, value.keywords])
        case CodeType():
            return describe([value.co_code, value.co_consts, value.co_names])
        case FunctionType():
            return describe(_function_parts(value))
    if hasattr(value, "get_params"):
        parameters = value.get_params(deep=False).items()
        relevant = {name: item for name, item in parameters if name not in IRRELEVANT_PARAMETERS}
        return type(value).__qualname__, describe(relevant)
    if attributes := getattr(value, "__dict__", None):
        public = {name: item for name, item in attributes.items() if not name.startswith("_")}
        return type(value).__qualname__, describe(public)
    try:
        return joblib.hash(value)
    except (TypeError, PicklingError):  # A lock or an open file, which has no value to compare.
        return type(value).__qualname__


def _function_parts(function: FunctionType) -> list[Any]:
    """A library's function goes by its name; a user's by its code and the values it reads."""
    if "site-packages" in (function.__globals__.get("__file__") or ""):
        return [function.__module__, function.__qualname__]
    code = function.__code__
    captured = [cell.cell_contents for cell in function.__closure__ or ()]
    named = [function.__globals__[name] for name in code.co_names if name in function.__globals__]
    return [code, function.__defaults__, function.__kwdefaults__, captured, named]
