"""Scoring a table with any credit model: the class, its reasons, and whether to trust them."""

from numbers import Integral
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from creditrs.errors import InputError
from creditrs.models.features.schema import as_frame
from creditrs.models.scoring.moves import moves_in_words
from creditrs.models.scoring.reasons import Reasons, read_inputs
from creditrs.reading.headers import key

MAX_REASONS = 20


def score_table(model: Any, frame: Any, reasons: int = 3) -> pd.DataFrame:
    """Score each row, and say why.

    Parameters
    ----------
    model : fitted rating, change or distress model
    frame : DataFrame
        Columns are matched by name. Include each firm's earlier rows if the model reads history.
    reasons : int, default=3
        How many reasons to give, at most 20. With 0 nothing is explained, which is far quicker.

    Returns
    -------
    DataFrame
        With the index of `frame`: the firm and date columns; ``predicted``; for ratings, the 90%
        range from ``best`` to ``worst``, and ``expected_class``; a ``p_<class>`` for each class;
        ``reason_1``, ``reason_2``...; ``to_change``, how far the main ratios would have to move to
        change the class; and the flag ``outside`` the training data, with ``outside_why``.
    """
    if not isinstance(reasons, Integral) or not 0 <= reasons <= MAX_REASONS:
        raise InputError(f"The number of reasons must be 0 to {MAX_REASONS}, not {reasons!r}.")
    check_is_fitted(model)
    frame = as_frame(frame)
    if not len(frame):
        raise InputError("The table has no rows. Pass the rows to score.")
    parts = [model.summarise(model.read_rows(frame))]
    found = Reasons.of(model, frame) if reasons else None
    if found:
        parts.append(found.in_words(reasons).assign(to_change=moves_in_words(found, reasons)))
    flags = model.profile_.outside(found.inputs if found else _inputs(model, frame))
    scores = pd.concat([*parts, flags.rename(columns={"why": "outside_why"})], axis=1)
    roles = [name for name in _columns_like(frame, model.firm, model.date) if name not in scores]
    return pd.concat([frame[roles], scores], axis=1)


def drift_table(model: Any, frame: Any) -> pd.DataFrame:
    """Compare each input in `frame` with the training data.

    Returns
    -------
    DataFrame
        One row an input, largest drift first: ``feature``; ``psi``, the population stability
        index; ``drift``, as "none", "moderate" or "large"; ``missing_before``, ``missing_now``.
    """
    check_is_fitted(model)
    frame = as_frame(frame)
    firms = _columns_like(frame, model.firm)
    n_firms = frame[firms[0]].nunique() if firms else None
    return model.profile_.drift(_inputs(model, frame), n_firms)


def _columns_like(frame: pd.DataFrame, *names: Any) -> list[Any]:
    keys = {key(name) for name in names if name is not None}
    return [column for column in frame if key(column) in keys]


def _inputs(model: Any, frame: pd.DataFrame) -> pd.DataFrame:
    return read_inputs(model, frame, model.read_rows(frame))
