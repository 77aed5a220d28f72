"""The standard items of financial statements: their names, identities and checks.

An item's entry lists its usual headers. Other wordings are read by their terms, so to teach the
product a word, add it to `vocabulary`. Headers of one vendor belong in its file in `data/layouts`.
"""

from dataclasses import KW_ONLY, dataclass
from functools import partial


@dataclass(frozen=True)
class Item:
    """A line of a financial statement.

    Attributes
    ----------
    name : str
        Its name in formulas and in derived tables.
    names : str
        Its plain headers, with ``|`` between equals and ``>`` before less preferred ones.
    is_flow : bool
        It is earned or paid over a period, and not held on a day.
    is_cost : bool
        It is positive, whichever sign a file gives it.
    is_held, is_owed : bool
        It is an asset or a liability, so a column of both signs holds its changes. A liability is
        positive, whichever sign a file gives it.
    adds_up : bool
        Its columns are parts, of which it is the sum.
    never_zero : bool
        No firm that reports it has none, so 0 stands for a missing value.
    """

    name: str
    names: str = ""
    _: KW_ONLY
    is_flow: bool = False
    is_cost: bool = False
    is_held: bool = False
    is_owed: bool = False
    adds_up: bool = False
    never_zero: bool = False


_total = partial(Item, never_zero=True)
_held = partial(Item, is_held=True)
_owed = partial(Item, is_owed=True)
_flow = partial(Item, is_flow=True)
_cost = partial(Item, is_flow=True, is_cost=True)

