"""The four counts of a decision, and every rate that follows from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wvstats.scoring.tally import Tally, weight_above, weight_below


@dataclass(frozen=True)
class Costs:
    """The price of each kind of error."""

    false_positive: float = 1
    false_negative: float = 1

    def __post_init__(self) -> None:
        for error, cost in vars(self).items():
            if not isinstance(cost, Real):
                raise TypeError(f"{error}_cost must be a number; got {type(cost).__name__}")
            if not 0 <= float(cost) < np.inf:
                raise ValueError(f"{error}_cost must be finite and zero or more; got {cost}")
        if self.false_positive == self.false_negative == 0:
            raise ValueError("false_positive_cost and false_negative_cost cannot both be zero")


@dataclass(frozen=True)
class Confusion:
    """True and false positives and negatives, with an entry for each of several decisions.

    Every entry decides the same rows, so the class totals are plain numbers.
    """

    tp: NDArray[Any]
    fp: NDArray[Any]
    fn: NDArray[Any]
    tn: NDArray[Any]
    costs: Costs

    @classmethod
    def at_every_cut(cls, counts: Tally, costs: Costs) -> "Confusion":
        _, positives, negatives = counts
        below = weight_below(positives), weight_below(negatives)
        return cls(weight_above(positives), weight_above(negatives), *below, costs)

    @cached_property
    def positives(self) -> float:
        return float(self.tp[-1] + self.fn[-1])

    @cached_property
    def negatives(self) -> float:
        return float(self.fp[-1] + self.tn[-1])

    @property
    def rows(self) -> float:
        return self.positives + self.negatives

    def rate(self, name: str) -> NDArray[np.floating]:
        """One of ``RATES`` for each decision; NaN where it divides zero by zero."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return RATES[name].formula(self)


class Rate(NamedTuple):
    formula: Callable[[Confusion], NDArray[np.floating]]
    higher_is_better: bool | None  # None: it describes the decision and cannot be an objective.


def _cost(c: Confusion) -> NDArray[np.floating]:
    return (float(c.costs.false_positive) * c.fp + float(c.costs.false_negative) * c.fn) / c.rows


_sensitivity = Rate(lambda c: c.tp / c.positives, True)
_specificity = Rate(lambda c: c.tn / c.negatives, True)
_lift = Rate(lambda c: c.tp / (c.tp + c.fp) * c.rows / c.positives, True)

RATES = {
    "sensitivity": _sensitivity,
    "recall": _sensitivity,
    "true_positive_rate": _sensitivity,
    "specificity": _specificity,
    "true_negative_rate": _specificity,
    "false_positive_rate": Rate(lambda c: c.fp / c.negatives, False),
    "false_negative_rate": Rate(lambda c: c.fn / c.positives, False),
    "precision": Rate(lambda c: c.tp / (c.tp + c.fp), True),
    "negative_predictive_value": Rate(lambda c: c.tn / (c.tn + c.fn), True),
    "lift": _lift,
    "enrichment": _lift,
    "accuracy": Rate(lambda c: (c.tp + c.tn) / c.rows, True),
    "balanced_accuracy": Rate(lambda c: (c.tp / c.positives + c.tn / c.negatives) / 2, True),
    "youden": Rate(lambda c: c.tp / c.positives - c.fp / c.negatives, True),
    "f1": Rate(lambda c: 2 * c.tp / (c.tp + c.fp + c.positives), True),
    "cost": Rate(_cost, False),
    "fraction": Rate(lambda c: (c.tp + c.fp) / c.rows, None),
    "cdf": Rate(lambda c: (c.tn + c.fn) / c.rows, None),
}
