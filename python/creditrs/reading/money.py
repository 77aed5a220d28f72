"""Amounts that each name their currency or their scale, as in ``Rs. 1,234`` and ``$2 billion``."""

import re

import pyarrow.compute as pc

from creditrs.patterns import Pattern
from creditrs.reading.grid import Cells
from creditrs.reading.numbers import is_missing, is_number, read_numbers

# A sign that a file's encoding lacks is saved as a question mark. So is a typographic minus, but
# no space follows that.
MONEY = (
    r"usd|eur|gbp|inr|cad|aud|chf|idr|myr|cny|rmb|vnd|pln|sek|nok|dkk|jpy|krw|brl|zar|rs\.?|rp\.?"
    r"|rm|kr\.?|zł|元|원|円|[a-z]{0,2}[$€£¥₹₩₫₦₱₽₺฿]|\? "
)
_AMOUNT = Pattern(rf"(?i)[-(]?(?:({MONEY})\s*)?([-(]?\d[\d.,\s]*?(?:e\d+)?\)?)(?:\s*({MONEY}))?\)?")
_POWERS = {"thousand": 3, "lakhs?": 5, "mi(llions?|l|o)": 6, "cr(ores?)?": 7, "bil(lions?)?": 9,
           "trillions?": 12}  # fmt: skip
_SCALE = Pattern(rf"(?i)[-(]?(?:{MONEY})?\s*-?\d[\d.,]*\s*({'|'.join(_POWERS)})\b")


def as_plain_amounts(cells: Cells, sample: list[str]) -> Cells | None:
    """Spell a column of such amounts as numbers, if that makes a number of every cell."""
    if all(map(_SCALE.match, sample)):
        for word, power in _POWERS.items():
            cells = pc.replace_substring_regex(
                cells, rf"(?i)(\d)\s*(?:{word})\b\.?", rf"\1e{power}"
            )
        texts = [text.strip() for text in pc.unique(cells.drop_null()).to_pylist()]
        amounts = _without_currency(cells, [x for x in texts if not is_missing(x)])
        amounts = cells if amounts is None else amounts
    elif (amounts := _without_currency(cells, sample)) is None:
        return None
    return None if read_numbers(amounts, ".")[1].any() else amounts


def _without_currency(cells: Cells, sample: list[str]) -> Cells | None:
    found = [_AMOUNT.fullmatch(text) for text in sample]
    marks = {each and is_number(each[2].strip("()")) and (each[1] or each[3]) for each in found}
    # Codes such as RM101 have digits alone.
    is_code = all(re.fullmatch(r"[A-Za-z]+\d+", text) for text in sample)
    if len(marks) != 1 or not (mark := marks.pop()) or is_code:
        return None
    return pc.replace_substring_regex(cells, rf"\s*\Q{mark}\E\s*", "")
