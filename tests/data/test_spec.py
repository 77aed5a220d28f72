"""The spec as a file, and what a model takes from it for new files."""

import inspect
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import creditrs
from as_scored import as_scored
from creditrs import (
    InputError,
    RatingModel,
    Spec,
    build_panel,
    change_study,
    infer_spec,
    rating_study,
    score_table,
    validation_study,
)
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget
from creditrs.datasets import make_rating_panel, make_statements
from creditrs.errors import SETTING_MARK, setting_value
from creditrs.models.scoring.assessment import assess
from creditrs.report import summarize

PANEL = make_rating_panel(30, 4)[["firm", "date", "rating", "de_ratio", "roa", "gpm"]]
FLAG = PANEL["rating"].astype(str).str.match("A|BBB")


def written(tmp_path, text):
    (tmp_path / "spec.toml").write_text(text, encoding="utf-8")
    return tmp_path / "spec.toml"


@pytest.mark.parametrize("header", ['a "b"\\', "x\n[roles]\nfirm = 'y'", "a.b # c", "比率\x7f", 7])
def test_any_header_survives_the_file(header, tmp_path):
    table = PANEL.rename(columns={"gpm": header})
    spec = infer_spec(table, drop=[header], missing=[-1, "n/k"])
    spec.write(tmp_path / "spec.toml")
    assert Spec.stated(tmp_path / "spec.toml") == spec
    assert tomllib.loads(str(spec))["columns"]["use"][str(header)] == "left out"
    assert load_dataset(table, RatingTarget(), spec=spec).inputs == ["de_ratio", "roa"]


def test_every_column_is_accounted_for_with_evidence():
    spec = infer_spec(PANEL.assign(flag=FLAG, one=1))
    assert (spec.roles.firm, spec.roles.date, spec.ratings.rating) == ("firm", "date", "rating")
    assert list(spec.columns.use) == ["de_ratio", "roa", "gpm", "flag", "one"]
    evidence = spec.columns.evidence
    assert (evidence["use.flag"], evidence["use.one"]) == ("restates the target", "constant")
    assert "never worse" in evidence["use.roa"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[role]", "no section 'role'.*'roles'"),
        ("firm = 'a'", r"under \[roles\]"),
        ("[roles]\nfrim = 'a'", "no key 'frim'.*'firm'"),
        ("[roles]\nunit = 3", r"under \[statements\]"),
        ("[roles]\nfirm = 3", "firm under .roles. cannot be 3"),
        ("[reading]\nday_first = 'yes'", "cannot be"),
        ("[roles]\nfirm = 'frim'", "no column 'frim'"),
        ("[columns.use]\nroe = 'input'", "no column 'roe'.*'roa'"),
        ("[columns.use]\nroa = 'yes'", '"input" or "left out"'),
        ("[columns.monotonic]\nrao = 1", "no column 'rao'.*'roa'"),
        ("[columns.categories]\nrao = 'mine'", "no column 'rao'.*'roa'"),
        ("[reading.placeholders]\nrao = [0]", "no column 'rao'.*'roa'"),
        ("[roles\n", "is not TOML"),
    ],
)
def test_a_faulty_spec_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_dataset(PANEL, RatingTarget("rating"), spec=written(tmp_path, text))


def test_inputs_are_checked_anew_for_another_target():
    table = PANEL.rename(columns={"rating": "Urteil"}).assign(flag=FLAG)
    blind = infer_spec(table)
    assert blind.columns.use["flag"] == "input"
    checked = load_dataset(table, RatingTarget("Urteil"), spec=blind)
    assert "flag" not in checked.inputs
    insisted = checked.spec.overruled(use={"flag": "input"})
    assert "flag" in load_dataset(table, RatingTarget(), spec=insisted).inputs


def test_a_code_for_gaps_holds_for_the_same_layout_alone():
    data = load_dataset(PANEL, RatingTarget("rating"), missing=-1)
    row = PANEL[:1].assign(de_ratio=-1.0)
    assert as_scored(data, row)["de_ratio"].isna().all()
    names = {"de_ratio": "Debt/Equity", "roa": "Return on assets", "gpm": "Gross margin"}
    other = row.drop(columns="rating").rename(columns=names)
    assert as_scored(data, other)["Debt/Equity"].item() == -1


