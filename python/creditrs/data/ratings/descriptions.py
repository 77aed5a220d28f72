"""The columns that describe ratings in words."""

import re

import pandas as pd

ABOUT_RATINGS = re.compile(r"rating|notation|calificacion|\bterm\b|seniority|\bscale\b|评级|등급")
ACTION_HEADER = re.compile(r"action|reason|event|rating status|aktion|accion|\bacao|\bazione")
# A column with more values than this holds names or remarks, and no types.
MAX_TYPES = 300
_SAMPLE_ROWS = 5000


def has_few_values(values: pd.Series, most: int = MAX_TYPES) -> bool:
    """Tell from a sample whether a column may hold types."""
    return values.iloc[:: len(values) // _SAMPLE_ROWS + 1].nunique() <= most
