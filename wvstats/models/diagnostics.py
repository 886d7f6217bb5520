"""Residuals, dispersion and influence."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wvstats.arguments import one_of
from wvstats.models.links import EPSILON

if TYPE_CHECKING:
    from wvstats.models.fit import GlmFit

_BLOCK_ROWS = 8192


@np.errstate(all="ignore")
def residuals(fit: GlmFit, kind: str) -> np.ndarray:
    one_of(kind, ("deviance", "pearson", "working", "response"), "type")
    mu, family = fit._solution.fitted, fit.family
    raw = fit.y - mu
    if kind == "response":
        return raw
    if kind == "working":
        return raw / family.link.slope(fit._solution.linear_predictor)
    if kind == "pearson":
        return raw * np.sqrt(fit.prior_weights / family.variance(mu))
    if fit.df_residual == 0:
        return np.zeros(len(raw))
    return np.copysign(np.sqrt((fit.prior_weights * family.unit_deviance(fit.y, mu)).clip(0)), raw)


def dispersion(fit: GlmFit) -> float:
    """Pearson's estimate, with the weights that entered the last iteration."""
    if fit.df_residual == 0:
        return np.nan
    working = np.where(fit.working_weights > 0, residuals(fit, "working"), 0)
    return float(fit.working_weights @ working**2) / fit.df_residual


def unscaled_variances(fit: GlmFit, matrix: np.ndarray) -> np.ndarray:
    """The variance of each row's linear predictor, at dispersion 1."""
    variances = np.empty(len(matrix))
    for first in range(0, len(matrix), _BLOCK_ROWS):
        whitened = matrix[first : first + _BLOCK_ROWS] @ fit.covariance_root
        variances[first : first + _BLOCK_ROWS] = np.einsum("ij,ij->i", whitened, whitened)
    return variances


def hat_values(fit: GlmFit) -> np.ndarray:
    hat = fit.working_weights * unscaled_variances(fit, fit.model_matrix)
    return np.where(hat > 1 - 1000 * EPSILON, 1.0, hat)  # a leverage of 1, less rounding


@np.errstate(all="ignore")
def cooks_distance(fit: GlmFit) -> np.ndarray:
    hat = hat_values(fit)
    distance = (residuals(fit, "pearson") / (1 - hat)) ** 2 * hat / (fit.dispersion * fit.rank)
    return np.where(np.isinf(distance), np.nan, distance)
