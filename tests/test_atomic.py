import stat
import subprocess
import sys

import pytest

from creditrs import datasets
from creditrs.atomic import replacing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and limits")


def test_a_draft_has_the_permissions_that_its_folder_gives(tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain.txt").touch()
    with replacing(tmp_path / "ours.txt") as draft:
        draft.touch()
        # On Windows a file keeps the access of the folder in which it was made.
        assert draft.parent.stat().st_mode == (tmp_path / "plain").stat().st_mode
    modes = {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("*.txt")}
    assert len(modes) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ours.txt", "plain", "plain.txt"]


def test_a_failed_write_gets_one_message_in_every_format(tmp_path):
    datasets.make_statements(30, 3).to_csv(tmp_path / "books.csv", index=False)
    script = """
import resource, sys
from click.testing import CliRunner
from creditrs.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
for suffix in ("csv", "xlsx", "parquet"):
    done = CliRunner().invoke(main, f"ratios books.csv --out r.{suffix}")
    print(done.exit_code, done.output.strip().replace(suffix, "*"))
"""
    command = [sys.executable, "-B", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    message = "2 Error: r.*: File too large. Check the path, its permissions and free space."
    assert (done.stdout.splitlines(), done.stderr) == ([message] * 3, "")
    assert [path.name for path in tmp_path.iterdir()] == ["books.csv"]