_MAIN = (
    _total("total_assets", "assets|资产总计|资产总额|总资产|资产合计|Bilanzsumme|баланс|"
           "รวมสินทรัพย์|สินทรัพย์รวม"),
    _total("current_assets", "流动资产合计|流动资产|итого по разделу II|รวมสินทรัพย์หมุนเวียน"),
    _held("cash", "cash and short term investments|cash and marketable securities|"
          "cash, cash equivalents and short term investments|"
          "cash, cash equivalents and marketable securities"),
    _held("receivables", "net receivables|current net receivables > trade receivables|"
          "accounts receivable|trade accounts receivable|trade debtors|ar|应收账款净额|应收账款|"
          "매출채권|Forderungen aus Lieferungen und Leistungen|créances clients > "
          "accounts and notes receivable|receivables|debtors|trade and other receivables|"
          "매출채권및기타유동채권|Forderungen"),
    _held("inventory", "inventories|merchandise inventories|存货净额|存货|재고자산|棚卸資産|"
          "Vorräte|existencias|estoques > stocks"),
    _held("plant", "net property, plant and equipment|net ppe|net pp&e|net fixed assets|"
          "net plant, property and equipment|固定资产净额 > property, plant and equipment|"
          "property and equipment|ppe|pp&e|tangible fixed assets|固定资产|Sachanlagen|"
          "immobilisations corporelles > tangible assets > fixed assets"),
    _owed("total_liabilities", "liabilities|负债合计|负债总额|总负债|"
          "Fremdkapital|รวมหนี้สิน|หนี้สินรวม", never_zero=True),
    _owed("current_liabilities", "short term liabilities|流动负债合计|流动负债|รวมหนี้สินหมุนเวียน|"
          "creditors: amounts falling due within one year|итого по разделу V", never_zero=True),
    _owed("payables", "accounts payable|trade payables|trade accounts payable|trade creditors|ap|"
          "应付账款|매입채무|Verbindlichkeiten aus Lieferungen und Leistungen > "
          "dettes fournisseurs|payables|trade and other payables|current accounts payable|"
          "매입채무및기타유동채무"),
    _owed("short_term_debt", "short-term debt / current portion of long-term debt|"
          "short-term debt and current portion of long-term debt|debt due within one year|"
          "short-term borrowings and current portion of long-term debt|"
          "short-term debt and capital lease obligations|kurzfristige Finanzverbindlichkeiten"),
    _owed("long_term_debt", "long-term debt, less current portion|long-term debt, noncurrent|"
          "long-term debt and capital lease obligations|"
          "long-term debt, less current maturities|long-term debt, excluding current portion > "
          "long-term debt|non-current debt|non-current borrowings|debt due after one year"),
    _owed("debt", "gross debt|financial debt|interest-bearing debt|short long term debt total|"
          "有息负债 > borrowings|loans and borrowings|interest-bearing liabilities"),
    Item("equity", "shareholders' equity|shareholders' funds|book equity|net worth|"
         "equity attributable to owners of the parent|equity attributable to shareholders|"
         "所有者权益合计|股东权益合计|所有者权益(或股东权益)合计|자본총계|純資産|Eigenkapital|"
         "capitaux propres|patrimonio neto|patrimônio líquido > equity|owners' equity|"
         "book value of equity"),
    Item("retained_earnings", "accumulated profits|retained profits|accumulated deficit|"
         "留存收益|이익잉여금|利益剰余金|Gewinnrücklagen > profit and loss account"),
    _total("market_value", "market cap|market capitalization|current market cap|"
           "historical market cap|market value of equity|mktcap|总市值"),

    _flow("revenue", "sales|net sales|net revenue|revenue|sales revenue|net sales revenue|"
          "营业收入 > operating revenue|net operating revenue|revenue from operations|营业总收入 > "
          "turnover|รายได้รวม|รวมรายได้"),
    _cost("cost_of_sales", "cost of sales|cost of revenue|cost of goods sold|cogs|营业成本|"
          "매출원가|売上原価|Umsatzkosten|coût des ventes > cost of goods|"
          "cost of products sold", never_zero=True),
    _flow("ebitda", "earnings before interest, taxes, depreciation and amortization|"
          "息税折旧摊销前利润"),
    _cost("depreciation", "depreciation and amortization|d&a|dep & amort|Abschreibungen|"
          "depreciation, depletion and amortization|depreciation and amortization expense"),
    _flow("ebit", "ebit|earnings before interest and taxes|profit before interest and tax|"
          "息税前利润 > operating income|operating profit|operating earnings|operating result|"
          "income from operations|profit from operations"),
    _cost("interest", "interest expense|interest charges|interest costs|利息费用|"
          "利息费用(财务费用)|支払利息|interest payable and similar charges|"
          "interest payable and similar expenses > interest|finance costs|finance expenses|"
          "financial expenses|finance charges|ต้นทุนทางการเงิน > "
          "net interest expense|net finance costs > "
          "interest paid"),
    _flow("pretax_income", "pretax profit|earnings before tax|ebt|pbt|profit before tax|"
          "income before tax|income before income taxes|earnings before income taxes|"
          "profit before income tax|net income before taxes|利润总额"),
    _flow("tax", "income tax|income tax expense|tax expense|provision for income taxes|"
          "income tax provision|tax provision|taxation|tax on profit|所得税费用 > tax"),
    _flow("net_income", "net income|net profit|net earnings|profit after tax|profit for the year|"
          "profit for the period|profit for the financial year|净利润|Jahresüberschuss > ni|pat|"
          "npat|net income after taxes|net profit after tax|กำไรสุทธิ"),
    _flow("operating_cash_flow", "cfo|cffo|ncfo|fco|ocf|"
          "经营活动产生的现金流量净额|영업활동으로인한현금흐름|"
          "operativer Cashflow"),
    _cost("capex", "capex|capital expenditure|capital spending|"
          "购建固定资产、无形资产和其他长期资产支付的现金|"
          "购建固定资产、无形资产和其他长期资产所支付的现金 > purchase of ppe|"
          "purchase of property, plant and equipment|purchases of property and equipment|"
          "purchase of fixed assets"),
)  # fmt: skip

# These refine a few of WRDS's ratios, where a file has them.
_MINOR = (
    Item("preferred_stock", "preferred equity"),
    Item("minority_interest", "non-controlling interests"),
    Item("deferred_taxes"),
    _cost("dividends", "common dividends > dividends|dividends paid|cash dividends paid"),
)  # fmt: skip

