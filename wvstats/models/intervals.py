"""Confidence intervals from the profile likelihood, traced on R's grid."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats
from scipy.interpolate import make_interp_spline

from wvstats.arguments import confidence_level, one_of

if TYPE_CHECKING:
    from wvstats.models.fit import GlmFit

_STEPS_IF_QUADRATIC = 5
_MOST_STEPS = 9


def confint(
    fit: GlmFit, parm: str | Sequence[str] | None, level: float, method: str
) -> pd.DataFrame:
    one_of(method, ("profile", "wald"), "method")
    level = confidence_level(level)
    names = fit.design.column_names
    asked = names if parm is None else [parm] if np.isscalar(parm) else parm
    tails = np.array([1 - level, 1 + level]) / 2
    cutoffs = stats.norm.ppf(tails)
    errors = fit.tidy()["std_error"].to_numpy()
    columns = (
        range(len(names))
        if parm is None
        else [names.index(one_of(n, names, "parm")) for n in asked]
    )
    limits = np.full((len(columns), 2), np.nan)
    for row, column in enumerate(columns):
        distances = cutoffs
        if method == "profile" and errors[column] > 0:
            distances = _crossings(*_profile(fit, column, errors[column], level), cutoffs)
        limits[row] = fit._solution.coefficients[column] + errors[column] * distances
    return pd.DataFrame(limits, list(asked), [f"{round(100 * tail, 3):g} %" for tail in tails])


def _profile(fit: GlmFit, column: int, error: float, level: float) -> tuple[np.ndarray, np.ndarray]:
    """Distances from the estimate, in standard errors, and the signed root deviance at each."""
    tail, df = (1 - level) / 8, len(fit.y) - fit.model_matrix.shape[1]
    estimated = fit.family.estimates_dispersion
    reach = stats.t.isf(tail, max(df, 1)) if estimated else stats.norm.isf(tail)
    others = ~np.isnan(fit._solution.coefficients)
    others[column] = False
    rest = fit.model_matrix.T[others].T
    points = [(0.0, 0.0)]
    for sign in (-1, 1):
        eta = fit._solution.linear_predictor
        for step in range(1, _MOST_STEPS + 1):
            distance = sign * step * reach / _STEPS_IF_QUADRATIC
            held_at = fit._solution.coefficients[column] + distance * error
            problem = fit._problem.shifted(held_at * fit.model_matrix[:, column])
            refit = problem.solve(rest, start_eta=eta)
            eta, loss = refit.linear_predictor, (refit.deviance - fit.deviance) / fit.dispersion
            if loss <= -1e-3:
                raise ValueError(
                    "profiling has found a better solution, so the original fit had not converged"
                )
            points.append((distance, sign * np.sqrt(max(loss, 0))))
            if loss >= reach**2:
                break
    distances, roots = np.array(sorted(points)).T
    return distances, roots


def _crossings(x: np.ndarray, y: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    """Where the profile meets the cutoffs, read off R's spline at R's resolution."""
    # At each end the third derivative is that of the cubic through the last four points.
    ends = [np.diff(y[part], 3).sum() / (x[1] - x[0]) ** 3 for part in (slice(4), slice(-4, None))]
    spline = make_interp_spline(x, y, bc_type=([(3, ends[0])], [(3, ends[1])]))
    grid = np.linspace(x[0], x[-1], 3 * len(x))
    roots = spline(grid)
    order = np.argsort(roots)
    return np.interp(cutoffs, roots[order], grid[order], left=np.nan, right=np.nan)
