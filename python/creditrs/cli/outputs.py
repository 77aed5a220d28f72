"""Checks on where a command writes, made before the work starts."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from creditrs.errors import InputError

# A CSV file under one of these names would only mislead.
_NOT_WRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".dta", ".arff", ".creditrs", ".json", ".pdf")
PAGES = (".html", ".htm")


def input_files(options: dict[str, Any]) -> list[Path]:
    """List the files that a command's options name."""
    repeated = (value if isinstance(value, tuple) else (value,) for value in options.values())
    return [value for values in repeated for value in values if isinstance(value, Path)]


def check_study_folder(folder: Path, kind: str, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot take the study, or where it would replace one of `inputs`."""
    from creditrs.report.folder import TABLE_FILES, check_folder

    for path in map(Path.resolve, inputs):
        # A group's tables lie one level down.
        if path.name in TABLE_FILES and folder.resolve() in path.parents[:2]:
            raise _overwrites(path)
    check_folder(folder, kind)


def table_paths(out: Path, companions: Iterable[str], inputs: list[Path]) -> list[Path]:
    """Return `out` and the path of each companion table, if `write_table` can write them all."""
    from creditrs.report.spreadsheets import table_files

    if out.is_dir() or out.suffix.lower() in (*_NOT_WRITTEN, *PAGES):
        raise InputError(
            f"--out must name a CSV, Excel or Parquet file, such as result.csv or result.xlsx, and "
            f"{out} is not one."
        )
    return writable(table_files(out, companions), inputs)


def writable(paths: list[Path], inputs: list[Path]) -> list[Path]:
    """Return `paths`, which lie in one folder, if each can be written and none is an input."""
    folder = next(path for path in paths[0].absolute().parents if path.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{folder} is not a folder that you can write to. Choose another --out.")
    for path in filter(Path.exists, paths):
        if any(map(path.samefile, inputs)):
            raise _overwrites(path)
        if not path.is_file() or not os.access(path, os.W_OK):
            raise InputError(f"{path} is not a file that you can replace. Choose another --out.")
    return paths


def _overwrites(path: Path) -> InputError:
    return InputError(
        f"{path} is an input, and the results would replace it. Choose another --out."
    )
