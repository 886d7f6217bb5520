"""Where a curve's training and test rows come from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from wvstats.curves.plan import Batch, Cell
from wvstats.curves.samples import Draw


class Source(ABC):
    #: Rows dropped for missing cells from the table, or from a generator's test rows.
    rows_left_out: int
    #: The share of one table that each repeat holds out; 0 where repeats are independent.
    test_share = 0.0
    #: Whether drawing runs enough Python code to need processes of its own.
    is_slow = False
    #: Whether ``batches`` calls the user's code, which must then happen in the user's thread.
    draws_in_caller = False

    def default_sizes(self) -> list[int]:
        raise ValueError("sizes is needed when mk_data is a function; only a table has a default")

    @abstractmethod
    def batches(self, cells: list[Cell], most_fits: int) -> Iterator[Batch]:
        """The work, in the order in which to do it. Runs in the calling process."""

    @abstractmethod
    def draws(self, batch: Batch) -> list[Draw]:
        """A draw for each cell of the batch. Runs in a worker."""