def test_a_lone_row_is_read_as_the_training_file_was(tmp_path):
    table = PANEL.assign(roa=PANEL["roa"].mask(PANEL.index % 20 == 0, -99))
    options = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y", "index": False}
    table.to_csv(tmp_path / "train.csv", **options)
    data = load_dataset(tmp_path / "train.csv", RatingTarget("rating"), firm="firm", date="date")

    def read(line):
        (tmp_path / "new.csv").write_text(f"firm;date;de_ratio;roa;gpm\n{line}\n")
        return as_scored(data, tmp_path / "new.csv").iloc[0]

    row = read("F1;03/04/2020;1,250;-99;1")
    assert (row["date"], row["de_ratio"]) == (pd.Timestamp(2020, 4, 3), 1.25)
    assert np.isnan(row["roa"])
    # What a file shows of itself comes first.
    row = read("F1;04/30/2020;1.250;0.5;1")
    assert (row["date"], row["de_ratio"]) == (pd.Timestamp(2020, 4, 30), 1.25)


def test_another_layout_gives_the_firm_and_the_date_under_the_models_names():
    data = load_dataset(PANEL, RatingTarget("rating"), firm="firm", date="date")
    rows = as_scored(data, PANEL.rename(columns={"firm": "Ticker", "date": "datadate"}))
    assert rows[["firm", "date"]].equals(PANEL[["firm", "date"]])


def test_a_day_or_year_of_founding_dates_no_row():
    table = PANEL.drop(columns="date").assign(Listed=PANEL["date"], since=PANEL["date"].dt.year)
    assert infer_spec(table).roles.date is None
    assert infer_spec(table.assign(year=table["since"])).roles.date == "year"


def test_firms_keep_their_names_under_a_model_of_one_row_a_firm():
    table = PANEL.drop_duplicates("firm").drop(columns=["firm", "date"])
    model = RatingModel(n_estimators=5, random_state=0).fit(table, table["rating"])
    new = PANEL[PANEL.index < 7].drop(columns="rating").rename(columns={"firm": "Borrower"})
    assert score_table(model, new, 0)[["Borrower", "date"]].equals(new[["Borrower", "date"]])
    assert assess(model, new).latest.tolist() == [3, 6]
    assert len(score_table(model, new, 0, only=new["Borrower"][0])) == 4


@pytest.mark.parametrize("function", [rating_study, change_study, validation_study, build_panel])
def test_advice_works_in_the_function_that_gave_it(function, monkeypatch):
    """Two columns that may be the same item are a question, which `items` answers."""
    books = make_statements(12, 2)
    history = books[["firm", "period_end", "rating"]]
    books = books.drop(columns=["rating", "defaulted"]).assign(Sales=2 * books["revenue"])
    books = books.rename(columns={"revenue": "Net sales", "Sales": "Net revenue"})
    books = books.drop(columns=["cost_of_sales"])
    given = {"ratings": history}
    if function is validation_study:
        given |= {"score": "roa", "derive": True}
    with pytest.raises(InputError, match="items=") as refusal:
        function(books, **given)
    mark = next(SETTING_MARK.finditer(str(refusal.value)))
    for module in ("rating", "change"):
        monkeypatch.setattr(f"creditrs.studies.{module}.study.run_study", lambda *_, **__: True)
    assert function(books, **given, **{mark["name"]: setting_value(mark)})


def test_every_setting_that_a_message_advises_can_be_given():
    functions = [getattr(creditrs, name) for name in creditrs.__all__]
    known = {name for each in functions if callable(each) and each is not InputError
             for name in inspect.signature(each).parameters}  # fmt: skip
    known |= {"only"} | {key for section in Spec().sections.values() for key in section.declared()}
    sources = (path.read_text("utf-8") for path in Path(creditrs.__file__).parent.rglob("*.py"))
    advised = {name for text in sources for name in re.findall(r"setting\(['\"](\w+)", text)}
    assert {"items", "day_first"} <= advised <= known


def test_no_result_depends_on_todays_date():
    clocks = re.compile(r"\.(today|now|utcnow)\(|(datetime64|Timestamp)\(['\"](today|now)")
    sources = Path(creditrs.__file__).parent.rglob("*.py")
    assert not [path.name for path in sources if clocks.search(path.read_text("utf-8"))]


def test_a_zero_that_means_a_gap_does_so_in_a_lone_row_but_not_in_a_flag():
    table = PANEL.assign(listed=PANEL.index % 2)
    data = load_dataset(table, RatingTarget("rating"), missing=0)
    row = as_scored(data, table[:1].assign(de_ratio=0.0, roa=-1.0, default=0), missing=-1).iloc[0]
    assert row[["de_ratio", "roa"]].isna().all()
    assert row[["listed", "default"]].tolist() == [0, 0]


