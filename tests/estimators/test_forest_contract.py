"""The forest and the selector within scikit-learn."""

import numpy as np
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks

from creditrs import CurvatureForestClassifier, ImportanceSelector

FOREST = CurvatureForestClassifier(20, alpha=1)
SELECTOR = ImportanceSelector("union", FOREST, n_permutations=5)


def expected_failures(estimator):
    reason = "Rows are drawn at random, as in scikit-learn's forest, which fails this check too."
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@pytest.mark.filterwarnings("ignore:No features were selected")
@estimator_checks.parametrize_with_checks(
    [FOREST, SELECTOR], expected_failed_checks=expected_failures
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [FOREST, SELECTOR])
def test_column_names(estimator):
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_set_output(check):
    getattr(estimator_checks, check)("ImportanceSelector", SELECTOR)


def test_groups_reach_each_step_with_routing_on_and_off():
    rng = np.random.default_rng(0)
    X, firms = rng.normal(size=(300, 4)), np.arange(300) // 3
    y = X[:, 0] > 0
    selector = ImportanceSelector("union", FOREST, n_permutations=5, random_state=0)
    forest = CurvatureForestClassifier(20, random_state=0)
    pipeline, folds = Pipeline([("select", selector), ("forest", forest)]), GroupKFold(3)
    by_step = {"select__groups": firms, "forest__groups": firms}
    plain = cross_val_score(
        pipeline, X, y, groups=firms, cv=folds, params=by_step, scoring="neg_brier_score"
    )
    with sklearn.config_context(enable_metadata_routing=True):
        selector.set_fit_request(groups=True)
        forest.set_fit_request(groups=True)
        routed = cross_val_score(
            pipeline, X, y, cv=folds, params={"groups": firms}, scoring="neg_brier_score"
        )
        search = GridSearchCV(pipeline, {"forest__alpha": [1e-300, 0.05]}, cv=folds)
        assert search.fit(X, y, groups=firms).best_params_ == {"forest__alpha": 0.05}
    np.testing.assert_array_equal(plain, routed)
    assert plain.min() > -0.05
