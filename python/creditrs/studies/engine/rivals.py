"""A user's own scikit-learn classifiers, as further entries in a study's table of models."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, TypeAlias

import cloudpickle
import numpy as np
import pandas as pd

from creditrs.errors import InputError
from creditrs.judge.answers import Answers
from creditrs.studies.engine.design import Contender, Design, Trial
from creditrs.studies.engine.parallel import Failure, attempt

Rivals: TypeAlias = Mapping[str, Any] | None

_METHODS = ("fit", "predict", "get_params", "__sklearn_tags__")
_CALIBRATION_FOLDS, _SEARCH_FOLDS = 3, 5
_EXAMPLE = "`rivals={'lightgbm': LGBMClassifier()}`"


def rival_contenders(rivals: Rivals, taken: Mapping[str, Contender]) -> dict[str, Contender]:
    """Make an entry of each rival, with a task of its own. Refuse what is no classifier."""
    if rivals is not None and not isinstance(rivals, Mapping):
        raise InputError(f"Give each rival a name, as in {_EXAMPLE}.")
    entries = {}
    for name, rival in (rivals or {}).items():
        if not isinstance(name, str) or not name or name in taken:
            raise InputError(f"A rival needs a name that no model has, and {name!r} is not one.")
        kind = (
            rival.__sklearn_tags__().estimator_type if _is_estimator(rival, *_METHODS) else "other"
        )
        if kind not in ("classifier", None):
            raise InputError(
                f"The rival {name!r} is not a scikit-learn classifier or pipeline. Pass an "
                f"instance of one, as in {_EXAMPLE}."
            )
        # It travels as bytes, so that a worker which lacks its library loses only this rival.
        answer = partial(_answer, cloudpickle.dumps(rival))
        entries[name] = Contender(
            " ".join(repr(rival).split()), "rival", answer=answer, batch=f"rival {name}"
        )
    return entries


def _is_estimator(rival: Any, *methods: str) -> bool:
    return not isinstance(rival, type) and all(hasattr(rival, name) for name in methods)


def _answer(pickled: bytes, design: Design, trial: Trial) -> Answers:
    """Fit a rival on the first form of the inputs that it takes, and let it answer."""
    from sklearn.base import clone

    fold, refusals = trial.fold, []
    rival = _seeded(clone(cloudpickle.loads(pickled)), design.seed)
    seen, labels = np.unique(design.sample.codes[fold.train], return_inverse=True)
    firms = design.sample.groups[fold.train]
    for train, test in _forms(design, fold.train, fold.test):
        found = attempt(_chances, clone(rival), train, labels, firms, test)
        if isinstance(found, Failure):
            refusals.append(found)
            continue
        if found.shape != (len(test), len(seen)) or not np.isfinite(found).all():
            raise InputError("It did not give every row a finite probability of each class.")
        chances = np.zeros((len(test), len(design.sample.classes)))
        chances[:, seen] = found
        return design.call(chances, fold)
    raise InputError(" On plain numbers: ".join(dict.fromkeys([refusals[0], refusals[-1]])))


def _seeded(rival: Any, seed: int) -> Any:
    """Give the study's seed to each step that has none, and keep it to its task's core."""
    for step in (rival, *rival.get_params().values()):
        if _is_estimator(step, "get_params"):
            # Without `n_jobs`, LightGBM and XGBoost take every core, and scikit-learn takes one.
            is_foreign = not type(step).__module__.startswith(("sklearn", "creditrs"))
            given = {"random_state": seed} | ({"n_jobs": 1} if is_foreign else {})
            own = step.get_params(deep=False)
            step.set_params(**{name: given[name] for name in given if own.get(name, 0) is None})
    return rival


def _forms(design: Design, train: np.ndarray, test: np.ndarray) -> Iterator[tuple[Any, Any]]:
    """Yield the inputs as a frame; as numbers, with a column for each level; and without gaps."""
    data = design.data
    frame = data.frame.drop(columns=[name for name in (data.firm, data.date) if name is not None])
    frame = pd.DataFrame({str(name): _typed(column) for name, column in frame.items()})
    yield frame.iloc[train], frame.iloc[test]
    numbers = pd.get_dummies(frame).to_numpy(float, copy=True)
    numbers[np.isinf(numbers)] = np.nan
    yield numbers[train], numbers[test]
    if np.isnan(numbers).any():
        medians = pd.DataFrame(numbers[train]).median().fillna(0).to_numpy()
        filled = np.where(np.isnan(numbers), medians, numbers)
        yield filled[train], filled[test]


def _typed(column: pd.Series) -> pd.Series:
    """Make a column floats or categories. A rating in force becomes its notch."""
    if getattr(column.dtype, "ordered", False):
        return column.cat.codes.where(column.notna()).astype(float)
    return column.astype(float if column.dtype.kind in "biuf" else "category")


def _chances(
    rival: Any, train: Any, labels: np.ndarray, firms: np.ndarray, test: Any
) -> np.ndarray:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.utils.validation import has_fit_parameter

    if not hasattr(rival, "predict_proba") and hasattr(rival, "decision_function"):
        rival = CalibratedClassifierCV(rival, cv=_CALIBRATION_FOLDS)
    for _, step in getattr(rival, "steps", [("", rival)]):
        if hasattr(step, "cv"):
            step.set_params(cv=_folds_of_firms(step.cv, labels, firms))
    rival.fit(train, labels, **{"groups": firms} if has_fit_parameter(rival, "groups") else {})
    if hasattr(rival, "predict_proba"):
        return np.asarray(rival.predict_proba(test), float)
    return np.eye(labels.max() + 1)[rival.predict(test)]


def _folds_of_firms(cv: Any, labels: np.ndarray, firms: np.ndarray) -> Any:
    """Let a rival tune itself on unseen firms, as our models do, unless it names other folds."""
    from sklearn.model_selection import StratifiedGroupKFold

    if cv is None or isinstance(cv, int):
        cv = StratifiedGroupKFold(cv or _SEARCH_FOLDS)
    routing = getattr(cv, "get_metadata_routing", None)
    if routing and routing().consumes("split", ["groups"]):
        return list(cv.split(labels, labels, firms))
    return cv
