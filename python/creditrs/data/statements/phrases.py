"""The many ways in which firms word a line of their own statements.

A wording counts only where a label is none of the line's names in `credit.items`.
"""

import re
from functools import cache, lru_cache

from creditrs.credit.items import LINES
from creditrs.credit.vocabulary import simplified, terms
from creditrs.patterns import Pattern
from creditrs.reading.headers import plain, words

# Each line's wordings, the most preferred first, in the terms of `credit.vocabulary`. A label must
# have each term before the plus sign, or one of those that a bar parts. It may have those after it,
# "total" and "and", but no other. A star allows unknown words. The first line that fits counts.
_DEBT, _NOW = "lease andother net loan debt", "current|shortterm"
_WORDINGS = {
    "liabilities_and_equity": "total liability equity|deficit|capital + holder minority deficit "
    "net other shortterm common interest *;"
    "and liability equity|deficit + holder minority deficit net; total liability holder + *",
    "total_assets": "asset",
    "current_assets": f"{_NOW} asset",
    "noncurrent_assets": "noncurrent asset; total longterm asset",
    "total_liabilities": "liability; liability net minority; liability excluding equity + holder",
    "current_liabilities": f"{_NOW} liability; current liability provision",
    "noncurrent_liabilities": "noncurrent liability + net minority; total longterm liability",
    "total_equity": "equity including|gross|and minority + holder deficit attributable to debt *;"
    "total equity minority + holder; total equity + net deficit; net asset",
    "equity": "equity|deficit attributable + parent holder deficit net to *;"
    "equity parent + holder net; equity excluding|before minority + holder;"
    "holder equity|deficit + deficit net parent profit *; equity + net deficit; total deficit;"
    "holder equity common + *",
    "reserves_and_surplus": "equity other; reserve",
    "minority_interest": "minority + equity; minority attributable equity + to",
    "retained_earnings": "retained profit|deficit + accumulated deficit loss over;"
    "accumulated profit|deficit|loss + deficit loss",
    "cash": f"cash {_NOW} investment + equivalent bank longterm deposit andother;"
    "cash investment and|equivalent + equivalent bank deposit",
    "cash_at_bank": "cash equivalent|bank + asset equivalent bank current; cash + asset current;"
    "cash deposit + equivalent bank shortterm",
    "bank_balances": "bank",
    "bank_deposits": f"bank other; {_NOW} deposit + bank",
    "closing_cash": "cash end + equivalent bank year *",
    "short_term_investments": f"{_NOW} investment + net deposit",
    "receivables": "trade receivable + net current asset over; receivable + net current;"
    "trade|andother receivable + trade andother net current",
    "inventory": "inventory + net goods asset",
    "plant": "net property equipment; property equipment",
    "payables": "trade payable + current liability over;"
    "trade payable andother|accrued + andother accrued current expense liability",
    "with_current_portion": "longterm debt|loan including current + portion lease net",
    "short_term_debt": f"shortterm current debt|loan longterm + portion including over {_DEBT};"
    f"shortterm current portion debt|loan + over {_DEBT}",
    "current_portion": f"current portion debt|loan + longterm noncurrent over {_DEBT};"
    f"current longterm debt|loan + {_DEBT}; current portion longterm liability",
    "short_term_loans": f"{_NOW} debt + bank {_DEBT}; {_NOW} loan + bank payable liability",
    "long_term_debt": f"noncurrent|longterm debt + noncurrent longterm portion {_DEBT};"
    "longterm debt excluding lease",
    "bank_loans": "noncurrent|longterm loan + noncurrent longterm bank payable",
    "debt": "debt + gross lease loan including finance",
    "revenue": "net revenue + operating goods service over;"
    "revenue + operating activity continuing;"
    "revenue and service + goods operating over; revenue andother + net operating;"
    "revenue andother profit + net operating;"
    "gross revenue + operating; revenue other operating profit",
    "cost_of_sales": "cost revenue + operating net; cost goods service + revenue; cost goods;"
    "cost revenue|goods excluding|including + goods service depreciation amortization depletion *;"
    "cost service + revenue",
    "gross_profit": "gross profit + loss over operating net",
    "ebitda": "ebitda + operating profit;"
    "profit before depreciation interest|operating + operating tax amortization loss",
    "ebit": "ebit + operating profit loss over;"
    "profit before interest|finance tax + operating loss "
    "over cost expense net continuing exceptional profit;"
    "operating profit + loss over net continuing activity year;"
    "operating profit before finance|exceptional|interest + loss over exceptional cost expense "
    "incomeexpense;"
    "operating profit after depreciation + amortization;"
    "profit before other incomeexpense|expense + loss",
    "operating_loss": "operating loss + net continuing activity;"
    "loss before other incomeexpense|expense|profit + expense",
    "depreciation": "depreciation amortization + depletion expense cost over andother cash flow;"
    "depreciation amortization + property equipment asset intangible depletion expense over "
    "noncash continuing loss ebitda cost year andother operating lease rightofuse provision "
    "noncurrent tangible *",
    "plant_depreciation": "depreciation + expense property equipment tangible asset year cash flow "
    "provision depletion;"
    "depreciation property|equipment + property equipment expense depletion investment operating "
    "lease cost to andother rightofuse asset *",
    "lease_depreciation": "depreciation|amortization rightofuse + asset expense depletion",
    "amortization": "amortization intangible + asset expense depletion purchase other *",
    "net_interest_income": "interest|finance incomeexpense + net over nonoperating; net interest",
    "net_finance_costs": "interest|finance expenseincome + net over nonoperating",
    "interest": "interest expense|cost + gross nonoperating debt finance andother amortization "
    "related operating; interest debt|loan + expense bank longterm shortterm;"
    "finance expense|cost + andother;"
    "net interest|finance expense|cost + nonoperating andother; interest paid + cash net year",
    "pretax_income": "profit before tax + loss over net continuing year;"
    "profit before tax + loss over net continuing operating provision expense benefit minority "
    "equity investment year andother associate *; before tax;"
    "profit before exceptional tax + loss over net",
    "pretax_loss": "loss before tax + net continuing provision expense benefit *",
    "tax": "tax expense|provision|benefit|profit|expenseincome|incomeexpense + profit expense "
    "provision benefit net over; tax",
    "net_income": "net profit + loss over after tax year; profit after tax + loss over year;"
    "profit year + loss over; profit attributable + net loss over year after tax parent holder to "
    "common *; net profit holder|parent|common + parent holder common loss over to *;"
    "profit including|before minority + net loss attributable portion to;"
    "net profit after minority + loss over tax associate;"
    "profit after minority + loss over tax associate;"
    "profit continuing + net loss year after tax over; net profit before exceptional + loss over;"
    "profit loss + over",
    "net_loss": "net loss + year after tax; loss attributable + net year parent holder to common *",
    "operating_cash_flow": "net cash operating activity + flow over *;"
    "net cash operating + flow over; cash operating activity + flow over *;"
    "cash operating + flow over; cash operating after tax + net flow activity over;"
    "cash operating continuing + net flow activity over; operating activity + net",
    "capex": "capex + net property equipment purchase cash flow;"
    "purchase property|equipment|tangible + net cash flow to asset intangible andother excluding "
    "lease *",
    "profit_after_financing": "afterfinancing + loss",
    "investing_cash_flow": "cash investing + net flow activity over *; investing activity + net",
    "financing_cash_flow": "cash finance flow|activity + net flow activity over *;"
    "finance activity + net",
    "change_in_cash": "change cash + net equivalent over year flow *; net cash flow + year",
    "free_cash_flow": "free cash flow",
}
# Beside a line's terms, these may name a kind or a part of it. Others name something else.
_QUALIFIERS = {
    "*", "net", "gross", "andother", "including", "excluding", "goods", "service", "operating",
    "current", "shortterm", "longterm", "noncurrent", "year", "holder", "parent", "common", "bank",
    "continuing", "trade", "lease", "finance", "before", "after", "balance",
}  # fmt: skip
NUMBERING = (
    r"^\W*(?![LS]\.T\.)((\d+|[A-Za-z]|[IVX]+|[ivx]+)[.)]\s*)+(?=\w\w)|^\d\d? |^[一二三四五六]、"
)
# What a label says aside, and what that comes to.
_ASIDES = (
    (r"(?i)\b(net of|less|excl(uding|\.)?) (the )?(current|short.term) (port|matur|instal).*",
     " noncurrent"),
    (r"(?i)^(.*bank.*|.*balances?) other than .*", "other bank"),
    (r"(?i)^operating cash$", "operating cash balance"),  # As opposed to excess cash.
    # A firm's name may have any words.
    (r"(?i)^total (?!.*(liab|controlling|minority|debt|\bto\b|other|average|tangible|preferred"
     r"|mezz|temporary|redeem|capital|adjust|/)).+? (?=(common )?(share|stock)(hold|own)er\S* "
     r"\(?(equity|deficit))", "total * "),
    (r"(?i)(?<=attributable to )(?!.*(controlling|minority|prefer|participat|per |basic|dilut"
     r"|continu|redeem)).* (inc|corp(oration)?|company|co|ltd|limited|plc|group|ag|se)\.?$",
     "parent"),
    (r"(?i)\b(net of|less (allowance|accumulated|reserve|provision))\b.*", " net"),
    # Numbers of lines and of notes, and sums of them, as in "B.II. Total assets (A+B)".
    (NUMBERING, ""),
    (r"\((notes? ?)?(\d{1,3}|[A-Ha-h]|[IVX]+)(\s*[-+=]\s*(\d+|[A-Ha-h]|[IVX]+))*\)", " "),
    (r"\([^()]*(\+|=| less | plus | minus )[^()]*\)?", " "),
    (r"(?i)'?\b000'?s?\b|\$ ?b\b|_b$|^financials\.|\.value$|\((enter|note|see)\b.*", " "),
    (r"(?i)\((income|expense)s?\)[ /]*(expense|income)s?", r"\2 \1"),
    (r"(?i)(?<=[a-z)]) ?/ ?(?=\(|loss|expense|income)", " "),
)  # fmt: skip

