"""CSMAR: Chinese listed firms, with the parent's own statements and opening balances."""

import pandas as pd

from creditrs.data.excluded import Exclusions
from creditrs.data.layouts.layout import Layout
from creditrs.reading.codes import as_codes
from creditrs.reading.headers import first_of

_PERIOD_ENDS = ("accper", "统计截止日期", "会计期间", "截止日期", "会计截止日期")
_SCOPE = ("typrep", "报表类型", "报表类型编码")


def _mark_repeats(frame: pd.DataFrame, reasons: Exclusions) -> None:
    """Leave out what repeats a group's statement, unless the file holds nothing else."""
    if scope := first_of(frame.columns, _SCOPE):
        parent = as_codes(frame[scope]).isin(["B", "b"])
        reasons.add(parent & ~parent.all(), "statement of the parent company alone")
    period = first_of(frame.columns, _PERIOD_ENDS)
    if period and frame[period].dtype.kind == "M":
        opening = frame[period].dt.is_year_start
        reasons.add(opening & ~opening.all(), "opening balance of the year")


LAYOUT = Layout(
    firm_codes=(("stkcd", "证券代码", "股票代码"),),
    period_ends=_PERIOD_ENDS,
    sectors=("indcd",),
    mark_repeats=_mark_repeats,
)
