"""Weighted least squares on a stack of problems, with R's rule for dependent columns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_BLOCK_CELLS = 2**16  # a block of weighted rows stays in the processor's cache
_TALL = 2000  # rows from which cross-products are worth trying
_SAFE_CONDITION = 1e7  # of the scaled cross-products, which then keep about nine digits


class Solution(NamedTuple):
    """An aliased column has coefficient 0, and a row and column of the identity as its factor."""

    coefficients: np.ndarray
    aliased: np.ndarray
    triangular: np.ndarray


def weighted_least_squares(
    columns: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
    guess: np.ndarray,
    tolerance: float,
) -> Solution:
    """Regress ``guess @ columns + residual`` on ``columns``, of shape (batch, p, n).

    Starting from a guess keeps rounding errors in proportion to the step, not to the response.
    A problem whose numbers are not finite gets NaN coefficients.
    """
    p = columns.shape[1]
    roots = np.sqrt(weights)
    if columns.shape[2] < max(_TALL, 4 * p):
        factor = _by_reflections(columns, roots, residual)
    else:
        problems = zip(columns[:, None], roots[:, None], residual[:, None], strict=True)
        factor = np.concatenate([_by_cross_products(*problem) for problem in problems])
    triangular = factor[:, :, :p]
    factor[:, :, p] += (triangular @ guess[:, :, None])[:, :, 0]

    broken = ~np.isfinite(factor).all(axis=(1, 2))
    factor[broken] = np.eye(p, p + 1)
    norms = np.hypot.reduce(triangular, axis=1, initial=0)
    aliased = np.abs(triangular.diagonal(axis1=1, axis2=2)) <= tolerance * norms
    if (deficient := aliased.any(axis=1)).any():
        rows = np.count_nonzero(weights[deficient], axis=1)
        factor[deficient], aliased[deficient] = _without_dependent_columns(
            factor[deficient], norms[deficient], rows, tolerance
        )
    coefficients = np.linalg.solve(triangular, factor[:, :, p:])[:, :, 0]
    coefficients[broken] = np.nan
    return Solution(coefficients, aliased, triangular)


def _weighted_blocks(
    columns: np.ndarray, roots: np.ndarray, residual: np.ndarray
) -> Iterator[np.ndarray]:
    """The weighted columns and residual, some rows at a time, in one reused buffer."""
    batch, p, n = columns.shape
    size = max(_BLOCK_CELLS // (p + 1), 4 * p, _TALL)
    buffer = np.empty((batch, p + 1, min(size, n)))
    for first in range(0, n, size):
        rows = slice(first, first + size)
        block = buffer[:, :, : n - first]
        np.multiply(columns[:, :, rows], roots[:, None, rows], out=block[:, :p])
        np.multiply(residual[:, rows], roots[:, rows], out=block[:, p])
        yield block


def _by_reflections(columns: np.ndarray, roots: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """The first p rows of the R in a QR decomposition of the weighted columns and residual."""
    batch, p, _ = columns.shape
    upper = None
    for block in _weighted_blocks(columns, roots, residual):
        stacked = block if upper is None else np.concatenate([upper.mT, block], axis=2)
        upper = np.linalg.qr(stacked.mT, mode="r")[:, :p]
    assert upper is not None
    factor = np.zeros((batch, p, p + 1))
    factor[:, : upper.shape[1]] = upper
    return factor


def _by_cross_products(columns: np.ndarray, roots: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """The same for one tall problem: several times faster, if it proves well conditioned."""
    p = columns.shape[1]
    products = np.zeros((p + 1, p + 1))
    for (block,) in _weighted_blocks(columns, roots, residual):
        products += block @ block.T
    factor = np.zeros((1, p, p + 1))
    # Empty columns, as of a level that no row has, need not spoil the rest.
    used = np.flatnonzero(products.diagonal()[:p])
    norms = np.sqrt(products[used, used])
    scaled = products[np.ix_(used, used)] / np.outer(norms, norms)
    if len(used) and np.isfinite(products).all():
        spectrum = np.linalg.eigvalsh(scaled)
        if spectrum[0] * _SAFE_CONDITION > spectrum[-1]:
            lower = np.linalg.cholesky(scaled)
            factor[0][np.ix_(used, used)] = lower.T * norms
            factor[0, used, p] = np.linalg.solve(lower, products[used, p] / norms)
            return factor
    return _by_reflections(columns, roots, residual)


def _without_dependent_columns(
    factor: np.ndarray, norms: np.ndarray, rows: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Factor again by Gram-Schmidt, left to right, passing over columns that add nothing."""
    batch, p, _ = factor.shape
    remainder = factor.mT.copy()
    reduced = np.zeros_like(factor)
    aliased = np.zeros((batch, p), bool)
    rank = np.zeros(batch, int)
    for j in range(p):
        length = np.hypot.reduce(remainder[:, j], axis=1, initial=0)
        kept = (length > tolerance * norms[:, j]) & (rank < rows)
        direction = remainder[:, j] / np.where(kept, length, np.inf)[:, None]
        projections = remainder[:, j:] @ direction[:, :, None]
        remainder[:, j:] -= projections * direction[:, None]
        reduced[:, j, j:] = projections[:, :, 0]
        aliased[:, j] = ~kept
        rank += kept
    problem, column = aliased.nonzero()
    reduced[problem, :, column] = 0
    reduced[problem, column, column] = 1
    return reduced, aliased
