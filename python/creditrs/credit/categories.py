"""The eight categories of financial ratios, and the risk that each speaks to."""

import re
from collections.abc import Iterable, Mapping

from creditrs.reading.headers import key, words

RISK = {
    "margin": "business",
    "return": "business",
    "efficiency": "business",
    "leverage": "financial",
    "coverage": "financial",
    "debt profile": "financial",
    "liquidity": "modifier",
    "valuation": "modifier",
}
OTHER = "other"

# The WRDS Financial Ratios Suite: each name, with its long label.
WRDS = {
    "margin": {
        "gpm": "Gross Profit Margin",
        "npm": "Net Profit Margin",
        "opmad": "Operating Profit Margin After Depreciation",
        "opmbd": "Operating Profit Margin Before Depreciation",
        "ptpm": "Pre-tax Profit Margin",
        "cfm": "Cash Flow Margin",
    },
    "return": {
        "roa": "Return on Assets",
        "roe": "Return on Equity",
        "roce": "Return on Capital Employed",
        "aftret_eq": "After-tax Return on Average Common Equity",
        "aftret_equity": "After-tax Return on Total Stockholders Equity",
        "aftret_invcapx": "After-tax Return on Invested Capital",
        "pretret_noa": "Pre-tax Return on Net Operating Assets",
        "pretret_earnat": "Pre-tax Return on Total Earning Assets",
        "gprof": "Gross Profit/Total Assets",
    },
    "efficiency": {
        "at_turn": "Asset Turnover",
        "inv_turn": "Inventory Turnover",
        "pay_turn": "Payables Turnover",
        "rect_turn": "Receivables Turnover",
        "sale_equity": "Sales/Stockholders Equity",
        "sale_invcap": "Sales/Invested Capital",
        "sale_nwc": "Sales/Working Capital",
    },
    "leverage": {
        "de_ratio": "Total Debt/Equity",
        "debt_assets": "Total Debt/Total Assets",
        "debt_at": "Total Debt/Total Assets",
        "debt_capital": "Total Debt/Capital",
        "debt_ebitda": "Total Debt/EBITDA",
        "capital_ratio": "Capitalization Ratio",
        "debt_invcap": "Long-term Debt/Invested Capital",
        "totdebt_invcap": "Total Debt/Invested Capital",
        "equity_invcap": "Common Equity/Invested Capital",
        "dltt_be": "Long-term Debt/Book Equity",
        "lt_ppent": "Total Liabilities/Total Tangible Assets",
    },
    "coverage": {
        "intcov": "After-tax Interest Coverage",
        "intcov_ratio": "Interest Coverage Ratio",
        "cash_debt": "Cash Flow/Total Debt",
        "ocf_lct": "Operating CF/Current Liabilities",
        "profit_lct": "Profit Before Depreciation/Current Liabilities",
        "fcf_ocf": "Free Cash Flow/Operating Cash Flow",
    },
    "debt profile": {
        "short_debt": "Short-Term Debt/Total Debt",
        "curr_debt": "Current Liabilities/Total Liabilities",
        "lt_debt": "Long-term Debt/Total Liabilities",
        "int_debt": "Interest/Average Long-term Debt",
        "int_totdebt": "Interest/Average Total Debt",
    },
    "liquidity": {
        "cash_ratio": "Cash Ratio",
        "curr_ratio": "Current Ratio",
        "quick_ratio": "Quick Ratio (Acid Test)",
        "cash_conversion": "Cash Conversion Cycle (Days)",
        "cash_lt": "Cash Balance/Total Liabilities",
    },
    "valuation": {
        "bm": "Book/Market",
        "ptb": "Price/Book",
        "ps": "Price/Sales",
        "pcf": "Price/Cash flow",
        "pe_exi": "P/E (Diluted, Excl. EI)",
        "pe_inc": "P/E (Diluted, Incl. EI)",
        "capei": "Shillers Cyclically Adjusted P/E Ratio",
        "evm": "Enterprise Value Multiple",
        "dpr": "Dividend Payout Ratio",
        "divyield": "Dividend Yield",
    },
}
_KNOWN = {
    key(spelling): category
    for category, ratios in WRDS.items()
    for name, label in ratios.items()
    for spelling in (name, label, f"{label} {name}", f"{name} {label}")
}

_EARNINGS = r"(ebitda|ebit|ffo|cfo|ocf|fcf|focf|rcf|cash flows?|profit|income|earnings)"
_OVER = r" (to |per |over )?(total |tot |net |average )?"
# Plain names, as `words` spells them. The first match wins.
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
        Headers: WRDS names in any letter case, WRDS long labels, or common plain names.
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
    # A repeated header is numbered: WRDS gives debt_at and debt_assets one label.
    if known := _KNOWN.get(key(re.sub(r"\.\d+$", "", str(column)))):
        return known
    text = words(f"{column} {label}")
    return next((name for name, pattern in _PATTERNS.items() if re.search(pattern, text)), OTHER)