_TAIL = Pattern(
    r"(?i)(?<=\w)\W+(includ(ing|es)|incl\b|exclu\w+ (of )?(amorti|amount)).*|\([^()]*[$€£] ?\d.*"
    r"| (and|&) amorti\w+ of (debt|deferred fin|discount).*"
)
# A wording that fits only without its tail comes after any that fits the whole label.
_WITHOUT_TAIL = 10

_AFTER_NAME = Pattern(r" (net of|less|including|excluding|see|issued to) .*| note \d+$")
_BORROWING = (
    r"\b(debts?|borrow\w*|loans?|notes?|bonds?|debentures?|revolv\w+|rcf|abl|overdrafts?|mortgages?"
    r"|facility|facilities|lines? of credit|credit (lines?|agreements?)|commercial paper|cpltd"
    r"|(financ(e|ing|ial)|cap(ital)?) leases?|hire purchase|convertibles?|mezzanine|factoring|sukuk"
    r"|(due|owed|payable|liabilities) to (banks?|credit institutions)|bank indebtedness"
    r"|interest bearing|financing obligations?|current portion of long term"
    r"|(?<!other )(long term|short term|[sl]t) obligations?"
    r"|current (maturities|installments))\b"
    r"|借款|融资租赁|借入金|社债|债券|公司债|融资券|短期票券|商业本票|内到期.*负债|차입금|사채"
)
# Among the liabilities, so are these, such as a line that names only who lent.
_OWED_BORROWING = (
    r"^(\w \d* ?)?(banks?|other lenders|n ?p|tl ?[a-d]?|pik)\b|securities due within"
    r"|floor ?plan|credit cards?"
    r"|\bfinanc(ing|es?)\b|murabah|tawarruq|musharak|ijara"
)
# Among the liabilities, these are no borrowings. Elsewhere in a file, nor are the next.
_OWED_OTHERWISE = (
    r"\b(receivables?|allowance|net debt|issuance|costs?|discount|equity|service|deposits|trade"
    r"|interest(?! bearing)|non ?interest|other (current )?liabilities|pref(erred)?"
    r"|accounts payable|provisions?|ratio|growth|change|chg|yoy)\b"
    r"|\b(loss(es)?|reserves?$)|^(accounts|accrued|deferred)\b|\bnotes? \d+$"
)
_NOT_OWED = (
    r"\b(assets?(?! (backed|based))|securities|investments?|doubtful|bad|net cash"
    r"|ebitda|repay\w*|proceeds|issued|repaid)\b|增加|减少|举借|偿还|发行|取得|收到|支付"
)
# The terms that show as much in other languages.
_OF_NO_BALANCE = {"receivable", "change", "cash", "expense", "lending"}
_OF_INVESTMENTS = {"investment", "deposit"}
_BESIDE_INVESTMENTS = {"finance", "other", "total", "net", "bank", "current", "shortterm", "and"}
_BESIDE_LIABILITIES = {"current", "noncurrent", "shortterm", "longterm", "portion"}
_WITH_A_BANK = r"(?i)(fixed|time|bank|call|murabaha) deposit|deposits with .*banks|^bank ?[-:]"
_TIED_CASH = (
    r"(?i)restrict|segregat|collateral|pledg|surrender|escrow|held|advance|hedg|margin|insur|受限"
)
_TRADING = (
    r"^payables?\b|trade|accounts? payable|sundry|interest payable|\brent|royalt|\b(vat|gst)\b"
    r"|expense|accru|tax|defer|unearned|provision|pension|benefit|employ|payroll|salar|wage"
    r"|compensation|contract|customer|advance|dividend|\bother\b|warrant|derivative|operating lease"
    r"|deposit|retire|reserve|held for sale|discontinued|insurance|environment|revenue|gift|billing"
    r"|supplier|outros|provis"
    r"|应付|应交|预收|预计|递延|合同|其他|채무|미지급|급여|법인세|충당|기타"
    r"|買掛|未払|引当|退職|前受|预り|支払手形|zakat|acreedores comerciales|fiscales"
)
# An accent splits a word that is spoken, so these are matched without spaces.
_TRADING_ABROAD = (
    "phảitrả|trảtiềntrước|dựphòng|quỹ|thuế|obrigações(sociais|fiscais)|dostaw|umów|podatk|rezerw"
    "|pozostał|fornecedor|proveedor|impuesto|fournisseur|lieferung|rückstellung|steuer|sonstige"
    "|ticari|vergi|usaha|pajak|imbalan|akrual|оценочн|отложен"
    "|fornitor|tributar|rischi|finerapporto|empleado|skatt|upplupna|dues|regulatory"
)


