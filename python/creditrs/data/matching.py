"""Finding the firms of a table of ratios in a ratings file, and saying which were found."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from creditrs.data.layouts.plain import NAMES
from creditrs.data.links import Codes, no_match, shared_codes
from creditrs.data.ratings.section import RATINGS_FILE, Ratings
from creditrs.data.roles import firm_headers, repeated_firm
from creditrs.data.vendors import FIRM_CODES
from creditrs.errors import setting
from creditrs.reading.headers import first_of, key, named_column
from creditrs.reading.table import Table

# A column of any name is the firm's if it has at least this share of the ratios' codes or its own.
_MIN_OVERLAP = 0.2
# The codes that tell two firms of one name apart.
_BETTER_THAN_NAMES = [name for kind in FIRM_CODES[: FIRM_CODES.index(NAMES)] for name in kind]


@dataclass(frozen=True)
class FirmMatch:
    """For each row of the ratios, its firm in the ratings or -1, and the column that found it."""

    codes: Codes
    firms: np.ndarray
    by: pd.Categorical

    def note(self, firm: str) -> str:
        """Say how many of the firms in that column were found, and by what."""
        firms, codes = self.codes.numbers(firm)
        by = np.full(len(codes) + 1, -1, self.by.codes.dtype)
        np.maximum.at(by, firms, self.by.codes)
        by, columns = by[:-1], self.by.categories
        counts = np.bincount(by[by >= 0], minlength=len(columns))
        ways = [f"{n:,} by {name!r}" for name, n in zip(columns, counts, strict=True) if n]
        note = f"Of the {len(codes):,} firms, the ratings file has {' and '.join(ways)}."
        if len(lacking := codes[by < 0]):
            note += f" It lacks {len(lacking):,}, such as {', '.join(lacking[:3]).upper()}."
        return note

    def table(self, firm: str, rated: np.ndarray) -> pd.DataFrame:
        """List each firm of the ratios: by which column it was found, and how many rows it gave."""
        frame, firms = self.codes.frame, self.codes.numbers(firm)[0]
        columns = {"firm": frame[firm]}
        if (name := first_of(frame.columns.drop(firm), NAMES)) is not None:
            columns["name"] = frame[name]
        rows = pd.DataFrame(columns | {"matched_by": self.by, "rated": rated})
        summary = {name: (name, "first") for name in rows.columns.drop("rated")}
        counts = {"rows": ("rated", "size"), "rated_rows": ("rated", "sum")}
        return rows.groupby(firms).agg(**summary, **counts).loc[0:].reset_index(drop=True)


def infer_codes(ratios: Table, issuers: Codes, section: Ratings) -> Ratings:
    """Find the codes that the ratios share with a ratings file, and the best one for its firms."""
    left, right = ratios.frame, issuers.frame
    for ours, theirs in section.matched_on.items():
        named_column(left.columns, ours, "to match on", "the ratios")
        named_column(right.columns, theirs, "to match on", RATINGS_FILE)
    if not section.matched_on:
        pairs = shared_codes(left, right, ratios.firm)
        why = "their headers name one kind of code" if pairs else "they share values"
        pairs = pairs or _overlapping_code(Codes(left), issuers, section, ratios.firm)
        if not pairs:
            both = [name for name in left if name in right and left[name].dtype.kind == "O"]
            firm = setting("firm", both[0]) if both else setting("firm")
            return section.asking(
                "matched_on",
                "The ratios and the ratings share no firm code, such as gvkey, cusip or ticker. "
                f"Export both with one, name the ratios' column with {firm}, or match two names "
                "with `rename`.",
            )
        section = section.found("matched_on", dict(pairs), why)
    if section.rating_firm is not None:
        firm = named_column(right.columns, section.rating_firm, "the firm", RATINGS_FILE)
        return replace(section, rating_firm=firm)
    best = next(iter(section.matched_on.values()))
    if first_of([best], NAMES):
        best = first_of(right.columns, _BETTER_THAN_NAMES) or best
    return section.found("rating_firm", best, "the best code")


def match_firms(
    left: Codes, right: Codes, pairs: Mapping[str, str], owners: np.ndarray
) -> FirmMatch:
    """Find each left row's firm among the `owners` of the right rows, by `pairs` of columns.

    The first pair decides. Where either side lacks that code, the others are tried. A code or name
    that stands for two firms matches neither.
    """

    def owners_by(ours: str, theirs: str) -> np.ndarray:
        numbers, keys = right.for_matching(theirs)
        own, own_keys = left.for_matching(ours, like=theirs)
        return _sole_values(numbers, owners)[np.append(keys.get_indexer(own_keys), -1)][own]

    (ours, theirs), *others = pairs.items()
    firms = owners_by(ours, theirs)
    by = (firms >= 0).astype(np.int8) - 1
    for position, pair in enumerate(others, 1):
        if (firms >= 0).all():
            break
        further = owners_by(*pair)
        # Two firms whose main codes differ are two firms, whatever else they share.
        coded = np.isin(further, owners[right.frame[theirs].notna()])
        takes = (firms < 0) & (further >= 0) & ~(coded & left.frame[ours].notna().to_numpy())
        firms[takes], by[takes] = further[takes], position
    if (firms < 0).all():
        raise no_match(left.frame[ours], right.frame[theirs])
    return FirmMatch(left, firms, pd.Categorical.from_codes(by, list(pairs)))


def number_issuers(codes: Codes, column: str, same_firm: str | None) -> np.ndarray:
    """Number the firms of a ratings file by `column`.

    A row with no code goes by the firm's name, if the table has one. Codes that share a value of
    `same_firm` are one firm.
    """
    numbers = codes.for_matching(column)[0]
    name = first_of(codes.frame.columns.drop(column), NAMES)
    if name is not None and (numbers < 0).any():
        numbers = _filled(numbers, codes.for_matching(name)[0])
    return numbers if same_firm is None else _merged(numbers, codes.numbers(same_firm)[0])


def issuer_codes(frame: pd.DataFrame, column: str, numbers: np.ndarray) -> np.ndarray:
    """Return a code for each number of `number_issuers`: the firm's own, or else its name."""
    name = first_of(frame.columns, NAMES) or column
    codes = frame[column].astype(object).where(frame[column].notna(), frame[name])
    return codes.groupby(numbers).last().reindex(range(numbers.max() + 1)).to_numpy()


