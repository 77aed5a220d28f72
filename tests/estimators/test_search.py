import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.datasets import make_moons
from sklearn.model_selection import GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from creditrs import GeneticSearchCV, InputError, RVMClassifier
from creditrs.estimators.genetic import evolve

ROWS = np.arange(40)[:, None]
GROUPS = np.arange(40) % 8
SMALL = {"population_size": 4, "n_generations": 2, "n_jobs": 1, "random_state": 0}


class Peak(BaseEstimator):
    """Scores best at a = 0.1 and b = 7, and keeps the rows that it was fitted on."""

    def __init__(self, a=1.0, b=7):
        self.a, self.b = a, b

    def fit(self, X, y=None):
        if self.a > 1e4:
            raise ValueError("too large")
        self.rows_ = X[:, 0]
        return self

    def score(self, X, y=None):
        return -((np.log10(self.a) + 1) ** 2) - (self.b - 7) ** 2 / 50


def shared_groups(estimator, X, y=None):
    return len(set(estimator.rows_ % 8) & set(X[:, 0] % 8))


def test_finds_the_peak_and_scores_no_candidate_twice():
    search = GeneticSearchCV(Peak(), {"a": (1e-4, 1e3), "b": (0, 20)}, cv=2, random_state=0)
    tried = [(each["a"], each["b"]) for each in search.fit(ROWS).cv_results_["params"]]
    assert len(set(tried)) == len(tried)
    assert all(1e-4 <= a <= 1e3 and isinstance(b, int) and 0 <= b <= 20 for a, b in tried)
    first = search.cv_results_["mean_test_score"][search.cv_results_["generation"] == 0]
    assert search.best_score_ > max(first.max(), -0.03)
    assert search.cv_results_["rank_test_score"].max() > search.population_size
    assert search.best_estimator_.get_params() == search.best_params_
    assert search.get_params()["cv"] == 2


def test_beats_random_search_on_the_same_budget():
    def run(seed):
        scores = []

        def score(candidates):
            scores.extend(-sum((v - 0.3) ** 2 for v in each.values()) for each in candidates)
            return scores[-len(candidates) :]

        bounds = dict.fromkeys("abc", (0.0, 1.0))
        evolve(score, bounds, population=10, generations=10, patience=None, steps=200, seed=seed)
        drawn = np.random.default_rng(seed).random((len(scores), 3))
        return -max(scores), ((drawn - 0.3) ** 2).sum(axis=1).min()

    genetic, chance = np.median([run(seed) for seed in range(7)], axis=0)
    assert genetic < chance / 3


def test_a_seed_gives_one_search_under_threads_and_leaves_global_state_alone():
    def tried(n_jobs, seed=0):
        options = SMALL | {"n_jobs": n_jobs, "random_state": seed}
        return (
            GeneticSearchCV(Peak(), {"a": (1e-4, 1e3)}, **options).fit(ROWS).cv_results_["params"]
        )

    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(tried, [1, None, 1])) == [tried(1)] * 3
    assert tried(1, seed=1) != tried(1)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("cv", [None, 3, GroupKFold(2)])
def test_groups_stay_whole(routing, cv):
    search = GeneticSearchCV(Peak(), {"a": (0.1, 9)}, scoring=shared_groups, cv=cv, **SMALL)
    with sklearn.config_context(enable_metadata_routing=routing):
        assert search.fit(ROWS, groups=GROUPS).best_score_ == 0
        nested = cross_validate(
            search,
            ROWS,
            cv=GroupKFold(4),
            return_estimator=True,
            **{
                "params": {"groups": GROUPS},
                "groups": None if routing else GROUPS,
                "scoring": lambda *_: 0,
            },
        )
    assert [each.best_score_ for each in nested["estimator"]] == [0] * 4


def test_every_generation_gets_the_same_folds():
    search = GeneticSearchCV(
        Peak(), {"a": (0.1, 9)}, scoring=lambda _, X: X.sum(), cv=KFold(2, shuffle=True), **SMALL
    ).fit(ROWS)
    assert search.cv_results_["generation"].max() > 0
    assert len(set(search.cv_results_["split0_test_score"])) == 1


@pytest.mark.filterwarnings("ignore")
def test_failing_candidates_lose():
    search = GeneticSearchCV(Peak(), {"a": (1e3, 1e6)}, cv=2, **SMALL).fit(ROWS)
    assert search.best_params_["a"] <= 1e4


def test_tunes_a_pipeline_by_the_metric_that_refit_names():
    X, y = make_moons(120, noise=0.2, random_state=0)
    pipeline = make_pipeline(StandardScaler(), RVMClassifier())
    bounds = {"rvmclassifier__gamma": (1e-4, 10)}
    search = GeneticSearchCV(pipeline, bounds, scoring=["accuracy", "roc_auc"], cv=2, **SMALL)
    with pytest.raises(ValueError, match="refit"):
        search.fit(X, y)
    search = clone(search).set_params(refit="roc_auc").fit(X, y)
    assert search.score(X, y) > 0.97
    assert search.predict_proba(X).shape == (120, 2)


@pytest.mark.parametrize("bound", [(2, 1), (0, np.inf), 3, ("a", "b"), (0, 1, "log"), (1, 2, 3)])
def test_bad_bounds_name_the_parameter(bound):
    with pytest.raises(InputError, match="'a'"):
        GeneticSearchCV(Peak(), {"a": bound}).fit(ROWS)
