"""Scores of each row from a model that was not fitted on it."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from wvstats.arguments import whole_number
from wvstats.curves import notes
from wvstats.curves.ordering import fold_masks
from wvstats.curves.plan import Stream, generator
from wvstats.curves.problem import define_problem
from wvstats.curves.tables import Table, from_table, table_units


def out_of_fold_scores(
    frame: Any,
    model: Any = None,
    *,
    outcome: Any = "y",
    positive: Any = None,
    folds: int = 5,
    seed: int = 0,
) -> pd.Series | pd.DataFrame:
    """Each row's prediction from a fit to the other folds, for picking and judging a threshold.

    Parameters
    ----------
    frame : DataFrame or :func:`from_table`
        Folds are stratified by a class outcome and keep groups whole.
    model, outcome, positive, seed
        As in :func:`learning_curve`.
    folds : int
        The number of fits.

    Returns
    -------
    Series or DataFrame
        On the frame's index: the probability of the positive class, or the predicted number. A
        dict of models gives a column per model, and several classes a column per class. A row
        with missing cells that a model cannot use gets NaN.

    Examples
    --------
    >>> import numpy as np, pandas as pd, wvstats as wv
    >>> rng = np.random.default_rng(0)
    >>> frame = pd.DataFrame({"x": rng.normal(size=200)})
    >>> frame["y"] = frame["x"] + rng.logistic(size=200) > 0
    >>> scores = wv.out_of_fold_scores(frame, "y ~ x")
    >>> wv.auc(scores, frame["y"]) > 0.6
    True
    """
    table = frame if isinstance(frame, Table) else from_table(frame)
    problem = define_problem(table.frame, model, outcome, positive, table.groups)
    whole, units, kept = table_units(table, problem)
    folds, seed = whole_number(folds, "folds", minimum=2), whole_number(seed, "seed", minimum=0)
    if folds > len(units):
        raise ValueError(f"folds can be at most the {len(units)} rows or groups; got {folds}")
    masks = fold_masks(whole, units, folds, generator(seed, Stream.TRAIN))

    scores: dict[str, Any] = {}
    told = []
    for name, learner in problem.learners.items():
        classes = problem.outcome.classes
        values = np.full((len(kept), len(classes)) if classes else len(kept), np.nan)
        for fold, held_out in enumerate(masks):
            seeder = partial(generator, seed, Stream.MODEL, fold)
            [fit] = learner.fit([whole.subset(~held_out)], [seeder])
            if isinstance(fit, Exception):
                raise fit
            values[np.flatnonzero(kept)[held_out]] = fit.predict(whole.subset(held_out))
            told.append(notes.join(fit.notes))
        index = table.frame.index
        scores[name] = (
            pd.DataFrame(values, index, classes)
            if classes
            else pd.Series(values, index, name="score")
        )
    if summary := notes.sum_up(told, len(kept) - len(whole)):
        warnings.warn(summary, notes.CurveWarning, stacklevel=2)
    return pd.concat(scores, axis=1) if isinstance(model, Mapping) else scores[name]
