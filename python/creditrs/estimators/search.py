"""Tuning by a genetic algorithm, as one of scikit-learn's search classes."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from copy import copy
from numbers import Integral
from typing import Any, Self

import joblib
import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import (
    BaseCrossValidator,
    GroupKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils import check_scalar

from creditrs.errors import InputError
from creditrs.estimators.genetic import Candidate, evolve
from creditrs.parameters import draw_seed
from creditrs.runtime import thread_count


class GeneticSearchCV(BaseSearchCV):
    """Search numeric parameters with a genetic algorithm, scoring each by cross-validation.

    It has the methods and fitted attributes of `GridSearchCV`, and ``cv_results_["generation"]``.
    All candidates are scored on the same folds, and none is scored twice.

    Parameters
    ----------
    estimator : estimator
    bounds : dict of str to tuple
        ``(low, high)`` for each parameter. A positive range is searched on a log scale, unless it
        is ``(low, high, "linear")``. Two integers give whole numbers.
    population_size : int, default=12
    n_generations : int, default=10
        The most generations that are bred after the first.
    patience : int or None, default=4
        Stop after this many generations without a better score.
    n_steps : int, default=200
        Each range is cut into this many steps, so that near copies count as one candidate.
    cv : int, splitter or iterable, default=5
        With a number, the folds keep groups whole whenever `fit` is given ``groups``.
    n_jobs : int, optional
        Fits at once. By default, one thread for each core that the process may use; a number
        starts processes, as in scikit-learn.
    random_state : int, RandomState or None
    scoring, refit, verbose, pre_dispatch, error_score, return_train_score
        As in `GridSearchCV`. With several metrics, `refit` names the one to optimise.
    """

    def __init__(
        self,
        estimator: Any,
        bounds: Mapping[str, Sequence[Any]],
        *,
        population_size: int = 12,
        n_generations: int = 10,
        patience: int | None = 4,
        n_steps: int = 200,
        scoring: Any = None,
        cv: Any = None,
        refit: Any = True,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        pre_dispatch: Any = "2*n_jobs",
        error_score: Any = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.bounds = bounds
        self.population_size = population_size
        self.n_generations = n_generations
        self.patience = patience
        self.n_steps = n_steps
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Run the search. ``groups`` goes to the folds, and other `params` to the estimator."""
        check_scalar(self.population_size, "population_size", Integral, min_val=3)
        check_scalar(self.n_generations, "n_generations", Integral, min_val=0)
        check_scalar(self.n_steps, "n_steps", Integral, min_val=1)
        if self.patience is not None:
            check_scalar(self.patience, "patience", Integral, min_val=1)
        search = self._with_folds()
        search.n_jobs = thread_count(None) if self.n_jobs is None else self.n_jobs
        with joblib.parallel_config(prefer="threads") if self.n_jobs is None else nullcontext():
            BaseSearchCV.fit(search, X, y, **params)
        self.__dict__.update(vars(search), cv=self.cv, n_jobs=self.n_jobs)
        return self

    def get_metadata_routing(self) -> Any:
        """Return the routing of metadata, in which the default folds ask for ``groups``."""
        return BaseSearchCV.get_metadata_routing(self._with_folds())

    def _with_folds(self) -> Self:
        search = copy(self)
        if self.cv is None or isinstance(self.cv, Integral):
            search.cv = _Folds(
                5 if self.cv is None else int(self.cv), is_classifier(self.estimator)
            )
        return search

    def _run_search(self, evaluate_candidates: Callable[..., dict[str, Any]]) -> None:
        folds = _SplitOnce(self.cv) if hasattr(self.cv, "split") else None
        generation = 0

        def score(candidates: list[Candidate]) -> Any:
            nonlocal generation
            labels = {"generation": [generation] * len(candidates)}
            generation += 1
            try:
                results = evaluate_candidates(candidates, folds, labels)
            except ValueError as error:
                # scikit-learn gives up when a whole batch fails, though earlier ones did not.
                if generation == 1 or "fits failed" not in str(error):
                    raise
                warnings.warn(str(error), FitFailedWarning, stacklevel=2)
                return [np.nan] * len(candidates)
            means = results.get("mean_test_score", results.get(f"mean_test_{self.refit}"))
            if means is None:
                raise InputError("With several metrics, set refit to the one to optimise.")
            return means[-len(candidates) :]

        evolve(
            score,
            self.bounds,
            population=self.population_size,
            generations=self.n_generations,
            patience=self.patience,
            steps=self.n_steps,
            seed=draw_seed(self.random_state),
        )


class _Folds(BaseCrossValidator):
    """scikit-learn's default folds, which here keep groups whole if there are any."""

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_splits: int, classifier: bool) -> None:
        self.n_splits = n_splits
        self.classifier = classifier

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Any:
        folds = check_cv(self.n_splits, y, classifier=self.classifier)
        if groups is not None:
            grouped = StratifiedGroupKFold if isinstance(folds, StratifiedKFold) else GroupKFold
            folds = grouped(self.n_splits)
        return folds.split(X, y, groups)


class _SplitOnce:
    """Repeats a splitter's first answer, since one that shuffles would move between generations."""

    def __init__(self, splitter: Any) -> None:
        self.splitter = splitter
        self.splits: list[Any] = []

    def split(self, *data: Any, **params: Any) -> list[Any]:
        self.splits = self.splits or list(self.splitter.split(*data, **params))
        return self.splits