def _sole_values(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each group's value, or -1 if it has none or several. Group -1 has none."""
    known = (groups >= 0) & (values >= 0)
    lowest = np.full(groups.max(initial=-1) + 2, np.iinfo(np.int64).max)
    highest = np.full(len(lowest), -1)
    np.minimum.at(lowest, groups[known], values[known])
    np.maximum.at(highest, groups[known], values[known])
    return np.where(lowest == highest, highest, -1)


def _filled(numbers: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Give rows with no number that of their name's other rows, or else a new one for the name."""
    known = _sole_values(names, numbers)[names]
    new = np.where(names >= 0, numbers.max() + 1 + names, -1)
    return np.where(numbers >= 0, numbers, np.where(known >= 0, known, new))


def _merged(numbers: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Give one number to the codes of one id: an issuer may have several CUSIP prefixes."""
    both = (ids >= 0) & (numbers >= 0)
    lowest = pd.Series(numbers[both]).groupby(ids[both]).transform("min")
    merged = np.append(np.arange(numbers.max() + 1), -1)
    np.minimum.at(merged, numbers[both], lowest.to_numpy())
    return _filled(merged[numbers], ids)


def _overlapping_code(
    left: Codes, right: Codes, section: Ratings, firm: str | None
) -> list[tuple[str, str]]:
    """Find the right column that holds the left table's codes, whatever its name."""
    titled = firm_headers(list(left.frame.columns))
    ours = firm or (titled[0] if titled else repeated_firm(left.frame))
    if ours is None:
        return []
    codes = set(left.numbers(ours)[1])
    likeness = {}
    for name, values in right.frame.items():
        is_taken = name in (section.rating, section.rating_date) or values.dtype.kind == "M"
        if not is_taken and not key(name).startswith("unnamed"):
            theirs = right.numbers(name)[1]
            count = len(codes.intersection(theirs))
            if count and count >= _MIN_OVERLAP * min(len(codes), len(theirs)):
                # A running number holds every small code, and many that are no firm's.
                likeness[name] = count / len(codes.union(theirs))
    return [(ours, max(likeness, key=likeness.__getitem__))] if likeness else []
