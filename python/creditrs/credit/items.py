"""The standard items of financial statements: their names in each layout, and their identities.

To teach the product another plain header, add it to its item's entry. Headers of a single vendor
belong in its file under `data/layouts`.
"""

from dataclasses import KW_ONLY, dataclass, field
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
    compustat : dict
        Compustat's annual mnemonics with their labels, the most preferred first.
    csmar : str
        CSMAR's codes, the most preferred first.
    is_flow : bool
        It is earned or paid over a period, and not held on a day.
    is_cost : bool
        It is positive, whichever sign a file gives it.
    is_held, is_owed : bool
        It is an asset or a liability, so a column of both signs holds its changes. A liability is
        positive, whichever sign a file gives it.
    never_zero : bool
        No firm that reports it has none, so 0 stands for a missing value.
    """

    name: str
    names: str = ""
    _: KW_ONLY
    compustat: dict[str, str] = field(default_factory=dict)
    csmar: str = ""
    is_flow: bool = False
    is_cost: bool = False
    is_held: bool = False
    is_owed: bool = False
    never_zero: bool = False


_total = partial(Item, never_zero=True)
_held = partial(Item, is_held=True)
_owed = partial(Item, is_owed=True)
_flow = partial(Item, is_flow=True)
_cost = partial(Item, is_flow=True, is_cost=True)

_MAIN = (
    _total("total_assets", "assets|资产总计|资产总额|总资产|资产合计|자산총계|総資産|Bilanzsumme|"
           "Summe Aktiva|total actif|total de l'actif|total activo|activo total|ativo total",
           compustat={"at": "Assets - Total"}, csmar="A001000000"),
    _total("current_assets", "流动资产合计|流动资产|유동자산|流動資産|Umlaufvermögen|"
           "actif circulant|activo corriente|ativo circulante",
           compustat={"act": "Current Assets - Total"}, csmar="A001100000"),
    _held("cash", "cash and short term investments|cash and marketable securities|"
          "cash, cash equivalents and short term investments|"
          "cash, cash equivalents and marketable securities",
          compustat={"che": "Cash and Short-Term Investments"}, csmar="A001101000"),
    _held("receivables", "net receivables|current net receivables > trade receivables|"
          "accounts receivable|trade accounts receivable|trade debtors|ar|应收账款净额|应收账款|"
          "매출채권|Forderungen aus Lieferungen und Leistungen|créances clients > "
          "accounts and notes receivable|receivables|debtors|trade and other receivables|"
          "Forderungen",
          compustat={"rect": "Receivables - Total"}, csmar="A001111000"),
    _held("inventory", "inventories|merchandise inventories|存货净额|存货|재고자산|棚卸資産|"
          "Vorräte|existencias|estoques > stocks",
          compustat={"invt": "Inventories - Total"}, csmar="A001123000"),
    _held("plant", "net property, plant and equipment|net ppe|net pp&e|net fixed assets|"
          "net plant, property and equipment|"
          "固定资产净额 > property, plant and equipment|property and equipment|ppe|pp&e|"
          "tangible fixed assets|固定资产|유형자산|Sachanlagen|immobilisations corporelles > "
          "tangible assets > fixed assets",
          compustat={"ppent": "Property, Plant and Equipment - Total (Net)"}, csmar="A001212000"),
    _owed("total_liabilities", "liabilities|负债合计|负债总额|总负债|부채총계|負債合計|"
          "Fremdkapital|total pasivo",
          compustat={"lt": "Liabilities - Total"}, csmar="A002000000", never_zero=True),
    _owed("current_liabilities", "short term liabilities|流动负债合计|流动负债|유동부채|流動負債|"
          "creditors: amounts falling due within one year|kurzfristige Verbindlichkeiten|"
          "pasivo corriente|passivo circulante",
          compustat={"lct": "Current Liabilities - Total"}, csmar="A002100000", never_zero=True),
    _owed("payables", "accounts payable|trade payables|trade accounts payable|trade creditors|ap|"
          "应付账款|매입채무|Verbindlichkeiten aus Lieferungen und Leistungen > "
          "dettes fournisseurs|payables|trade and other payables|current accounts payable > "
          "accounts payable and accrued expenses|accounts payable and accrued liabilities",
          compustat={"ap": "Accounts Payable - Trade"}, csmar="A002108000"),
    _owed("short_term_debt", "short-term debt / current portion of long-term debt|"
          "short-term debt and current portion of long-term debt|debt due within one year|"
          "short-term borrowings and current portion of long-term debt|"
          "kurzfristige Finanzverbindlichkeiten",
          compustat={"dlc": "Debt in Current Liabilities - Total"}),
    _owed("long_term_debt", "long-term debt, less current portion|long-term debt, noncurrent|"
          "long-term debt, less current maturities|long-term debt, excluding current portion > "
          "long-term debt|long-term borrowings|non-current debt|non-current borrowings|"
          "debt due after one year|langfristige Finanzverbindlichkeiten",
          compustat={"dltt": "Long-Term Debt - Total"}),
    _owed("debt", "gross debt|financial debt|interest-bearing debt|short long term debt total|"
          "有息负债|Finanzverbindlichkeiten|dettes financières|deuda financiera > borrowings|"
          "loans and borrowings|interest-bearing loans and borrowings|"
          "interest-bearing liabilities"),
    Item("equity", "shareholders' equity|shareholders' funds|book equity|net worth|"
         "equity attributable to owners of the parent|equity attributable to shareholders|"
         "所有者权益合计|股东权益合计|所有者权益(或股东权益)合计|자본총계|純資産|Eigenkapital|"
         "capitaux propres|patrimonio neto|patrimônio líquido > equity|owners' equity|"
         "book value of equity",
         compustat={"seq": "Stockholders Equity - Parent", "ceq": "Common/Ordinary Equity - Total"},
         csmar="A003000000"),
    Item("retained_earnings", "accumulated profits|retained profits|accumulated deficit|"
         "留存收益|이익잉여금|利益剰余金|Gewinnrücklagen > profit and loss account",
         compustat={"re": "Retained Earnings"}),
    _total("market_value", "market cap|market capitalization|current market cap|"
           "historical market cap|market value of equity|mktcap|总市值",
           compustat={"mkvalt": "Market Value - Total - Fiscal"}),

    _flow("revenue", "sales|net sales|net revenue|revenue|sales revenue|net sales revenue|"
          "营业收入|매출액|売上高|"
          "Umsatz|Umsatzerlöse|chiffre d'affaires|ingresos|ventas|receita líquida > "
          "operating revenue|net operating revenue|revenue from operations|营业总收入 > turnover",
          compustat={"sale": "Sales/Turnover (Net)", "revt": "Revenue - Total"},
          csmar="B001101000 B001100000"),
    _cost("cost_of_sales", "cost of sales|cost of revenue|cost of goods sold|cogs|营业成本|"
          "매출원가|売上原価|Umsatzkosten|coût des ventes|coste de ventas > cost of goods|"
          "cost of products sold|cost of goods and services sold",
          compustat={"cogs": "Cost of Goods Sold"}, csmar="B001201000", never_zero=True),
    _flow("ebitda", "earnings before interest, taxes, depreciation and amortization|"
          "息税折旧摊销前利润",
          compustat={"ebitda": "Earnings Before Interest",
                     "oibdp": "Operating Income Before Depreciation"}),
    _cost("depreciation", "depreciation and amortization|d&a|dep & amort|Abschreibungen|"
          "depreciation, depletion and amortization|depreciation and amortization expense",
          compustat={"dp": "Depreciation and Amortization"}),
    _flow("ebit", "ebit|earnings before interest and taxes|profit before interest and tax|"
          "息税前利润 > operating income|operating profit|operating earnings|operating result|"
          "income from operations|profit from operations|영업이익|営業利益|Betriebsergebnis|"
          "résultat d'exploitation|resultado de explotación",
          compustat={"ebit": "Earnings Before Interest and Taxes",
                     "oiadp": "Operating Income After Depreciation"}),
    _cost("interest", "interest expense|interest charges|interest costs|利息费用|"
          "利息费用(财务费用)|이자비용|支払利息|Zinsaufwand|Zinsaufwendungen|"
          "interest payable and similar charges|interest payable and similar expenses > "
          "interest|finance costs|finance expenses|financial expenses|finance charges|"
          "charges financières|gastos financieros > net interest expense|net finance costs > "
          "interest paid",
          compustat={"xint": "Interest and Related Expense - Total"}, csmar="B001211101"),
    _flow("pretax_income", "pretax profit|earnings before tax|ebt|pbt|profit before tax|"
          "income before tax|income before income taxes|earnings before income taxes|"
          "profit before income tax|profit before taxation|net income before taxes|"
          "income before provision for income taxes|income before income tax expense|"
          "profit on ordinary activities before taxation|利润总额|Ergebnis vor Steuern|"
          "résultat avant impôt",
          compustat={"pi": "Pretax Income"}, csmar="B001000000"),
    _flow("tax", "income tax|income tax expense|tax expense|provision for income taxes|"
          "income tax provision|tax provision|taxation|tax on profit|所得税费用|법인세비용|"
          "Ertragsteuern > tax",
          compustat={"txt": "Income Taxes - Total"}, csmar="B002100000"),
    _flow("net_income", "net income|net profit|net earnings|profit after tax|profit for the year|"
          "profit for the period|profit for the financial year|净利润|당기순이익|当期純利益|"
          "Jahresüberschuss|résultat net|resultado neto|lucro líquido > ni|pat|npat|"
          "net income after taxes|net profit after tax|net income attributable to parent|"
          "net income attributable to shareholders > net income from continuing operations",
          compustat={"ib": "Income Before Extraordinary Items", "ni": "Net Income (Loss)"},
          csmar="B002000000"),
    _flow("operating_cash_flow", "cash from operations|cash flow from operations|cfo|ocf|"
          "cash from oper|cash from ops|cash flow from ops|operating cf|net cash flow-operating|"
          "net operating cash flow|cash from operating activities|经营活动产生的现金流量净额|"
          "영업활동현금흐름|operativer Cashflow",
          compustat={"oancf": "Operating Activities - Net Cash Flow"}, csmar="C001000000"),
    _cost("capex", "capex|capital expenditure|capital spending|"
          "购建固定资产、无形资产和其他长期资产支付的现金 > purchase of ppe|"
          "purchase of property, plant and equipment|purchases of property and equipment|"
          "additions to property, plant and equipment|purchase of fixed assets|"
          "payments for acquisition of property, plant and equipment",
          compustat={"capx": "Capital Expenditures"}, csmar="C002006000"),
)  # fmt: skip

# These refine a few of WRDS's ratios, where a file has them.
_MINOR = (
    Item("preferred_stock", "preferred equity",
         compustat={"pstk": "Preferred/Preference Stock (Capital) - Total"}),
    Item("minority_interest", "non-controlling interests",
         compustat={"mib": "Noncontrolling Interest (Balance Sheet)"}),
    Item("deferred_taxes", compustat={"txditc": "Deferred Taxes and Investment Tax Credit"}),
    _cost("dividends", "common dividends > dividends|dividends paid|cash dividends paid",
          compustat={"dvc": "Dividends Common/Ordinary"}),
)  # fmt: skip

# Lines that only serve to complete the items.
_PARTS = (
    _held("cash_at_bank", "cash and cash equivalents|cash and equivalents|cash and bank balances|"
          "cash at bank and in hand|cash and due from banks|货币资金|현금및현금성자산|"
          "Liquide Mittel|trésorerie|efectivo > cash > cash equivalents"),
    _held("short_term_investments", "short-term investments > marketable securities"),
    _total("noncurrent_assets", "非流动资产合计|비유동자산", csmar="A001200000"),
    _owed("noncurrent_liabilities", "非流动负债合计|비유동부채",
          csmar="A002200000"),
    _total("liabilities_and_equity", "liabilities and shareholders' equity|equity and liabilities|"
           "负债与所有者权益总计|负债和所有者权益总计", csmar="A004000000",
           compustat={"lse": "Liabilities and Stockholders Equity - Total"}),
    Item("total_equity", "total equity > net assets"),  # With any minority interests.
    Item("common_equity", "common shareholders' equity"),
    Item("working_capital", "net current assets > working capital|net working capital"),
    _owed("short_term_loans", "short-term debt|short-term borrowings|current debt|"
          "current borrowings|短期借款|단기차입금 > short-term loans|bank loans and overdrafts > "
          "notes payable|bank overdrafts", csmar="A002101000"),
    _owed("commercial_paper"),
    _owed("current_portion", "current portion of long-term debt|current portion of debt|cpltd|"
          "current maturities of long-term debt|long-term debt due within one year|"
          "一年内到期的非流动负债", csmar="A002125000"),
    _owed("bank_loans", "long-term loans|长期借款|장기차입금 > bank loans|term loans|term debt",
          csmar="A002201000"),
    _owed("bonds", "bonds payable|应付债券 > bonds|senior notes", csmar="A002203000"),
    Item("surplus_reserve", "盈余公积", csmar="A003103000"),
    Item("undistributed_profit", "未分配利润", csmar="A003105000"),
    _total("share_price", "stock price", compustat={"prcc_f": "Price Close - Annual - Fiscal"}),
    _total("shares", "shares outstanding", compustat={"csho": "Common Shares Outstanding"}),
    _flow("gross_profit", "gross income", compustat={"gp": "Gross Profit (Loss)"}),
    _cost("operating_costs", "total operating costs|costs and expenses|"
          "operating costs and expenses|营业总成本", csmar="B001200000"),
    _cost("costs_before_depreciation", compustat={"xopr": "Operating Expenses - Total"}),
    _cost("overheads", compustat={"xsga": "Selling, General and Administrative Expense"}),
    _cost("plant_depreciation", "depreciation|depreciation expense|固定资产折旧|감가상각비|"
          "固定资产折旧、油气资产折耗、生产性生物资产折旧|減価償却費", csmar="D000103000"),
    _cost("amortization", "amortization of intangibles|amortization of intangible assets|"
          "无形资产摊销", csmar="D000104000"),
    _flow("net_finance_costs", "财务费用", csmar="B001211000"),
    _flow("net_interest_income"),
    _cost("operating_loss", "loss from operations"),
    _cost("pretax_loss", "loss before income taxes|loss before tax"),
    _cost("net_loss", "loss for the year"),
    _flow("profit_after_financing", "营业利润", csmar="B001300000"),
)  # fmt: skip

ITEMS = {item.name: item for item in _MAIN + _MINOR}
MAIN_ITEMS = tuple(item.name for item in _MAIN)
LINES = ITEMS | {part.name: part for part in _PARTS}

# In this order, each formula fills the rows in which its item is still missing.
IDENTITIES = (
    ("cash", "cash_at_bank + optional(short_term_investments)"),
    ("short_term_loans", "commercial_paper"),
    ("short_term_debt", "total(short_term_loans, current_portion)"),
    ("long_term_debt", "total(bank_loans, bonds)"),
    ("debt", "short_term_debt + long_term_debt"),
    ("short_term_debt", "max(debt - long_term_debt, 0)"),
    ("long_term_debt", "max(debt - short_term_debt, 0)"),
    ("retained_earnings", "optional(surplus_reserve) + undistributed_profit"),
    ("market_value", "share_price * shares"),
    ("total_liabilities", "current_liabilities + noncurrent_liabilities"),
    ("total_assets", "liabilities_and_equity"),
    ("total_assets", "current_assets + noncurrent_assets"),
    ("total_assets", "total_liabilities + total_equity"),
    ("total_liabilities", "total_assets - total_equity"),
    ("equity", "total_equity"),
    ("equity", "common_equity + optional(preferred_stock)"),
    ("total_assets", "total_liabilities + equity + optional(minority_interest)"),
    ("total_liabilities", "total_assets - equity - optional(minority_interest)"),
    ("equity", "total_assets - total_liabilities - optional(minority_interest)"),
    ("current_assets", "total_assets - noncurrent_assets"),
    ("current_liabilities", "total_liabilities - noncurrent_liabilities"),
    ("current_assets", "working_capital + current_liabilities"),
    ("current_liabilities", "current_assets - working_capital"),
    ("revenue", "gross_profit + cost_of_sales"),
    ("cost_of_sales", "positive(revenue - gross_profit)"),
    ("depreciation", "plant_depreciation + optional(amortization)"),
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
    ("ebitda", "ebit + depreciation"),
)
