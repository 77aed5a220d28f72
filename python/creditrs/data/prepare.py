"""From a table to what a study needs: usable rows, a target and the input columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from ..errors import InputError
from .codes import as_codes, code
from .dates import parse_dates
from .excluded import combine, listing, recorded
from .headers import require
from .ratings import read_ratings


@dataclass(frozen=True)
class Prepared:
    """A table ready for a study."""

    frame: pd.DataFrame
    target: pd.Series
    inputs: list[str]
    excluded: pd.DataFrame
    n_rows: int
    firm: str | None = None
    date: str | None = None
    distressed: str | None = None
    label_dates: pd.Series | None = None
    notes: list[str] = field(default_factory=list)


def prepare(
    frame: pd.DataFrame,
    target: str,
    *,
    kind: Literal["rating", "distress"] = "rating",
    firm: str | None = None,
    date: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    scale: Sequence[Any] | None = None,
    day_first: bool | None = None,
    horizon: int | None = None,
    distressed: object = None,
) -> Prepared:
    """Choose the usable rows and the input columns of a table."""
    roles = [name for name in (target, firm, date) if name is not None]
    for name in [*roles, *drop, *keep]:
        require(frame.columns, name, "named in the options")
    earlier, frame = recorded(frame), frame.copy()
    frame.attrs = {}
    value = None
    if kind == "rating":
        parsed = read_ratings(frame[target], scale)
        labels = parsed["rating"].rename(target)
        reasons = parsed["status"].where(labels.isna())
    else:
        codes = as_codes(frame[target])
        if codes.nunique() != 2:
            raise InputError(f"Column {target!r} must hold two values.")
        value = codes.value_counts().idxmin() if distressed is None else code(distressed)
        labels = codes == value
        reasons = pd.Series("no label", frame.index).where(codes.isna())
    if date is not None:
        frame[date] = parse_dates(frame[date], day_first)
        reasons = reasons.mask(reasons.isna() & frame[date].isna(), "no valid date")
    used = reasons.isna().to_numpy()
    out = dict.fromkeys(drop, "dropped on request")
    for name in frame.columns.difference([*roles, *keep, *drop]):
        if frame[name].dtype.kind not in "fiub" and frame[name].nunique() > 50:
            out[name] = "identifies the firm"
    inputs = [name for name in frame if name not in out and name not in roles]
    excluded = combine([earlier, listing("row", reasons[~used]), listing("column", out)])
    dates = None if date is None else frame[date][used]
    kept = frame.loc[used, [*roles[1:], *inputs]]
    return Prepared(kept, labels[used], inputs, excluded, len(frame), firm, date, value, dates)
