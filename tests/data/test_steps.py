"""What a study knows of its files must survive a merge, and reach `predict`."""

import pandas as pd
import pytest
from click.testing import CliRunner

import creditrs
from as_scored import as_scored
from creditrs import InputError, build_panel, change_study
from creditrs.cli import main
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import ChangeTarget, RatingTarget
from creditrs.data.spec.record import Spec
from creditrs.datasets import make_rating_panel
from creditrs.models.scoring.source import Source
from creditrs.reading.dates import add_months
from creditrs.studies.engine.sample import Sample

PANEL = make_rating_panel(30, 20)
RATIOS = PANEL[["firm", "date", "de_ratio", "roa"]]
HISTORY = PANEL[["firm", "date", "rating"]]
OIL = pd.DataFrame({"date": PANEL["date"].unique()}).assign(oil=lambda t: t.index**1.5)


@pytest.mark.parametrize("names", [{}, {"firm": "Kunde", "date": "Stichtag"}])
@pytest.mark.parametrize("saved", [False, True])
def test_label_dates_survive_a_merge(names, saved, tmp_path):
    firm, date = names.get("firm", "firm"), names.get("date", "date")
    ratios = RATIOS.rename(columns=names).assign(Geprüft=PANEL["date"].max())
    rows = build_panel(ratios, HISTORY, firm=firm, date=date, horizon=12, lag=0).rows
    rows = PANEL[["firm", "sector"]].drop_duplicates().rename(columns=names).merge(rows)
    if saved:
        rows.to_csv(tmp_path / "rows.csv", index=False)
    data = load_dataset(tmp_path / "rows.csv" if saved else rows, RatingTarget("rating"))
    assert (data.firm, data.date) == (firm, date)
    assert sorted(data.inputs) == ["de_ratio", "roa", "sector"]

    sample = Sample.of(data, data.target)
    (fold,), _ = sample.folds(0, ("later_dates",))
    dates = sample.data.frame[date]
    assert add_months(dates.iloc[fold.train], 12).max() <= dates.iloc[fold.test].min()


@pytest.fixture(scope="module")
def files():
    """Ratios under a header to rename, and a history in which S&P rates every firm AAA."""
    both = pd.concat([HISTORY.assign(agency="Moody's"), HISTORY.assign(agency="S&P", rating="AAA")])
    return RATIOS.rename(columns={"roa": "Rendite"}), both


OPTIONS = {"agency": "Moody's", "lag": 6, "rename": {"Rendite": "roa"}, "market": OIL}


def test_the_steps_are_repeated_on_new_files(files):
    ratios, history = files
    data = load_dataset(ratios, ChangeTarget(horizon=12), ratings=history, **OPTIONS)
    again = as_scored(data, ratios, "rating", ratings=history, market=OIL)
    assert again[data.inputs].loc[data.frame.index].equals(data.frame[data.inputs])
    assert again["rating"].loc[data.frame.index].equals(data.target)
    assert as_scored(data, again, "rating").equals(again)

    with pytest.raises(InputError, match=r"'oil'.*`market`"):
        as_scored(data, ratios, "rating", ratings=history)
    with pytest.raises(InputError, match=r"current rating.*`ratings`"):
        as_scored(data, ratios, "rating", market=OIL)


def test_a_model_of_ratings_beside_the_figures_takes_them_from_a_file_too():
    table = RATIOS.assign(Grade=PANEL["rating"])
    data = load_dataset(table, ChangeTarget("Grade", 12), firm="firm", date="date")
    again = as_scored(data, RATIOS, "Grade", ratings=HISTORY, lag=0)
    assert again["Grade"].tolist() == PANEL["rating"].tolist()


def test_a_new_market_file_replaces_the_series_in_the_rows():
    data = load_dataset(PANEL, RatingTarget("rating"), market=OIL)
    again = as_scored(data, data.table, market=OIL.assign(oil=7.5))
    assert set(again["oil"]) == {7.5}


def test_a_series_that_is_no_input_is_not_asked_for():
    data = load_dataset(PANEL, RatingTarget("rating"), market=OIL, drop=["oil"])
    assert "oil" not in as_scored(data, PANEL)


def test_predict_remembers_the_agency_the_names_and_the_lag(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ratios, history = files
    study = change_study(ratios, ratings=history, panel=OPTIONS, model="migration", quick=True)
    study.model.save("model.creditrs")
    for name, table in {"ratios": ratios, "history": history, "oil": OIL}.items():
        table.to_csv(f"{name}.csv", index=False)

    command = "predict model.creditrs ratios.csv --ratings history.csv --reasons 0 --out s.csv"
    refused = CliRunner().invoke(main, command)
    assert refused.exit_code != 0
    assert "--market" in refused.output
    done = CliRunner().invoke(main, f"{command} --market oil.csv")
    assert "6 months after" in done.output
    scores = pd.read_csv("s.csv", index_col="row")
    trained = study.data.frame
    expected = study.model.predict_proba(trained)[:, 0]
    assert scores["p_downgrade"][trained.index + 2].tolist() == pytest.approx(expected, abs=1e-4)


def test_a_study_of_joined_rows_reports_and_remembers_the_join(tmp_path):
    ratios, history = PANEL.drop(columns="rating"), PANEL[["firm", "date", "rating"]]
    history = history.assign(agency="Fitch")
    rows, left_out = creditrs.build_panel(ratios, history, lag=2, horizon=6, market=OIL)
    rows.to_parquet(tmp_path / "rows.parquet")
    data = load_dataset(rows[rows["roa"].notna()], RatingTarget("rating"))
    assert "2 months after 'date'" in data.notes[0]
    assert "6 months after that" in data.notes[0]
    assert set(left_out["reason"]) <= set(data.excluded["reason"])
    assert data.spec.facts().items() >= {"agency": "Fitch", "lag": 2, "series": ("oil",)}.items()
    assert data.join_horizon == 6


def test_an_agency_that_is_asked_for_anew_must_be_named_in_the_file():
    history = PANEL[["firm", "date", "rating"]]
    model = creditrs.ChangeModel("firm", "date", "rating", n_estimators=5, random_state=0)
    model.fit(PANEL)
    model.spec_ = Spec.stated(firm="firm", date="date", agency="Fitch")
    assert len(Source.open(model, PANEL, agency="fitch").table.frame) == len(PANEL)
    for files in ({}, {"ratings": history}):
        with pytest.raises(InputError, match="says whose its ratings are"):
            _ = Source.open(model, PANEL, agency="Moody's", **files).table


@pytest.mark.parametrize("saved", [False, True])
def test_the_agency_the_lag_and_the_horizon_survive_a_merge(saved, tmp_path):
    rows = build_panel(RATIOS, HISTORY.assign(agency="Fitch"), lag=2, horizon=6).rows
    rows = PANEL[["firm", "sector"]].drop_duplicates().merge(rows)
    assert not rows.attrs
    rows.to_csv(tmp_path / "rows.csv", index=False)
    data = load_dataset(tmp_path / "rows.csv" if saved else rows, RatingTarget("rating"))
    assert (data.spec.ratings.agency, data.spec.ratings.lag, data.join_horizon) == ("Fitch", 2, 6)
    assert sorted(data.inputs) == ["de_ratio", "roa", "sector"]
