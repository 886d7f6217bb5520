"""Metrics and thresholds for scores of a binary outcome."""

from wvstats.scoring.cores import (
    PROBABILITY_FLOOR,
    area_under_roc,
    best_accuracy_threshold,
    mean_deviance,
)
from wvstats.scoring.truth import UnknownLabels, as_truth

__all__ = [
    "PROBABILITY_FLOOR",
    "UnknownLabels",
    "area_under_roc",
    "as_truth",
    "best_accuracy_threshold",
    "mean_deviance",
]
