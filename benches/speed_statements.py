"""Ratios from statements beside the same in pandas, and company facts beside `json.load` alone.

pandas does less: it is told each column's item, and checks nothing. `json.load` only parses.
Run as a script with a CSV file and a Parquet file, this is the peer of `creditrs ratios`.
"""

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from creditrs.credit.items import ITEMS
from creditrs.credit.ratios.table import RATIOS, SUBTOTALS
from creditrs.data.layouts.compustat import LAYOUT
from harness import Row, public_file, race, seconds

TARGET = 1.0
MNEMONICS = {name: headers.split("|")[0] for name, headers in LAYOUT.lines.items() if name in ITEMS}


def compustat_export(n_rows: int) -> pd.DataFrame:
    """Simulate 10,000 statements, and repeat them under other firm codes."""
    from creditrs.datasets import make_statements

    some = make_statements(1200, 10).drop(columns=["sector", "rating", "defaulted"]).iloc[:10_000]
    copy, row = np.divmod(np.arange(n_rows), len(some))
    frame = some.iloc[row].reset_index(drop=True)
    frame["firm"] = pd.factorize(some["firm"])[0][row] + 2000 * copy
    return frame.rename(columns=MNEMONICS | {"firm": "gvkey", "period_end": "datadate"})


def with_pandas(frame: pd.DataFrame) -> pd.DataFrame:
    """Evaluate the table's formulas on Series, with one shift for each earlier value."""
    frame = frame.rename(columns={mnemonic: name for name, mnemonic in MNEMONICS.items()})
    frame = frame.sort_values(["gvkey", "datadate"])
    follows = frame["gvkey"].eq(frame["gvkey"].shift())
    follows &= frame["datadate"].diff().dt.days.between(341, 389)
    frame["debt"] = frame["short_term_debt"] + frame["long_term_debt"]
    frame["ebit"] = frame["ebitda"] - frame["depreciation"]
    frame["tax"] = frame["pretax_income"] - frame["net_income"]
    names = dict(frame.items()) | dict.fromkeys(ITEMS.keys() - set(frame), None)
    names |= {
        "previous": (previous := lambda x: x.shift().where(follows)),
        "opening": (opening := lambda x: previous(x).fillna(x)),
        "average": lambda x: (x + opening(x)) / 2,
        "positive": lambda x: x.where(x > 0),
        "optional": lambda x: 0,
        "first": lambda x, y: x.fillna(y),
    }
    ratios = {}
    for name, formula in SUBTOTALS.items():
        names[name] = eval(formula, names)
    for name, ratio in RATIOS.items():
        if ratio.formula and name not in ITEMS and not re.search("market_|divid", ratio.formula):
            values = eval(ratio.formula, names)
            ratios[name] = values.where(np.isfinite(values))
    return pd.concat([frame, pd.DataFrame(ratios, copy=False)], axis=1)


def tables(folder: Path) -> Iterator[Row]:
    from creditrs import derive_ratios

    for n_rows in (100_000, 1_000_000):
        frame = compustat_export(n_rows)
        ours, theirs = derive_ratios(frame.iloc[:20_000]), with_pandas(frame.iloc[:20_000])
        ratios = [name for name in ours if name in RATIOS and name not in ITEMS]
        np.testing.assert_allclose(ours[ratios], theirs[ratios], rtol=1e-6, atol=1e-9)
        yield race(
            f"{len(ratios)} ratios of {n_rows:,} statements",
            lambda frame=frame: derive_ratios(frame),
            {"pandas": lambda frame=frame: with_pandas(frame)},
            TARGET,
        )
    for n_rows in (20_000, 200_000):
        source, out = folder / "funda.csv", folder / "ratios.parquet"
        compustat_export(n_rows).to_csv(source, index=False)
        yield race(
            f"`creditrs ratios`, {n_rows:,} statements, CSV to Parquet",
            lambda s=source, o=out: _python("-m", "creditrs", "ratios", s, "--out", o),
            {"a pandas script": lambda s=source, o=out: _python(__file__, s, o)},
        )


def company_facts(folder: Path, sample: Path) -> Iterator[Row]:
    """Time the ten public files, linked under as many CIKs as are needed."""
    from creditrs import derive_ratios

    with zipfile.ZipFile(sample) as archive:
        texts = [re.sub(rb'"cik": ?"?\d+"?,', b"", archive.read(n)) for n in archive.namelist()]
    for number, text in enumerate(texts):
        (folder / str(number)).write_bytes(text)
    for n_files in (100, 1000):
        (folder / f"{n_files} files").mkdir()
        for cik in range(n_files):
            link = folder / f"{n_files} files" / f"CIK{cik + 1:010}.json"
            link.hardlink_to(folder / str(cik % len(texts)))

    def load_each() -> None:
        for path in (folder / "100 files").iterdir():
            json.loads(path.read_bytes())

    hundred, per_ten = seconds(load_each), len(derive_ratios(sample))
    for n_files in (100, 1000):
        files, out = folder / f"{n_files} files", folder / "facts.parquet"
        assert len(derive_ratios(files)) == per_ten * n_files // 10
        peer = {"json.load" + ", extrapolated from 100" * (n_files > 100): hundred * n_files / 100}
        yield Row(f"{n_files:,} SEC files", seconds(lambda f=files: derive_ratios(f)), peer, TARGET)
        command = ("-m", "creditrs", "ratios", files, "--out", out)
        ours = seconds(lambda command=command: _python(*command))
        yield Row(f"`creditrs ratios`, {n_files:,} SEC files", ours, peer)

    def load_zipped() -> None:
        with zipfile.ZipFile(sample) as archive:
            for name in archive.namelist():
                json.loads(archive.read(name))

    yield race("A zip of 10 SEC files", lambda: derive_ratios(sample), {"json.load": load_zipped})


def _python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from tables(Path(folder))
        if sample := public_file("sec_companyfacts.zip"):
            yield from company_facts(Path(folder), sample)


if __name__ == "__main__":
    with_pandas(pd.read_csv(sys.argv[1], parse_dates=["datadate"])).to_parquet(sys.argv[2])