def test_a_file_is_read_by_a_spec(tmp_path):
    (tmp_path / "t.csv").write_text("firm,x\na,-1\nb,2.5\n")
    spec = written(tmp_path, "[reading]\nmissing = -1\nrename = {x = 'roa'}")
    assert creditrs.read_table(tmp_path / "t.csv", spec=spec)["roa"].isna().tolist() == [
        True,
        False,
    ]


@pytest.mark.parametrize("rows", [PANEL, PANEL.drop_duplicates("firm")], ids=["panel", "one each"])
def test_the_same_arguments_give_the_spec_of_the_study(rows):
    spec = infer_spec(rows, rating="rating")
    assert str(spec) == str(load_dataset(rows, RatingTarget("rating")).spec)
    assert spec.roles.date is None
    assert 'pass date = "date"' in str(spec)


def test_an_edited_spec_is_followed_and_its_record_stays_true():
    books = make_statements(12, 2).drop(columns="defaulted")
    books["EBIT"] = books["ebitda"] - books["depreciation"]
    books["Operating Income"] = books["EBIT"] * 0.9
    spec = infer_spec(books)
    assert (spec.columns.use["roa"], spec.statements.passed_over) == (
        "left out", ("Operating Income",),
    )  # fmt: skip
    edited = spec.overruled(
        use={"roa": "input"},
        monotonic={"gpm": -1},
        items={"ebit": "Operating Income"},
        define={"mine": "cash / revenue"},
    )
    spec = infer_spec(books, spec=edited)
    assert {"roa", "mine"} <= set(spec.statements.ratios)
    assert "Operating Income" not in spec.statements.passed_over
    why = spec.columns.evidence
    assert why["use.roa"] == "stated, against the evidence: losing cash improves it"
    assert why["use.gpm"].endswith("from the statements; more is never better, as stated")


def test_a_leak_that_is_kept_shows_in_the_spec():
    spec = infer_spec(PANEL.assign(flag=FLAG), keep="flag")
    assert spec.columns.use["flag"] == "input"
    assert spec.columns.evidence["use.flag"] == "stated, against the evidence: restates the target"


def test_the_spec_of_a_join_tells_its_horizon_and_asks_for_its_file():
    ratios, history = PANEL.drop(columns="rating"), PANEL[["firm", "date", "rating"]]
    spec = infer_spec(ratios, ratings=history)
    assert "rating of 3 months after" in str(spec)
    with pytest.raises(InputError, match="Pass that file with `ratings`"):
        infer_spec(ratios, spec=spec)
    with pytest.raises(InputError, match=r"no column 'frim'.*'firm'"):
        infer_spec(ratios, ratings=history, spec=spec, rating_firm="frim")


def test_a_column_of_both_files_is_offered_as_the_firm():
    table = PANEL.rename(columns={"firm": "country"})
    ratios, history = table.drop(columns="rating"), table[["country", "date", "rating"]]
    assert "`firm='country'`" in infer_spec(ratios, ratings=history).questions["matched_on"]
    assert not infer_spec(ratios, ratings=history, firm="country").questions


def test_an_unknown_scale_is_a_question_in_the_spec():
    table = PANEL.assign(rating=1 + FLAG)
    assert "`scale=[1, 2]`" in infer_spec(table, rating="rating").questions["scale"]
    assert not infer_spec(table, rating="rating", scale=[1, 2]).questions


def test_a_firm_called_na_keeps_its_name_among_others(tmp_path):
    (tmp_path / "t.csv").write_text("firm,x\nAlder Ltd,1\nNA,NA\nBirch plc,2\nn.a.,3\n")
    table = creditrs.read_table(tmp_path / "t.csv")
    assert table["firm"].fillna("").tolist() == ["Alder Ltd", "NA", "Birch plc", ""]
    assert table["x"].isna().sum() == 1


def test_a_declared_ratio_is_found_under_its_own_name():
    table = PANEL.rename(columns={"roa": "x1"})
    data = load_dataset(table, RatingTarget("rating"), monotonic={"x1": "Return on assets"})
    assert as_scored(data, PANEL)["x1"].equals(PANEL["roa"])


def test_a_study_without_a_date_offers_the_usual_column():
    study = rating_study(PANEL, "rating", quick=True)
    assert any("`date='date'`" in finding.text for finding in summarize(study))
