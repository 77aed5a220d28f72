"""Tuning by a genetic algorithm, as one of scikit-learn's search classes."""

import time
import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from numbers import Integral
from typing import Any, Self

import joblib
import numpy as np
from scipy.stats import rankdata
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import (
    BaseCrossValidator,
    GridSearchCV,
    GroupKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)
from sklearn.utils import check_scalar
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing

from creditrs.errors import InputError
from creditrs.estimators.genetic import Candidate, evolve
from creditrs.parameters import draw_seed
from creditrs.runtime import thread_count


class GeneticSearchCV(GridSearchCV):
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
        self.estimator = estimator
        self.bounds = bounds
        self.population_size = population_size
        self.n_generations = n_generations
        self.patience = patience
        self.n_steps = n_steps
        self.scoring = scoring
        self.cv = cv
        self.refit = refit
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.pre_dispatch = pre_dispatch
        self.error_score = error_score
        self.return_train_score = return_train_score

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Run the search. ``groups`` goes to the folds, and other `params` to the estimator."""
        check_scalar(self.population_size, "population_size", Integral, min_val=3)
        check_scalar(self.n_generations, "n_generations", Integral, min_val=0)
        check_scalar(self.n_steps, "n_steps", Integral, min_val=1)
        if self.patience is not None:
            check_scalar(self.patience, "patience", Integral, min_val=1)
        with joblib.parallel_config(prefer="threads") if self.n_jobs is None else nullcontext():
            generations = self._evolve(X, y, params)
        self.cv_results_ = _merge_results([search.cv_results_ for search in generations])
        first = generations[0]
        self.scorer_, self.multimetric_ = first.scorer_, first.multimetric_
        self.n_splits_ = first.n_splits_
        if callable(self.refit):
            self.best_index_ = self.refit(self.cv_results_)
        else:
            metric = self._metric(first)
            self.best_index_ = self.cv_results_[f"rank_test_{metric}"].argmin()
            self.best_score_ = self.cv_results_[f"mean_test_{metric}"][self.best_index_]
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        if self.refit:
            self._refit_best(X, y, params)
        return self

    def get_metadata_routing(self) -> Any:
        """Return the routing of metadata, in which the default folds ask for ``groups``."""
        return self._grid_search([], self._folds()).get_metadata_routing()

    def _evolve(self, X: Any, y: Any, params: dict[str, Any]) -> list[GridSearchCV]:
        """Run the genetic algorithm, and return the grid search that scored each generation."""
        folds = _SplitOnce(check_cv(self._folds()))
        generations: list[GridSearchCV] = []

        def score(candidates: list[Candidate]) -> Any:
            try:
                search = self._grid_search(candidates, folds).fit(X, y, **params)
            except ValueError as error:
                # scikit-learn gives up when a whole batch fails, though earlier ones did not.
                if not generations or "fits failed" not in str(error):
                    raise
                warnings.warn(str(error), FitFailedWarning, stacklevel=2)
                return [np.nan] * len(candidates)
            generations.append(search)
            return search.cv_results_[f"mean_test_{self._metric(search)}"]

        evolve(
            score,
            self.bounds,
            population=self.population_size,
            generations=self.n_generations,
            patience=self.patience,
            steps=self.n_steps,
            seed=draw_seed(self.random_state),
        )
        return generations

    def _grid_search(self, candidates: list[Candidate], folds: Any) -> GridSearchCV:
        return GridSearchCV(
            self.estimator,
            [{name: [value] for name, value in candidate.items()} for candidate in candidates],
            scoring=self.scoring,
            n_jobs=thread_count(None) if self.n_jobs is None else self.n_jobs,
            refit=False,
            cv=folds,
            verbose=self.verbose,
            pre_dispatch=self.pre_dispatch,
            error_score=self.error_score,
            return_train_score=self.return_train_score,
        )

    def _folds(self) -> Any:
        if self.cv is None or isinstance(self.cv, Integral):
            return _Folds(5 if self.cv is None else int(self.cv), is_classifier(self.estimator))
        return self.cv

    def _metric(self, search: GridSearchCV) -> str:
        """Return the name, in ``cv_results_``, of the metric to optimise."""
        metric = self.refit if search.multimetric_ else "score"
        if f"mean_test_{metric}" not in search.cv_results_:
            raise InputError("With several metrics, set refit to the one to optimise.")
        return metric

    def _refit_best(self, X: Any, y: Any, params: dict[str, Any]) -> None:
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "fit", **params).estimator.fit
        else:
            params = {name: value for name, value in params.items() if name != "groups"}
        self.best_estimator_ = clone(self.estimator).set_params(**self.best_params_)
        start = time.perf_counter()
        self.best_estimator_.fit(*((X,) if y is None else (X, y)), **params)
        self.refit_time_ = time.perf_counter() - start
        if hasattr(self.best_estimator_, "feature_names_in_"):
            self.feature_names_in_ = self.best_estimator_.feature_names_in_


def _merge_results(generations: list[dict[str, Any]]) -> dict[str, Any]:
    """Join the generations' ``cv_results_``, and rank the candidates of all together."""
    sizes = [len(results["params"]) for results in generations]
    merged: dict[str, Any] = {"generation": np.repeat(np.arange(len(sizes)), sizes)}
    for key in generations[0]:
        parts = [results[key] for results in generations]
        if key == "params":
            merged[key] = [candidate for part in parts for candidate in part]
        elif key.startswith("rank_"):
            means = np.concatenate([each[key.replace("rank", "mean", 1)] for each in generations])
            losses = np.where(np.isnan(means), np.inf, -means)
            merged[key] = rankdata(losses, method="min").astype(np.int32)
        else:
            merged[key] = (np.ma if key.startswith("param_") else np).concatenate(parts)
    return merged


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

    def get_n_splits(self, *data: Any, **params: Any) -> int:
        return self.splitter.get_n_splits(*data, **params)

    def get_metadata_routing(self) -> Any:
        return get_routing_for_object(self.splitter)
