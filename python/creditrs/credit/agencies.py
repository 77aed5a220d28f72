"""Rating agencies: their names in codes, headers and cells, and the column that holds them."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import pandas as pd

from creditrs.credit.scales import parse_ratings
from creditrs.patterns import Pattern
from creditrs.reading.headers import key, plain, words

DEFAULT_AGENCY = "S&P"
# Each agency's name, and how its spellings look once `words` has taken out their punctuation. The
# first that fits counts. Sister agencies rate the same firms on scales of their own, so each comes
# before the one whose name it bears, and the three largest come last.
AGENCIES = {
    "Chengxin Securities": r"\b(ccxr|chengxin securities)\b|中诚信证",
    "Chengxin Asia Pacific": r"\b(ccxap|chengxin asia pacific)\b|中诚信亚太",
    "Lianhe Credit": r"\b(united (credit )?ratings|lianhe credit$)|联合信用|联合评级$",
    "Lianhe Global": r"\blianhe (ratings )?global\b|联合(评级)?国际",
    "China Bond Rating": r"\bchina ?bond rating\b|中债资信",
    "S&P China": r"\bs p (global )?(ratings )?china\b|标普信[评用]",
    "S&P Maalot": r"\bmaalot\b",
    "Fitch Bohua": r"\bbohua\b|惠誉博华",
    "Moody's Local": r"\bmoody ?s local\b(?! (currency|lt|st|long|short|issuer))",
    "Morningstar": r"^morningstar( credit ratings( llc)?)?$",
    "Duff & Phelps": r"\b(dpr|duff)\b",
    "DBRS": r"\bdbrs\b",
    "Egan-Jones": r"\b(ejr|egan)\b",
    "KBRA": r"\b(kbra|kroll)\b",
    "AM Best": r"\b(a ?m ?best)\b",
    "JCR": r"\b(jcr|japan credit rating)\b",
    "HR Ratings": r"\bhr ratings\b",
    "Creditreform": r"\bcreditreform\b",
    "Euler Hermes": r"\beuler hermes\b",
    "Cerved": r"\bcerved\b",
    "EthiFinance": r"\b(ethi ?finance|axesor)\b",
    "Scope": r"^scope$|\bscope ratings\b",
    "R&I": r"^r (and )?i$|rating and investment information|格付投資",
    "KIS": r"^kis( ratings?)?$|korea investors service|한국신용평가|한신평",
    "Korea Ratings": r"\bkorea ratings\b|한국기업평가|한기평",
    "NICE": r"^nice( investors.*| ratings?)?$|nice ?신용평가|나이스",
    "Chengxin": r"\b(ccxi?|chengxin)\b|中诚信",
    "Lianhe": r"\blianhe\b|联合资信",
    "Dagong": r"\bdagong\b|大公国际",
    "Pengyuan": r"\bpengyuan\b|鹏元",
    "Golden Credit": r"\bgolden credit\b|东方金诚",
    "Shanghai Brilliance": r"\bshanghai brilliance\b|上海新世纪",
    "ACRA": r"^(acra|акра)$",
    "Expert RA": r"\b(expert ra|эксперт)\b",
    "CRISIL": r"\bcrisil\b",
    "ICRA": r"\bicra\b",
    "CARE": r"^care( ?edge| ratings.*)?$",
    "India Ratings": r"\b(india ratings|ind ra)\b",
    "Brickwork": r"\b(brickwork|bwr)\b",
    "Acuité": r"\b(acuite?|smera)\b",
    "Infomerics": r"\binfomerics\b",
    "S&P": r"\b(spr?|spgi|s p|s ?and ?p|snp|standard ?(and )?poors?|splticrm)\b(?! \d{3})"
    r"|标普|标准普尔",
    "Moody's": r"\b(mr|mis|mdys?|moodys?)\b|穆迪|ムーディーズ",
    "Fitch": r"\b(fr|ftch?|fitch(ratings)?)\b|惠誉|フィッチ",
}
# A column with more values than this holds something else, such as firms.
_MAX_AGENCIES = 50
# A cell this short, such as FR, may as well be a country's code.
_SHORT_CODE = 2
_SAMPLE = 1000
# Under an agency's header, a column holds ratings if more than this share of its values are such.
_MOSTLY_RATINGS = 0.8
_AGENCY_HEADER = Pattern(
    r"\b(agency|rater|rated by|nrsro|cra|ecai|(rating)?agentur|agencia|agence"
    r"|agenzia|calificadora)\b|评级机构|評級機構|格付機関|평가사|평가기관|агентство"
)


def agency_name(text: object) -> str:
    """Give an agency one name, however a code, a header or the user spells it."""
    spelled = words(str(text).lower())
    return next((name for name, form in AGENCIES.items() if re.search(form, spelled)), spelled)


def agency_column(frame: pd.DataFrame, taken: Collection[Any] = ()) -> Any:
    """Find the column that names each row's agency, by its header or else by its values.

    Columns in `taken` have another role. The result is None if the table does not say.
    """
    others = [name for name in frame.columns if name not in taken]
    headed = [name for name in others if _AGENCY_HEADER.search(plain(name))]
    texts = [name for name in others if frame[name].dtype.kind == "O" and name not in headed]
    for name in [*headed, *texts]:
        # A look at a sample spares counting the values of most columns.
        if frame[name].iloc[:: len(frame) // _SAMPLE + 1].nunique() > _MAX_AGENCIES:
            continue
        counts = frame[name].value_counts().loc[lambda counts: counts > 0]
        if 0 < len(counts) <= _MAX_AGENCIES and _are_agencies(counts, name, name in headed):
            return name
    return None


@lru_cache(maxsize=64)  # Every fold of a study asks again.
def names_agencies(header: Any, *levels: str) -> bool:
    """Tell whether a column with this header and these distinct values names agencies."""
    return agency_column(pd.DataFrame({header: levels}, dtype=object)) is not None


def _are_agencies(counts: pd.Series, header: Any, is_headed: bool) -> bool:
    """Tell whether a column names agencies: those that we know, or any if its header says so."""
    values = pd.Series(counts.index.astype(object))
    # A header such as "Agency rating" or "Agency debt" stands over ratings or amounts.
    share_of_ratings = parse_ratings(values)["rating"].notna().mean()
    if is_headed and share_of_ratings <= _MOSTLY_RATINGS:
        return not any(isinstance(value, float) and not value.is_integer() for value in values)
    names = values.map(agency_name)
    known = names.isin(list(AGENCIES)).to_numpy()
    # Two agencies among a handful of values show the column, however many rows they have.
    several = names[known].nunique() > 1
    is_common = counts[known].sum() > counts.sum() / 2 or (several and known.mean() >= 1 / 3)
    spelled_out = any(len(key(value)) > _SHORT_CODE for value in values[known])
    is_clear = spelled_out or (several and known.all()) or "rating" in words(header)
    return bool(is_common and is_clear and share_of_ratings <= 0.5)
