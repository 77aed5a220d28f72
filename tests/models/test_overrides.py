import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from creditrs import InputError, score_table, write_memos
from creditrs.cli import main
from creditrs.credit.default_rates import INDICATIVE
from creditrs.credit.scales import NOTCHES
from creditrs.models.scoring.assessment import assess
from small_models import statement_model, statements

WHY = {"reason": "The parent is weak", "approver": "A. Smith"}


def firms():
    new = statements()[1]
    return new[new["firm"].isin(new["firm"].unique()[:6])]


FIRM, OTHER = firms()["firm"].unique()[:2]


def overrides(*lines):
    return pd.DataFrame([{"firm": FIRM} | WHY | line for line in lines])


def final(*lines, table=None, **options):
    table = firms() if table is None else table
    scores = score_table(statement_model(), table, 0, overrides=overrides(*lines), **options)
    return scores[scores["firm"] == FIRM].iloc[-1]


def test_only_the_firms_latest_row_changes():
    scores = score_table(statement_model(), firms(), 0, overrides=overrides({"notches": -2}))
    moved = scores["final_notch"].cat.codes - scores["notch"].cat.codes
    latest = scores.index[scores["firm"] == FIRM][-1]
    assert moved[moved != 0].to_dict() == {latest: 2}
    assert scores["final_pd"].drop(latest).equals(scores["pd"].drop(latest))
    assert "final_notch" not in score_table(statement_model(), firms(), 0)


def test_the_whole_distribution_moves_with_the_grade():
    read = assess(statement_model(), firms())
    chances = read.answers.notch_chances[read.latest[0]]
    rates = INDICATIVE.rates.to_numpy()
    two_worse = np.r_[rates[2:-1], rates[-2], rates[-2], 1]
    assert final({"notches": -2})["final_pd"] == pytest.approx(chances @ two_worse)


def test_a_worse_grade_never_has_a_lower_pd():
    found = [final({"grade": grade}) for grade in (*NOTCHES[::3], "C")]
    by_grade = pd.DataFrame(found).set_index("final_notch")["final_pd"][list(NOTCHES[::3])]
    assert by_grade.is_monotonic_increasing
    assert by_grade["D"] == pytest.approx(1)
    assert final({"notches": -40})["final_notch"] == "C"
    assert final({"notches": 1e30})["final_notch"] == "AAA"


def test_a_cap_binds_last_and_never_raises_a_grade():
    assert final({"cap": "Ba2"}, {"notches": 3}, {"grade": "BB"})["final_notch"] == "BB"
    loose = final({"cap": "AAA"})
    assert (loose["final_notch"], loose["final_pd"]) == (loose["notch"], loose["pd"])


def test_only_a_grade_rates_a_firm_that_is_not_rated():
    amounts = firms().select_dtypes("number")
    tiny = firms().assign(**amounts.mul(np.where(firms()["firm"] == FIRM, 1e-5, 1), axis=0))
    assert final({"notches": 1}, table=tiny)[["notch", "final_notch", "final_pd"]].isna().all()
    rated = final({"grade": "B"}, table=tiny)
    assert pd.isna(rated["notch"]) and rated["final_notch"] == "B"
    assert INDICATIVE.rates["B+"] < rated["final_pd"] < INDICATIVE.rates["CCC+"]


def test_memos_are_written_where_no_firm_is_rated_or_overridden(tmp_path):
    tiny = firms().assign(**firms().select_dtypes("number") * 1e-5)
    none = overrides({"notches": 1})[:0]
    write_memos(
        statement_model(),
        tiny,
        tmp_path / "m.html",
        {"ebitda": -0.2},
        overrides=none,
        check_units=False,
    )
    assert (tmp_path / "m.html").read_text("utf-8").count("No grade or PD may be booked") == 6


def test_a_firm_that_only_leaves_out_is_not_unknown():
    assert final({"grade": "B"}, {"firm": OTHER, "grade": "A"}, only=[FIRM])["final_notch"] == "B"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([{"firm": "Nobody", "notches": 1}], "no firm 'Nobody'"),
        ([{"grade": "ZZ"}], "'ZZ' is not on the model's scale"),
        ([{"cap": "NR"}], "'NR' is not on the model's scale"),
        ([{"notches": 1, "reason": " "}], "no reason"),
        ([{"notches": 1, "approver": None}], "no approver"),
        ([{"notches": 1.5}], "whole number"),
        ([{"notches": "two"}], "two"),
        ([{"notches": 1, "grade": "A"}], "just one of"),
        ([{"grade": "A"}, {"grade": "B"}], "earlier row"),
        ([{"notches": -1}, {"notches": -1}], "earlier row"),
        ([{"move": 1}], "at least one of notches"),
    ],
)
def test_what_cannot_be_signed_is_refused(lines, message):
    with pytest.raises(InputError, match=message):
        final(*lines)


@pytest.mark.parametrize("name", ["3M", "007"])
def test_the_command_reads_a_firms_name_as_text(tmp_path, name):
    statement_model().save(tmp_path / "model.creditrs")
    firms().replace({"firm": {FIRM: name}}).to_csv(tmp_path / "firms.csv", index=False)
    overrides({"firm": name, "grade": "B"}).to_csv(tmp_path / "over.csv", index=False)
    command = ["predict", tmp_path / "model.creditrs", tmp_path / "firms.csv", "--reasons=0"]
    command += ["--overrides", tmp_path / "over.csv", "--out"]
    done = CliRunner().invoke(main, [*map(str, command), str(tmp_path / "out.csv")])
    assert "Overridden: 1 of 6 firms" in done.output
    scores = pd.read_csv(tmp_path / "out.csv", dtype=str, keep_default_na=False)
    assert scores.query("firm == @name")["final_notch"].iloc[-1] == "B"
    assert CliRunner().invoke(main, [*map(str, command), str(tmp_path / "over.csv")]).exit_code
