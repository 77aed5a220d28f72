"""The columns that describe ratings in words: how they are told, and how they are spelled."""

import re
import unicodedata

import pandas as pd

from creditrs.reading.headers import words

ABOUT_RATINGS = re.compile(r"rating|\bterm\b|seniority|\bscale\b|评级|등급")
ACTION_HEADER = re.compile(r"action|reason|event|rating status|aktion|accion|\bacao|\bazione")
# A column with more values than this holds names or remarks, and no types.
MAX_TYPES = 300
_SAMPLE_ROWS = 5000
_ACCENTS = re.compile("(?<=[A-Za-z])[\\u0300-\\u036f]+")
_UNMARKED = str.maketrans("\u0131\u0142", "il")


def plain(value: object) -> str:
    """Spell a header or a cell as words, with Latin letters freed of their accents."""
    letters = unicodedata.normalize("NFD", str(value).translate(_UNMARKED))
    return words(_ACCENTS.sub("", letters))


def has_few_values(values: pd.Series) -> bool:
    """Tell from a sample whether a column may hold types."""
    return values.iloc[:: len(values) // _SAMPLE_ROWS + 1].nunique() <= MAX_TYPES
