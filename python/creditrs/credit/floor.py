"""The floor under a loss-maker's default probability, as formulas.

Rated firms seldom fail, so a model of their ratings cannot learn what failure looks like. The floor
is a logistic regression of bankruptcy within a year on Zmijewski's three ratios, among US listed
firms that made a loss. Profitable firms have none, since banks and utilities are geared and sound.
"""

from collections.abc import Mapping

# Each term is held within the range in which failures still rise with it.
TERMS = {
    "gearing": "min(floor_gearing, 1.2)",
    "loss": "log(max(min(floor_loss, 0.5), 0.01))",
    "liquidity": "min(max(floor_liquidity, 0), 1.5)",
}
# benches/fit_floor.py fits these, on the firms of Lombardo et al. 2022 with assets above $300m.
INTERCEPT, SLOPES = -3.31, {"gearing": 2.7, "loss": 0.4, "liquidity": -1.38}
# A master scale counts missed payments and distressed exchanges too, so the odds are multiplied by
# this. benches/accuracy_limits.py compares the two rates on large US firms.
DEFAULTS_A_BANKRUPTCY = 2

# What counts for a figure that a firm lacks: the first if training firms gave it, so that it is
# withheld, and otherwise the second. The current ratio is the worst, or one that over half of
# loss-makers pass. Net income is pretax income, less this share of assets.
UNKNOWN_LIQUIDITY, UNKNOWN_CHARGES = (0, 1.5), (0.05, 0)

ITEMS_READ = (
    "net_income", "pretax_income", "total_assets", "total_liabilities", "current_assets",
    "current_liabilities",
)  # fmt: skip

# The ways to work out each of the floor's figures, the best first. A name in braces is a known
# ratio among the model's inputs, and any other is a statement item. Debt is only a part of
# liabilities, and some vendors' return on assets is before interest, so the last ways are lenient.
WAYS = {
    "floor_return": (
        "{ni_at}",
        "floor_income / positive(total_assets)",
        "{npm} * {at_turn}",
        "{pretax_roa}",
        "{roa}",
        "{npm}",
        "{ptpm}",
    ),
    "floor_gearing": (
        "{debt_assets}",
        "total_liabilities / positive(total_assets)",
        "1 - {equity_at}",
        "bounded({de_ratio}, 1 + {de_ratio})",
        "1 - 1 / {equity_multiplier}",
        # This is debt over capital, and 1 where equity is negative.
        "max(1 - 1 / (1 + abs({debt_equity})), min(1, -bounded({debt_equity}, 0)))",
        "{debt_cap}",
        "{debt_capital}",
        "{capital_ratio}",
        "{debt_at}",
    ),
    "floor_liquidity": ("{curr_ratio}", "current_assets / positive(current_liabilities)"),
}

# A ratio whose median size in training is above this is in percent.
LARGEST_SHARES = {
    **dict.fromkeys(["ni_at", "roa", "pretax_roa", "npm", "ptpm"], 0.5),
    **dict.fromkeys(["debt_assets", "equity_at", "debt_at"], 1.5),
    **dict.fromkeys(["debt_cap", "debt_capital", "capital_ratio"], 1.5),
    **dict.fromkeys(["de_ratio", "debt_equity", "at_turn", "curr_ratio"], 20.0),
    "equity_multiplier": 50.0,
}

LOSS = "positive(-floor_return)"


def floor_formula(intercept: float = INTERCEPT, slopes: Mapping[str, float] = SLOPES) -> str:
    """Write the floor, which is missing for a firm that made no loss."""
    terms = " + ".join(f"{slopes[name]} * {term}" for name, term in TERMS.items())
    return f"1 / (1 + exp(-({intercept} + {terms})) / {DEFAULTS_A_BANKRUPTCY})"
