"""First calls in a new process, both commands, and the functions that no other area times."""

import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import wvstats as wv
from benchmarks.curves import make_table
from benchmarks.measure import Inputs, Row, duration, seconds, speedup

SET_UP = """
import numpy as np, pandas as pd, wvstats as wv
def rows(m, rng):
    return pd.DataFrame({"x": rng.random(m), "y": rng.random(m) < 0.5})
frame = rows(200, np.random.default_rng(0))
"""
FIRST_CALLS = {
    "Python, NumPy and pandas alone": "",
    "`deviance`": "wv.deviance(frame.x, frame.y)",
    "`glm`": "wv.glm('y ~ x', frame, family='binomial').summary()",
    "`learning_curve` on a table": "wv.learning_curve(frame)",
    "`learning_curve` on a function": "wv.learning_curve(rows, [50, 100])",
    "`roc_plot`, saved": "wv.roc_plot(frame, 'x', 'y').save('roc.png')",
    "`effective_parameters`": "from sklearn.tree import DecisionTreeRegressor as Tree; "
    "wv.effective_parameters(Tree().fit(frame[['x']], frame.y), frame[['x']])",
}


def process_seconds(command: list, repeats: int = 3, empty_cache: bool = False) -> str:
    with TemporaryDirectory() as folder:
        environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if empty_cache else {})
        start = partial(subprocess.run, command, cwd=folder, env=environment, capture_output=True)
        return duration(seconds(lambda: start().check_returncode(), repeats))


def first_calls() -> Iterator[Row]:
    yield Row(
        "`import wvstats`, whole process", process_seconds([sys.executable, "-c", "import wvstats"])
    )
    for name, call in FIRST_CALLS.items():
        yield Row(
            f"First call, whole process: {name}",
            process_seconds([sys.executable, "-c", SET_UP + call]),
        )
    command = Path(sys.executable).with_name("wvstats")
    for arguments in ("demo --quick", "demo", "descent"):
        taken = process_seconds([command, *arguments.split()], repeats=1, empty_cache=True)
        yield Row(f"`wvstats {arguments}`, first run, compiling included", taken)


def made_up_curve(fits: int) -> pd.DataFrame:
    cells = [["a", "b"], 10 * 2 ** np.arange(10), range(fits // 20)]
    curve = pd.MultiIndex.from_product(cells, names=["model", "m", "repeat"]).to_frame(index=False)
    gap = np.random.default_rng(0).exponential(5 / curve["m"])
    return curve.assign(train_mse=1 - gap, test_mse=1 + gap, test_effective_parameters=5)


def run(inputs: Inputs) -> Iterator[Row]:
    warnings.simplefilter("ignore", wv.CurveWarning)
    yield from first_calls()
    for rows in (1000, 1_000_000):
        table = make_table(rows, 20, classes=True)
        X, y = table.drop(columns="y"), table["y"]
        peer = partial(
            cross_val_predict, LogisticRegression(C=np.inf), X, y, method="predict_proba"
        )
        case = f"`out_of_fold_scores`, logistic, {rows:,} by 20"
        ours = seconds(partial(wv.out_of_fold_scores, table))
        yield speedup(case, ours, "scikit-learn `cross_val_predict`", seconds(peer))
        grouped = wv.from_table(table.assign(who=np.arange(rows) // 5), groups="who")
        taken = seconds(partial(wv.learning_curve, grouped), 1)
        yield Row(
            f"`learning_curve(from_table(groups=))`, all defaults, {rows:,} by 20", duration(taken)
        )
    for fits in (100, 1_000_000):
        curve = made_up_curve(fits)
        calls = {
            "`summarize_curve`": partial(wv.summarize_curve, curve),
            "`compare_models`": partial(wv.compare_models, curve, "a", "b"),
            "`learning_curve_plot`, drawn": lambda curve=curve: wv.learning_curve_plot(
                curve
            ).draw(),
            "`gap_plot`, drawn": lambda curve=curve: wv.gap_plot(curve).draw(),
        }
        for name, call in calls.items():
            yield Row(f"{name}, {fits:,} fits", duration(seconds(call)))