def worded(label: str) -> tuple[str, int] | None:
    """Return the line that a label words in its own way, and the place of that wording."""
    for setback, text in ((0, label), (_WITHOUT_TAIL, _without_tail(label))):
        said = _said(text)
        for line, place, needed, allowed in _wordings():
            if said <= allowed and all(said & either for either in needed):
                return line, place + setback
    return None


def _without_tail(label: str) -> str:
    """Take off a label what it says that it includes, or its own initials."""
    name, _, rest = label.partition("(")
    initials = "".join(word[0] for word in name.split() if word.lower() not in ("and", "of", "&"))
    is_abbreviated = len(initials) > 1 and rest.strip(") ").upper() in initials.upper()
    return name if rest and is_abbreviated else _TAIL.sub("", label)


def hinted(label: str) -> dict[str, int]:
    """Give the lines that a label would word but for some qualifiers, each with their count."""
    said, found = _said(label), dict[str, int]()
    for line, _, needed, allowed in _wordings():
        if said - allowed <= _QUALIFIERS and all(said & either for either in needed):
            found[line] = min(len(said - allowed), found.get(line, len(said)))
    return found


@lru_cache(maxsize=2**14)
def _said(label: str) -> frozenset[str]:
    return frozenset(terms(_without_asides(label)))