# Lines that only serve to complete the items.
_PARTS = (
    _held("cash_at_bank", "cash and cash equivalents|cash and equivalents|cash and eq|"
          "เงินสดและรายการเทียบเท่าเงินสด|cash and bank balances|"
          "cash at bank and in hand|货币资金|현금및현금성자산|Liquide Mittel > cash|current cash|"
          "cash and due from banks > cash equivalents"),
    _held("bank_balances"),  # Where they are no part of the line for cash.
    _held("bank_deposits"),  # Those that are too long to be equivalent to cash.
    _held("closing_cash"),  # That of the cash flow statement, which may hold restricted cash.
    _held("short_term_investments", "short-term investments > marketable securities"),
    _total("noncurrent_assets", "total long-term assets|非流动资产合计|итого по разделу I"),
    _owed("noncurrent_liabilities", "total long-term liabilities|非流动负债合计|"
          "итого по разделу IV"),
    _total("liabilities_and_equity", "liabilities and shareholders' equity|equity and liabilities|"
           "负债与所有者权益总计|负债和所有者权益总计|负债和所有者权益(或股东权益)总计"),
    # With any minority interests.
    Item("total_equity", "total equity|รวมส่วนของผู้ถือหุ้น|итого по разделу III > net assets"),
    # Redeemable shares, which stand between the liabilities and equity.
    Item("mezzanine_equity", "temporary equity|redeemable non-controlling interests|"
         "redeemable convertible preferred stock"),
    Item("common_equity", "common shareholders' equity"),
    _total("assets_less_current", "total assets less current liabilities"),
    Item("working_capital", "net current assets > working capital|net working capital"),
    _owed("short_term_loans", "short-term debt|short-term borrowings|current debt|"
          "current borrowings|短期借款 > short-term loans|bank loans and overdrafts > "
          "notes payable|bank overdrafts"),
    _owed("commercial_paper"),
    _owed("short_term_bills", "应付短期票券|应付商业本票/承兑汇票|应付短期债券"),
    _owed("with_current_portion"),  # Long-term debt, and the part of it that is due within a year.
    Item("blank_debt"),  # Marks a spread whose short-term debt is blank, and so is not nil.
    _owed("vendors_debt"),  # A total that is less reliable than its parts.
    # A spread's own lines of debt, by when they fall due.
    *(_owed(f"{term}_borrowings", adds_up=True) for term in ("current", "noncurrent", "other")),
    Item("share_capital", "equity share capital"),
    Item("reserves_and_surplus"),
    _owed("current_portion", "current portion of long-term debt|current portion of debt|cpltd|"
          "current maturities of long-term debt|long-term debt due within one year|"
          "current long-term debt|一年内到期的非流动负债|유동성장기부채|"
          "non-current liability in one year"),
    _owed("bank_loans", "long-term borrowings|long-term loans|长期借款|장기차입금 > "
          "bank loans|term loans|term debt"),
    _owed("bonds", "bonds payable|应付债券|应付公司债|应付公司债-非流动|社债|사채|Anleihen > "
          "bonds|senior notes"),
    Item("surplus_reserve", "盈余公积"),
    Item("undistributed_profit", "未分配利润"),
    _total("share_price", "stock price"),
    _total("shares", "shares outstanding"),
    _flow("gross_profit", "gross income"),
    _cost("operating_costs", "total operating costs|costs and expenses|"
          "operating costs and expenses"),
    _cost("costs_with_financing", "营业总成本"),
    _cost("costs_before_depreciation"),
    _cost("overheads"),
    _cost("plant_depreciation", "depreciation|depreciation expense|固定资产折旧|감가상각비|"
          "固定资产折旧、油气资产折耗、生产性生物资产折旧|減価償却費|"
          "固定资产折旧、油气资产折耗、生产性物资折旧"),
    _cost("amortization", "amortization of intangibles|amortization of intangible assets|"
          "无形资产摊销"),
    _cost("lease_depreciation"),
    _flow("net_finance_costs", "财务费用"),
    _flow("net_interest_income"),
    _cost("operating_loss", "loss from operations"),
    _cost("pretax_loss", "loss before income taxes|loss before tax"),
    _cost("net_loss", "loss for the year"),
    _flow("profit_after_financing", "营业利润"),
    *map(_flow, ("investing_cash_flow", "financing_cash_flow", "change_in_cash")),
    _flow("other_income"),
    _flow("total_income"),  # Revenue and other income.
    _flow("free_cash_flow", "fcf"),
)  # fmt: skip

ITEMS = {item.name: item for item in _MAIN + _MINOR}
MAIN_ITEMS = tuple(item.name for item in _MAIN)
DEBTS = ("debt", "short_term_debt", "long_term_debt", "short_term_loans", "current_portion",
         "bank_loans", "bonds", "short_term_bills", "with_current_portion")  # fmt: skip
