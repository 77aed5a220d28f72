import pytest

from creditrs import datasets, rating_study


@pytest.fixture(scope="session")
def panel():
    """A small simulated panel: two sectors, four drivers and four ratios that are noise."""
    frame = datasets.make_rating_panel(60, 10, random_state=1)
    drivers = ["de_ratio", "debt_at", "intcov", "npm"]
    noise = ["curr_ratio", "bm", "at_turn", "short_debt"]
    return frame[["firm", "date", "sector", "rating", *drivers, *noise]]


@pytest.fixture(scope="session")
def rate():
    def run(frame, **options):
        defaults = {"firm": "firm", "date": "date", "quick": True}
        return rating_study(frame, "rating", **defaults | options)

    return run


@pytest.fixture(scope="session")
def study(panel, rate):
    return rate(panel)


@pytest.fixture(scope="session")
def sectors(panel, rate):
    frame = panel.replace({"sector": {panel["sector"].iloc[0]: "../Oil & gas"}})
    frame.loc[frame["firm"] == frame["firm"].iloc[0], "sector"] = "tiny"
    frame.loc[frame.index[-1], "sector"] = None
    return rate(frame.drop(columns="date"), date=None, by="sector")
