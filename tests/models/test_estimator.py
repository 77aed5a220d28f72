"""The credit models inside scikit-learn's own tools."""

import sklearn
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from creditrs import DistressModel
from creditrs.datasets import make_rating_panel


def test_a_pipeline_scores_the_same_with_metadata_routing():
    table = make_rating_panel(30, 4)[["firm", "de_ratio", "roa", "gpm"]]
    weak, groups = table["roa"] < table["roa"].median(), {"groups": table["firm"]}
    pipeline = make_pipeline(DistressModel(firm="firm", random_state=0))
    plain = cross_val_score(pipeline, table, weak, cv=GroupKFold(2), **groups)
    with sklearn.config_context(enable_metadata_routing=True):
        routed = cross_val_score(pipeline, table, weak, cv=GroupKFold(2), params=groups)
    assert plain.min() > 0
    assert_array_equal(routed, plain)
