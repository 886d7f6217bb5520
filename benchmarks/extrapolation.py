"""The accuracy of `extrapolate` on real curves, and of `rows_needed` where the truth is known."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import nnls

import wvstats as wv
from benchmarks.measure import Inputs, Row, duration, seconds

# The median errors to beat at a horizon of four: those recorded for the weighted power law.
TARGETS = {"accuracy": 0.0053, "logloss": 0.040}


def weighted_power_law(m: np.ndarray, loss: np.ndarray, size: float) -> float:
    """a + b m^-c with a, b >= 0, by least squares on residuals weighted by size."""
    x = m / m[-1]
    fits = [
        (*nnls(np.column_stack([x, x ** (1 - c)]), x * loss), c) for c in np.geomspace(0.01, 3, 300)
    ]
    (a, b), _, c = min(fits, key=lambda fit: fit[1])
    return a + b * (size / m[-1]) ** -c


def lcdb_results(table: pd.DataFrame, horizon: int) -> pd.DataFrame:
    """For each curve, the errors in predicting its last size from sizes up to 1/horizon of it."""
    # The method's constants were set on the data sets in even positions.
    held_out = set(np.unique(table["openmlid"])[1::2])
    results = []
    for (metric, data_set, _), rows in table.groupby(["metric", "openmlid", "learner"]):
        size, truth = rows.loc[rows["size_train"].idxmax(), ["size_train", "test_mean"]]
        seen = rows[rows["size_train"] <= size / horizon].sort_values("size_train")
        m, values = seen["size_train"].to_numpy(), seen["test_mean"].to_numpy()
        ours = wv.extrapolate(pd.DataFrame({"m": m, f"test_{metric}": values}), size).iloc[0]
        loss, true_loss = (1 - values, 1 - truth) if metric == "accuracy" else (values, truth)
        results.append(
            {
                "metric": metric,
                "held_out": data_set in held_out,
                "ours": abs(ours["estimate"] - truth),
                "peer": abs(weighted_power_law(m, loss, size) - true_loss),
                "covered": ours["lower"] <= truth <= ours["upper"],
            }
        )
    return pd.DataFrame(results)


def lcdb_rows(table: pd.DataFrame) -> Iterator[Row]:
    for horizon in (4, 2, 16):
        for metric, curves in lcdb_results(table, horizon).groupby("metric"):
            case = f"`extrapolate`, LCDB {metric}, last size from sizes up to 1/{horizon} of it"
            error, covered = curves["ours"].median(), curves["covered"].mean()
            peer = f"size-weighted power law: {curves['peer'].median():.4f}"
            if horizon == 4:
                limit = min(TARGETS[metric], curves["peer"].median())
                met = bool(error < limit and 0.8 <= covered <= 0.97)
                goal = (f"error below {limit:.4f}; 80% to 97% covered", met)
            else:
                goal = ("", None)
            yield Row(
                f"{case}: median error over {len(curves)} curves",
                f"{error:.4f}",
                peer,
                f"{covered:.0%} covered",
                *goal,
            )
            if horizon == 4:
                unseen = curves[curves["held_out"]]
                yield Row(
                    f"The same on the {len(unseen)} curves whose data sets set no constant",
                    f"{unseen['ours'].median():.4f}",
                    f"size-weighted power law: {unseen['peer'].median():.4f}",
                    f"{unseen['covered'].mean():.0%} covered",
                )


def simulated_curve(rng: np.random.Generator, exponent: float, repeats: int) -> pd.DataFrame:
    """0.5 + 0.1 (m / 1600)^-exponent, with noise of 3% of the excess plus 0.002 in each fit."""
    m = np.repeat(25 * 2 ** np.arange(7), repeats)
    excess = 0.1 * (m / 1600) ** -exponent
    return pd.DataFrame({"m": m, "test_deviance": rng.normal(0.5 + excess, 0.002 + 0.03 * excess)})


def simulation_row(multiple: int, goal: str) -> Row:
    rng, answers = np.random.default_rng(multiple), []
    for exponent in rng.uniform(0.3, 1, 100):
        value = 0.1 * multiple**-exponent + (0.5 if goal == "target" else 0)
        answers.append(wv.rows_needed(simulated_curve(rng, exponent, 20), **{goal: value}))
    table, truth = pd.concat(answers), 1600 * multiple
    factor = np.exp(np.abs(np.log(table["estimate"] / truth)).median())
    covered = ((table["lower"] <= truth) & (truth <= table["upper"])).mean()
    return Row(
        f"`rows_needed({goal}=...)`, 100 simulated power laws, truth at {multiple}x the last size",
        f"median error a factor of {factor:.2f}",
        result=f"{table['estimate'].notna().mean():.0%} answered, {covered:.0%} covered",
    )


def run(inputs: Inputs) -> Iterator[Row]:
    if inputs.lcdb:
        yield from lcdb_rows(pd.read_csv(inputs.lcdb))
    for goal, multiple in [("target", 2), ("target", 8), ("within", 4)]:
        yield simulation_row(multiple, goal)
    for repeats in (1, 100_000):
        curve = simulated_curve(np.random.default_rng(0), 0.5, repeats)
        calls = {
            "extrapolate": partial(wv.extrapolate, curve, [3200, 6400]),
            "rows_needed": partial(wv.rows_needed, curve, target=0.55),
        }
        for name, call in calls.items():
            yield Row(
                f"`{name}`, a curve of {len(curve):,} fits; best of 3", duration(seconds(call))
            )
