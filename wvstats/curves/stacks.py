"""Fits a stack of same-sized problems to R's estimates, by the shortest safe route."""

from functools import partial

import numpy as np

from wvstats.models.families import Family
from wvstats.models.fisher import Fits, fisher_scoring

# A tall logistic problem starts from a fit to every sixteenth row, which halves its iterations.
PILOT_STEP = 16
PILOT_ROWS_PER_COLUMN = 20
PILOT_FROM_ROWS = 5000
MOST_ITERATIONS_AFTER_PILOT = 5
COMPILED_FROM_ROWS = 50_000


def fit_stack(X: np.ndarray, y: np.ndarray, family: Family, offset: np.ndarray | None) -> Fits:
    _, rows, columns = X.shape
    fit = partial(fisher_scoring, X, y, family, offset=offset, compiled=rows >= COMPILED_FROM_ROWS)
    if family.name == "gaussian" and family.link_name == "identity":
        fits = fit(maxit=1)  # One step is least squares.
        fits.converged[:] = True
        return fits
    is_tall = rows >= max(PILOT_FROM_ROWS, PILOT_STEP * PILOT_ROWS_PER_COLUMN * columns)
    if is_tall and family.link_name == "logit":
        # If a part of the rows has a unique finite estimate, so has the whole, and the start
        # does not matter. Otherwise only R's own start gives R's answer.
        some = np.s_[:, ::PILOT_STEP]
        part = np.ascontiguousarray(X[some].mT).mT
        pilot = fisher_scoring(
            part, y[some], family, offset=None if offset is None else offset[some]
        )
        if _is_regular(pilot, family):
            fits = fit(start=pilot.coefficients, maxit=MOST_ITERATIONS_AFTER_PILOT)
            if _is_regular(fits, family):
                return fits
    return fit()


def _is_regular(fits: Fits, family: Family) -> bool:
    estimated = fits.converged.all() and np.isfinite(fits.coefficients).all()
    return bool(estimated) and not separated(fits, family).any()


def separated(fits: Fits, family: Family) -> np.ndarray:
    """Which fits have probabilities that are on their way to 0 or 1."""
    if not family.is_binomial:
        return np.zeros(len(fits.deviance), dtype=bool)
    # The stopping rule lets such a fit end only once they are a tiny part of the deviance.
    nearest = np.minimum(fits.fitted, 1 - fits.fitted)
    problem, row = np.nonzero(nearest < np.minimum(1e-6 * (fits.deviance[:, None] + 1), 1e-3))
    mu, eta = fits.fitted[problem, row], fits.linear_predictor[problem, row]
    weights = family.link.slope(eta) ** 2 / family.variance(mu)
    still_falling = fits.working_weights[problem, row] > 2 * weights
    flagged = nearest.max(axis=1) < 1e-6
    flagged[problem[still_falling]] = True
    return flagged
