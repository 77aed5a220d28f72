# ruff: noqa: RUF001
import pytest

from creditrs.credit.ratios import RATIOS, RISK, categorize, find_ratio, in_percent, same_ratio

WRDS = [ratio for ratio in RATIOS.values() if ratio.wrds]


def split(headers):
    return [header.strip() for header in headers.split(";")]


def test_wrds_mnemonics_and_labels_are_one_ratio():
    assert sum(ratio.category in RISK for ratio in WRDS) == 59
    for ratio in WRDS:
        label = ratio.wrds + (".1" if ratio.name == "debt_assets" else "")
        for header in (ratio.name.upper(), label, f"{ratio.wrds} ({ratio.name})"):
            assert find_ratio(header) is ratio, header
            assert same_ratio(header, ratio.name), header


def test_every_name_in_the_table_finds_its_entry():
    for ratio in RATIOS.values():
        for name in filter(None, [ratio.name, *ratio.names.split("|")]):
            assert find_ratio(name) is ratio, name
        assert find_ratio(ratio.label).sign == ratio.sign, ratio.label


BETTER = """Equity/Debt; equity_to_assets; Equity Ratio; netProfitMargin; netprofitmargin; npm (%);
    EBITDA Margin % [LTM]; OPER_MARGIN; PROF_MARGIN; RETURN_ON_ASSET; RETURN_ON_INV_CAPITAL;
    IQ_RETURN_ASSETS; IQ_NI_MARGIN; IQ_EBIT_INT; IQ_EBITDA_CAPEX_INT; EBITDA_TO_INTEREST_EXPN;
    CF_CASH_OPER_TO_TOT_ASSET; CFO_TO_AVG_CURRENT_LIABILITIES; CUR_RATIO; Curr Ratio LF; FFO/Debt;
    FFO as % of debt; EBITDA interest cover (x); ROA - Return On Assets; ebitPerRevenue;
    ROI - Return On Investment; operatingCashFlowSalesRatio; WC/TA; RE_TA; MVE/TL; Cash/Debt;
    Market Cap; CUR_MKT_CAP; log(Total Assets); ln_sales; BS_TOT_ASSET; Revenue T12M; roa_lag1;
    Margin 2021; F050204C; FI_T1-F010101A; 利息保障倍数A; 总资产净利润率（ROA）B; 유동비율;
    经营活动产生的现金流量净额／负债合计; Liquidité générale; DSCR; Altman Z-Score; Tier 1 Ratio;
    Assets/Liabilities; ebitda_interest; Current.Ratio; cashRatio; quick; Pre-Tax Margin;
    Total Revenue [LTM] ($USDmm, Historical rate); Current Ratio [Latest Quarter]; EBITDA %;
    Total assets th USD Last avail. yr; ROA using P/L before tax (%); EBITDA margin (%) Year - 1;
    ROA(B) before interest and depreciation after tax; grossProfitRatio; Operating margin FY22"""
RESSET_BETTER = """流动比率(%)_Currt; 速动比率(%)_QckRt; 超速动比率(%)_Supqckrt; 现金比率(%)_CashRt;
    资产净利率(%)_ROA; 总资产收益率（ROA）(%)_ROA; 投入资本回报率(%)_ROIC; 销售净利率(%)_Netprfrt;
    销售毛利率(%)_Gincmrt; 营业利润率(%)_Opeprfrt; 营业利润/营业总收入_OpeprTOR; 净利润_Netprf;
    息税前利润/营业总收入(%)_EBITTOIDDP; 成本费用利润率(%)_Totprfcostrt; 股东权益比率(%)_Equass;
    股东权益/负债合计_Equtotlia; 股东权益/带息债务(%)_Equintdb; 现金流动负债比_OpeCcurdb;
    经营净现金流量/负债合计_NOCFtotlia; 股东权益/全部投入资本(%)_Equtotcap;
    销售现金比率(%)_Casrtsale;
    总资产现金回收率(%)_OpeCass; 有形净值/带息债务(%); 归属母公司股东的权益/负债合计(%);
    总资产净利润率(ROA)TTM; 营业毛利率TTM; fi_t1f010101a; 流动比率_lag1"""
RESSET_WORSE = """资产负债率(%)_Dbastrt; 产权比率(%)_Dbequrt; 有形净值债务率(%)_Dbtanequrt;
    长期负债与营运资金比率(NULL)_Ldbwrkcap; 长期借款/总资产(%)_Ldbass; 长期负债/股东权益_Ldbequ;
    带息债务/全部投入资本(%)_Intdbtotcap; 销售成本率(%)_Salcostrt; 财务费用率(%)_Finexprt;
    营业总成本/营业总收入(%)_TopecostTOR; 净负债率(%)_NetLiaRt; 净资产负债率(%)_NetAstLiaRt;
    权益乘数(%)_EquMul; 管理费用率(%)_Admexprt; fi_t1f011201a"""
RESSET_FREE = """净资产收益率(平均)(%)_AvgROE; 净资产收益率(摊薄)增长率(%)_ROAgrrt;
    净利润/利润总额(%)_NPTPDP;
    营业利润增长率(%)_Opeprfgrrt; 有形净值/净债务(%)_Tanastndb; 流动负债/负债合计(%)_Curtotlia;
    存货周转率(次)_Invtrtrrat; 每股收益(元/股)_BasicEPS; 流动比率_Diff; 资产负债率_YoY;
    净利率_growth;
    流动比率(%)_Currt_diff; 利润总额/息税前利润(%)_TPEBITDDP; 资产负债率_Rank; 流动比率_sd"""
