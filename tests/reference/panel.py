"""The rating of a firm's bonds on a day, found by looking at every action."""

from creditrs.credit.scales import NOTCHES


def _order(action):
    """Of one bond's actions on a day the worst rating stands, and any rating stands over NR."""
    _, date, rating = action
    return date, -1 if rating == "NR" else NOTCHES.index(rating)


def label(actions, maturities, public, ahead):
    """`actions` are one firm's (bond, date, rating), in any order. Returns a rating or None."""
    for bond, date, rating in actions:
        if rating == "D" and public < date <= ahead and (date - maturities[bond]).days <= 31:
            return "D"
    standing = {}
    for bond, date, rating in sorted(actions, key=_order):
        if date <= ahead < maturities[bond]:
            standing[bond] = (date, rating)
    rated = [(date, NOTCHES.index(rating)) for date, rating in standing.values() if rating != "NR"]
    return NOTCHES[max(rated)[1]] if rated else None
