"""The metrics of a learning curve, each with its direction, its range and what it needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from wvstats.curves.outcome import Kind
from wvstats.scoring import area_under_roc, mean_deviance

if TYPE_CHECKING:
    from wvstats.curves.learner import Fit
    from wvstats.curves.samples import Sample


class Output(IntEnum):
    """What a classifier can say about a row, from least to most."""

    LABELS = 0
    SCORES = 1
    PROBABILITIES = 2


@dataclass
class Scored:
    """One fit on one sample. It predicts once, however many metrics ask."""

    fit: "Fit"
    sample: "Sample"
    threshold: float

    @cached_property
    def prediction(self) -> np.ndarray:
        return self.fit.predict(self.sample)

    @property
    def truth(self) -> np.ndarray:
        return self.sample.y


@dataclass(frozen=True)
class Metric:
    #: Its name, or the user's function.
    given: Any
    by_kind: Mapping[Kind, Callable[[Scored], Any]]
    higher_is_better: bool = False
    bounds: tuple[float, float] = (0.0, np.inf)
    needs: Output = Output.PROBABILITIES


def _multiclass_deviance(s: Scored) -> float:
    return mean_deviance(s.prediction[np.arange(len(s.truth)), s.truth], np.array(True))


def _family_deviance(s: Scored) -> float:
    return s.sample.pool.outcome.family.unit_deviance(s.truth, s.prediction).mean()


def _one_vs_rest_auc(s: Scored) -> float:
    classes = np.unique(s.truth)
    return np.mean([area_under_roc(s.prediction[:, k], s.truth == k) for k in classes]).item()


def _multiclass_brier(s: Scored) -> float:
    indicators = s.truth[:, None] == np.arange(s.prediction.shape[1])
    return np.square(s.prediction - indicators).sum(axis=1).mean()


def _squared_error(s: Scored) -> float:
    return np.square(s.prediction - s.truth).mean()


def _r_squared(s: Scored) -> float:
    return 1 - _squared_error(s) / s.truth.var() if np.ptp(s.truth) else np.nan


def _share(mask: np.ndarray) -> float:
    return np.count_nonzero(mask) / len(mask)


_BUILT_IN = [
    Metric(
        "deviance",
        {
            Kind.BINARY: lambda s: mean_deviance(s.prediction, s.truth),
            Kind.MULTICLASS: _multiclass_deviance,
            Kind.NUMERIC: _family_deviance,
        },
    ),
    Metric(
        "accuracy",
        {
            Kind.BINARY: lambda s: _share((s.prediction >= s.threshold) == s.truth),
            Kind.MULTICLASS: lambda s: _share(s.prediction.argmax(axis=1) == s.truth),
        },
        higher_is_better=True,
        bounds=(0.0, 1.0),
        needs=Output.LABELS,
    ),
    Metric(
        "auc",
        {
            Kind.BINARY: lambda s: area_under_roc(s.prediction, s.truth),
            Kind.MULTICLASS: _one_vs_rest_auc,
        },
        higher_is_better=True,
        bounds=(0.0, 1.0),
        needs=Output.SCORES,
    ),
    Metric(
        "brier",
        {Kind.BINARY: _squared_error, Kind.MULTICLASS: _multiclass_brier},
        bounds=(0.0, 2.0),
    ),
    Metric("mse", {Kind.NUMERIC: _squared_error}),
    Metric("rmse", {Kind.NUMERIC: lambda s: np.sqrt(_squared_error(s))}),
    Metric("mae", {Kind.NUMERIC: lambda s: np.abs(s.prediction - s.truth).mean()}),
    Metric("r2", {Kind.NUMERIC: _r_squared}, higher_is_better=True, bounds=(-np.inf, 1.0)),
    Metric(
        "effective_parameters",
        dict.fromkeys(Kind, lambda s: s.fit.effective_parameters(s.sample)),
        needs=Output.LABELS,
    ),
]
METRICS = {metric.given: metric for metric in _BUILT_IN}
