"""The table of ratios. To add one, add an entry: `Ratio` says what each field means.

An entry with a formula is computed from statements. The formulas of WRDS's ratios follow its own
program for annual data; docs/statements.md lists where they depart from it.
"""

from functools import partial

from creditrs.credit.formulas import names_in
from creditrs.credit.ratios.market import MARKET_RATIOS
from creditrs.credit.ratios.ratio import BETTER, FREE, WORSE, Ratio

# Amounts that several formulas share.
SUBTOTALS = {
    "gross_profit": "revenue - cost_of_sales",
    "working_capital": "current_assets - current_liabilities",
    "free_cash_flow": "operating_cash_flow - capex",
    "common_equity": "equity - optional(preferred_stock)",
    "book_equity": "positive(positive(equity) + optional(deferred_taxes)"
    " - optional(preferred_stock))",
    "invested_capital": "positive(long_term_debt + equity + optional(minority_interest))",
    "noncash_assets": "positive(total_assets - optional(cash))",
}

_margin = partial(Ratio, category="margin", sign=BETTER)
_return = partial(Ratio, category="return", sign=BETTER)
_on_equity = partial(Ratio, category="return", two_faced=True)
_efficiency = partial(Ratio, category="efficiency")
_leverage = partial(Ratio, category="leverage", sign=WORSE)
_gearing = partial(_leverage, negative_is_worst=True)  # Its denominator can turn negative.
_cushion = partial(Ratio, category="leverage", sign=BETTER)
_coverage = partial(Ratio, category="coverage", sign=BETTER)
_profile = partial(Ratio, category="debt profile", sign=WORSE)
_liquidity = partial(Ratio, category="liquidity", sign=BETTER)
_valuation = partial(Ratio, category="valuation")
_size = partial(Ratio, sign=BETTER, is_size=True)

