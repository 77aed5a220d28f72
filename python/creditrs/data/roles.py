"""Which columns are inputs: not identifiers, names, indexes, dates or constants."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from creditrs.data.vendors import FOUNDED, YEARS, firm_column, usual_date
from creditrs.patterns import Pattern
from creditrs.reading.cells import holds_dates
from creditrs.reading.codes import as_codes
from creditrs.reading.headers import first_of, key, plain, words
from creditrs.reading.numbers import as_cells, as_numbers, read_numbers
from creditrs.reading.table import Table

SOURCE = "source_file"
"""The column that names each row's file, where several were stacked."""
MAX_LEVELS = 60
# A level that fewer firms share tells which firm a row is from, and nothing about other firms.
_FEW_FIRMS = 3
# The fewest firms that a study can hold out in turn.
_ENOUGH_FIRMS = 10
# Amounts are skewed, so the largest is many times the median. Codes are spread evenly.
_SKEWED = 4
# Chance would put a firm's code twice in one period at least this many times as often as it is.
_CLASHES_BY_CHANCE = 15
_SAMPLE = 1000
# A column with more blanks than this share is not taken for the firm or the date unasked: it may
# be the date of default, and would cost the sample its survivors.
_MOST_BLANK = 0.05
# Firms have several rows if there are fewer of them than this share of the rows.
_MOST_FIRMS_A_ROW = 0.9
# Text holds numbers if they outnumber its other values this many times.
_NUMBERS_PER_TEXT = 4
# A column that is headed like an index is one if a value has fewer rows than this on average.
_ROWS_PER_INDEX = 10
# Under any header, row numbers span at most this many times their count, as rows get deleted.
_INDEX_SLACK = 1.2
# Ascending numbers that start lower than this may be counts by which the file was sorted.
_LEAST_CODE = 1000
# Despite slips, a code has at most this many values a firm, and at least this many distinct ones.
_MOST_CODES_A_FIRM, _FEWEST_CODES_A_FIRM = 1.02, 0.95

_GROUP = Pattern(
    r"sector|industr|countr|region|agency|\b(state|gicdesc|gics?|ggroup|gind|ffi|indcd|indnme"
    r"|loc|fic|exchange|currency|province|rating type|branche|secteur|setor|bundesland|pays|pais)\b"
    r"|行业|地区|省份|업종|산업"
)
_GROUP_CODE = Pattern(
    r"(gics?|ff|ffi)\d*|g(group|ind|subind)|indcd|行业代码"
    r"|(gics?|g|ff\d*)?(sectors?|industry|industries|country|region|agency)(code|id|no)?"
)
_CODE = Pattern(
    r"\b(id|ids|key|code|cd|cik|gvkey|l?perm(no|co)|n?cusip|isin|sedol|lei|ric|figi|ein|duns|nace"
    r"|sic[hc]?|siccd|naicsh?|zip|addzip|postcode|phone|fax|iid|exchg|identifier|ticker|symbol)\b"
    r"|\b(firm|company|account|customer|registration|serial|case|loan) (no|nr|num|number)\b"
    r"|\b(plz|postleitzahl|telefon|wz|cnae|naf|ateco|codigo|codice)\b|(nummer| nr)$"
    r"|代码|编号|邮编|コード|코드"
)
_NAME = Pattern(
    r"\b(name|corporation|conml?|comnam|address|add \d|street|city|url|weburl|website)\b"
    r"|^(borrower|entity|counterparty|customer|security|description|busdesc)$"
    r"|^(公司|企业|회사|기업)$|简称|名称|地址|회사명|기업명|종목명"
)
_FIRM = Pattern(
    r"((id|code|codigo|nom|nombre|name) (de la |de |du |der |des )?)?(firm(en)?|company|corp|entity"
    r"|issuer|borrower|obligor|debtor|client|customer|counterparty|stock(?= )|security|instrument"
    r"|unternehmens?|kunden?|emittent|kreditnehmer|schuldner|societe|entreprise|emetteur|empresa"
    r"|compania|cliente|emisor|azienda|公司|企业|证券|股票|客户)"
    r" ?(id|code|key|name|no|nr|number|nummer|代码|名称|简称|编号)?"
)
_WORD, _CODED = Pattern(r"[\w-]+"), Pattern(r"^0\d|\d-?[A-Z]|[A-Z]-?\d|\d-\d")
_INDEX = Pattern(
    r"|unnamed\d+|i(nde|d)x(level\d+)?|level0|row(names?|id|no|number)?"
    r"|obs|n[or]|序号"
)
# A column holds years if this share of its numbers lie between these two.
_FIRST_YEAR, _LAST_YEAR, _MOSTLY_YEARS = 1950, 2060, 0.95
_CALENDAR = Pattern(
    r"(f|for|fiscal|calendar|data|report|rating|datayearfiscal)?(year|yr|quarter|qtr|month)q?"
    r"|fyrc?|period|time|date|quartal|monat|trimestre|mois|mes|季度|月份"
)


