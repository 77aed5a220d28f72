"""The SEC's company facts: ``CIK##########.json``, a folder of them, or the bulk zip."""

import os
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from creditrs import _core
from creditrs.credit.formulas import Program
from creditrs.credit.items import ITEMS
from creditrs.data.layouts.sec import BALANCES, FLOWS, PART_BELOW, SUMS, WHOLES
from creditrs.data.statements.amounts import AMOUNTS_IN
from creditrs.data.statements.flows import FLOW_MONTHS
from creditrs.errors import InputError
from creditrs.patterns import Pattern
from creditrs.reading.codes import map_distinct
from creditrs.reading.dates import DTYPE
from creditrs.reading.numbers import as_numbers
from creditrs.reading.table import Table
from creditrs.runtime import job

# The bulk zip has about 20,000 firms in 20 GB, and no firm has more than 20 MB.
MAX_FIRMS = 100_000
MAX_BYTES = 100 * 2**30
MAX_BYTES_A_FIRM = 128 * 2**20

_CIK = Pattern(r"CIK(\d{1,10})", re.IGNORECASE)
_FACTS, _OPENING_BYTES = Pattern(r'"facts"\s*:\s*\{'), 1024
_COLUMNS = (*ITEMS, "operating_costs")
_PREFIX = Pattern(r"^(us-gaap|ifrs-full)[_:]")
DATA_SET = (
    "This is one of the SEC's quarterly Financial Statement Data Sets, which creditrs does not "
    "read. The same figures are in the SEC's company facts, which it does: pass "
    "https://www.sec.gov/Archives/edgar/daily-index/xbrl/companyfacts.zip once downloaded."
)


@dataclass(frozen=True)
class Document:
    """One firm's facts: a file, or the member of a zip with this number."""

    path: Path
    member: int | None
    name: str
    size: int


def documents_in(file: Any) -> list[Document]:
    """List the company facts that a path holds. Any other file or frame has none."""
    if not isinstance(file, str | os.PathLike):
        return []
    path = Path(file).expanduser()
    if path.suffix.lower() == ".json" and path.is_file() and _opens_as_facts(path):
        return [Document(path, None, path.name, path.stat().st_size)]
    if path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return []
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile:
        return []  # The reader of tables says what is wrong with it.
    if is_data_set(member.filename for member in members):
        raise InputError(f"{path}: {DATA_SET}")
    return [
        Document(path, number, name, member.file_size)
        for number, member in enumerate(members)
        if (name := member.filename.rpartition("/")[2]).lower().endswith(".json")
        and _CIK.match(name)
    ]


def _opens_as_facts(path: Path) -> bool:
    """Tell company facts from other JSON, by the file's name or its first keys."""
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES).decode(errors="replace")
    return bool(_CIK.fullmatch(path.stem) or _FACTS.search(opening))


def is_data_set(names: Iterable[str]) -> bool:
    """Tell the files of one of the SEC's quarterly data sets."""
    return {"num.txt", "sub.txt"} <= set(names)


def tags_in(values: pd.Series) -> pd.Series | None:
    """Return a column of the tags of US GAAP or IFRS without their prefixes, if it is one."""
    tags = map_distinct(values, lambda value: _PREFIX.sub("", str(value)))
    return tags if tags.isin(" ".join((BALANCES | FLOWS).values()).split()).any() else None


def items_of_tags(frame: pd.DataFrame) -> pd.DataFrame:
    """Give the items of a table that has a column for each tag, as company facts would."""
    values = np.full((len(BALANCES | FLOWS), len(frame)), np.nan)
    for chosen, (name, listed) in zip(values, (BALANCES | FLOWS).items(), strict=True):
        for other in (as_numbers(frame[tag]) for tag in listed.split() if tag in frame):
            is_part = np.abs(chosen) < PART_BELOW.get(name, 0) * np.abs(other)
            np.copyto(chosen, other, where=np.isnan(chosen) | is_part)
    return _items(values).dropna(axis=1, how="all")


