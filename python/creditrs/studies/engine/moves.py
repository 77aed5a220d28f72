"""Counts of moves between grades, as a migration matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def move_shares(counts: np.ndarray, starts: Sequence[str], ends: Sequence[str]) -> pd.DataFrame:
    """Lay out starts x ends as ``from, rows`` and each end's share. Empty starts are left out."""
    rows = counts.sum(axis=1)
    held = rows > 0
    head = pd.DataFrame({"from": np.array(starts)[held], "rows": rows[held].astype(int)})
    return pd.concat([head, pd.DataFrame(counts[held] / rows[held, None], columns=ends)], axis=1)