@lru_cache(maxsize=2**14)
def _without_asides(label: str) -> str:
    for pattern, meaning in _ASIDES:
        label = re.sub(pattern, meaning, label)
    return label


@cache
def _wordings() -> list[tuple[str, int, list[set[str]], set[str]]]:
    """List each wording's line and place, the choices of terms that it needs, and the rest."""
    found = []
    for line, wordings in _WORDINGS.items():
        for place, wording in enumerate(wordings.split(";")):
            needs, _, extras = wording.partition("+")
            needed = [set(either.split("|")) for either in needs.split()]
            free = {"total", "and"} if LINES[line].is_flow else {"total", "and", "balance"}
            found.append((line, place, needed, free.union(extras.split(), *needed)))
    return found


def is_borrowing(label: str, is_owed: bool = False) -> bool:
    """Tell the label of debt, whatever follows its name. It may be known that it `is_owed`."""
    name = simplified(_AFTER_NAME.sub("", words(label)))
    said = _said(_AFTER_NAME.sub("", plain(label)))
    is_named = re.search(_BORROWING, name) or said & {"debt", "loan"}
    is_placed = is_owed and re.search(_OWED_BORROWING, name)
    if not (is_named or is_placed) or re.search(_OWED_OTHERWISE, name):
        return False
    return is_owed or not (re.search(_NOT_OWED, name) or said & _OF_NO_BALANCE)


def is_financial_liability(label: str) -> bool:
    """Tell a label that says ``Financial liabilities``, and at most when they fall due."""
    return _said(label) - _BESIDE_LIABILITIES == {"finance", "liability"}


def is_investment(label: str) -> bool:
    """Tell the label of securities or deposits, which are as good as cash if they are current."""
    said = _said(label)
    return "investment" in said and said <= _OF_INVESTMENTS | _BESIDE_INVESTMENTS


def is_cash(label: str) -> bool:
    """Tell the label of cash that is free to be spent, whatever else it says."""
    said = _said(label)
    is_other = said & {"noncurrent", "longterm", "flow", "other", "receivable"}
    return "cash" in said and not (is_other or re.search(_TIED_CASH, label))


def is_deposit(label: str) -> bool:
    """Tell money that lies with a bank, and is not tied up, from what was paid as security."""
    return bool(re.search(_WITH_A_BANK, label)) and not re.search(_TIED_CASH, label)


def is_lease(spoken: str) -> bool:
    """Tell the label of leases, which some count as debt."""
    return bool(re.search("lease|租赁", simplified(spoken)))


def is_trading_liability(spoken: str) -> bool:
    """Tell the label of a liability that is known to be no debt."""
    is_abroad = re.search(_TRADING_ABROAD, spoken.replace(" ", ""))
    has_term = _said(spoken) & {"trade", "tax", "other"}
    return bool(is_abroad or has_term or re.search(_TRADING, simplified(spoken)))
