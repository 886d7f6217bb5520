"""What the fit-and-score step needs from a model, whether a formula or an estimator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from wvstats.curves.metrics import Output
from wvstats.curves.samples import Pool, Sample
from wvstats.scoring import best_accuracy_threshold

Seeder = Callable[[], np.random.Generator]


class Fit(ABC):
    """A model fitted to ``train``. ``notes`` grows as things happen to it."""

    def __init__(self, train: Sample) -> None:
        self.train = train
        self.notes: list[str] = []

    @abstractmethod
    def predict(self, sample: Sample) -> np.ndarray:
        """A number per row or, for several classes, a column per class."""

    @abstractmethod
    def effective_parameters(self, sample: Sample) -> float: ...

    def threshold(self) -> float:
        """The most accurate threshold that the training rows can support."""
        return best_accuracy_threshold(self.predict(self.train), self.train.y)


class Learner(ABC):
    """A model before fitting."""

    output = Output.PROBABILITIES
    #: The columns that it reads, and those of them in which it cannot take a missing cell.
    columns: Sequence[Hashable]
    complete_columns: Sequence[Hashable]

    @abstractmethod
    def fit(
        self, trains: Sequence[Sample], seeders: Sequence[Seeder], *, for_threshold: bool = False
    ) -> list[Fit | Exception]:
        """A fit for each training sample, or the reason that there is none."""

    @abstractmethod
    def prepare(self, pool: Pool) -> np.ndarray:
        """Encode the pool ahead of its fits, and return a mask of the rows that it can use."""

    def test_together(
        self, thresholds: dict[Fit, float], test: Sample
    ) -> dict[Fit, dict[str, float]]:
        """Test deviance and accuracy, for those fits that it scores faster together than apart."""
        return {}
