"""Headings such as ``Current year`` and ``Prior year``, which a title's date makes periods of."""

import pandas as pd

from creditrs.data.statements.spreads.periods import EVENT, YEAR, one_line, period_within
from creditrs.patterns import Pattern
from creditrs.reading.dates import add_months, parse_dates

_CURRENT = Pattern(
    r"(current|this) (year|period)|(geschäfts|berichts)jahr|(exercice )?n|(año|ejercicio) actual"
    r"|期末(余额|数)|年末(余额|数)|本[期年](金额|数|累计金额|累计数)?"
    r"|当期|당기|số cuối (năm|kỳ)|năm nay"
)
_PRIOR = Pattern(
    r"(prior|previous|last) year|vorjahr|(exercice )?n ?- ?1|(año|ejercicio) anterior"
    r"|上[期年](金额|数|同期)?|前期|전기|năm trước"
)
# These are of the last year's end, whenever in the year the statement is drawn up.
_OPENING = Pattern(r"[年期]初(余额|数)|上年年末(余额|数)|số đầu (năm|kỳ)")
# Headings are looked for in so many rows under a title.
_NEAR_ROWS = 8


def with_relative_periods_dated(grid: list[list[str]]) -> list[list[str]]:
    """Replace the headings of this period and the last by their dates."""
    dated = list(grid)
    for at, row in enumerate(grid):
        texts = [one_line(cell) if cell[:1].isalpha() else "" for cell in row]
        if any(map(_CURRENT.fullmatch, texts)) and any(map(_is_earlier, texts)):
            titles = (cell for above in grid[max(at - _NEAR_ROWS, 0) : at] for cell in above)
            if (end := _date_in([cell for cell in titles if not EVENT.search(cell)])) is not None:
                dated[at] = [_dated(*pair, end) for pair in zip(row, texts, strict=True)]
    return dated


def _is_earlier(text: str) -> bool:
    return bool(_PRIOR.fullmatch(text) or _OPENING.fullmatch(text))


def _date_in(titles: list[str]) -> pd.Series | None:
    """Read the last of the fullest dates in some titles."""
    found = [date for title in titles if (date := period_within(title))]
    fullest = sorted(found, key=lambda date: not YEAR.fullmatch(date))[-1:]
    return parse_dates(fullest) if fullest else None


def _dated(cell: str, text: str, end: pd.Series) -> str:
    if _OPENING.fullmatch(text):
        return f"{end[0].year - 1}-12-31"
    months = 0 if _CURRENT.fullmatch(text) else -12 if _PRIOR.fullmatch(text) else None
    return cell if months is None else f"{add_months(end, months)[0]:%Y-%m-%d}"
