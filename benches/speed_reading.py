"""Reading and joining a million rows, beside pandas on the clean files.

pandas does less: it is told the separator and which columns are dates, and checks nothing.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from creditrs import build_panel
from creditrs.credit.scales import NOTCHES
from harness import Row, seconds, simulated_ratios

TARGET = 1


def write_files(folder: Path, n_rows: int, n_ratios: int) -> None:
    """Write simulated monthly ratios, clean and as a European export, and a ratings history."""
    rng = np.random.default_rng(0)
    months = pd.date_range("2000-01-31", periods=120, freq="ME")
    quarters = months - pd.offsets.QuarterEnd()
    firm, month = np.divmod(np.arange(n_rows), len(months))
    values = simulated_ratios(n_rows, n_ratios)[0].round(3)
    ratios = {
        f"x{j}": pa.array(column, mask=rng.random(n_rows) < 0.02)
        for j, column in enumerate(values.T)
    }

    def write(name: str, dates: str, columns: dict[str, pa.Array], delimiter: str) -> None:
        keys = {
            "gvkey": pc.utf8_lpad(pa.array(firm + 1000).cast(pa.string()), 6, "0"),
            "qdate": pa.array(quarters.strftime(dates)).take(month),
            "public_date": pa.array(months.strftime(dates)).take(month),
        }
        options = pyarrow.csv.WriteOptions(delimiter=delimiter, quoting_style="none")
        pyarrow.csv.write_csv(pa.table(keys | columns), folder / name, options)

    write("clean.csv", "%Y-%m-%d", ratios, ",")
    commas = {
        name: pc.replace_substring(column.cast(pa.string()), ".", ",").fill_null("n.a.")
        for name, column in ratios.items()
    }
    write("messy.csv", "%d/%m/%Y", commas, ";")
    days = pd.date_range("1999-01-01", "2010-12-31")
    history = {
        "gvkey": rng.choice(firm, n_rows // 10) + 1000,
        "rating_date": rng.choice(days, n_rows // 10),
        "rating": rng.choice(NOTCHES[:-1], n_rows // 10),
    }
    # Of two ratings on one day we take the worse and pandas the last, so the history has none.
    actions = pd.DataFrame(history).drop_duplicates(["gvkey", "rating_date"])
    actions.to_csv(folder / "ratings.csv", index=False)


def with_pandas(folder: Path) -> pd.DataFrame:
    ratios = pd.read_csv(folder / "clean.csv", parse_dates=["qdate", "public_date"])
    ratings = pd.read_csv(folder / "ratings.csv", parse_dates=["rating_date"])
    ratios = ratios.drop_duplicates(["gvkey", "qdate"])
    ratios = ratios.assign(ahead=ratios["public_date"] + pd.offsets.MonthEnd(3))
    joined = pd.merge_asof(
        ratios.sort_values("ahead"),
        ratings.sort_values("rating_date", kind="stable"),
        left_on="ahead",
        right_on="rating_date",
        by="gvkey",
    )
    return joined.dropna(subset="rating")


def compare(folder: Path, shape: str) -> Iterator[Row]:
    def ours(name: str) -> pd.DataFrame:
        return build_panel(folder / name, folder / "ratings.csv").rows

    expected = with_pandas(folder).sort_values(["gvkey", "public_date"])
    peer = {"pandas": seconds(lambda: with_pandas(folder), 2)}
    for name, form in (("clean.csv", "clean"), ("messy.csv", "decimal commas, day first")):
        found = ours(name)
        assert found["rating"].tolist() == expected["rating"].tolist()
        np.testing.assert_allclose(found["x0"], expected["x0"])
        yield Row(
            f"Read and join {shape}, {form}", seconds(lambda n=name: ours(n), 2), peer, TARGET
        )


def run() -> Iterator[Row]:
    for n_rows, n_ratios in ((1_000_000, 10), (1_000_000, 48)):
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), n_rows, n_ratios)
            yield from compare(Path(folder), f"{n_rows:,} x {n_ratios}")
