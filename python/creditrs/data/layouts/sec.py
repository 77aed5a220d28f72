"""The tags under which firms report to the SEC, and how they add up to the standard items.

Each line lists tags of US GAAP and of IFRS, the most preferred first. A firm changes tags over the
years, so the choice is made for each period. A tag belongs to one line only.
"""

from creditrs.credit.items import LINES
from creditrs.data.layouts.layout import Layout

BALANCES = {
    "total_assets": "Assets",
    "current_assets": "AssetsCurrent CurrentAssets",
    "cash": "CashCashEquivalentsAndShortTermInvestments",
    "cash_at_bank": """CashAndCashEquivalentsAtCarryingValue CashAndCashEquivalents
        CashAndDueFromBanks Cash CashCashEquivalentsRestrictedCashAndRestrictedCashEquivalents""",
    "short_term_investments": """ShortTermInvestments MarketableSecuritiesCurrent
        AvailableForSaleSecuritiesCurrent AvailableForSaleSecuritiesDebtSecuritiesCurrent
        CurrentInvestments""",
    "receivables": """AccountsReceivableNetCurrent ReceivablesNetCurrent
        AccountsNotesAndLoansReceivableNetCurrent AccountsAndNotesReceivableNet
        AccountsReceivableNet CurrentTradeReceivables TradeAndOtherCurrentReceivables""",
    "inventory": """InventoryNet Inventories
        InventoryNetOfAllowancesCustomerAdvancesAndProgressBillings
        RetailRelatedInventoryMerchandise""",
    "plant": """PropertyPlantAndEquipmentNet PropertyPlantAndEquipment
        PropertyPlantAndEquipmentAndFinanceLeaseRightOfUseAssetAfterAccumulatedDepreciationAndAmortization
        RealEstateInvestmentPropertyNet""",
    "total_liabilities": "Liabilities",
    "current_liabilities": "LiabilitiesCurrent CurrentLiabilities",
    "payables": """AccountsPayableCurrent AccountsPayableTradeCurrent
        TradeAndOtherCurrentPayablesToTradeSuppliers AccountsPayableAndAccruedLiabilitiesCurrent
        TradeAndOtherCurrentPayables AccountsPayableAndAccruedLiabilitiesCurrentAndNoncurrent""",
    "short_term_debt": "DebtCurrent CurrentBorrowingsAndCurrentPortionOfNoncurrentBorrowings",
    "short_term_loans": "ShortTermBorrowings ShorttermBorrowings",
    "commercial_paper": "CommercialPaper",
    "other_short_term_loans": "OtherShortTermBorrowings ShortTermBankLoansAndNotesPayable",
    "current_portion": """LongTermDebtAndCapitalLeaseObligationsCurrent LongTermDebtCurrent
        CurrentPortionOfLongtermBorrowings ConvertibleDebtCurrent ConvertibleNotesPayableCurrent
        NotesPayableCurrent""",
    "long_term_debt": """LongTermDebtAndCapitalLeaseObligations LongTermDebtNoncurrent
        NoncurrentPortionOfNoncurrentBorrowings""",
    "long_term_debt_in_all": """LongTermDebt
        LongTermDebtAndCapitalLeaseObligationsIncludingCurrentMaturities""",
    "all_debt": "DebtLongtermAndShorttermCombinedAmount DebtAndCapitalLeaseObligations Borrowings",
    "long_term_borrowings": "LongtermBorrowings",
    "convertibles": "ConvertibleDebtNoncurrent ConvertibleLongTermNotesPayable",
    "long_term_notes": "LongTermNotesPayable SeniorLongTermNotes",
    "senior_notes": "SeniorNotes",
    "secured_debt": "SecuredDebt",
    "unsecured_debt": "UnsecuredDebt",
    "credit_line": "LineOfCredit LongTermLineOfCredit",
    "equity": "StockholdersEquity EquityAttributableToOwnersOfParent PartnersCapital MembersEquity",
    "total_equity": """
        StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest
        Equity PartnersCapitalIncludingPortionAttributableToNoncontrollingInterest""",
    "minorities": "MinorityInterest NoncontrollingInterests",
    "redeemable": """
        TemporaryEquityCarryingAmountIncludingPortionAttributableToNoncontrollingInterests
        RedeemableNoncontrollingInterestEquityCarryingAmount
        TemporaryEquityCarryingAmountAttributableToParent""",
    "preferred_stock": "PreferredStockValue",
    "retained_earnings": """RetainedEarningsAccumulatedDeficit RetainedEarnings
        RetainedEarningsUnappropriated""",
}

