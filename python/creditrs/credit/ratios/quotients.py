"""The amounts that ratios are made of, and what it means to divide one kind by another.

No list can name every ratio that an analyst builds. But ``FFO / Gross debt`` is some earnings over
some debt, and that is enough to give it a category and a sign.
"""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from creditrs.credit.ratios.ratio import BETTER, FREE, OTHER, WORSE, Ratio
from creditrs.credit.spelling import spelling


class Amount(NamedTuple):
    """An amount's readable name, and the kind that decides the meaning of its quotients."""

    name: str
    kind: str


# By kind, each amount's name and then its other spellings.
_AMOUNTS = {
    "earnings": (
        "EBITDA|operating income before depreciation|oibdp|ebitda oper|息税折旧摊销前利润",
        "EBITDAR", "EBITA",
        "EBITDA less capex|ebitda capex|ebitda minus capex|ebitda les cap expend",
        "EBIT|operating income|operating profit|operating earnings|pbit|ebit oper|"
        "profit on operating activities|earnings before interest and taxes|息税前利润|营业利润",
        "net income|net profit|net earnings|profit|income|earnings|ni|pat|profit after tax|净利润",
        "pretax income|pretax profit|pretax|ebt|pbt|profit before tax|income before tax|"
        "earnings before tax|利润总额",
        "gross profit|gross income|gross|gp", "NOPAT",
        "operating cash flow|cash flow|cash from operations|cash flow from operations|cfo|ocf|cf|"
        "operating cf|cash operating|cash from ops|cash from operating|"
        "cash flow from operating activities|经营活动产生的现金流量净额|经营活动现金流量净额|"
        "经营活动产生现金流量净额|经营净现金流量|经营现金净流量",
        "free cash flow|fcf|focf|free operating cash flow|ufcf|lfcf|levered free cash flow|"
        "unlevered free cash flow",
        "FFO|funds from operations", "retained cash flow|rcf", "discretionary cash flow",
    ),
    "sales": ("revenue|sales|net sales|net revenue|sales revenue|operating revenue|营业收入|"
              "营业总收入|主营业务收入|"
              "Umsatz|Umsatzerlöse|chiffre d'affaires|ventas|receita líquida|ricavi|выручка",),
    "debt": (
        "debt|gross debt|financial debt|borrowings|interest bearing debt|td|funded debt|"
        "带息债务|有息负债|全部债务|总债务|dette|deuda|dívida bruta|долг",
        "long-term debt|long term borrowings|ltd|non current debt|长期借款",
        "short-term debt|short term borrowings|current debt|短期借款|短期债务",
        "senior debt", "secured debt|senior secured debt", "bank debt", "lease-adjusted debt",
        "liabilities|tl|tol|outside liabilities|负债合计|负债总额|负债",
        "current liabilities|short term liabilities|cl|流动负债",
        "long-term liabilities|non current liabilities|非流动负债|长期负债",
    ),
    "net debt": ("net debt|net financial debt|net borrowings|nd|净债务|Nettoverschuldung|"
                 "dette nette|deuda neta|deuda financiera neta|dívida líquida|pfn|чистый долг",),
    "interest": (
        "interest|interest expense|interest paid|interest cost|interest charges|cash interest|"
        "cash interest paid|finance costs|financial expenses|finance charges|利息支出|利息费用",
        "debt service", "fixed charges",
    ),
    "equity": (
        "equity|shareholders equity|common equity|book equity|net worth|shareholders funds|"
        "book value of equity|book value|book|bve|net assets|所有者权益|股东权益|净资产|"
        "所有者权益合计|归属母公司股东的权益|归属于母公司的股东权益|"
        "Eigenkapital|capitaux propres|patrimonio|patrimonio neto|"
        "patrimônio líquido",
        "tangible equity|tangible net worth|tangible common equity|tangible book value|tnw|"
        "有形净值",
    ),
    "reserves": ("retained earnings|re|留存收益",),
    "assets": ("assets|ta|资产总计|资产总额|总资产|activo|ativo|totale attivo",
               "tangible assets|有形资产", "risk-weighted assets|rwa"),
    "capital": (
        "capital|cap|capitalization|book capitalization|book cap|debt equity|debt plus equity",
        "invested capital|inv capital|investment|全部投入资本", "capital employed",
    ),
    "plant": ("fixed assets|net fixed assets|ppe|net ppe|plant|固定资产",),
    "cash": (
        "cash|cash and equivalents|cash and cash equivalents|cash balance|cash holdings|"
        "cash and short term investments|liquid assets|货币资金",
    ),
    "working capital": ("working capital|net working capital|wc|nwc|营运资金|营运资本",),
    "current assets": (
        "current assets|ca|流动资产", "quick assets|current assets less inventory",
    ),
    "market": (
        "market value|market cap|market capitalization|market value of equity|market equity|"
        "market|mve|me|mcap|price|share price",
    ),
    "enterprise": ("enterprise value|ev|tev|current ev",),
    "costs": ("cost of sales|cogs|cost of goods sold|cost of revenue|营业成本",
              "operating costs|opex|operating expenses|营业总成本"),
    "stock": ("inventory|存货", "receivables|accounts receivable|应收账款",
              "payables|accounts payable"),
    # These are listed so that "interest income" is not read as interest over income.
    "other": ("capex|capital expenditure", "depreciation", "dividends", "R&D|research and "
              "development", "SG&A", "tax|income tax", "goodwill", "intangibles|intangible assets",
              "interest income", "equity income|equity earnings", "cash earnings|cash profit",
              "cash sales", "equity capital", "share", "employee"),
}  # fmt: skip