WORSE = """Debt/Equity; debtEquityRatio; debtRatio; Debt-to-equity; D/E; debttoequity; Gearing;
    TOT_DEBT_TO_TOT_EQY; TOT_DEBT_TO_TOT_CAP; NET_DEBT_TO_SHRHLDR_EQTY; FNCL_LVRG; Debt/EBITDA LF;
    IQ_TOTAL_DEBT_EBITDA; IQ_TOTAL_LIAB_TOTAL_ASSETS; IQ_TOTAL_DEBT_EBITDA_CAPEX; Interest/EBIT;
    Long-term Debt / Capital; companyEquityMultiplier; Assets/Equity; Net Debt / EBITDA (x);
    Short-term debt to total debt; Cost of debt; capital_ratio; 资产负债率; F011201A; debt_equity;
    Debt / (Debt + Equity); Current liabilities / current assets; Leverage ratio; zmijewski;
    Dette nette/EBITDA; Dívida Líquida/EBITDA; 全部债务/EBITDA; ND/EBITDA; TOL/TNW; debt2equity"""
FREE = """ROA growth; EBITDA margin change; Δ ROA; d_leverage; Sales growth; Market Cap YoY; Debt;
    ROA volatility; ROA (std dev); Leverage rank; 1/Current ratio; 1 - debt ratio; -ROA; ROA^2;
    Operating leverage; Tier 1 leverage ratio; Capital Ratio; Asset-liability ratio; LT Debt;
    Interest Income; Cash; Current; FFO / Net debt; EBITDA / Net interest; SG&A Margin; Price;
    Return On Tangible Equity; ROE - Return On Equity; After Tax ROE; Sales/Equity; Asset Turnover;
    P/E; EV/EBITDA; effectiveTaxRate; cashPerShare; Free Cash Flow Per Share; beta; x1; Attr1;
    Debt/EBITDA < 3; 营业收入增长率A; 净资产收益率增长率; F053202B; Margin debt; Equity Capital;
    Interest margin call; Debt Capital Markets; Industry ROA minus ROA; Liabilities; Income Tax;
    Total Liabilities & Equity; Cash and Cash Equivalents; Net Income Adjustments; Fixed Assets;
    IQ_TOTAL_LIAB_EQUITY; Earning Assets; Book Debts; Equity Investments; Debt - Cash; Revenue %;
    Current Assets - Current Liabilities; Assets %; Interest Coverage Ratio (Interest to EBIT)"""


@pytest.mark.parametrize(("headers", "sign"), [(BETTER, 1), (WORSE, -1), (FREE, 0)], ids="+-0")
def test_signs(headers, sign):
    signs = {header: getattr(find_ratio(header), "sign", 0) for header in split(headers)}
    assert {header: found for header, found in signs.items() if found != sign} == {}


def test_denominators_that_can_turn_negative():
    for header in split("Debt/EBITDA; de_ratio; Debt/FFO; Assets/Equity; Interest/EBITDA"):
        assert find_ratio(header).negative_is_worst, header
    for header in split("Debt/Assets; Net debt/EBITDA; log(Debt/Equity); leverage; EBIT/Interest"):
        assert not find_ratio(header).negative_is_worst, header
    assert find_ratio("Net debt/EBITDA").negative_is_ambiguous
    assert all(find_ratio(name).two_faced for name in ("roe", "EBIT/Equity", "sale_equity"))


def test_a_column_stands_in_only_in_the_same_unit_and_period():
    assert same_ratio("TOT_DEBT_TO_EBITDA", "Debt / EBITDA (x)")
    assert same_ratio("F010701B", "利息保障倍数A")
    assert find_ratio("npm (%)") is RATIOS["npm"]
    assert in_percent("npm (%)") and not in_percent("FFO as % of debt")
    for a, b in [
        ("npm", "npm (%)"),
        ("Margin 2021", "Margin 2022"),
        ("Total assets", "log total assets"),
        ("F050201B", "F050202B"),
        ("Debt/Equity", "Equity/Debt"),
        ("debt_at", "debt_assets"),
        ("x1", "x1"),
    ]:
        assert not same_ratio(a, b), (a, b)


@pytest.mark.parametrize(
    ("header", "category"),
    [
        ("netProfitMargin", "margin"),
        ("EBIT/Total Assets", "return"),
        ("daysOfSalesOutstanding", "efficiency"),
        ("TOT_DEBT_TO_TOT_EQY", "leverage"),
        ("FFO/Debt", "coverage"),
        ("Short-term debt to total debt", "debt profile"),
        ("CUR_RATIO", "liquidity"),
        ("P/E", "valuation"),
        ("资产报酬率A", "return"),
        ("Peer group leverage", "leverage"),
        ("Sales growth", "other"),
        ("Attr1", "other"),
    ],
)
def test_categories(header, category):
    assert categorize([header]) == {header: category}


def test_mapping_and_long_names():
    found = categorize(["roa", "X1"], {"roa": "mine"}, {"X1": "流动比率"})
    assert found == {"roa": "mine", "X1": "liquidity"}


@pytest.mark.parametrize(
    ("headers", "sign"),
    [(RESSET_BETTER, 1), (RESSET_WORSE, -1), (RESSET_FREE, 0)],
    ids=["+", "-", "0"],
)
def test_chinese_exports_get_their_signs(headers, sign):
    signs = {header: getattr(find_ratio(header), "sign", 0) for header in split(headers)}
    assert [header for header, found in signs.items() if found != sign] == []


def test_resset_columns_stand_in_for_others_of_the_same_ratio_unit_and_basis():
    assert same_ratio("流动比率(%)_Currt", "Current ratio (%)")
    assert find_ratio("净资产收益率(平均)(%)_AvgROE") is RATIOS["roe"]
    assert not same_ratio("净资产收益率(平均)(%)_AvgROE", "净资产收益率(摊薄)(%)_ROE")
