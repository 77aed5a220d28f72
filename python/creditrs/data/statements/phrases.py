"""The many ways in which firms word a line of their own statements.

Each pattern is matched against a whole label, spelled as lower-case words, and only where the
label is none of the line's names in `credit.items`. The first pattern that matches counts.
"""

import re

_INCOME = r"(income|earnings|profit|loss|result)( loss| income| profit| earnings)?"
_HOLDERS = r"(stock|share) ?(holder|owner)s?( s)?"
_PLANT = r"(property|properties|plant|premises|equipment|fixed assets?|tangible assets|pp ?e)"
_DEFICIT = r"(equity|deficit|deficiency|funds)( equity| deficit| deficiency)?"
_PHRASES = {
    "liabilities_and_equity": r"total (liabilities .*(equity|deficit|deficiency|capital)"
    r"|(.*equity|capital) (and )?liabilities)( .*)?",
    "total_equity": r"total (.* )?equity (incl|including|inc) .*(minority|non ?controlling).*",
    "equity": rf"(total )?(?!.*\b(other|liabilities|common|preferred|return|to)\b)(.+ )?{_HOLDERS} "
    rf"{_DEFICIT}|total (members|partners) (capital|{_DEFICIT})|total deficit"
    rf"|(total )?({_HOLDERS} )?{_DEFICIT} attributable to .+",
    "minority_interest": r"(non ?controlling|minority) interests? in (consolidated )?subsidiar.*",
    "retained_earnings": r"(retained|reinvested|accumulated) (earnings|deficit|losses)"
    r"( (accumulated |retained )?(deficit|earnings|losses))?|earnings reinvested.*",
    "cash_at_bank": r"(of which )?cash (and )?(cash equivalents?|bank( balances?)?)"
    r"( (and|including) restricted cash)?|bank balances and cash",
    "receivables": r"(trade |accounts? )+(and |other |notes |trade )*receivables?"
    r"( and other| trade| current)?( (net|less) .*| net)?|receivables? (net|less) .*",
    "payables": r"(trade )?accounts payable (trade|and (other )?accrued .*|and other.*)",
    "plant": rf"(total )?(net {_PLANT}.* equipment|{_PLANT}.* (net( total)?|less accumulated.*))",
    "current_portion": r"current (portion|maturities|installments) of "
    r"(long term |non ?current )(debt|borrowings)( and .*)?",
    "revenue": r"(total )?(net |operating )*(sales|revenues?) (and|from) (other |operating |net )*"
    r"(revenues?|sales|services?|contracts with customers|business activities)( total)?",
    "cost_of_sales": r"(total )?costs? of (sales|(operating )?revenues?|goods sold"
    r"|goods and services|merchandise sold|products and services)( sold| (exclu|inclu|incl).*)?",
    "depreciation": r"depreciation( depletion| accretion| expenses?)?( and)? amorti[sz]ation"
    r"(?!.*(deferred|debt|right of use|leas))( .*)?",
    "plant_depreciation": rf"depreciation (expense )?(of|on) {_PLANT}.*",
    "amortization": r"amorti[sz]ation (expense )?of (\w+ )?intangibles?( assets)?",
    "ebit": rf"(total |net )?operating {_INCOME}( from continuing operations)?"
    rf"|{_INCOME} from operations|(?!loss b){_INCOME} before other (income )?(income|expenses?)",
    "operating_loss": r"loss before other (income )?(income|expenses?)",
    "net_interest_income": r"(net )?interest income expenses?( net)?",
    "net_finance_costs": r"(net )?interest expenses? income( net)?",
    "interest": r"(total |non ?operating )?interest (and (debt|other financing|financing) )?"
    r"(expenses?|charges)( non ?operating| and (debt|other financ|amortiz).*)?",
    "pretax_loss": r"loss (from continuing operations )?before (?!.*interest).*tax.*",
    "pretax_income": rf"(total |net |operating |consolidated )*{_INCOME} "
    r"(from continuing operations |from operations )?before (?!.*(interest|except)).*tax.*",
    "tax": r"(total )?((provision|benefit|expense)( benefit| provision| for| from)* "
    r"(income )?tax(es)?( on income| on earnings)?|income tax(es)?( expense| benefit| provision"
    r"| credit| recovery)+|taxes on (income|earnings))",
    "net_loss": r"net loss attributable to .+",
    "net_income": rf"(consolidated )?net {_INCOME}( after tax(es)?| for the (year|period))?"
    rf"|(net )?{_INCOME}( for the (year|period))? attributable to .+",
    "operating_cash_flow": r"(total |net )*cash( (in|out)?flows?)*( provided| generated| used| by"
    r"| consumed| from| in| for| outflow| inflow| continuing)* "
    r"(operating( activit(y|ies))?|operations)( (of |from )?continuing operations)?",
    "capex": r"(cash )?(purchases?|payments?|additions?|acquisitions?|expenditures?|investments?"
    rf"|capital expenditures?)( of| for| to| in| on| acquire| acquisition| purchases?)+ {_PLANT}"
    r"(?!.*\b(with|under|through|by)\b).*"
    rf"|{_PLANT}( plant| and| equipment)* (additions|purchases)",
}
_COMPILED = {line: re.compile(pattern) for line, pattern in _PHRASES.items()}
# A label with one of these words is about a line, or is another's share of it.
_ABOUT = re.compile(
    r"\b(per|growth|margin|changes?|increase|decrease|discontinued|accrued but|unpaid|included in"
    r"|gross|beginning|rate|basic|diluted|turnover|days|yoy|comprehensive|pro forma)\b"
    r"|attributable to (the )?(redeemable )?(non ?controlling|minority|prefer|particip|interests)"
)

