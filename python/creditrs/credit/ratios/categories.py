"""Giving each column a category, also where its ratio is not recognised in full."""

import re
from collections.abc import Iterable, Mapping

from creditrs.credit.ratios.matching import find_ratio
from creditrs.credit.ratios.ratio import OTHER
from creditrs.reading.headers import words

_EARNINGS = r"(ebitda|ebit|ffo|cfo|ocf|fcf|focf|rcf|cash flows?|profit|income|earnings)"
_OVER = r" (to |per |over )?(total |tot |net |average )?"
# Words that hint at a category, as `words` spells them. The first match wins. A hint is enough to
# group a column in a report, but never gives it a sign.
_PATTERNS = {
    OTHER: r"growth|per share|增长|每股|증가율",
    "coverage": rf"\bcover|\b(dscr|icr)\b|times interest|{_EARNINGS}{_OVER}(debt|int|liab)"
    r"|free cash flow operating|保障倍数|이자보상",
    "debt profile": rf"(short|long) term debt{_OVER}(debt|liab)|cost of debt|maturity|流动负债比",
    "margin": rf"margin|\bros\b|return on sales|{_EARNINGS}{_OVER}(sales|revenue)"
    r"|毛利率|营业.*利.?率|销售.*利.?率|매출.*이익률|영업이익률",
    "return": rf"\breturn (on|com)|\bro(a|e|i|ic|ce|aa|ae)\b|(?<!retained ){_EARNINGS}{_OVER}"
    r"(assets?|equity|capital)|资产.*(收益|报酬|利润)率|(자산|자본).*이익률",
    "efficiency": rf"turnover|\bturn\b|\bdays\b|\bd[sip]o\b|(sales|revenue){_OVER}asset"
    r"|周转|회전율",
    "leverage": r"leverage|gearing|equity (multiplier|ratio)|debt ratio|^d e( ratio)?$"
    rf"|(debt|liabilit(y|ies)){_OVER}(equity|eqy|asset|cap|ebit)|equity{_OVER}(asset|liab)"
    r"|负债率|产权比率|权益乘数|부채비율|자기자본비율|차입금의존도",
    "liquidity": r"(current|cur|quick|cash) ratio|acid test|liquidity|working capital"
    rf"|\bcash{_OVER}(asset|liab)|流动比率|速动比率|现金比率|유동비율|당좌비율",
    "valuation": rf"\b(price|px|ev){_OVER}(book|earn|sales|cash|ebit)|^p ?[ebs]\b|^peg\b|tobin"
    rf"|enterprise value|dividend|payout|book{_OVER}market|market{_OVER}book|市盈率|市净率|市销率",
}


def categorize(
    columns: Iterable[str],
    mapping: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """Give each column its ratio category.

    Parameters
    ----------
    columns : iterable of str
        Headers, from a vendor or in plain words.
    mapping : mapping, optional
        The user's own category for some columns. It takes precedence.
    labels : mapping, optional
        Long names of columns whose headers are bare codes, as in CSMAR's second header row.

    Returns
    -------
    dict
        Each column's category: a key of `RISK`, one of the user's, or ``"other"``.
    """
    mapping, labels = mapping or {}, labels or {}
    return {name: mapping.get(name) or _category(name, labels.get(name, "")) for name in columns}


def _category(column: str, label: str) -> str:
    if ratio := find_ratio(column, label):
        return ratio.category
    text = words(f"{column} {label}")
    return next((name for name, pattern in _PATTERNS.items() if re.search(pattern, text)), OTHER)
