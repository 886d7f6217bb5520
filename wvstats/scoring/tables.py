"""What happens at every threshold."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from wvstats.arguments import one_of
from wvstats.scoring.confusion import RATES, Confusion, Costs
from wvstats.scoring.distributions import kernel_density
from wvstats.scoring.rows import Rows, read_rows
from wvstats.scoring.tally import Tally, tally

USUAL_METRICS = ("sensitivity", "specificity", "precision", "recall", "accuracy", "f1", "cost")


def threshold_table(
    prediction: Any,
    truth: Any,
    *,
    metrics: str | Iterable[str] = USUAL_METRICS,
    false_positive_cost: float = 1,
    false_negative_cost: float = 1,
    weights: Any = None,
    positive: Hashable = None,
) -> pd.DataFrame:
    """The counts and rates of the rule ``prediction >= threshold``, at each distinct score.

    Parameters
    ----------
    prediction : array-like
        Scores on any scale; higher means more likely positive.
    truth, weights, positive
        As in `deviance`.
    metrics : str or list of str
        Any of sensitivity (recall, true_positive_rate), specificity (true_negative_rate),
        false_positive_rate, false_negative_rate, precision, negative_predictive_value, lift
        (enrichment), accuracy, balanced_accuracy, youden, f1, cost, fraction, cdf and pdf.
    false_positive_cost, false_negative_cost : float
        The prices behind ``cost``, which is the mean cost per row.

    Returns
    -------
    DataFrame
        ``threshold`` from the highest down, ``true_positives``, ``false_positives``,
        ``false_negatives``, ``true_negatives`` and the metrics. A rate of no rows is NaN.

    Examples
    --------
    >>> table = threshold_table([0.1, 0.4, 0.4, 0.8], [0, 0, 1, 1])
    >>> table[["threshold", "true_positives", "false_positives", "accuracy"]]
       threshold  true_positives  false_positives  accuracy
    0        0.8               1                0      0.75
    1        0.4               2                1      0.75
    2        0.1               2                2      0.50
    """
    names, costs = metric_names(metrics), Costs(false_positive_cost, false_negative_cost)
    rows = read_rows(prediction, truth, weights=weights, positive=positive)
    columns = cut_columns(rows, tally(*rows), names, costs)
    return pd.DataFrame({name: values[1:] for name, values in columns.items()}, copy=False)


def gain_table(
    prediction: Any, truth: Any, *, weights: Any = None, positive: Hashable = None
) -> pd.DataFrame:
    """How many of the positives are found by taking rows in order of score.

    Parameters
    ----------
    prediction, truth, weights, positive
        As in `threshold_table`.

    Returns
    -------
    DataFrame
        A row per distinct score, from the highest down: ``threshold``, the ``fraction`` of rows
        taken, the ``gain`` (the fraction of positives among them) and ``lift``, their ratio.

    Examples
    --------
    >>> gain_table([0.1, 0.4, 0.4, 0.8], [0, 0, 1, 1]).round(2)
       threshold  fraction  gain  lift
    0        0.8      0.25   0.5  2.00
    1        0.4      0.75   1.0  1.33
    2        0.1      1.00   1.0  1.00
    """
    rows = read_rows(prediction, truth, weights=weights, positive=positive).with_both_classes()
    columns = cut_columns(rows, tally(*rows), ["fraction", "recall", "lift"], Costs())
    sources = {"threshold": "threshold", "fraction": "fraction", "gain": "recall", "lift": "lift"}
    return pd.DataFrame({name: columns[source][1:] for name, source in sources.items()}, copy=False)


def metric_names(metrics: str | Iterable[str], argument: str = "metrics") -> list[str]:
    """The distinct names in ``metrics``, checked."""
    if not isinstance(metrics, Iterable):
        raise TypeError(f"{argument} must be a name or a list of names; got {metrics!r}")
    names = [metrics] if isinstance(metrics, str) else metrics
    return list(dict.fromkeys(one_of(name, [*RATES, "pdf"], argument) for name in names))


def cut_columns(rows: Rows, counts: Tally, metrics: list[str], costs: Costs) -> dict[str, Any]:
    """The threshold table's columns, led by the cut at infinity that calls nobody positive."""
    confusion = Confusion.at_every_cut(counts, costs)
    columns = {
        "threshold": counts.scores,
        "true_positives": confusion.tp,
        "false_positives": confusion.fp,
        "false_negatives": confusion.fn,
        "true_negatives": confusion.tn,
    }
    for name in metrics:
        if name == "pdf":
            grid, density = kernel_density(rows.scores, weights=rows.weights)
            columns[name] = np.interp(counts.scores, grid, density, right=np.nan)
        else:
            columns[name] = confusion.rate(name)
    return columns