# These only serve to check and tell the others.
CHECK_LINES = {"other_income", "total_income", "free_cash_flow", "investing_cash_flow",
               "financing_cash_flow", "change_in_cash"}  # fmt: skip
# A doubt over another item never stops a file from being read.
KEY_ITEMS = ("total_assets", "total_liabilities", "equity", "debt", "cash", "revenue", "ebit",
             "interest", "net_income", "operating_cash_flow")  # fmt: skip
LINES = ITEMS | {part.name: part for part in _PARTS}

# Tax may be a refund, so its sign is not simply dropped. It is as the row's profits before and
# after tax bear out, and failing that it is turned round where the cost of sales is negative.
# A refund needs closer proof, since discontinued operations may also lift the net income.
_PAID = "(pretax_income - net_income)"
_TAX = (
    f"first(tax + 0 * positive(abs(tax) / 2 - abs({_PAID} - tax)),"
    f" -tax + 0 * positive(max(-tax / 2, tax / 20) - abs({_PAID} + tax)),"
    " -tax + 0 * positive(-cost_of_sales), tax)"
)

# In this order, each formula fills the rows in which its item is still missing.
IDENTITIES = (
    (
        "cash",
        "cash_at_bank + optional(bank_balances) + optional(bank_deposits)"
        " + optional(short_term_investments)",
    ),
    ("cash", "bank_balances + optional(short_term_investments)"),
    ("cash", "closing_cash + optional(short_term_investments)"),
    ("retained_earnings", "optional(surplus_reserve) + undistributed_profit"),
    ("market_value", "share_price * shares"),
    ("total_liabilities", "current_liabilities + noncurrent_liabilities"),
    ("total_assets", "liabilities_and_equity"),
    ("total_assets", "current_assets + noncurrent_assets"),
    ("total_assets", "assets_less_current + current_liabilities"),
    ("total_assets", "total_liabilities + total_equity"),
    ("total_liabilities", "total_assets - total_equity"),
    ("equity", "total_equity"),
    ("equity", "common_equity + optional(preferred_stock)"),
    ("equity", "total_assets - total_liabilities - optional(minority_interest)"),
    ("equity", "share_capital + reserves_and_surplus"),
    ("total_assets", "total_liabilities + equity + optional(minority_interest)"),
    ("total_liabilities", "total_assets - equity - optional(minority_interest)"),
    ("current_assets", "total_assets - noncurrent_assets"),
    ("current_liabilities", "total_liabilities - noncurrent_liabilities"),
    ("current_assets", "working_capital + current_liabilities"),
    ("current_liabilities", "current_assets - working_capital"),
    ("short_term_debt", "current_borrowings"),
    ("long_term_debt", "noncurrent_borrowings"),
    ("debt", "other_borrowings + optional(current_borrowings) + optional(noncurrent_borrowings)"),
    ("short_term_loans", "commercial_paper"),
    ("short_term_debt", "total(total(short_term_loans, short_term_bills), current_portion)"),
    ("long_term_debt", "with_current_portion - optional(current_portion)"),
    ("long_term_debt", "total(bank_loans, bonds)"),
    ("long_term_debt", "nil(total_liabilities - current_liabilities) + 0 * short_term_debt"),
    ("debt", "short_term_debt + long_term_debt"),
    ("debt", "vendors_debt"),
    ("short_term_debt", "max(debt - long_term_debt, 0)"),
    ("long_term_debt", "max(debt - short_term_debt, 0)"),
    ("revenue", "gross_profit + cost_of_sales"),
    ("revenue", "total_income - other_income"),
    ("cost_of_sales", "positive(revenue - gross_profit)"),
    ("depreciation", "plant_depreciation + optional(amortization) + optional(lease_depreciation)"),
    ("depreciation", "ebitda - ebit"),
    # A firm that earns more interest than it pays has negative net finance costs.
    ("interest", "max(net_finance_costs, 0)"),
    ("interest", "max(-net_interest_income, 0)"),
    ("ebit", "-operating_loss"),
    ("pretax_income", "-pretax_loss"),
    ("net_income", "-net_loss"),
    ("pretax_income", "net_income + tax"),
    ("net_income", "pretax_income - tax"),
    ("tax", "pretax_income - net_income"),
    ("ebitda", "revenue - costs_before_depreciation"),
    ("ebitda", "ebit + depreciation"),
    ("ebitda", "revenue - cost_of_sales - overheads"),
    ("ebit", "ebitda - depreciation"),
    ("ebit", "pretax_income + interest"),
    ("ebit", "profit_after_financing + interest"),
    ("ebit", "revenue - operating_costs"),
    ("ebit", "revenue - costs_with_financing + net_finance_costs"),
    ("ebitda", "ebit + depreciation"),
)

