"""Today's objects from the fields of types that earlier model files hold."""

import numpy as np

from creditrs import _core
from creditrs.models.components.forest import Forest
from creditrs.models.distress.trees import ForestPart, TreeInputs


def change_forest(trees: _core.Trees, classes: np.ndarray) -> Forest:
    """Give the probabilities of the three changes, of which the trees know `classes`."""
    return Forest(trees, np.eye(3)[classes])


def distress_forest(inputs: TreeInputs, trees: _core.Trees) -> ForestPart:
    """Give the probability of the trees' second class."""
    return ForestPart(inputs, Forest(trees, np.array([0.0, 1.0])))