_ENTRIES = (
    _margin("gpm", "Gross margin", "gross_profit / revenue",
            "gross profit/revenue|营业毛利率|销售毛利率|毛利率|매출총이익률|売上総利益率|"
            "marge brute|margen bruto|margem bruta|Bruttomarge",
            wrds="Gross Profit Margin", csmar="F0533"),
    _margin("npm", "Net margin", "net_income / revenue",
            "net income/revenue|net margin|after tax margin|营业净利率|销售净利率|净利率|"
            "매출액순이익률|marge nette|margen neto|margem liquida|Umsatzrendite",
            wrds="Net Profit Margin", csmar="F0515"),
    _margin("opmad", "Operating margin", "ebit / revenue",
            "ebit/revenue|operating margin|operating profit rate|opm|营业利润率|"
            "영업이익률|매출액영업이익률|営業利益率|"
            "売上高営業利益率|marge operationnelle|margen operativo|margem operacional|EBIT-Marge|"
            "margine operativo|рентабельность продаж",
            wrds="Operating Profit Margin After Depreciation", csmar="F0514"),
    _margin("opmbd", "EBITDA margin", "ebitda / revenue",
            "ebitda/revenue|息税折旧摊销前营业利润率|margen EBITDA|margem EBITDA|EBITDA-Marge|"
            "EBITDA利润率|marge d'EBITDA",
            wrds="Operating Profit Margin Before Depreciation", csmar="F0523"),
    _margin("ptpm", "Pretax margin", "pretax_income / revenue", "pretax income/revenue",
            wrds="Pre-tax Profit Margin"),
    _margin("cfm", "Cash flow margin", "(net_income + depreciation) / revenue",
            wrds="Cash Flow Margin"),
    _margin("margin", "Margin", "", "return on sales|ros"),
    _margin("ebit_margin", "EBIT margin before financing", "", "息税前营业利润率", csmar="F0524"),
    _margin("ocf_sale", "Operating cash flow / revenue", "", "销售现金比率|营业收入现金净含量"),
    _margin("overhead_sale", "Overheads / revenue", "", "管理费用率|销售期间费用率", sign=WORSE),
    _margin("profit_costs", "Profit / costs", "", "成本费用利润率", csmar="F0521"),
    _margin("cost_ratio", "Cost of sales / revenue", "", "营业成本率|销售成本率", sign=WORSE,
            csmar="F0513"),
    _margin("cost_income", "Cost / income", "", "cost to income|cost income|成本收入比", sign=WORSE,
            negative_is_worst=True),
    _margin("nim", "Net interest margin", "", "净息差"),

    _return("roa", "Return on assets", "ebitda / average(total_assets)",
            "roaa|rota|return assets|roa assets|总资产净利润率|总资产净利率|总资产收益率|"
            "资产收益率|资产净利率|총자산순이익률|総資産利益率|Gesamtkapitalrendite|"
            "рентабельность активов",
            wrds="Return on Assets", csmar="F0502"),
    _return("roce", "Return on capital employed", "ebit / positive(average(debt + common_equity))",
            "return on capital|return on cap|return capital|roc|长期资本收益率",
            wrds="Return on Capital Employed", csmar="F053201"),
    _return("aftret_invcapx", "Return on invested capital",
            "(net_income + interest)"
            " / positive(opening(long_term_debt + equity + optional(deferred_taxes)))",
            "roic|roi|return on investment|return on inv capital|投入资本回报率",
            wrds="After-tax Return on Invested Capital", csmar="F0512"),
    _return("pretret_noa", "Return on net operating assets",
            "ebit / positive(average(plant + working_capital))", "rnoa",
            wrds="Pre-tax Return on Net Operating Assets"),
    _return("pretret_earnat", "Return on earning assets", "ebit / average(plant + current_assets)",
            wrds="Pre-tax Return on Total Earning Assets"),
    _return("gprof", "Gross profit / assets", "gross_profit / total_assets", "gross profitability",
            wrds="Gross Profit/Total Assets"),
    _return("ni_at", "Net income / assets", "net_income / total_assets", "nita"),
    _return("ebit_at", "EBIT / assets", "ebit / total_assets",
            "ebitta|basic earning power|operating return on assets|资产报酬率|总资产报酬率|"
            "总资产报酬率ROA|rentabilidad económica", csmar="F0501 F0511"),
    _return("ebit_noncash", "EBIT / non-cash assets", "ebit / noncash_assets"),
    _return("ni_act", "Net income / current assets", "", "流动资产净利润率", csmar="F0503"),
    _return("ni_ppent", "Net income / fixed assets", "", "固定资产净利润率", csmar="F0504"),
    _return("ocf_at", "Operating cash flow / assets", "", "总资产现金回收率|全部现金回收率"),
    _return("pretax_roa", "Pretax return on assets", "", "pretax roa"),
    _return("profitability", "Profitability"),
    _on_equity("roe", "Return on equity", "net_income / average(book_equity)",
               "net income/equity|roae|return equity|after tax roe|return on net worth|ronw|"
               "净资产收益率|净资产收益率ROE|加权平均净资产收益率|"
               "자기자본순이익률|自己資本利益率|Eigenkapitalrendite",
               wrds="Return on Equity", csmar="F0505"),
    _on_equity("aftret_eq", "Return on common equity",
               "net_income / positive(average(common_equity))",
               "return common equity|归属于母公司净资产收益率",
               wrds="After-tax Return on Average Common Equity", csmar="F0530"),
    _on_equity("aftret_equity", "Return on stockholders' equity",
               "net_income / positive(average(equity))",
               wrds="After-tax Return on Total Stockholders Equity"),
    _on_equity("pretax_roe", "Pretax return on equity", "", "pretax roe"),
    _on_equity("rote", "Return on tangible equity", "", "rotce"),

    _efficiency("at_turn", "Asset turnover", "revenue / average(total_assets)",
                "revenue/assets|总资产周转率|총자산회전율", wrds="Asset Turnover", csmar="F0417"),
    _efficiency("inv_turn", "Inventory turnover", "cost_of_sales / positive(average(inventory))",
                "invent turn|存货周转率", wrds="Inventory Turnover", csmar="F0405"),
    _efficiency("pay_turn", "Payables turnover",
                "(cost_of_sales + inventory - opening(inventory)) / positive(average(payables))",
                "accounts payable turnover|应付账款周转率",
                wrds="Payables Turnover", csmar="F0408"),
    _efficiency("rect_turn", "Receivables turnover", "revenue / positive(average(receivables))",
                "accounts receivable turnover|ar turns|应收账款周转率",
                wrds="Receivables Turnover", csmar="F0402"),
    _efficiency("sale_equity", "Revenue / equity", "revenue / positive(equity)", "股东权益周转率",
                wrds="Sales/Stockholders Equity", csmar="F0418", two_faced=True),
    _efficiency("sale_invcap", "Revenue / invested capital", "revenue / invested_capital",
                wrds="Sales/Invested Capital"),
    _efficiency("sale_nwc", "Revenue / working capital", "revenue / positive(working_capital)",
                "营运资金周转率", wrds="Sales/Working Capital", csmar="F0409"),
    _efficiency("sale_act", "Revenue / current assets", "", "流动资产周转率", csmar="F0412"),
    _efficiency("sale_ppent", "Revenue / fixed assets", "", "固定资产周转率", csmar="F0414"),
    _efficiency("dso", "Days of sales outstanding", "",
                "days sales out|receivable days|debtor days|应收账款周转天数", csmar="F0403"),
    _efficiency("dio", "Days of inventory outstanding", "",
                "days inventory out|inventory days|存货周转天数", csmar="F0406"),
    _efficiency("dpo", "Days of payables outstanding", "",
                "days payable out|payable days|creditor days"),

    _gearing("de_ratio", "Liabilities / equity", "bounded(total_liabilities, equity)",
             "产权比率|净资产负债率|부채비율|負債比率", wrds="Total Debt/Equity", csmar="F0117"),
    _leverage("debt_assets", "Liabilities / assets", "total_liabilities / total_assets",
              "debt ratio|liability ratio|tlta|资产负债率|Fremdkapitalquote",
              wrds="Total Debt/Total Assets", csmar="F0112"),
    _leverage("debt_at", "Debt / assets", "debt / total_assets",
              "d/a|borrowing dependency|有息负债率|차입금의존도",
              wrds="Total Debt/Total Assets"),
    _gearing("debt_capital", "Debt and payables / capital",
             "bounded(payables + debt, payables + debt + equity)", wrds="Total Debt/Capital"),
    _gearing("debt_ebitda", "Debt / EBITDA", "bounded(debt, ebitda)", "gross leverage",
             wrds="Total Debt/EBITDA"),
    _gearing("capital_ratio", "Long-term debt / capital",
             "bounded(long_term_debt, long_term_debt + equity)",
             "长期资本负债率|长期债务资本化比率",
             wrds="Capitalization Ratio", csmar="F0119"),
    _gearing("debt_invcap", "Long-term debt / invested capital",
             "long_term_debt / invested_capital", wrds="Long-term Debt/Invested Capital"),
    _gearing("totdebt_invcap", "Debt / invested capital", "debt / invested_capital",
             wrds="Total Debt/Invested Capital"),
    _cushion("equity_invcap", "Equity / invested capital", "common_equity / invested_capital",
             wrds="Common Equity/Invested Capital"),
    _gearing("dltt_be", "Long-term debt / equity", "long_term_debt / book_equity",
             "长期负债权益比率", wrds="Long-term Debt/Book Equity", csmar="F0120"),
    _leverage("lt_ppent", "Liabilities / fixed assets", "bounded(total_liabilities, plant)",
              wrds="Total Liabilities/Total Tangible Assets"),
    _cushion("re_at", "Retained earnings / assets", "retained_earnings / total_assets",
             "reta|留存收益资产比"),
    _cushion("equity_at", "Equity / assets", "equity / total_assets",
             "equity ratio|所有者权益比率|股东权益比率|자기자본비율|自己資本比率|Eigenkapitalquote|"
             "коэффициент автономии|proprietary ratio|solvency ratio asset based|soliditet"),
    _cushion("equity_lt", "Equity / liabilities", "", "权益对负债比率", csmar="F0118"),
    _leverage("lt_market", "Liabilities / market value", "total_liabilities / market_value",
              "负债与权益市价比率", csmar="F0125"),
    _gearing("debt_equity", "Debt / equity", "", "d/e|de ratio|der|Verschuldungsgrad|D/Eレシオ"),
    _gearing("debt_cap", "Debt / capital", "", "全部债务资本化比率"),
    _gearing("equity_multiplier", "Assets / equity", "",
             "equity multiplier|company equity multiplier|权益乘数", csmar="F0116"),
    _gearing("lt_tangible_equity", "Liabilities / tangible equity", "", "有形净值债务率",
             csmar="F0126"),
    _gearing("dltt_nwc", "Long-term debt / working capital", "",
             "长期债务与营运资金比率|长期负债与营运资金比率", csmar="F0121"),
    _leverage("dltt_at", "Long-term debt / assets", "", "长期借款与总资产比", csmar="F0113"),
    _leverage("lt_tangible", "Liabilities / tangible assets", "", "有形资产负债率", csmar="F0114"),
    _leverage("debt_tangible", "Debt / tangible assets", "", "有形资产带息债务比", csmar="F0115"),
    _leverage("net_debt_ebitda", "Net debt / EBITDA", "", "net leverage",
              negative_is_ambiguous=True),
    _leverage("net_debt_equity", "Net debt / equity", "", "net gearing|净负债率",
              negative_is_ambiguous=True),
    # These two may be gross or net of cash.
    _leverage("leverage", "Leverage", "",
              "lev|financial leverage|book leverage|endettement|taux d'endettement|endeudamiento|"
              "ratio de endeudamiento|endividamento|apalancamiento", negative_is_ambiguous=True),
    _leverage("gearing", "Gearing", negative_is_ambiguous=True),
    _gearing("senior_leverage", "Senior leverage"),
    _gearing("debt_ffo", "Debt / FFO", "", "ffo leverage"),
    _leverage("market_leverage", "Market leverage"),
    _leverage("ltv", "Loan to value"),
    _cushion("capital_adequacy", "Capital adequacy", "", "资本充足率"),
    _cushion("tce", "Tangible equity / tangible assets", "", "tce ratio"),
    _cushion("tier1", "Tier 1 capital ratio", "", "tier 1 ratio|tier 1 cap ratio"),
    _cushion("cet1", "Common equity tier 1 ratio", "", "cet 1 ratio|cet 1 capital ratio"),

    _coverage("intcov", "After-tax interest coverage", "bounded(interest + net_income, interest)",
              wrds="After-tax Interest Coverage"),
    _coverage("intcov_ratio", "Interest coverage", "bounded(ebit, interest)",
              "ebit/interest|times interest earned|icr|利息保障倍数|已获利息倍数|이자보상배율|"
              "이자보상비율|Zinsdeckungsgrad|Zinsdeckung|cobertura de intereses|cobertura de juros|"
              "tie|intr cov|インタレスト・カバレッジ・レシオ",
              wrds="Interest Coverage Ratio", csmar="F0107"),
    _coverage("cash_debt", "Operating cash flow / liabilities",
              "operating_cash_flow / total_liabilities", wrds="Cash Flow/Total Debt",
              csmar="F0123"),
    _coverage("ocf_lct", "Operating cash flow / current liabilities",
              "operating_cash_flow / current_liabilities", "现金流动负债比",
              wrds="Operating CF/Current Liabilities", csmar="F0108"),
    _coverage("profit_lct", "EBITDA / current liabilities", "ebitda / current_liabilities",
              wrds="Profit Before Depreciation/Current Liabilities"),
    # Most sources do not blank it where both cash flows are negative, and then it looks its best.
    _coverage("fcf_ocf", "Free cash flow / operating cash flow",
              "free_cash_flow / positive(operating_cash_flow)",
              wrds="Free Cash Flow/Operating Cash Flow", sign=FREE),
    _coverage("ebitda_int", "EBITDA / interest", "bounded(ebitda, interest)",
              "EBITDA利息保障倍数"),
    _coverage("ocf_debt", "Operating cash flow / debt", "bounded(operating_cash_flow, debt)",
              "cash flow coverage|operating cash flow coverage",
              csmar="F0124"),
    _coverage("fcf_debt", "Free cash flow / debt", "bounded(free_cash_flow, debt)"),
    _coverage("int_sale", "Interest / revenue", "interest / revenue", "财务费用率", sign=WORSE),
    _coverage("ocf_int", "Operating cash flow / interest", "", "现金流利息保障倍数", csmar="F0109"),
    _coverage("ocf_due", "Operating cash flow / debt due", "",
              "现金流到期债务保障倍数|现金到期债务比", csmar="F0110"),
    _coverage("ebitda_lt", "EBITDA / liabilities", csmar="F0122"),
    _coverage("dscr", "Debt service coverage", "", "debt coverage"),
    _coverage("asset_coverage", "Asset coverage"),
    # Vendors put equity or cash flow above the line, and assets or liabilities below it.
    _coverage("solvency", "Solvency ratio", "", "solvency ratio liability based|solvabiliteit"),
    _coverage("fccr", "Fixed charge coverage", "", "固定支出偿付倍数", csmar="F0127"),
    _coverage("coverage", "Coverage"),

    _profile("short_debt", "Short-term debt / debt", "short_term_debt / debt",
             "short term debt share|share of short term debt", wrds="Short-Term Debt/Total Debt"),
    # These two fall and rise with long-term borrowing, so neither direction is safe.
    _profile("curr_debt", "Current liabilities / liabilities",
             "current_liabilities / total_liabilities", "流动负债比率",
             wrds="Current Liabilities/Total Liabilities", sign=FREE),
    _profile("lt_debt", "Long-term debt / liabilities", "long_term_debt / total_liabilities",
             wrds="Long-term Debt/Total Liabilities", sign=FREE),
    _profile("int_debt", "Interest / long-term debt", "interest / average(long_term_debt)",
             wrds="Interest/Average Long-term Debt"),
    _profile("int_totdebt", "Cost of debt", "interest / average(debt)",
             "interest/debt|cost of borrowing", wrds="Interest/Average Total Debt"),

    _liquidity("cash_ratio", "Cash ratio", "cash / positive(current_liabilities)",
               "cash/current liabilities|现金比率", wrds="Cash Ratio", csmar="F0104"),
    _liquidity("curr_ratio", "Current ratio", "current_assets / positive(current_liabilities)",
               "current assets/current liabilities|working capital ratio|"
               "流动比率|유동비율|流動比率|"
               "liquidez corriente|liquidez corrente|liquidite generale|razón corriente|"
               "ratio de liquidité générale|Liquidität 3. Grades|"
               "коэффициент текущей ликвидности", wrds="Current Ratio", csmar="F0101"),
    _liquidity("quick_ratio", "Quick ratio",
               "first(current_assets - inventory, cash + receivables)"
               " / positive(current_liabilities)",
               "quick assets/current liabilities|acid test|速动比率|당좌비율|当座比率|prueba acida|"
               "liquidez seca|Liquidität 2. Grades", wrds="Quick Ratio (Acid Test)", csmar="F0102"),
    _liquidity("cash_conversion", "Cash conversion cycle",
               "365 * (average(inventory - payables) / cost_of_sales"
               " + average(receivables) / revenue)",
               wrds="Cash Conversion Cycle (Days)", sign=FREE),
    _liquidity("cash_lt", "Cash / liabilities", "cash / total_liabilities",
               wrds="Cash Balance/Total Liabilities"),
    _liquidity("nwc_at", "Working capital / assets", "working_capital / total_assets", "wcta"),
    _liquidity("strict_quick_ratio", "Conservative quick ratio", "", "保守速动比率|超速动比率",
               csmar="F0103"),
    _liquidity("nwc_debt", "Working capital / debt", "", "营运资金与借款比", csmar="F0105"),
    _liquidity("lcr", "Liquidity coverage ratio"),
    _liquidity("liquidity", "Liquidity"),

    _valuation("bm", "Book value / market value", "book_equity / market_value", "b/m|账面市值比",
               wrds="Book/Market"),
    _valuation("ptb", "Price / book value", "market_value / book_equity", "p/b|pb|p/bv|mtb|市净率",
               wrds="Price/Book"),
    _valuation("ps", "Price / sales", "market_value / revenue", "市销率", wrds="Price/Sales"),
    _valuation("pcf", "Price / cash flow", "market_value / operating_cash_flow", "市现率",
               wrds="Price/Cash flow"),
    _valuation("pe_exi", "Price / earnings", "market_value / net_income", "p/e|pe|市盈率",
               wrds="P/E (Diluted, Excl. EI)", csmar="F1001"),
    _valuation("pe_inc", "Price / earnings with extraordinary items",
               wrds="P/E (Diluted, Incl. EI)"),
    _valuation("capei", "Cyclically adjusted price / earnings",
               wrds="Shillers Cyclically Adjusted P/E Ratio"),
    _valuation("evm", "Enterprise value / EBITDA",
               "(debt + optional(minority_interest) + optional(preferred_stock) + market_value)"
               " / ebitda", wrds="Enterprise Value Multiple"),
    _valuation("dpr", "Dividend payout", "dividends / positive(net_income)", "payout ratio",
               wrds="Dividend Payout Ratio"),
    _valuation("divyield", "Dividend yield", "dividends / market_value", wrds="Dividend Yield"),
    _valuation("tobin_q", "Tobin's Q"),

    Ratio("efftax", "Effective tax rate", "tax / positive(pretax_income)", "tax rate",
          wrds="Effective Tax Rate"),
    Ratio("accrual", "Accruals / assets",
          "(operating_cash_flow - net_income) / average(total_assets)",
          wrds="Accruals/Average Assets"),
    Ratio("invt_act", "Inventory / current assets", "inventory / current_assets",
          wrds="Inventory/Current Assets"),
    Ratio("rect_act", "Receivables / current assets", "receivables / current_assets",
          wrds="Receivables/Current Assets"),
    Ratio("rd_sale", "R&D / revenue", wrds="Research and Development/Sales", csmar="F0534"),
    Ratio("adv_sale", "Advertising / revenue", wrds="Advertising Expenses/Sales"),
    Ratio("staff_sale", "Labour costs / revenue", wrds="Labor Expenses/Sales"),
    Ratio("npl", "Non-performing loan ratio", "", "npl/loans|npl to loans|不良贷款率", sign=WORSE),
    Ratio("revenue_growth", "Revenue growth", "revenue / previous(revenue) - 1",
          "sales growth|营业收入增长率", csmar="F0816"),
    Ratio("asset_growth", "Asset growth", "total_assets / previous(total_assets) - 1",
          "总资产增长率", csmar="F0806"),

    Ratio("altman_z", "Altman's Z''",
          "(6.56 * working_capital + 3.26 * retained_earnings + 6.72 * ebit) / total_assets"
          " + 1.05 * equity / total_liabilities",
          "altman z score|altman score|z score", sign=BETTER),
    Ratio("zmijewski", "Zmijewski's score",
          "-4.336 + (5.679 * total_liabilities - 4.513 * net_income) / total_assets"
          " + 0.004 * current_assets / positive(current_liabilities)", sign=WORSE),

    _size("total_assets", "Total assets", "total_assets",
          "资产总计|资产总额|总资产|총자산|総資産|Bilanzsumme", csmar="A001000000"),
    _size("revenue", "Revenue", "revenue",
          "sales rev turn|operating revenue turnover|net sales or revenues|"
          "revenue from business activities|营业收入|营业总收入|매출액|売上高|Umsatz",
          csmar="B001101000 B001100000"),
    _size("market_value", "Market value", "market_value",
          "mktcap|mkvalt|market cap|current market cap|market capitalization|company market cap|"
          "company market capitalization|market value of equity|总市值|市值"),
    _size("size", "Size", "", "firm size|company size|公司规模|企业规模"),
    _size("employees", "Employees", "", "number of employees|full time employees"),
    _size("equity", "Equity"),
    _size("ebitda", "EBITDA"),
    _size("ebit", "EBIT"),
    _size("net_income", "Net income"),
    _size("operating_cash_flow", "Operating cash flow"),
)  # fmt: skip

