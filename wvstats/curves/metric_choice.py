"""Reads the ``metrics`` argument."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from wvstats.arguments import one_of
from wvstats.curves.metrics import METRICS, Metric, Output, Scored
from wvstats.curves.outcome import Kind, Outcome

TRUTH_NAMES = {"y_true", "y", "truth", "true", "actual", "observed", "labels", "target", "outcome"}
PREDICTION_NAMES = {
    "y_pred",
    "y_score",
    "y_prob",
    "y_proba",
    "prediction",
    "predicted",
    "pred",
    "p",
}


def read_metrics(
    metrics: Any, outcome: Outcome, outputs: Mapping[str, Output]
) -> dict[str, Metric]:
    """The ``metrics`` argument as named metrics that suit the outcome and every model."""
    if metrics is None:
        metrics = _default_names(outcome, min(outputs.values()))
    chosen = {}
    for name, given in _named(metrics):
        if name in chosen:
            raise ValueError(f"metrics has two named {name!r}. Name them with a dict.")
        chosen[name] = metric = _read_metric(given, outcome.kind)
        if metric.given == "deviance" and len(outcome.family_names) > 1:
            raise ValueError(
                f"deviances of different families ({', '.join(sorted(outcome.family_names))}) "
                "cannot be compared. Choose another metric, such as mse."
            )
        for model, output in outputs.items():
            if output < metric.needs:
                raise ValueError(
                    f"metric {name!r} needs {metric.needs.name.lower()}, and model {model!r} "
                    f"gives only {output.name.lower()}. Wrap it in CalibratedClassifierCV, "
                    "or choose another metric."
                )
    if not chosen:
        raise ValueError("metrics must hold at least one metric; got none")
    return chosen


def _default_names(outcome: Outcome, output: Output) -> list[str]:
    if outcome.kind is Kind.NUMERIC:
        names = outcome.family_names
        return ["mse", "r2"] if len(names) > 1 or "gaussian" in names else ["deviance", "mse"]
    return [["accuracy"], ["auc", "accuracy"], ["deviance", "accuracy"]][output]


def _named(metrics: Any) -> list[tuple[str, Any]]:
    if isinstance(metrics, Mapping):
        return [(str(name), given) for name, given in metrics.items()]
    if isinstance(metrics, str):
        return [(metrics, metrics)]
    if isinstance(metrics, Iterable):
        listed = sorted(metrics, key=str) if isinstance(metrics, set) else metrics
        return [pair for given in listed for pair in _named(given)]
    function = metrics.func if isinstance(metrics, partial) else metrics
    return [(getattr(function, "__name__", "metric").strip("<>"), metrics)]


def _read_metric(given: Any, kind: Kind) -> Metric:
    if callable(given):
        return Metric(given, {kind: _user_function(given)}, needs=Output.SCORES)
    if not isinstance(given, str):
        raise TypeError(f"a metric must be a name or a function; got {type(given).__name__}")
    metric = METRICS[one_of(given, METRICS, "metrics")]
    if kind not in metric.by_kind:
        suitable = [name for name, other in METRICS.items() if kind in other.by_kind]
        raise ValueError(
            f"metric {given!r} does not suit a {kind} outcome. Choose from {suitable}."
        )
    return metric


def _user_function(function: Callable[..., float]) -> Callable[[Scored], float]:
    """Call ``function(prediction, truth)``, or the other way round if its parameters say so."""
    try:
        bound = inspect.signature(function).bind(None, None)
    except TypeError as error:
        raise TypeError(
            f"a metric function must take (prediction, truth); {function!r} does not: {error}"
        ) from error
    first, second, *_ = [*bound.arguments, "", ""]
    truth_first = first in TRUTH_NAMES or second in PREDICTION_NAMES

    def call(s: Scored) -> float:
        # Copies, since other metrics and fits go on to use these arrays.
        arguments = [s.prediction.copy(), s.truth.copy()]
        return function(*(reversed(arguments) if truth_first else arguments))

    return call