_NEGATIVE_IS_WORST = {"negative_is_worst": True}
_TWO_FACED = {"two_faced": True}
# Kinds of numerator, kinds of denominator, and the category, sign and traits of their quotient.
# Nothing is signed over net debt, which is negative for the strongest firms.
_RULES: tuple[tuple[str, str, str, int, dict[str, Any]], ...] = (
    ("earnings", "sales", "margin", BETTER, {}),
    ("costs", "sales", "margin", WORSE, {}),
    ("earnings", "assets|capital|plant|current assets", "return", BETTER, {}),
    ("earnings", "equity", "return", FREE, _TWO_FACED),
    ("earnings|sales", "debt|interest", "coverage", BETTER, {}),
    ("earnings", "net debt", "coverage", FREE, {}),
    ("interest", "earnings", "coverage", WORSE, _NEGATIVE_IS_WORST),
    ("interest", "sales|assets", "coverage", WORSE, {}),
    ("interest", "debt", "debt profile", WORSE, {}),
    ("debt", "debt", "debt profile", FREE, {}),
    ("debt", "earnings|equity|capital|working capital", "leverage", WORSE, _NEGATIVE_IS_WORST),
    ("debt", "assets|plant|sales|market|enterprise", "leverage", WORSE, {}),
    ("net debt", "earnings|equity", "leverage", WORSE, {"negative_is_ambiguous": True}),
    ("net debt", "assets|capital|sales|market|enterprise", "leverage", WORSE, {}),
    ("assets", "equity", "leverage", WORSE, _NEGATIVE_IS_WORST),
    ("equity|reserves", "assets|capital|debt", "leverage", BETTER, {}),
    ("assets|market", "debt", "leverage", BETTER, {}),
    ("cash|working capital|current assets", "debt", "liquidity", BETTER, {}),
    ("cash|working capital", "assets", "liquidity", BETTER, {}),
    ("cash", "sales|interest", "liquidity", BETTER, {}),
    ("debt", "cash|current assets", "liquidity", WORSE, {}),
    ("working capital", "sales", "liquidity", FREE, {}),
    ("sales", "equity", "efficiency", FREE, _TWO_FACED),
    ("sales|costs", "assets|capital|plant|cash|working capital|current assets|stock", "efficiency",
     FREE, {}),
    ("market|enterprise", "earnings|sales|equity|assets", "valuation", FREE, {}),
    ("earnings|sales|equity", "market|enterprise", "valuation", FREE, {}),
)  # fmt: skip
_MEANINGS = {
    (above, below): Ratio("", "", category=category, sign=sign, **traits)
    for numerators, denominators, category, sign, traits in _RULES
    for above in numerators.split("|")
    for below in denominators.split("|")
}


@cache
def amounts() -> dict[str, Amount]:
    """Index the amounts by each spelling of each name."""
    return {
        spelling(name): Amount(names.split("|")[0], kind)
        for kind, of_kind in _AMOUNTS.items()
        for names in of_kind
        for name in names.split("|")
    }


def quotient(numerator: Amount, denominator: Amount) -> Ratio:
    """Describe a quotient that the table of ratios does not list, by the kinds of its parts."""
    meaning = _MEANINGS.get((numerator.kind, denominator.kind), Ratio("", "", category=OTHER))
    label = f"{numerator.name} / {denominator.name}"
    return replace(meaning, name=label.lower(), label=label[0].upper() + label[1:])