RATIOS = {ratio.name: ratio for ratio in (*_ENTRIES, *MARKET_RATIOS)}


def why_no_input(name: str) -> str | None:
    """Say why a study leaves out a ratio that it derived from statements, if it does.

    Bad news worsens all the others, so a model that keeps their signs never rewards it.
    """
    ratio = RATIOS[name]
    # Borrowing more lowers the cost of debt and the share that is due soon, until the next
    # statement shows its interest.
    if ratio.category == "debt profile":
        return "borrowing more can improve it"
    if not ratio.sign:
        return "it has no sign, so bad news can improve it"
    read = names_in(ratio.formula)
    if ratio.category == "return" and "noncash_assets" not in read:
        return "losing cash improves it"
    if "book_equity" in read or "invested_capital" in read:
        return "it has no value where equity is most negative"
    if "long_term_debt" in read:
        return "debt that falls due improves it"
    # A net or pretax income that a firm leaves out is derived from the other, perhaps too kindly.
    if name in ("ptpm", "cfm", "intcov"):
        return "it repeats the net margin"
    return None


def items_behind(name: object) -> list[str]:
    """List the statement items from which a ratio of the table is derived."""
    formula = SUBTOTALS.get(str(name)) or (RATIOS[name].formula if name in RATIOS else "")
    read = names_in(formula) if formula else []
    return [item for part in read for item in (items_behind(part) if part in SUBTOTALS else [part])]
