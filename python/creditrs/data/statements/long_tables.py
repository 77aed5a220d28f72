"""Tables that have a row for each figure: its firm, its period, its item and its value."""

from dataclasses import replace

import pandas as pd

from creditrs.credit.ratios import find_ratio
from creditrs.data import vendors
from creditrs.data.roles import firm_headers
from creditrs.data.statements import sec, spreads
from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.dating import period_column_by_values
from creditrs.data.statements.headers import stated_currency, stated_unit
from creditrs.data.statements.recognition import lines_in
from creditrs.data.statements.rows import PERIOD_ENDS
from creditrs.data.statements.spreads.blocks import n_lines
from creditrs.data.statements.spreads.headings import may_be_firm
from creditrs.data.statements.spreads.periods import period_headed
from creditrs.data.statements.versions import main_versions
from creditrs.data.wide import FIRM
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.headers import first_of, words
from creditrs.reading.table import Table

_VALUE = Pattern(
    r"^((item|metric|indicator|numeric|reported|data|thstrm) )?(value|amount|val|figure|valor"
    r"|wert|montant|importe|nilai|vl|金额|数值|값|금액)\b"
)
_LABELS = ("item", "line item", "metric", "label", "account")
# Any statement has one of these.
_TOTALS = {"total_assets", "total_liabilities", "current_assets", "equity", "total_equity",
           "revenue", "ebit", "ebitda", "pretax_income", "net_income",
           "operating_cash_flow"}  # fmt: skip
_TAGS = ("concept", "tag", "xbrl tag", "element")
_BESIDE_FIGURES = (
    ["currency"],
    ["quarter", "fiscal period", "period type"],
    ["frequency", "freq", "report type", "timeframe"],
)
# Such a table has so many columns at most, unless one is headed as the values.
_MOST_COLUMNS, _FIRST_ROWS = 20, 300
# A column names the firms if it leaves under this share as many figures that clash.
_FAR_FEWER = 0.4


def with_column_a_line(table: Table) -> Table:
    """Reshape a table that has a row for each figure. Any other stays as it is."""
    frame = table.frame
    value = next((name for name in frame if _VALUE.search(words(name))), None)
    if value and first_of(frame.columns, ["adsh"]):
        raise InputError(f"{table.name or 'The table'}: {sec.DATA_SET}")
    if value is None:
        frame, value = _with_values_found(frame)
    if value is None:
        return table
    tag = first_of(frame.columns, _TAGS)
    tags = sec.tags_in(frame[tag]) if tag else None
    frame, tag = (frame, None) if tags is None else (frame.assign(**{str(tag): tags}), tag)
    label = tag or _label_column(frame)
    if label is None or _has_columns_of_its_own(frame.drop(columns=[label, value])):
        return table
    if not (
        tag or _TOTALS & {spreads.line_of(str(each)) for each in frame[label].dropna().unique()}
    ):
        return table  # These are kinds of loan or of collateral, say.
    kept = main_versions(replace(table, frame=frame))
    frame, keys = _with_keys(kept.frame, label, value)
    if not keys:
        raise InputError(
            f"{table.name or 'The table'} has a row for each figure, but no firm or period. Add "
            "columns 'firm' and 'period_end'."
        )
    if not tag and frame[label].nunique() > 1 and not frame.duplicated(keys).any():
        return table
    figures = frame[[*keys, label, value]].dropna(subset=[label, value]).drop_duplicates()
    # A label that comes twice, as a balance and as its change perhaps, gives two columns.
    again = figures.groupby([*keys, label], dropna=False).cumcount()
    names = figures[label].astype(str) + ("." + again.astype(str)).where(again > 0, "")
    figures = figures.assign(**{label: names})
    turned = figures.pivot(index=keys, columns=label, values=value)[names.unique()]
    lines = sec.items_of_tags(turned) if tag else turned.rename_axis(columns=None)
    stated = {AMOUNTS_IN: stated_unit(value), "currency": stated_currency(value)}
    beside = turned.index.to_frame(index=False).assign(**{k: v for k, v in stated.items() if v})
    turned = pd.concat([beside, lines.reset_index(drop=True)], axis=1)
    note = f"Each row was read as one figure, named by {label!r} and given by {value!r}."
    return replace(kept, frame=turned.set_axis(turned.index + 1), notes=[*kept.notes, note])