_BORROWING = re.compile(
    r"\b(debts?|borrow\w*|loans?|notes?|bonds?|debentures?|revolv\w+|rcf|abl|overdrafts?|mortgages?"
    r"|facility|facilities|lines? of credit|credit (lines?|agreements?)|commercial paper|cpltd"
    r"|(financ(e|ing|ial)|cap(ital)?) leases?|hire purchase|convertibles?|mezzanine|factoring|sukuk"
    r"|(due|owed|payable|liabilities) to (banks?|credit institutions)|bank indebtedness"
    r"|interest bearing|financing obligations?|current (maturities|installments))\b"
    r"|借款|债券|融资券|차입금|사채"
)
_NO_BORROWING = re.compile(
    r"\b(receivables?|assets?|securities|investments?|allowance|doubtful|bad|net debt|net cash"
    r"|issuance|costs?|discount|ratio|ebitda|equity|repay\w*|proceeds|issued|repaid|service"
    r"|interest(?! bearing)|non ?interest|deposits|other (current )?liabilities|trade|preferred)\b"
    r"|^(accounts|accrued|deferred)\b|\bnotes? \d+$"
)
_TRADING = re.compile(
    r"payable|creditor|accru|tax|defer|unearned|provision|pension|benefit|employ|payroll|salar|wage"
    r"|compensation|contract|customer|advance|dividend|\bother\b|warrant|derivative|operating lease"
    r"|deposit|retire|reserve|held for sale|discontinued|insurance|environment|revenue|gift|billing"
    r"|应付|应交|预收|预计|递延|合同|其他|채무|법인세|충당|기타"
)


def phrase_line(spoken: str) -> str | None:
    """Return the line that a label words in its own way, if it does."""
    if _ABOUT.search(spoken):
        return None
    return next((line for line, pattern in _COMPILED.items() if pattern.fullmatch(spoken)), None)


def is_borrowing(spoken: str) -> bool:
    """Tell the label of a liability that is debt, whatever follows its name."""
    name = re.sub(r" (net of|less|including|excluding|see) .*| note \d+$", "", spoken)
    return bool(_BORROWING.search(name)) and not _NO_BORROWING.search(name)


def is_lease(spoken: str) -> bool:
    """Tell the label of leases, which some count as debt."""
    return bool(re.search("lease|租赁", spoken))


def is_trading_liability(spoken: str) -> bool:
    """Tell the label of a liability that is known to be no debt."""
    return bool(_TRADING.search(spoken))
