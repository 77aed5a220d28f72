"""Tables in which a column says which version of the figures a row has."""

from dataclasses import replace

import pandas as pd

from creditrs.data import vendors
from creditrs.data.excluded import Exclusions
from creditrs.data.roles import firm_headers
from creditrs.data.statements.dating import period_column_by_values
from creditrs.patterns import Pattern
from creditrs.reading.headers import words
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
_NAMES_A_VERSION = Pattern(
    r"((data|period|record|value) )?(type|status|kind)|.*\b(version|scenario|actuals?|forecast)\b.*"
)
# A column may be of versions if it has no more than so many values in so many first rows.
_MOST_VERSIONS, _SAMPLE = 5, 1000


def main_versions(table: Table) -> Table:
    """Leave out plans beside reported figures, and a parent's own accounts beside its group's.

    Such words may describe anything, so a row goes only if the main version has its firm and
    period too, or if it is a plan and the header says that the column is of versions.
    """
    frame = table.frame
    texts = [name for name, values in frame.items() if values.dtype.kind == "O"]
    few = [name for name in texts if frame[name].iloc[:_SAMPLE].nunique() <= _MOST_VERSIONS]
    plans = {name: _is_other(frame[name], _REPORTED, _PLANNED) for name in few}
    others = {name: plans[name] | _is_other(frame[name], _OF_GROUP, _OF_PARENT) for name in few}
    others = {name: marks for name, marks in others.items() if marks.any()}
    if not others:
        return table
    reasons, notes = Exclusions(len(frame)), list(table.notes)
    keys = [*(name for name in texts if name not in others), *firm_headers(list(frame))]
    period = vendors.usual_date(frame) or period_column_by_values(frame)
    for name, is_other in others.items():
        is_said = plans[name].any() and _NAMES_A_VERSION.fullmatch(words(name))
        if not is_said and period is None:
            continue
        by = [frame[key] for key in dict.fromkeys([*keys, period]) if not is_said]
        has_twin = True if is_said else (~is_other).groupby(by, dropna=False).transform("any")
        if (is_left := is_other & has_twin).any():
            listed = " or ".join(map(repr, frame[name][is_left].unique()))
            reasons.add(is_left, f"its {name!r} is {listed}")
            notes.append(f"{is_left.sum():,} rows whose {name!r} is {listed} are left out.")
    return reasons.taken_from(replace(table, notes=notes))


def _is_other(values: pd.Series, main: Pattern, other: Pattern) -> pd.Series:
    """Mark the rows of other versions, if the column names the main one and nothing else."""
    texts = values.dropna().unique()
    others = [text for text in texts if not main.fullmatch(str(text))]
    are_versions = len(others) < len(texts) and all(other.fullmatch(str(x)) for x in others)
    return values.isin(others if are_versions else [])