def _has_columns_of_its_own(others: pd.DataFrame) -> bool:
    """Tell a table whose other columns are lines or ratios, and so has a row a firm and period."""
    numbers = others.select_dtypes("number")
    n_ratios = sum(find_ratio(str(name)) is not None for name in numbers)
    return n_ratios + len(lines_in(Table(numbers))) > 1


def _label_column(frame: pd.DataFrame) -> str | None:
    """Find the column that names the most lines. Others may name their sections."""
    first = frame.head(_FIRST_ROWS)
    naming = [name for name in frame if spreads.label_column(first[[name]]) is not None]
    # Sorted by item, the first rows may all be of one.
    named = first_of(frame.columns, _LABELS)
    labels = {
        name: frame[name].dropna().unique()[:_FIRST_ROWS] for name in filter(None, [named, *naming])
    }
    counts = {name: n_lines(map(str, own)) for name, own in labels.items()}
    best = max(counts, key=lambda name: (counts[name], len(labels[name])), default=None)
    return best if best and counts[best] else None


def _with_values_found(frame: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
    """Find the figures beside columns of lines and of periods: in one column, or one a firm."""
    if frame.shape[1] > _MOST_COLUMNS or any(period_headed(str(name)) for name in frame):
        return frame, None
    label = spreads.label_column(frame)
    if label is None or (period := period_column_by_values(frame.drop(columns=label))) is None:
        return frame, None
    numbers = [name for name in frame if name != period and _are_amounts(frame[name])]
    if len(numbers) == 1:
        return frame, numbers[0]
    are_firms = numbers and all(may_be_firm(str(name)) for name in numbers)
    if not are_firms or firm_headers(list(frame.columns)):
        return frame, None
    return frame.melt([period, label], numbers, FIRM, "value"), "value"


def _are_amounts(values: pd.Series) -> bool:
    """Tell figures from the numbers of rows, and from codes, which are few."""
    if values.dtype.kind not in "fiu" or vendors.firm_column([str(values.name)]):
        return False
    return 2 * values.nunique() > (values.abs() > 0).sum() and not values.is_monotonic_increasing


def _with_keys(frame: pd.DataFrame, label: str, value: str) -> tuple[pd.DataFrame, list[str]]:
    """Find the columns that say whose a figure is and when. A firm's may get a usual header."""
    others = frame.drop(columns=[label, value])
    keys = [vendors.usual_date(others)]
    keys += [first_of(others.columns, names) for names in (PERIOD_ENDS, *_BESIDE_FIGURES)]
    keys += [None if any(keys[:2]) else period_column_by_values(others)]
    periods = list(dict.fromkeys(filter(None, keys)))
    if firm := next(iter(firm_headers(list(others.columns))), None):
        is_usual = vendors.firm_column([firm])
        return (frame, [firm, *periods]) if is_usual else (_of_firms(frame, firm), [FIRM, *periods])
    figures = frame.dropna(subset=[label, value])
    n_clashes = figures.duplicated([*periods, label]).sum()
    for name in others.columns.drop(periods) if n_clashes > _FAR_FEWER * len(figures) else ():
        is_name = others[name].dtype.kind == "O" and not others[name].hasnans
        is_name = is_name and spreads.label_column(others[[name]]) is None
        if is_name and all(may_be_firm(str(each)) for each in others[name].unique()):
            left = figures.duplicated([name, *periods, label]).sum()
            if left < _FAR_FEWER * n_clashes:
                return _of_firms(frame, name), [FIRM, *periods]
    return frame, periods


def _of_firms(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    return frame.rename(columns={column: FIRM})
