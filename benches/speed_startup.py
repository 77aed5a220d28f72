"""Start-up: what a new process pays before any work, beside importing scikit-learn's forest."""

import subprocess
import sys
from collections.abc import Iterator

from harness import Row, seconds


def start(*arguments: str) -> float:
    command = [sys.executable, *arguments]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True), budget=4)


def run() -> Iterator[Row]:
    package = {"import sklearn": start("-c", "import sklearn")}
    forest = {"scikit-learn": start("-c", "from sklearn.ensemble import RandomForestClassifier")}
    yield Row("import creditrs", start("-c", "import creditrs"), package)
    yield Row(
        "Import the forest", start("-c", "from creditrs import CurvatureForestClassifier"), forest
    )
    yield Row("creditrs --help", start("-m", "creditrs", "--help"), package)
