"""Mergent FISD: rating actions on bonds, and a second file that describes the bonds."""

import re

import numpy as np
import pandas as pd

from creditrs.data.layouts.layout import ActionFacts, Issuers, Layout, needed
from creditrs.errors import InputError
from creditrs.reading.codes import fold, level_positions, map_distinct
from creditrs.reading.dates import parse_dates
from creditrs.reading.headers import first_of, key

_ISSUES = "the issues file"
_LEVEL = ("security_level", "seniority")
_SENIOR = re.compile(r"sen|(senior|sr)(unsecured)?")


def _read_actions(
    ratings: pd.DataFrame, issues: pd.DataFrame | None, day_first: bool | None
) -> ActionFacts | None:
    """Follow each senior unsecured bond until it matures."""
    if issues is None and first_of(ratings.columns, ["issue_id"]) is None:
        return None
    bond = needed(ratings, ["issue_id"], "bond", "the ratings file")
    issues = _one_row_a_bond(ratings, issues)
    listed = issues[needed(issues, ["issue_id"], "bond", _ISSUES)]
    levels = issues[needed(issues, _LEVEL, "security level", _ISSUES)]
    maturities = issues[needed(issues, ["maturity", "maturity_date"], "maturity", _ISSUES)]

    bonds = level_positions(ratings[bond], listed.tolist()).clip(-1)
    senior = map_distinct(levels, lambda text: bool(_SENIOR.fullmatch(key(text)))).isin([True])
    return ActionFacts(
        ratings,
        passed_over={
            f"bond not in {_ISSUES}": bonds < 0,
            "not senior unsecured": ~senior.to_numpy()[bonds],
        },
        units=bonds,
        expiry=parse_dates(maturities, day_first).iloc[bonds],
        withdrawn=_withdrawn(ratings),
        issuers=Issuers(issues, bonds, same_firm=first_of(issues.columns, ["issuer_id"])),
    )


def _one_row_a_bond(ratings: pd.DataFrame, issues: pd.DataFrame | None) -> pd.DataFrame:
    if issues is None and first_of(ratings.columns, _LEVEL) is None:
        raise InputError(
            "The ratings are those of bonds. Pass the issues file, which gives each bond's "
            "issuer, maturity and security level, with `issues`."
        )
    issues = ratings if issues is None else issues
    return issues[~issues[needed(issues, ["issue_id"], "bond", _ISSUES)].duplicated()]


def _withdrawn(ratings: pd.DataFrame) -> np.ndarray | None:
    """Find the withdrawals that repeat the last symbol, and say what they are in ``reason``."""
    reason = first_of(ratings.columns, ["reason"])
    return None if reason is None else map_distinct(ratings[reason], fold).isin(["with"]).to_numpy()


LAYOUT = Layout(firm_codes=(("issuer_id",),), read_actions=_read_actions)
