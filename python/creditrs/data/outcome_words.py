"""What the words for an outcome mean, in headers, cells and the names of files."""

import re

from creditrs.patterns import Pattern
from creditrs.reading.codes import fold
from creditrs.reading.headers import plain, words

# Stems without accents, matched at the start of a word. Those of the last two lines also count
# inside one: German joins its words, and East Asian scripts have no spaces to go by.
_DISTRESS = (
    r"\b(bankr|bkrpt|bk\b|banqueroute|bancarro|default|dflt|def$|fail|insolv|liquidat|liquidac"
    r"|distress|delinq|dlq|bad\b|npl\b|chapter (7|11)|receivership|in administration"
    r"|charged? ?off|chg ?off|writ\w+ off|wound up|pleite|defaut|defaill|redressement|quiebra"
    r"|quebrad|concurs[oa]|fracas|moros[oai]|falli[mt]|falid|falencia|impago|inadimpl|upad|iflas"
    r"|банкрот|дефолт|ликвид(аци|ирован))"
    r"|\bst($| (csv|xlsx?|公司|企业))|insolven[zt]|konkurs|ausfall|ausgefallen|zahlungsunfahig"
    r"|破产|破產|违约|違約|困境|危机|失败|倒闭|倒産|破綻|부도|파산|부실"
)
_HEALTH = (
    r"\b(activ[eoa]s?|aktive?|actif|attiv[ao]|ativ[ao]|alive|healthy|solvente?s?|performing|good"
    r"|surviv\w*|(re)?paid|gesund|saine?|san[ao]s?|действующ\w+)\b|正常|存续|정상|건전"
)
# These mean health in a cell. A header such as "current status" or "going concern" says nothing.
_HEALTH_IN_CELLS = r"\b(current|operating|normal|ok|sound|live|going concern|none|n[bdf])\b|健康"
_NEGATION = Pattern(
    r"(\b(no[nt]?|never|nicht|keine?|sin|sans|не) ((in|en|fully|been|yet) )?|[非未无無비미] ?)$"
)
# "Nonbankrupt" has its negation attached.
_ATTACHED_NEGATION = Pattern(r"\bnon(?=[a-z]{4})")
_UNKNOWN = Pattern(
    r"(status )?(unknown|no (data|info\w*)|not (known|available|reported)|n a|na|missing|tbd"
    r"|unbekannt|keine angaben?|inconnue?|desconocid[oa]|sin datos|未知|不详|不明|нет данных)"
)
_YES = {"1", "true", "t", "yes", "y", "ja", "j", "oui", "si", "sí", "sì", "sim", "tak", "да", "是"}
_NO = {"0", "-1", "false", "f", "no", "n", "nein", "nee", "non", "não", "nao", "nie", "нет", "否"}


def means_distress(value: object) -> bool | None:
    """Tell whether a value such as ``Bankrupt`` or ``not failed`` means distress, if it shows."""
    return _meaning(value, f"{_HEALTH}|{_HEALTH_IN_CELLS}")


def asks_for_distress(header: object) -> bool | None:
    """Tell whether yes under this header means distress, as under ``bankrupt``; None if unclear."""
    # A header that explains its codes, as in "status (0=failed)", asks no question.
    return None if "=" in str(header) else _meaning(header, _HEALTH)


def means_unknown(text: object) -> bool:
    """Tell words, such as ``no data``, which say that the outcome is not known."""
    return bool(_UNKNOWN.fullmatch(words(text)))


def means_yes(value: object) -> bool | None:
    """Read a value such as 1, ``True`` or ``nein`` as an answer. None if it is none."""
    text = fold(value)
    return True if text in _YES else False if text in _NO else None


def _meaning(text: object, health: str) -> bool | None:
    spelled = _ATTACHED_NEGATION.sub("non ", plain(text))
    meanings = {
        is_distress != bool(_NEGATION.search(spelled[: found.start()]))
        for pattern, is_distress in ((_DISTRESS, True), (health, False))
        for found in re.finditer(pattern, spelled)
    }
    # Both at once settle nothing, as in "good_bad" or "Active (insolvency proceedings)".
    return meanings.pop() if len(meanings) == 1 else None
