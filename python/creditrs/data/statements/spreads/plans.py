"""Telling a workbook's plans, such as a valuation or a budget, from its reported statements."""

from creditrs.data.statements.spreads.blocks import TextRows
from creditrs.patterns import Pattern
from creditrs.reading.headers import words

_PLAN = Pattern(
    r"(?i)\b(dcf|lbo|forecast(s|ing)?|projections?|budget|valuation|consensus|scenarios?|worst)\b"
)
# A valuation's own statements hold the reported years too.
_OF_A_VALUATION = Pattern(r"(?i)^(dcf|valuation)\W+(financials|statements|historicals?)$")
# The words that tell one plan from another, and name no firm.
_OF_A_VERSION = Pattern(r"\w*\d\w*|case|base|best|bull|bear|high|low|model|new|old|revised|\w")
# A copy of a form has at least this share of its labels in common with it.
_SAME_FORM = 0.8


def plans_among(grids: dict[str, TextRows]) -> list[str]:
    """List the sheets that are named like plans, except those of firms such as Budget Rent."""
    named = [name for name in grids if _PLAN.search(name) and not _OF_A_VALUATION.search(name)]
    reported = {name: grid for name, grid in grids.items() if name not in named}
    return [name for name in named if not _is_of_a_firm(name, grids[name], reported)]


def _is_of_a_firm(name: str, grid: TextRows, reported: dict[str, TextRows]) -> bool:
    """Tell a sheet that says so, or that fills in another firm's form under a name of its own."""
    if any(row[:2] == ["Firm", name] for row in grid):
        return True
    rest = {
        word for word in words(_PLAN.sub("", name)).split() if not _OF_A_VERSION.fullmatch(word)
    }
    is_view = not rest or any(rest == {*words(other).split()} for other in reported)
    return not is_view and any(_is_same_form(grid, other) for other in reported.values())


def _is_same_form(grid: TextRows, other: TextRows) -> bool:
    """Tell two sheets with the same first row, which has the periods, and much the same labels."""
    if not grid or not other or grid[0][1:] != other[0][1:] or not any(grid[0][1:]):
        return False
    ours, theirs = ({row[0] for row in rows} - {""} for rows in (grid, other))
    return len(ours & theirs) > _SAME_FORM * len(ours | theirs)