def why_not_input(values: pd.Series, firms: np.ndarray | None, is_ratio: bool) -> str | None:
    """Say why a column is no input, whatever the target.

    `firms` numbers each row's firm, and `is_ratio` tells a recognised ratio or amount.
    """
    name, is_number = values.name, values.dtype.kind in "fiub"
    if values.iloc[:_SAMPLE].nunique() < 2 and (distinct := values.nunique()) < 2:
        return "constant" if distinct else "empty"
    if holds_dates(values) or values.dtype.kind == "m":
        return "a date"
    if is_number and (is_ratio or not is_whole(values)):
        return None
    if _CALENDAR.fullmatch(key(name)) or first_of([name], YEARS):
        return "a date"
    if _GROUP_CODE.fullmatch(key(name)) if is_number else is_group(name):
        return None
    if not is_number and _NAME.search(words(name)):
        return "a name or address"
    # An LEI has letters, so numbers under that word are Romanian lei.
    if _CODE.search(plain(name).removesuffix(" lei" * is_number)) or firm_column([name]):
        return "an identifier"
    if _INDEX.fullmatch(key(name)) and values.nunique() > values.count() / _ROWS_PER_INDEX:
        return "a row index"
    if is_number:
        return _why_not_number(values, firms)
    return None if _mostly_numbers(values) else _why_not_text(values, firms)


def as_input(values: pd.Series) -> pd.Series:
    """Return an input as numbers or as levels. A stray word among numbers is refused."""
    if values.dtype.kind in "fiu":
        coded = _GROUP_CODE.fullmatch(key(values.name)) and is_whole(values)
        return as_codes(values) if coded else values
    if values.dtype.kind == "O" and not is_group(values.name) and _mostly_numbers(values):
        return pd.Series(as_numbers(values), values.index, name=values.name)
    return as_codes(values) if is_string_dtype(values.dtype) else values


def firm_headers(columns: list[str]) -> list[str]:
    """List the headers that name a firm: the vendors' codes, best first, and then plain words."""
    found: list[str] = []
    while name := firm_column(each for each in columns if each not in found):
        found.append(name)
    return found + [name for name in columns if name not in found and _FIRM.fullmatch(plain(name))]


def usual_roles(table: Table, taken: Iterable[str | None] = ()) -> Table:
    """Find by their headers the firm and the date that a table lacks, in columns not `taken`."""
    if table.firm is not None and table.date is not None:
        return table
    frame = table.frame
    used = {key(name) for name in (*taken, table.firm, table.date) if name is not None}
    free = frame[[name for name in frame.columns if key(name) not in used]]
    free = free.loc[:, free.isna().mean() <= _MOST_BLANK]
    firm = table.firm or next(iter(firm_headers(list(free.columns))), None)
    return replace(table, firm=firm, date=table.date or usual_date(free))


def repeated_firm(frame: pd.DataFrame, date: str | None = None) -> str | None:
    """Find a column that names the firm, if firms have several rows and are enough for a study.

    Its header says so, or else its values recur, but never within one period.
    """
    columns = [name for name in frame.columns if name != date]
    # A column without blanks comes first, since it leaves no row's firm in doubt.
    for name in sorted(firm_headers(columns), key=lambda name: frame[name].hasnans):
        recurs = _ENOUGH_FIRMS <= frame[name].nunique() < _MOST_FIRMS_A_ROW * frame[name].count()
        if recurs and _may_be_codes(frame[name]):
            return name
    counted = (
        name for name in columns if _CALENDAR.fullmatch(key(name)) or _are_years(frame[name])
    )
    period = date or usual_date(frame) or next(counted, None)
    if period is None:
        return None
    periods = pd.factorize(frame[period], use_na_sentinel=False)[0]
    codes = (name for name in columns if name != period and _may_be_codes(frame[name]))
    return next((name for name in codes if _once_a_period(frame[name], periods)), None)