def read_company_facts(documents: list[Document]) -> Table:
    """Give each firm's annual and quarterly periods the standard items, as first filed."""
    source = documents[0].path.name if len({d.path for d in documents}) == 1 else "company facts"
    if len(documents) > MAX_FIRMS or sum(document.size for document in documents) > MAX_BYTES:
        raise InputError(
            f"{source}: It has more than {MAX_FIRMS:,} firms or {MAX_BYTES >> 30} GB of facts, "
            "which is the limit. Pass the firms in several parts."
        )
    lines = [
        (name in FLOWS, PART_BELOW.get(name, 0.0), tags.split())
        for name, tags in (BALANCES | FLOWS).items()
    ]
    locations = [(str(document.path), document.member) for document in documents]
    firms, (ends, filed, currencies), values, failures = _core.read_company_facts(
        locations, lines, MAX_BYTES_A_FIRM, job(None)
    )
    notes = _unread(documents, len(firms), failures)
    n_periods = [firm[3] for firm in firms]
    ciks = [_cik(stated, documents[position]) for position, stated, _, _ in firms]
    _refuse_repeats(ciks)
    frame = pd.DataFrame(
        {
            "cik": np.repeat(ciks, n_periods),
            "company": pd.Series([firm[2] for firm in firms]).repeat(n_periods).array,
            "period_end": ends.astype("datetime64[D]").astype(DTYPE),
            "public_date": filed.astype("datetime64[D]").astype(DTYPE),
            "currency": currencies,
            FLOW_MONTHS: 12,
            AMOUNTS_IN: 1,
        }
    )
    frame = pd.concat([frame, _items(values.reshape(len(lines), -1))], axis=1)
    return _in_one_currency(Table(frame.set_axis(frame.index + 1), source, notes))


def _items(values: np.ndarray) -> pd.DataFrame:
    program = Program(np.full(values.shape[1], -1))
    for name, column in zip(BALANCES | FLOWS, values, strict=True):
        program.add_column(name, column)
    for name, formula in WHOLES:
        program.define(name, formula)
    for name, formula in SUMS:
        program.fill(name, formula)
    names = [name for name in _COLUMNS if name in program]
    return pd.DataFrame(program.run(names).T, columns=names, copy=False)


def _cik(stated: str, document: Document) -> int:
    named = _CIK.match(document.name)
    if not (stated.isascii() and stated.isdecimal() and len(stated) <= 10) and named is None:
        raise InputError(f"{document.name}: It gives no CIK. Download the firm's facts again.")
    return int(stated if named is None or stated.isdecimal() else named[1])


def _refuse_repeats(ciks: list[int]) -> None:
    repeated = pd.Index(ciks).duplicated()
    if repeated.any():
        raise InputError(f"The facts of CIK {ciks[repeated.argmax()]} are given twice. Keep one.")


def _unread(documents: list[Document], n_firms: int, failures: list[tuple[int, str]]) -> list[str]:
    """Say which documents gave no rows. One damaged file does not stop thousands of others."""
    notes = []
    if failures:
        position, reason = failures[0]
        problem = f"{documents[position].name} cannot be read as SEC company facts ({reason})"
        if not n_firms:
            raise InputError(f"{problem}. Download it again, or pass a table such as a CSV file.")
        notes.append(f"{len(failures):,} of {len(documents):,} files are left out: {problem}.")
    if not n_firms:
        raise InputError(
            f"{documents[0].name}: It holds no balance sheet from a 10-K, 10-Q, 20-F or 40-F. "
            "Pass the SEC's company facts of a firm that files those."
        )
    if n_empty := len(documents) - n_firms - len(failures):
        notes.append(f"{n_empty:,} of {len(documents):,} files hold no balance sheet.")
    return notes


def _in_one_currency(table: Table) -> Table:
    """Leave out the periods in other currencies than the commonest, since sizes would mislead."""
    frame = table.frame
    usual = frame["currency"].mode().iloc[0]
    is_other = frame["currency"] != usual
    if not is_other.any():
        return table
    firms = frame["company"][is_other].unique()
    note = (
        f"{len(firms):,} firms, such as {firms[0]}, have periods in other currencies than {usual}. "
        "Those are left out, since sizes cannot be compared. Pass such a firm's file on its own."
    )
    skipped = {f"amounts are not in {usual}": frame.index[is_other].tolist()}
    return replace(table, frame=frame[~is_other], notes=[*table.notes, note], skipped=skipped)