_LIQUID = "(cash_at_bank + optional(short_term_investments))"
_PARTS_OF_DEBT = "short_term_debt + long_term_debt"
_FINANCING, _LEAST = "ebit - pretax_income", "0.02 * optional(debt)"
_NONE_NETTED = "nil(optional(total(abs(net_interest_income), abs(net_finance_costs))))"
# What lies between EBIT and pretax income is interest, unless it is too little for the debt, or the
# firm is said to earn more interest than it pays.
IMPLIED_INTEREST = (
    "interest",
    f"first(interest, nil(debt),"
    f" {_FINANCING} + 0 * positive({_FINANCING} - {_LEAST}) + {_NONE_NETTED})",
)
# All that takes a row's lines to its items. In this order, each formula gives a name a new meaning.
# `x + 0 * positive(y)` is x where y is above 0, and is otherwise missing.
COMPLETION = (
    ("tax", _TAX),
    *((name, f"abs({name})") for name, line in LINES.items() if line.is_cost or line.is_owed),
    *((name, f"positive({name})") for name, line in LINES.items() if line.never_zero),
    ("gross_profit", "gross_profit + 0 * positive(abs(gross_profit))"),
    # Some write 0 for an EBIT that the statement does not show.
    ("ebit", "first(pretax_income + interest + nil(ebit), ebit)"),
    # An "EBIT" that equals the profit before tax has had its interest taken off.
    ("ebit", "first(ebit + interest + nil(ebit - first(pretax_income, net_income + tax)), ebit)"),
    # A subtotal of 0 may be one that was not filled in.
    (
        "total_liabilities",
        "first(total_liabilities, total_assets + nil(noncurrent_liabilities)"
        " - first(total_equity, equity + optional(minority_interest)))",
    ),
    # Some vendors' total of cash and securities lacks one of the two.
    (
        "cash",
        f"first({_LIQUID} + 0 * positive({1 + 1e-6} * cash_at_bank - cash)"
        f" + 0 * positive(current_assets - {_LIQUID}), cash)",
    ),
    *((name, f"first({name}, {formula})") for name, formula in IDENTITIES),
    # Some write 0 for a total that they have not added up, or call all liabilities debt.
    ("debt", f"first(nil(debt - total_liabilities) + positive({_PARTS_OF_DEBT}), debt)"),
    ("debt", f"first(nil(debt) + positive({_PARTS_OF_DEBT}), debt)"),
    # Some write 0 for both parts of a debt that they have not split.
    ("is_split", f"positive(missing(nil({_PARTS_OF_DEBT}) * positive(debt - ({_PARTS_OF_DEBT}))))"),
    *((name, f"{name} * is_split") for name in ("short_term_debt", "long_term_debt")),
    # Some sources write 0 for interest that is not disclosed, or that is netted with income.
    (
        "interest",
        "first(positive(interest), interest + nil(optional(total(debt, long_term_debt))))",
    ),
    IMPLIED_INTEREST,
)

# Two sides may differ by this share of the larger: rounding, and mezzanine capital.
TOLERANCE = 0.01


def _within(part: str, whole: str) -> str:
    return f"abs({part}) - {1 + TOLERANCE} * positive(abs({whole}))"


def _equal(one: str, other: str) -> str:
    return f"abs({one} - ({other})) - {TOLERANCE} * positive(abs({one}))"


