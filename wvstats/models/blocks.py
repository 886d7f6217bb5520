"""Work on a tall problem some rows at a time, on as many threads as BLAS would have used."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# In cells of the model matrix.
_TOO_SMALL_FOR_BLAS_THREADS = 8000
_WORTH_OWN_THREADS = 1_000_000
_BLAS_BORROWED = threading.Lock()

Mapper = Callable[..., Iterator]


def row_blocks(count: int, size: int) -> list[slice]:
    """At least one block. They depend on nothing else, so neither do sums over them."""
    return [slice(first, first + size) for first in range(0, max(count, 1), size)]


@contextmanager
def block_mapper(rows: int, columns: int) -> Iterator[Mapper]:
    """A ``map`` to run over blocks.

    BLAS is held to one thread meanwhile: on narrow blocks its threads mostly wait for each other,
    which on a busy machine makes a fit many times slower. That setting is the whole process's,
    so only one fit at a time changes it.
    """
    if rows * columns < _TOO_SMALL_FOR_BLAS_THREADS or not _BLAS_BORROWED.acquire(blocking=False):
        yield map
        return
    try:
        threads = max(
            (library.num_threads for library in blas_libraries().lib_controllers), default=1
        )
        if threads == 1:
            yield map
        else:
            with blas_libraries().limit(limits=1), ThreadPoolExecutor(threads) as pool:
                yield pool.map if rows * columns >= _WORTH_OWN_THREADS else map
    finally:
        _BLAS_BORROWED.release()


@cache
def blas_libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy's own BLAS must be loaded to be found.

    return ThreadpoolController().select(user_api="blas")
