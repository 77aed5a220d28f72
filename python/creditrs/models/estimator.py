"""What scikit-learn asks of a classifier, without importing it.

Importing scikit-learn takes several times as long as loading a saved model and scoring with it.
"""

from inspect import signature
from typing import Any, Self


class Classifier:
    """A model that scikit-learn can clone, search over and cross-validate.

    Its parameters are the arguments of its constructor, which keeps each under its own name, as
    that of a dataclass does.
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name."""
        return {name: getattr(self, name) for name in sorted(signature(type(self)).parameters)}

    def set_params(self, **params: Any) -> Self:
        """Change some parameters, and return the model."""
        known = self.get_params()
        if unknown := params.keys() - known.keys():
            raise ValueError(f"Invalid parameter {min(unknown)!r}. Valid ones are {list(known)}.")
        vars(self).update(params)
        return self

    def check_fitted(self) -> None:
        """Raise scikit-learn's `NotFittedError` before the first fit."""
        if not any(name.endswith("_") for name in vars(self)):
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def __repr__(self) -> str:
        usual = {name: repr(p.default) for name, p in signature(type(self)).parameters.items()}
        given = [f"{name}={v!r}" for name, v in self.get_params().items() if repr(v) != usual[name]]
        return f"{type(self).__name__}({', '.join(given)})"

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn that `score` takes weights, which a pipeline always offers it."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(type(self).__name__)
        request.score.add_request(param="sample_weight", alias=None)
        return request

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())