FLOWS = {
    "revenue": """Revenues RevenueFromContractWithCustomerExcludingAssessedTax SalesRevenueNet
        RevenueFromContractWithCustomerIncludingAssessedTax RevenuesNetOfInterestExpense
        RegulatedAndUnregulatedOperatingRevenue Revenue RevenueFromContractsWithCustomers""",
    "goods_sold": "SalesRevenueGoodsNet",
    "services_sold": "SalesRevenueServicesNet",
    "cost_of_sales": "CostOfRevenue CostOfGoodsAndServicesSold CostOfSales",
    "cost_of_goods": """CostOfGoodsSold
        CostOfGoodsAndServiceExcludingDepreciationDepletionAndAmortization""",
    "cost_of_services": "CostOfServices",
    "gross_profit": "GrossProfit",
    "operating_costs": "CostsAndExpenses",
    "depreciation": """DepreciationDepletionAndAmortization DepreciationAmortizationAndAccretionNet
        DepreciationAndAmortization DepreciationAndAmortisationExpense
        AdjustmentsForDepreciationAndAmortisationExpense""",
    "plant_depreciation": "Depreciation DepreciationExpense",
    "amortization": "AmortizationOfIntangibleAssets AmortisationExpense",
    "ebit": "OperatingIncomeLoss ProfitLossFromOperatingActivities",
    "interest": """InterestExpense InterestExpenseNonoperating InterestAndDebtExpense
        InterestExpenseDebt FinanceCosts InterestExpenseOperating InterestCostsIncurred
        InterestExpenseLongTermDebt InterestExpenseBorrowings
        InterestExpenseDebtExcludingAmortization InterestExpenseOnBorrowings""",
    "net_interest_income": "InterestIncomeExpenseNonoperatingNet InterestIncomeExpenseNet",
    "interest_paid": "InterestPaidNet InterestPaid InterestPaidClassifiedAsOperatingActivities",
    "pretax_income": """
        IncomeLossFromContinuingOperationsBeforeIncomeTaxesExtraordinaryItemsNoncontrollingInterest
        IncomeLossFromContinuingOperationsBeforeIncomeTaxesMinorityInterestAndIncomeLossFromEquityMethodInvestments
        ProfitLossBeforeTax""",
    "tax": "IncomeTaxExpenseBenefit IncomeTaxExpenseContinuingOperations",
    "net_income": """NetIncomeLoss ProfitLossAttributableToOwnersOfParent ProfitLoss
        NetIncomeLossAvailableToCommonStockholdersBasic""",
    "operating_cash_flow": """NetCashProvidedByUsedInOperatingActivities
        NetCashProvidedByUsedInOperatingActivitiesContinuingOperations
        CashFlowsFromUsedInOperatingActivities CashFlowsFromUsedInOperations""",
    "capex": """PaymentsToAcquirePropertyPlantAndEquipment PaymentsToAcquireProductiveAssets
        PurchaseOfPropertyPlantAndEquipmentClassifiedAsInvestingActivities
        PaymentsToAcquireOilAndGasPropertyAndEquipment PaymentsToDevelopRealEstateAssets
        PaymentsForCapitalImprovements PaymentsToAcquireOtherPropertyPlantAndEquipment
        PaymentsToAcquireOtherProductiveAssets PaymentsToAcquireMachineryAndEquipment
        PaymentsToAcquireOilAndGasProperty PaymentsToExploreAndDevelopOilAndGasProperties
        PaymentsForConstructionInProcess PaymentsForProceedsFromProductiveAssets
        PurchaseOfPropertyPlantAndEquipmentIntangibleAssetsOtherThanGoodwillInvestmentPropertyAndOtherNoncurrentAssets""",
    "dividends": "PaymentsOfDividendsCommonStock PaymentsOfDividends DividendsPaid",
}

# A firm may use a preferred tag for a part of a line, and another for the whole. A figure is such
# a part if it is below this share of another that the same filing gives. Revenue may come with and
# without excise taxes, interest with what was capitalised, and capex with what was acquired.
PART_BELOW = {
    "revenue": 0.7,
    "cost_of_sales": 0.7,
    "depreciation": 1.0,
    "capex": 0.15,
    "interest": 0.3,
}
# A line is no less than the sum of its parts.
WHOLES = (
    ("revenue", "first(total(goods_sold, services_sold) + 0 * positive(0.7 * total(goods_sold,"
                " services_sold) - revenue), revenue)"),
    ("depreciation", "first(max(depreciation, plant_depreciation + optional(amortization)),"
                     " depreciation)"),
)  # fmt: skip

# In this order, each formula fills the rows in which its line is still missing.
SUMS = (
    ("cash", "cash_at_bank + optional(short_term_investments)"),
    ("short_term_loans", "total(commercial_paper, other_short_term_loans)"),
    ("short_term_debt", "total(short_term_loans, current_portion)"),
    # LongTermDebt includes the part that is due within a year.
    ("long_term_debt", "max(long_term_debt_in_all - optional(first(current_portion,"
                       " short_term_debt - optional(short_term_loans))), 0)"),
    ("long_term_debt", "max(all_debt - optional(short_term_debt), 0)"),
    ("long_term_debt", "first(long_term_borrowings, total(convertibles, long_term_notes))"),
    ("long_term_debt", "total(senior_notes, secured_debt, unsecured_debt, credit_line)"),
    # A breach of covenants makes all debt current. The other liabilities then leave room for none.
    ("long_term_debt", "0 * positive(short_term_debt - 4 * (total_liabilities"
                       " - current_liabilities))"),
    # A firm that reports long-term debt leaves out the short-term line when it has none.
    ("short_term_debt", "0 * long_term_debt"),
    ("equity", "total_equity - optional(minorities)"),
    ("minorities", "total_equity - equity"),
    ("minority_interest", "total(minorities, redeemable)"),
    ("revenue", "total(goods_sold, services_sold)"),
    # A statement without operating income has all its costs, interest too, in one total.
    ("revenue", "first(ebit, pretax_income) + operating_costs"),
    ("cost_of_sales", "first(total(cost_of_goods, cost_of_services), revenue - gross_profit)"),
    ("depreciation", "plant_depreciation + optional(amortization)"),
    ("interest", "positive(-net_interest_income)"),
    ("interest", "interest_paid"),
)  # fmt: skip

# Tables that others made of the SEC's files are headed by the same tags.
LAYOUT = Layout(
    name="SEC",
    signature=("AssetsCurrent", "LiabilitiesCurrent"),
    lines={
        line: "|".join(tags.split()) for line, tags in (BALANCES | FLOWS).items() if line in LINES
    },
    unit=1,
    blank_is_nil=dict.fromkeys(["short_term_loans", "current_portion"], "long_term_debt"),
)
