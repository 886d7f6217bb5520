"""Weighted least squares on a stack of problems, with R's rule for dependent columns."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from wvstats.models.blocks import Mapper, row_blocks

_BLOCK_CELLS = 2**18  # a block of weighted rows stays in the processor's cache
_TALL = 2000  # rows from which cross-products are worth trying
_NARROW = 40  # columns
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
    mapper: Mapper,
    compiled: bool,
) -> Solution:
    """Regress ``guess @ columns + residual`` on ``columns``, of shape (batch, p, n).

    Starting from a guess keeps rounding errors in proportion to the step, not to the response.
    A problem whose numbers are not finite gets NaN coefficients.
    """
    batch, p, n = columns.shape
    weighted = _Weighted(columns, weights, residual, mapper)
    if n < max(_TALL, 4 * p):
        factor = _by_reflections(weighted)
    else:
        factor = np.concatenate(
            [_by_cross_products(weighted.problem(i), compiled) for i in range(batch)]
        )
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


class _Weighted(NamedTuple):
    columns: np.ndarray
    weights: np.ndarray
    residual: np.ndarray
    mapper: Mapper

    def problem(self, position: int) -> "_Weighted":
        one = slice(position, position + 1)
        return _Weighted(self.columns[one], self.weights[one], self.residual[one], self.mapper)

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> Iterator[np.ndarray]:
        """``function`` of each block of rows of the weighted columns and residual."""
        batch, p, n = self.columns.shape

        @np.errstate(all="ignore")
        def of_rows(rows: slice) -> np.ndarray:
            roots = np.sqrt(self.weights[:, rows])
            block = np.empty((batch, p + 1, roots.shape[1]))
            np.multiply(self.columns[:, :, rows], roots[:, None], out=block[:, :p])
            np.multiply(self.residual[:, rows], roots, out=block[:, p])
            return function(block)

        return self.mapper(of_rows, row_blocks(n, max(_BLOCK_CELLS // (p + 1), 8 * p)))


def _by_reflections(weighted: _Weighted) -> np.ndarray:
    """The first p rows of the R in a QR decomposition of the weighted columns and residual."""
    batch, p, _ = weighted.columns.shape
    upper = reduce(
        lambda above, below: _upper(np.concatenate([above, below], axis=1)),
        weighted.map(lambda block: _upper(block.mT)),
    )
    factor = np.zeros((batch, p, p + 1))
    factor[:, : upper.shape[1]] = upper[:, :p]
    return factor


def _upper(matrices: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(matrices, mode="r"))


def _by_cross_products(weighted: _Weighted, compiled: bool) -> np.ndarray:
    """The same for one tall problem: several times faster, if it proves well conditioned."""
    p = weighted.columns.shape[1]
    if compiled and p <= _NARROW:
        from wvstats.models.cross_products import narrow_cross_products

        arrays = (
            np.ascontiguousarray(array[0])
            for array in (weighted.columns, weighted.weights, weighted.residual)
        )
        products = narrow_cross_products(*arrays)
    else:
        products = reduce(np.add, weighted.map(lambda block: block[0] @ block[0].T))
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
    return _by_reflections(weighted)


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
        ahead = remainder[:, j:, : j + 1]  # column j has nothing below row j
        length = np.hypot.reduce(ahead[:, 0], axis=1, initial=0)
        kept = (length > tolerance * norms[:, j]) & (rank < rows)
        direction = ahead[:, 0] / np.where(kept, length, np.inf)[:, None]
        projections = ahead @ direction[:, :, None]
        ahead -= projections * direction[:, None]
        reduced[:, j, j:] = projections[:, :, 0]
        aliased[:, j] = ~kept
        rank += kept
    problem, column = aliased.nonzero()
    reduced[problem, :, column] = 0
    reduced[problem, column, column] = 1
    return reduced, aliased