def is_group(name: object) -> bool:
    """Tell the header of a sector, country or agency."""
    return bool(_GROUP.search(plain(name)))


def is_whole(values: pd.Series) -> bool:
    """Tell a numeric column without fractions."""
    if values.dtype.kind != "f":
        return True
    parts = (as_numbers(part) for part in (values.iloc[:100], values))
    return not any((np.abs(np.modf(part)[0]) > 0).any() for part in parts)


def _are_years(values: pd.Series) -> bool:
    """Tell recent years, but for a few slips. No amount keeps all firms in so narrow a range."""
    is_numeric = values.dtype.kind in "fiu"
    return is_numeric and values.dropna().between(_FIRST_YEAR, _LAST_YEAR).mean() >= _MOSTLY_YEARS


def _may_be_codes(values: pd.Series) -> bool:
    if values.dtype.kind == "O":
        return not (holds_dates(values) or is_group(values.name))
    return values.dtype.kind in "iuf" and is_whole(values)


def _once_a_period(values: pd.Series, periods: np.ndarray) -> bool:
    """Tell values that share a period far more rarely than chance would have them."""
    rows = pd.DataFrame({"code": values.array, "period": periods}).dropna()
    if rows["code"].nunique() < _ENOUGH_FIRMS or 2 * len(rows) < len(values):
        return False
    counts = (rows.value_counts(keys) for keys in (["code"], ["period"], ["code", "period"]))
    same_code, same_period, same_both = (float((n * (n - 1)).sum() / 2) for n in counts)
    by_chance = same_code * same_period / (len(rows) * (len(rows) - 1) / 2)
    return by_chance >= _CLASHES_BY_CHANCE * max(same_both, 1)


def _mostly_numbers(values: pd.Series) -> bool:
    """Tell numbers held as text from codes, which have leading zeros or letters."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return False
    known = values.dropna()
    cells = as_cells(known.iloc[:: len(known) // _SAMPLE + 1].drop_duplicates())
    numbers, unread = read_numbers(cells, ".")
    texts = cells.to_pylist()
    coded = all(map(_WORD.fullmatch, texts)) and any(map(_CODED.search, texts))
    return not coded and np.count_nonzero(~np.isnan(numbers)) > _NUMBERS_PER_TEXT * unread.sum()


def _why_not_number(values: pd.Series, firms: np.ndarray | None) -> str | None:
    """Tell codes, years and row numbers from whole amounts, under a header that does not say."""
    # A year of founding gives an age, which is a fair input.
    if _are_years(values) and not re.search(rf"{FOUNDED.pattern}|\bstart\b", plain(values.name)):
        return "a date"
    distinct = as_numbers(values.dropna().drop_duplicates())
    one_a_row = len(distinct) == len(values) >= _ENOUGH_FIRMS
    if one_a_row and np.ptp(distinct) < _INDEX_SLACK * len(distinct):
        return "a row index"
    if distinct.min() < 0 or distinct.max() > _SKEWED * np.median(distinct):
        return None
    if firms is None or firms.max() + 1 > len(firms) / 2:
        # Without a history to go by, only a file's order tells codes from amounts.
        is_code = one_a_row and values.is_monotonic_increasing and distinct.min() >= _LEAST_CODE
    else:
        # Codes go one to one with firms, but for a few slips. Amounts change with time.
        of_firm = values.groupby(firms).nunique()
        fewest = max(_FEWEST_CODES_A_FIRM * np.count_nonzero(of_firm), _ENOUGH_FIRMS)
        is_code = of_firm[of_firm > 0].mean() <= _MOST_CODES_A_FIRM and len(distinct) >= fewest
    return "an identifier" if is_code else None


def _why_not_text(values: pd.Series, firms: np.ndarray | None) -> str | None:
    owners = pd.Series(np.arange(len(values)) if firms is None else firms)
    sharing = owners.groupby(values.reset_index(drop=True), observed=True).agg(["nunique", "size"])
    if sharing["size"][sharing["nunique"] < _FEW_FIRMS].sum() > values.count() / 2:
        return "text that identifies a firm"
    return f"text with more than {MAX_LEVELS} values" if len(sharing) > MAX_LEVELS else None
