"""Reading a table from a file."""

from pathlib import Path

import pandas as pd

from ..errors import InputError


def read_table(
    path: str | Path,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
) -> pd.DataFrame:
    """Read a CSV, Excel or ARFF file."""
    path = Path(path)
    try:
        if path.suffix == ".arff":
            from scipy.io import arff

            frame = pd.DataFrame(arff.loadarff(path)[0])
            frame = frame.apply(lambda c: c.str.decode("utf-8") if c.dtype == object else c)
        elif path.suffix in (".xlsx", ".xls"):
            frame = pd.read_excel(path, sheet_name=sheet or 0, engine="calamine")
        else:
            frame = pd.read_csv(path, encoding=encoding)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    frame.index += 2
    frame.attrs["excluded"] = []
    return frame
