"""Start-up: what a new process pays before any work, beside importing scikit-learn's forest."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row, seconds
from released import race_command

# Both versions open this model.
SAVED = Path(__file__).parents[1] / "tests/saved_models/0.2.0"


def start(*arguments: str) -> float:
    command = [sys.executable, *arguments]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), budget=2)


def run() -> Iterator[Row]:
    package = {"import sklearn": start("-c", "import sklearn")}
    forest = {"scikit-learn": start("-c", "from sklearn.ensemble import RandomForestClassifier")}
    yield Row("import creditrs", start("-c", "import creditrs"), package)
    yield Row(
        "Import the forest", start("-c", "from creditrs import CurvatureForestClassifier"), forest
    )
    yield Row("creditrs --help", start("-m", "creditrs", "--help"), package)
    with tempfile.TemporaryDirectory() as folder:
        row, out = Path(folder, "row.csv"), Path(folder, "scored.csv")
        row.write_text("\n".join((SAVED / "rows.csv").read_text().splitlines()[:2]))
        arguments = "predict", SAVED / "rating.creditrs", row, "--out", out
        yield race_command("`creditrs predict`, one row", *arguments, target=2)
