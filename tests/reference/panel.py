"""The rating of a firm's bonds on a day, found by looking at every action."""

from creditrs.credit.scales import NOTCHES


def label(actions, maturities, public, ahead):
    """`actions` are one firm's (bond, date, rating) in file order. Returns a rating or None."""
    for bond, date, rating in actions:
        if rating == "D" and public < date <= ahead and (date - maturities[bond]).days <= 31:
            return "D"
    standing = {}
    for bond, date, rating in sorted(actions, key=lambda action: action[1]):
        if date <= ahead < maturities[bond]:
            standing[bond] = (date, rating)
    rated = [(date, NOTCHES.index(rating)) for date, rating in standing.values() if rating != "NR"]
    return NOTCHES[max(rated)[1]] if rated else None
