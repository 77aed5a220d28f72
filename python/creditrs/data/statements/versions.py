"""Tables in which a column says which version of the figures a row has."""

from dataclasses import replace

import pandas as pd

from creditrs.data.roles import firm_headers
from creditrs.data.statements.dating import period_column_by_values
from creditrs.patterns import Pattern
from creditrs.reading.table import Table

# The version that is read, and the others that may stand beside it.
_REPORTED = Pattern(r"(?i)actuals?|historic(al)?|reported|real(izado)?|ist")
_PLANNED = Pattern(
    r"(?i)(budget|forecast|projection|estimate)(s|d|ed)?|projected|plan(ned)?|presupuesto|orçado"
)
_OF_GROUP = Pattern(r"(?i)consolidated|consolidad[oa]|group|cfs|연결(재무제표)?|合并(报表)?|連結")
_OF_PARENT = Pattern(
    r"(?i)stand.?alone|(un|non.?)consolidated|individual|separate|parent|company|ofs|별도|재무제표"
    r"|母公司(报表)?|個別|単体"
)
_MOST_VERSIONS, _SAMPLE = 5, 1000


def main_versions(table: Table) -> Table:
    """Leave out plans beside reported figures, and a parent's own accounts beside its group's."""
    frame, notes = table.frame, list(table.notes)
    for name in [name for name, values in frame.items() if values.dtype.kind == "O"]:
        if frame[name].iloc[:_SAMPLE].nunique() > _MOST_VERSIONS:
            continue
        is_other = _is_other(frame[name], _REPORTED, _PLANNED)
        if (is_parent := _is_other(frame[name], _OF_GROUP, _OF_PARENT)).any():
            is_other = is_parent & _has_twin(frame, is_parent)
        if is_other.any():
            listed = " or ".join(map(repr, frame[name][is_other].unique()))
            notes.append(f"{is_other.sum():,} rows whose {name!r} is {listed} are left out.")
            frame = frame[~is_other]
    return replace(table, frame=frame, notes=notes)


def _is_other(values: pd.Series, main: Pattern, other: Pattern) -> pd.Series:
    """Mark the rows of other versions, if the column names the main one and nothing else."""
    texts = values.dropna().unique()
    others = [text for text in texts if not main.fullmatch(str(text))]
    are_versions = len(others) < len(texts) and all(other.fullmatch(str(x)) for x in others)
    return values.isin(others if are_versions else [])


def _has_twin(frame: pd.DataFrame, is_parent: pd.Series) -> pd.Series:
    """Mark the rows whose firm and period have the group's accounts. Some firms have no group."""
    periods = [period_column_by_values(frame.loc[:, frame.nunique() > 1])]
    keys = [frame[name] for name in [*firm_headers(list(frame))[:1], *filter(None, periods)]]
    return (~is_parent).groupby(keys, dropna=False).transform("any") if keys else is_parent
