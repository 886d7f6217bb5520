"""What a scikit-learn estimator takes and gives, read from its parts and tags."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import get_tags

from wvstats.curves.metrics import Output

ENCODERS = (ColumnTransformer, FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)


def classifies(estimator: Any) -> bool:
    if not (is_classifier(estimator) or is_regressor(estimator)):
        raise TypeError(f"model must be a classifier or a regressor; {estimator!r} is neither")
    return is_classifier(estimator)


def output(estimator: Any) -> Output:
    if not is_classifier(estimator) or hasattr(estimator, "predict_proba"):
        return Output.PROBABILITIES
    return Output.SCORES if hasattr(estimator, "decision_function") else Output.LABELS


def encodes_columns_itself(estimator: Any) -> bool:
    """Whether a step may pick or encode columns, and so must see them as the user holds them."""
    return any(
        isinstance(part, ENCODERS) or not type(part).__module__.startswith(("sklearn.", "wvstats."))
        for part in _parts(estimator)[1:]
        if hasattr(part, "transform")
    )


def columns_read(estimator: Any, predictors: Sequence[Hashable]) -> Sequence[Hashable]:
    """All the predictors, unless its first step picks some by name and drops the rest."""
    first = estimator[0] if isinstance(estimator, Pipeline) else None
    if not isinstance(first, ColumnTransformer) or first.remainder != "drop":
        return predictors
    named = [name for *_, picked in first.transformers for name in np.ravel(picked).tolist()]
    if not named or not all(isinstance(name, str) and name in predictors for name in named):
        return predictors
    return [name for name in predictors if name in named]


def takes_categories(estimator: Any) -> bool:
    return getattr(estimator, "categorical_features", None) is not None


def takes_missing_cells(estimator: Any) -> bool:
    if any(type(part).__name__.endswith("Imputer") for part in _parts(estimator)):
        return True
    return not isinstance(estimator, Pipeline) and get_tags(estimator).input_tags.allow_nan


def is_bagged(estimator: Any) -> bool:
    bagging = (RandomForestClassifier, ExtraTreesClassifier, BaggingClassifier)
    return isinstance(estimator, bagging) and estimator.bootstrap and not estimator.warm_start


def unseeded_parameters(estimator: Any) -> list[str]:
    return [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]


def _parts(estimator: Any) -> list[Any]:
    return [estimator, *(part for part in estimator.get_params().values() if hasattr(part, "fit"))]
