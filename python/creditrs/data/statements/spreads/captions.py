"""What a spread's titles say of all its figures: the unit, the currency, and facts of the firm."""

import re
from typing import Any

from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.headers import SOME_DOLLAR, any_match, stated_currency, stated_unit
from creditrs.data.statements.spreads.blocks import TextRows
from creditrs.data.statements.spreads.periods import period_of
from creditrs.patterns import Pattern
from creditrs.reading.headers import key
from creditrs.reading.numbers import is_number

_SIGNS = {"€": "EUR", "£": "GBP", "$": SOME_DOLLAR}
_STATES_UNIT = Pattern(r"[$€£¥元]|000|illion|housand|\bTEUR\b|crore|lakh|\bcr\b", re.IGNORECASE)
_READ_FROM_TITLES = {"currency", "unit", "units"}


def read_captions(above: TextRows, others: TextRows) -> dict[str, Any]:
    """Read the unit and the currency from any title, and pairs such as ``Sector | Energy``."""
    captions: dict[str, Any] = {}
    for row in above:
        pair = [cell for cell in row if cell]
        if len(pair) == 2 and not any(map(period_of, pair)):
            captions[pair[0].rstrip(":")] = pair[1]
    stated = {key(name): text for name, text in captions.items()}
    # A figure above the periods, such as today's market value, is of none of them.
    captions = {
        name: text
        for name, text in captions.items()
        if key(name) not in _READ_FROM_TITLES and not any_match(name)
    }
    if stated.get("unit", "").lower() == "ones":
        captions[AMOUNTS_IN] = 1.0
    titles = [cell for row in above + others for cell in row if cell and not is_number(cell)]
    # A lone "m" or "k" is a unit only beside a currency, not in "3M Company".
    stating = [text for text in titles if _STATES_UNIT.search(text) or stated_currency(text)]
    if unit := next(filter(None, map(stated_unit, stating)), None):
        captions[AMOUNTS_IN] = unit
    currency = next(filter(None, map(stated_currency, titles)), None)
    signs = (code for sign, code in _SIGNS.items() if any(sign in text for text in titles))
    named = stated.get("currency", "")
    currency = named.upper() if re.fullmatch("[A-Za-z]{3}", named) else currency
    code = currency or next(signs, None)
    return captions | ({"currency": code} if code else {})
