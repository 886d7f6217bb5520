"""scikit-learn estimators as learners."""

import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier

from wvstats import smoothers
from wvstats.curves import notes, traits
from wvstats.curves.columns import Levels, refuse_identifiers, standard_columns
from wvstats.curves.learner import Fit, Learner, Seeder
from wvstats.curves.metrics import Output
from wvstats.curves.ordering import Units, fold_masks
from wvstats.curves.outcome import Kind
from wvstats.curves.samples import Pool, Sample
from wvstats.scoring import best_accuracy_threshold

# A threshold is one number, so a few folds and a few thousand scores are enough to pick it.
THRESHOLD_FOLDS = 3
THRESHOLD_ROWS = 2000


class EstimatorLearner(Learner):
    def __init__(self, estimator: Any, frame: pd.DataFrame, predictors: Sequence[Hashable]) -> None:
        if not predictors:
            raise ValueError("an estimator needs a predictor column; the data has only the outcome")
        self.estimator = clone(estimator)
        self.columns = traits.columns_read(estimator, predictors)
        self.complete_columns = [] if traits.takes_missing_cells(estimator) else self.columns
        self.output = traits.output(estimator)
        self.encodes_itself = traits.encodes_columns_itself(estimator)
        self.takes_categories = traits.takes_categories(estimator)
        if not self.encodes_itself:
            refuse_identifiers(frame, predictors)

    def fit(
        self, trains: Sequence[Sample], seeders: Sequence[Seeder], *, for_threshold: bool = False
    ) -> list[Fit | Exception]:
        fits: list[Fit | Exception] = []
        for train, seeder in zip(trains, seeders, strict=True):
            try:
                fits.append(EstimatorFit(self, train, seeder(), for_threshold))
            except Exception as error:
                fits.append(error)
        return fits

    def prepare(self, pool: Pool) -> np.ndarray:
        self.standard(Sample(pool))
        return np.ones(len(pool), dtype=bool)

    def standard(self, sample: Sample) -> pd.DataFrame:
        pool = sample.pool
        columns = list(self.columns)
        whole = pool.derived(("standard", *columns), lambda: standard_columns(pool.frame[columns]))
        return whole.iloc[sample.rows]


class EstimatorFit(Fit):
    def __init__(
        self,
        learner: EstimatorLearner,
        train: Sample,
        rng: np.random.Generator,
        for_threshold: bool,
    ) -> None:
        super().__init__(train)
        self._learner, self._rng = learner, rng
        self._standard_train = learner.standard(train)
        self._levels = Levels(self._standard_train)
        self._X = self._inputs(train, self._standard_train)

        self._model = model = clone(learner.estimator)
        unseeded = traits.unseeded_parameters(model)
        model.set_params(**{name: int(rng.integers(2**31)) for name in unseeded})
        # Out-of-bag rows of a grouped sample have relatives in the bag.
        self._out_of_bag = for_threshold and traits.is_bagged(model) and train.groups is None
        if self._out_of_bag:
            model.set_params(oob_score=True)

        # Many classifiers refuse one class. All that any could do is predict it.
        self._is_constant = is_classifier(model) and len(np.unique(train.y)) == 1
        if not self._is_constant:
            with self._noting_warnings():
                model.fit(self._X, train.y.astype(int) if is_classifier(model) else train.y)

    def predict(self, sample: Sample) -> np.ndarray:
        if self._is_constant:
            return self._by_class(np.ones((len(sample), 1)), self.train.y[:1], sample)
        with self._noting_warnings():
            return self._with_inputs(sample, lambda X: self._predict(X, sample))

    def effective_parameters(self, sample: Sample) -> float:
        if self._is_constant:
            return 1.0
        return self._with_inputs(
            sample, lambda X: smoothers.effective_parameters(self._model, self._X, X)
        )

    def threshold(self) -> float:
        """Picked on scores of rows that the model had not seen, since it may memorise the rest."""
        if self._is_constant:
            return super().threshold()
        if self._learner.output is not Output.LABELS:
            scores = self._out_of_bag_scores() if self._out_of_bag else self._out_of_fold_scores()
            scored = ~np.isnan(scores)
            if len(np.unique(self.train.y[scored])) == 2:
                return best_accuracy_threshold(scores[scored], self.train.y[scored])
            self.notes.append(notes.DEFAULT_THRESHOLD)
        return 0.0 if self._learner.output is Output.SCORES else 0.5

    def _out_of_bag_scores(self) -> np.ndarray:
        votes = self._model.oob_decision_function_
        return np.where(votes.sum(axis=1) > 0.5, votes[:, 1], np.nan)  # No votes: always in bag.

    def _out_of_fold_scores(self) -> np.ndarray:
        train, scores = self.train, np.full(len(self.train), np.nan)
        for held_out in fold_masks(train, Units.of(train), THRESHOLD_FOLDS, self._rng):
            # A fold can be too small for the model where the whole training set is not.
            with suppress(ValueError):
                fit = EstimatorFit(self._learner, train.subset(~held_out), self._rng, False)
                scores[held_out] = fit.predict(train.subset(held_out))
            if np.count_nonzero(~np.isnan(scores)) >= THRESHOLD_ROWS:
                break
        return scores

    def _predict(self, X: pd.DataFrame, sample: Sample) -> np.ndarray:
        model, output = self._model, self._learner.output
        if not is_classifier(model):
            return np.asarray(model.predict(X), dtype=float).reshape(len(sample))
        if output is Output.PROBABILITIES:
            return self._by_class(model.predict_proba(X), model.classes_, sample)
        if output is Output.LABELS:
            return self._by_class(
                model.predict(X)[:, None] == model.classes_, model.classes_, sample
            )
        scores = model.decision_function(X)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return self._by_class(scores, model.classes_, sample, absent=np.finfo(float).min)

    def _by_class(
        self, values: np.ndarray, classes: np.ndarray, sample: Sample, absent: float = 0.0
    ) -> np.ndarray:
        """Spread columns for the classes that training had over all the classes."""
        outcome = sample.pool.outcome
        full = np.full((len(values), max(2, len(outcome.classes), int(classes.max()) + 1)), absent)
        full[:, classes.astype(int)] = values
        return full[:, 1] if outcome.kind is Kind.BINARY else full

    def _inputs(self, sample: Sample, standard: pd.DataFrame) -> pd.DataFrame:
        if self._learner.encodes_itself:
            return sample.frame[list(self._learner.columns)]
        restricted = self._levels.restrict(standard)
        return restricted if self._learner.takes_categories else self._levels.one_hot(restricted)

    def _with_inputs(self, sample: Sample, call: Callable[[pd.DataFrame], Any]) -> Any:
        if sample is self.train:
            return call(self._X)
        standard = self._learner.standard(sample)
        if unseen := self._levels.unseen(standard):
            self.notes.append(notes.UNSEEN_LEVEL)
        X = self._inputs(sample, standard)
        try:
            return call(X)
        except ValueError:
            if not (unseen and self._learner.encodes_itself):
                raise
        # The pipeline's own encoder refused the new levels, so they get the usual treatment.
        X = X.copy()
        for name, rows in unseen.items():
            is_common = self._standard_train[name] == self._levels.most_common(name)
            X[name] = X[name].astype(object).mask(rows, self._X[name][is_common].iloc[0])
        return call(X)

    @contextmanager
    def _noting_warnings(self) -> Iterator[None]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
            yield
        self.notes += [f"{notes.WARNED}: {warning.category.__name__}" for warning in caught]
