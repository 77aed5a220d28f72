import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="install playwright")
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if path is None:
        pytest.skip("install Chromium to open the reports")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
