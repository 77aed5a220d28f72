"""The record of what was left out, and why."""

from collections.abc import Iterable, Mapping

import pandas as pd

COLUMNS = ["kind", "name", "reason"]


def listing(kind: str, reasons: Mapping[str, str] | pd.Series) -> pd.DataFrame:
    """List rows or columns, given each one's reason under its name."""
    reasons = pd.Series(reasons, dtype=object) if isinstance(reasons, Mapping) else reasons
    return pd.DataFrame({"kind": kind, "name": reasons.index, "reason": reasons.array})


def recorded(frame: pd.DataFrame) -> pd.DataFrame:
    """List what was left out on the way to `frame`."""
    return pd.DataFrame(frame.attrs.get("excluded", []), columns=COLUMNS)


def combine(listings: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Join listings, in order."""
    filled = [part for part in listings if len(part)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=COLUMNS)