# Checks on the lines as a file states them. Each formula is above 0 in a row that fails.
# Equity includes minority interests in some layouts, and not in others.
_GAP = "total_assets - positive(abs(total_liabilities)) - first(total_equity, equity)"
_REST = f"{_GAP} - optional(mezzanine_equity)"
BALANCE = (
    f"min(abs({_GAP}), min(abs({_REST}), abs({_REST} - optional(minority_interest))))"
    f" - {TOLERANCE} * positive(abs(total_assets))"
)
# Where a vendor's file has no line for minority interests, a gap of this size is taken for them.
NO_MINORITY = f"max(-({_GAP}), {_GAP} - 0.1 * total_assets)"
# Many statements have no total of the liabilities alone.
LIABILITIES = "abs(current_liabilities) + positive(abs(noncurrent_liabilities))"
BOTH_SIDES = _equal("total_assets", "abs(liabilities_and_equity)")
# A line that breaks one of these is not what its name suggests.
BOUNDS = {
    f"{part} is more than {whole}".replace("_", " "): _within(part, whole)
    for whole, parts in {
        "total_assets": "current_assets plant cash",
        "current_assets": "cash_at_bank inventory",
        "total_liabilities": "current_liabilities debt long_term_debt",
        "current_liabilities": "short_term_debt payables",
        "revenue": "gross_profit",
    }.items()
    for part in parts.split()
} | {
    # A vendor's total may count some debt twice, or its short-term part may lack some.
    "debt is more than its short-term part and the non-current liabilities": _within(
        "debt", "abs(short_term_debt) + abs(total_liabilities) - abs(current_liabilities)"
    ),
    "debt is far less than its long-term part": "abs(long_term_debt) / 2 - abs(debt)",
}
# The two parts may fall short of their total by what is held for sale, but cannot exceed it.
EXCESSES = {
    f"current and non-current {side} are more than their total": _within(
        f"abs(current_{side}) + abs(noncurrent_{side})", f"total_{side}"
    )
    for side in ("assets", "liabilities")
}
# No firm's figures are so far apart, unless one statement is in thousands and another in millions.
_EARNED = "positive(abs(revenue) + abs(first(ebit, net_income)))"
UNITS_DIFFER = {
    "assets and income seem to be in different units": f"total_assets - 200 * {_EARNED}",
    "revenue and assets seem to be in different units": "revenue - 200 * positive(total_assets)",
    "cash flow and income seem to be in different units": f"operating_cash_flow - 50 * {_EARNED}",
}
# No firm's statements give these, so such a row is left out. They are tried on lines and on items.
IMPOSSIBLE = {
    "total assets are negative": "-total_assets",
    "equity is more than total assets": f"equity - {1 + TOLERANCE} * positive(total_assets)",
}
# Discontinued operations lie between the two profits, but are seldom so large.
FOLLOWS_FROM_PRETAX = "abs(net_income) - 1.5 * (abs(pretax_income) + abs(tax))"
# A row may do these, but where most do, a line is not what it was taken for.
ODDITIES = {
    "net income does not follow from pretax income and tax": FOLLOWS_FROM_PRETAX,
    "EBIT is more than revenue": "ebit - positive(revenue)",
    "net income is more than revenue": "net_income - positive(revenue)",
    "EBITDA is less than EBIT": f"ebit - ebitda - {TOLERANCE} * abs(ebit)",
    "interest is too much for the debt, of which some may be missing": (
        "interest - max(0.3 * debt, 0.005 * total_assets)"
    ),
}
# Statements often have further lines in between, so these only tell equal candidates apart.
SUMS = (
    _equal("revenue", "abs(cost_of_sales) + gross_profit"),
    "abs(total_income - other_income - revenue) - 0.001 * positive(revenue)",
    _equal("ebitda", "ebit + abs(depreciation)"),
    _equal("ebit", "pretax_income + abs(interest)"),
    _equal("abs(tax)", "abs(pretax_income - net_income)"),
    _equal("debt", "short_term_debt + long_term_debt"),
    _equal("cash", "cash_at_bank + short_term_investments"),
    _equal("depreciation", "plant_depreciation + amortization"),
    _equal("total_assets", "current_assets + noncurrent_assets"),
    _equal("total_liabilities", "current_liabilities + noncurrent_liabilities"),
    _equal("total_equity", "equity + minority_interest"),
    _equal("operating_cash_flow", "change_in_cash - investing_cash_flow - financing_cash_flow"),
    _equal("abs(capex)", "operating_cash_flow - free_cash_flow"),
)
