"""What is known of one ratio, and the categories that ratios fall in."""

from dataclasses import KW_ONLY, dataclass

# Each category, and the kind of risk that it speaks to.
RISK = {
    "margin": "business",
    "return": "business",
    "efficiency": "business",
    "leverage": "financial",
    "coverage": "financial",
    "debt profile": "financial",
    "liquidity": "modifier",
    "valuation": "modifier",
    "market": "modifier",
}
OTHER = "other"

BETTER, WORSE, FREE = 1, -1, 0


@dataclass(frozen=True)
class Ratio:
    """A financial ratio, or an amount that stands for a firm's size.

    Attributes
    ----------
    name : str
        The column that `derive_ratios` gives it. It is WRDS's mnemonic where WRDS has one.
    label : str
        What to call it in front of a reader.
    formula : str
        Arithmetic on the standard items. It is empty for a ratio that is only recognised.
    names : str
        Other headers that mean it, with ``|`` between them. A quotient such as ``ebit/revenue``
        stands for every spelling of its two parts.
    category : str
        A key of `RISK`, or ``"other"``.
    sign : int
        +1 if more is never worse for credit, -1 if it is never better, and 0 if either may hold.
    wrds : str
        Its long label in the WRDS Financial Ratios Suite.
    csmar : str
        The start of its CSMAR codes. The remaining digits number variants of one ratio.
    negative_is_worst : bool
        A negative value stems from a negative denominator, so it is worse than any positive one.
    negative_is_ambiguous : bool
        A negative value may be the best case (net cash) or the worst (a negative denominator).
    two_faced : bool
        It rises with leverage as well as with performance, so it has no sign.
    is_size : bool
        It is an amount, which depends on the currency and the unit.
    """

    name: str
    label: str
    formula: str = ""
    names: str = ""
    _: KW_ONLY
    category: str = OTHER
    sign: int = FREE
    wrds: str = ""
    csmar: str = ""
    negative_is_worst: bool = False
    negative_is_ambiguous: bool = False
    two_faced: bool = False
    is_size: bool = False

    @property
    def negative_is_nil(self) -> bool:
        """Whether it is a cover, whose negative values all mean that nothing is covered.

        They have no order, since more debt or interest brings a negative cover nearer to 0.
        """
        return self.category == "coverage" and self.sign == BETTER

    @property
    def is_priced(self) -> bool:
        """Whether it needs a share price, so that an unlisted firm hides nothing by lacking it."""
        return self.category in ("valuation", "market") or "market" in self.name

    @property
    def is_of_market_value(self) -> bool:
        """Whether it sets a figure of the statements against market value."""
        return self.is_priced and self.category in ("valuation", "leverage")
