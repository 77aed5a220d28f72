"""What creditrs makes of some files, before any study is run: their spec, and their table."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from creditrs.credit.scales import parse_ratings
from creditrs.data import vendors
from creditrs.data.dataset import choose_rows
from creditrs.data.inputs import infer_columns
from creditrs.data.labels import RatingTarget, Target
from creditrs.data.links import number_codes
from creditrs.data.outcome_words import asks_for_distress
from creditrs.data.outcomes import DistressTarget
from creditrs.data.sources import Sources, as_list, renamed, side_files
from creditrs.data.spec.record import Spec, SpecOrFile
from creditrs.data.spec.steps import Purpose, prepare
from creditrs.errors import OpenQuestion
from creditrs.reading.headers import first_of, match_columns
from creditrs.reading.table import open_table


def infer_spec(*tables: Any, spec: SpecOrFile | None = None, **options: Any) -> Spec:
    """Work out how files become rows, and on what evidence.

    Given a study's outcome or ratings file, this is the spec of a study with the same arguments.
    Given neither, it proposes the outcome, the firm and the date by their headers.

    Parameters
    ----------
    *tables : DataFrame or path
        Ratios or statements, as a study takes them.
    spec : Spec or path, optional
        What is known already.
    **options
        The side files `ratings`, `issues`, `market` and `prices`; `drop` and `keep`; and any key
        of a spec, such as `rating`, `target`, `firm` or `items`. They overrule `spec`.

    Returns
    -------
    Spec
        ``print(spec)`` shows it as TOML, and ``spec.write(path)`` saves that. What the files leave
        open is in ``spec.questions``, and is no error here.
    """
    files = [file for given in tables for file in as_list(given)]
    choices = {name: options.pop(name, ()) for name in ("drop", "keep")}
    sides, facts = side_files(options)
    stated = Spec.stated(spec, **facts)
    has_history = bool(as_list(sides.get("ratings")))
    proposes = not (has_history or stated.ratings.rating or stated.roles.target)
    if proposes:
        with suppress(OpenQuestion):
            stated = _with_usual_outcome(Sources.open(files, stated.reading, **sides), stated)
    target: Target | None = None
    if stated.roles.target is not None:
        target = DistressTarget().filled(stated)
    elif has_history or stated.ratings.rating is not None:
        target = RatingTarget().filled(stated)

    purpose = Purpose(target, horizon=stated.roles.horizon, proposes_roles=proposes)
    table, spec, _, left_out, *_ = prepared = prepare(files, stated, purpose, **sides)
    if target is not None and not spec.questions:
        return choose_rows(prepared, target, **choices).spec
    if table.frame.empty or spec.statements.questions or spec.ratings.questions:
        return spec
    firms = None if table.firm is None else number_codes(table.frame[table.firm])[0].clip(0)
    outcome = match_columns(table.frame, [target.column] if target else []).values()
    table = replace(table, frame=table.frame.drop(columns=[*outcome]))
    columns = infer_columns(table, spec, firms=firms, left_out=left_out, **choices)
    return replace(spec, columns=columns)


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    delimiter: str | None = None,
    missing: str | float | Sequence[str | float] = (),
    spec: SpecOrFile | None = None,
) -> pd.DataFrame:
    """Read a table as a vendor or a spreadsheet saved it.

    Titles, units, summaries and empty rows are skipped. Numbers, dates and missing values are
    recognised in their usual spellings, and codes keep their leading zeros.

    Parameters
    ----------
    path : path
        A CSV, TSV, Excel, Parquet, Stata, SAS or ARFF file, perhaps packed as ``.zip`` or ``.gz``.
    sheet : str or int, optional
        A workbook's sheet, by name or counting from 1. By default the first that holds a table.
    encoding : str, optional
        The encoding of a text file, where it is not detected rightly.
    decimal : {".", ","}, optional
        The decimal mark, where no number shows how ``1,234`` is meant.
    day_first : bool, optional
        Whether ``01/02/2006`` is in February, where no date shows it. Without it such a column
        stays text, and is refused if it is used as the date.
    delimiter : str, optional
        What separates the cells of a text file: one character, ``"tab"`` or ``"space"``.
    missing : str or number, or a list of them, optional
        Further codes for a missing value, such as ``-1`` or ``"withheld"``.
    spec : Spec or path, optional
        A spec whose ``[reading]`` section is followed. The other arguments overrule it.

    Returns
    -------
    pandas.DataFrame
        The index is the row of the file, counting from 1 as a spreadsheet does.
        ``attrs["excluded"]`` gives the skipped rows by reason, and
        ``attrs["notes"]`` says what else the reader decided.

    Raises
    ------
    InputError
        If the file cannot be read, is ambiguous, or is past the limits on size.
    """
    named = {"sheet": sheet, "encoding": encoding, "decimal": decimal, "delimiter": delimiter}
    options = Spec.stated(spec, **named, day_first=day_first, missing=missing).reading
    return renamed(open_table(os.fspath(path), options), options.rename, strict=False).to_frame()


def _with_usual_outcome(sources: Sources, spec: Spec) -> Spec:
    """Find a column whose header and values both say that it holds ratings, or distress."""
    columns = {name: values for table in sources.files for name, values in table.frame.items()}
    rating = first_of(columns, ["rating", *vendors.RATINGS])
    if rating is not None and _holds_ratings(columns[rating], spec):
        why = "by its header, and it holds ratings"
        return replace(spec, ratings=spec.ratings.found("rating", rating, why))
    marks = [name for name in columns if asks_for_distress(name) and columns[name].nunique() == 2]
    if len(marks) != 1:
        return spec
    why = "its header speaks of distress, and it has two values"
    return replace(spec, roles=spec.roles.found("target", marks[0], why))


def _holds_ratings(values: pd.Series, spec: Spec) -> bool:
    parsed = parse_ratings(values.dropna(), spec.ratings.scale or None)
    return bool(parsed["rating"].notna().mean() > 0.5)
