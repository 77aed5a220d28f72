"""Files past the limits are refused while they are small, packed or unread."""

import gzip
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from creditrs import InputError, read_table
from creditrs.reading import limits

CAPPED = """
import resource, sys
import creditrs.reading.delimited, creditrs.reading.workbook, pyarrow.parquet
from creditrs import InputError, read_table
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 2**28, held + 2**28))
for path in sys.argv[1:]:
    try:
        read_table(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_refusals_under_a_memory_cap(tmp_path):
    with (tmp_path / "bytes.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    (tmp_path / "rows.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 10**6) * 200)
    (tmp_path / "columns.csv").write_text("a," * 10**6 + "b\n" + "1," * 10**6 + "2\n")
    (tmp_path / "cells.csv").write_text(",".join(f"c{j}" for j in range(5000)) + "\n1" * 200_000)
    pq.write_table(pa.table({"x": pa.nulls(limits.MAX_ROWS + 1)}), tmp_path / "rows.parquet")
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", 1
    book.save(tmp_path / "cells.xlsx")

    paths = sorted(tmp_path.iterdir())
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for path, message in zip(paths, run.stdout.splitlines(), strict=True):
        assert f"{path.name.split('.')[0]}" in message.partition("more than")[2]


def test_unpacked_size_of_a_workbook(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (10**6 + 1))
    with pytest.raises(InputError, match="1,000,000 bytes when unpacked"):
        read_table(tmp_path / "a.xlsx")


def test_formatted_empty_cells_do_not_count(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    book.active.append([1, 2])
    book.active["XFD1048576"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").shape == (1, 2)
