import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def unwrapped_console():
    """Let a test look for a phrase in what a command prints, however slow the machine is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", "10000")
        patch.setattr("creditrs.cli.console._LOG_SECONDS", 10_000)
        yield


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which do not ship with the project."""
    folder = os.environ.get("CREDITRS_DATA")
    if not folder:
        pytest.skip("set CREDITRS_DATA to the folder of public data sets")
    return Path(folder)
