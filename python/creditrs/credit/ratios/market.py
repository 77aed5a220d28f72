"""The signals that share prices give, as entries of the table of ratios."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from creditrs.credit.ratios.ratio import BETTER, WORSE, Ratio

MARKET = "market"
SHARE_RETURN, DISTANCE_TO_DEFAULT = "share_return", "distance_to_default"

_SPANS = {
    "3m": "3m|3 month|3 months|90d|90 day|60d|60 day",
    "1y": "|1y|1yr|12m|1 year|12 month|12 months|52 week|52w|252d|260d|360d|annual|annualized",
    "3y": "3y|3yr|36m|3 year|3 years|36 month|36 months",
}
_VOLATILITY = (
    "volatility|share volatility|stock volatility|equity volatility|price volatility|"
    "share price volatility|stock price volatility|return volatility|stock return volatility|"
    "realized volatility|historical volatility|equity vol|stock vol"
)
_RETURN = (
    "share return|stock return|share price return|stock price return|"
    "price return|total shareholder return|tsr|excess stock return|price momentum"
)
# With a span these are a share's. Without one, or as "annual", they may be any return.
_BARE_RETURN = "return|total return|ret|momentum|price change"
_DRAWDOWN = "drawdown|max drawdown|maximum drawdown|share drawdown|stock drawdown"


def _names(kinds: str, span: str, *others: str) -> str:
    """Spell each kind of signal with each name of its span, before it and after it."""

    def spellings() -> Iterator[str]:
        for kind, period in product(kinds.split("|"), _SPANS[span].split("|")):
            yield from (f"{kind} {period}".strip(), f"{period} {kind}".strip())

    return "|".join([*dict.fromkeys(spellings()), *others])


def _returns(span: str, *others: str) -> str:
    """Spell a share's return over a span."""
    bare = [name for name in _names(_BARE_RETURN, span).split("|") if any(map(str.isdigit, name))]
    return _names(_RETURN, span, *bare, *others)


_good = partial(Ratio, category=MARKET, sign=BETTER)
_bad = partial(Ratio, category=MARKET, sign=WORSE)

# All but the last are in the order in which the core gives them.
MARKET_RATIOS = (
    _bad("volatility_3m", "Share volatility, 3 months", "", _names(_VOLATILITY, "3m")),
    _bad("volatility_1y", "Share volatility, 1 year", "", _names(_VOLATILITY, "1y", "股价波动率")),
    _bad("volatility_3y", "Share volatility, 3 years", "", _names(_VOLATILITY, "3y")),
    _good(SHARE_RETURN, "Share return, 1 year", "", _returns("1y", "exret", "股票收益率")),
    _good("share_return_3y", "Share return, 3 years", "", _returns("3y")),
    _bad("drawdown_1y", "Share's fall from its 1-year high", "", _names(_DRAWDOWN, "1y")),
    _bad("drawdown_3y", "Share's fall from its 3-year high", "", _names(_DRAWDOWN, "3y")),
    _good("value_traded", "Value of shares traded a day", "",
          "value traded|traded value|average daily value traded|advt|adtv|dollar volume|"
          "average dollar volume", is_size=True),
    _good(DISTANCE_TO_DEFAULT, "Distance to default", "",
          "dtd|merton dd|merton distance to default|naive distance to default|naive dd|违约距离"),
)  # fmt: skip
SHARE_SIGNALS = [ratio.name for ratio in MARKET_RATIOS[:-1]]
DRAWDOWNS = ("drawdown_1y", "drawdown_3y")


def is_negative_drawdown(ratio: Ratio, negative_share: float) -> bool:
    """Tell a column that writes a fall of 30% as -0.3, so that more is better."""
    return ratio.name in DRAWDOWNS and negative_share > 0.5
