"""The section of a spec that says how files of share prices are read, and how it is inferred."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import pandas as pd

from creditrs.data.links import shared_codes
from creditrs.data.prices import headers
from creditrs.data.prices.headers import CLOSE, DATE, FIRM, PRICE_ROLES
from creditrs.data.prices.quotes import PriceFile, Quotes, Split, ticker_keys
from creditrs.data.vendors import FIRM_CODES
from creditrs.errors import InputError, setting
from creditrs.reading.headers import first_of, named_column
from creditrs.reading.table import Table
from creditrs.section import Section, fact

UNUSED = "unused"


@dataclass(frozen=True)
class Prices(Section):
    """How the files of share prices are read, and matched to the firms."""

    price_columns: dict[str, str] = fact(
        f"What each column of prices holds: {', '.join(headers.ROLES)} or {UNUSED}. A file with "
        "only a date has one column a firm, and a file with no firm is named after it.",
        {},
    )
    listed_as: str | None = fact("The column of the figures that has the codes of the prices.")
    adjusted: bool | None = fact("Whether plain prices are adjusted for splits already.")
    dated_at_start: bool | None = fact(
        "Whether a week's or a month's closing price is dated by its first day, as at Yahoo."
    )
    signals: tuple[str, ...] = fact("The inputs that come from prices.", (), lasting=True)

    def __post_init__(self) -> None:
        for name, role in self.price_columns.items():
            if role not in (*headers.ROLES, UNUSED):
                allowed = ", ".join(map(repr, (*headers.ROLES, UNUSED)))
                raise InputError(f"Column {name!r} of prices cannot be {role!r}. Take {allowed}.")

    def for_files(self, table: Table, tables: Sequence[Table]) -> Self:
        """Return a saved model's facts for new files. Another layout must be inferred anew."""
        fits = set(self.price_columns) <= {name for each in tables for name in each.frame}
        return self if fits and self.listed_as in table.frame else self.for_another_layout()

    def files(self, tables: Sequence[Table]) -> list[PriceFile]:
        """Give each table of prices the roles of its columns."""
        return [PriceFile(each, self.price_columns) for each in tables]

    def quotes(self, table: Table, tables: Sequence[Table]) -> Quotes:
        """Gather the quotes of a table's firms."""
        codes = table.frame[self.listed_as]
        may_start = self.dated_at_start is not False
        return Quotes.of(self.files(tables), codes, bool(self.adjusted), may_start)


def infer(table: Table, tables: Sequence[Table], stated: Prices) -> Prices:
    """Find how `tables` of prices are read, and matched to the firms of `table`."""
    section = _infer_columns(tables, stated)
    if section.questions:
        return section
    return _infer_match(table, section.files(tables), section)


def _infer_columns(tables: Sequence[Table], section: Prices) -> Prices:
    every_header = list(dict.fromkeys(name for each in tables for name in each.frame))
    for name in section.price_columns:
        named_column(every_header, name, "in the spec", "the prices")
    stated = section.files(tables)
    for file in stated:
        has_prices = bool(file.columns(*PRICE_ROLES))
        for name, role in headers.roles_by_header(file.table.frame, has_prices).items():
            if not file.columns(role):
                section = section.found(f"price_columns.{name}", role, "by its header")
    for file in section.files(tables):
        if not file.columns(DATE):
            lacking, role = "dates", DATE
        elif not (file.columns(*PRICE_ROLES) or file.tickers):
            lacking, role = "closing prices or returns", CLOSE
        else:
            continue
        listed = ", ".join(map(repr, file.table.frame.columns[:10]))
        return section.asking(
            "price_columns",
            f"No column of {file.name} is recognised as its {lacking}: it has {listed}. Export it "
            f"with one, or name it, as in {setting('price_columns', {'COLUMN': role})}.",
        )
    return section


def _infer_match(table: Table, files: Sequence[PriceFile], section: Prices) -> Prices:
    """Take the code that finds the most firms, and of equals the firm's own column."""
    frame = table.frame
    if section.listed_as is not None:
        name = named_column(frame.columns, section.listed_as, "named by `listed_as`")
        return section if name == section.listed_as else section.overruled({"listed_as": name})
    kinds = (first_of(frame.columns, kind) for kind in FIRM_CODES)
    if not (columns := list(dict.fromkeys(filter(None, [table.firm, *kinds])))):
        return section.asking("listed_as", "Prices need each row's firm. Name it with `firm`.")
    found = {name: _count_matches(frame[name], files) for name in columns}
    best = max(columns, key=found.__getitem__)
    # A model may be asked about unlisted firms alone.
    if found[best] or section.signals:
        return section.found("listed_as", best, f"{found[best]:,} of its codes are in the prices")
    file, given = files[0], files[0].codes(frame[best])
    ours, theirs = (
        ", ".join(map(str, codes.dropna().unique()[:3])) for codes in (frame[best], given)
    )
    place = f"column {given.name!r}" if given.name else "header" if file.tickers else "name"
    return section.asking(
        "listed_as",
        f"No firm has prices: column {best!r} has codes such as {ours}, and the {place} of "
        f"{file.name} has {theirs}. Give the figures a column with the same kind of code, and if "
        f"its header is unusual name it, as in {setting('listed_as', 'COLUMN')}. A file of one "
        "firm is named after its code.",
    )


def _count_matches(codes: pd.Series, files: Sequence[PriceFile]) -> int:
    theirs: set[str] = set()
    for file in files:
        given = file.codes(codes)
        keys = ticker_keys(given)
        # Numbers of two kinds, such as a gvkey and a permno, are equal only by chance.
        is_other_kind = file.columns(FIRM) and not shared_codes(
            codes.to_frame(), given.head(1000).to_frame(), str(codes.name)
        )
        is_known_kind = first_of([str(given.name)], headers.NUMBERS_OF_ONE_VENDOR)
        theirs.update(() if is_other_kind and is_known_kind else keys)
    return len(theirs.intersection(ticker_keys(codes)))


def ask_of_splits(section: Prices, splits: Sequence[Split]) -> Prices:
    """Ask whether prices are adjusted, if a move may be a split and nothing in the file tells."""
    doubtful = [split for split in splits if split.evidence == "size"]
    if section.adjusted is not None or not doubtful:
        return section
    more = f", and {len(doubtful) - 3:,} more" if len(doubtful) > 3 else ""
    return section.asking(
        "adjusted",
        f"Some prices move as in a split: {', '.join(map(str, doubtful[:3]))}{more}. The files "
        "have no returns, shares outstanding or daily volume to tell a split from a crash. If the "
        f"prices are adjusted for splits, pass {setting('adjusted', True)}. Otherwise export "
        f"adjusted prices or returns, or pass {setting('adjusted', False)} to take them out.",
    )
