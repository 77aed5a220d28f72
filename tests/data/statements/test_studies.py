"""Studies derive ratios by themselves, and their models do the same on other layouts."""

import copy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import creditrs
from creditrs import InputError, derive_ratios, score_table
from creditrs.cli import main
from creditrs.credit.scales import NOTCHES
from creditrs.data.dataset import load_dataset
from creditrs.data.labels import RatingTarget
from creditrs.datasets import make_statements
from statement_layouts import (
    FLOWS,
    TYPED,
    annual,
    compustat,
    spread_rows,
    write_workbook,
)

ROLES = {"firm": "gvkey", "date": "datadate"}


@cache
def export():
    """A Compustat export with share counts, other amounts, and a ratio of the user's."""
    frame = compustat(make_statements(60, 4, 1).drop(columns=["defaulted", "sector"]))
    noise = np.random.default_rng(0).lognormal(size=len(frame))
    return frame.assign(cshpri=noise * 50, xrd=noise, curcd="USD", **{"FFO / Debt": noise})


def dataset(frame, **options):
    return load_dataset(frame, RatingTarget("rating", None, None), **ROLES, **options)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    data = dataset(export().drop(columns="FFO / Debt"), define={"net": "(debt - cash) / revenue"})
    fitted = creditrs.RatingModel(**ROLES, n_estimators=20, random_state=0)
    fitted.fit(data.frame, data.target).spec_ = data.spec
    path = tmp_path_factory.mktemp("model") / "model.creditrs"
    fitted.save(path)
    return creditrs.load(path)


def notches(model, table, **options):
    return score_table(model, table, reasons=0, **options)["expected_notch"].to_numpy()


def test_ratios_and_sizes_are_inputs_and_other_amounts_are_not():
    inputs = set(dataset(export()).inputs)
    assert {"debt_ebitda", "total_assets", "altman_z", "FFO / Debt"} <= inputs
    assert not inputs & {"at", "debt", "cshpri", "xrd", "net_income", "int_totdebt"}
    assert "xrd" in dataset(export(), keep=["xrd"]).inputs
    assert {"at", "cshpri"} <= set(dataset(export(), derive=False).inputs)
    assert set(dataset(derive_ratios(export())).inputs) == inputs


def test_mixed_currencies_are_refused_unless_size_is_dropped():
    mixed = export().assign(curcd=np.where(export()["gvkey"] < "F0010", "CAD", "USD"))
    with pytest.raises(InputError, match=r"drop=\['total_assets', 'revenue'\]"):
        dataset(mixed)
    assert "debt_at" in dataset(mixed, drop=["total_assets", "revenue"]).inputs


def test_a_figure_counts_from_its_filing_date():
    frame = export().drop(columns="rating")
    frame = frame.assign(rdq=frame["datadate"] + pd.Timedelta(days=200))
    actions = [("2019-01-01", "A"), ("2021-06-01", "BB"), ("2022-01-01", "B")]
    history = pd.DataFrame(
        [(firm, *action) for firm in frame["gvkey"].unique() for action in actions],
        columns=["gvkey", "rating_date", "rating"],
    )
    data = load_dataset(frame, RatingTarget("rating", 0, None), ratings=history, **ROLES)
    assert data.date == "public_date"
    assert set(data.target[data.frame["public_date"] == "2021-07-19"]) == {"BB"}


def test_a_model_of_compustat_scores_any_layout_alike(model, tmp_path):
    expected = notches(model, compustat())
    firms = annual()["firm"].unique()
    sheets = {firm: spread_rows(firm, unit="USD thousands", scale=1000) for firm in firms}
    in_dollars = annual().assign(**{name: annual()[name] * 1e6 for name in TYPED})
    for table, options in [
        (write_workbook(tmp_path / "typed.xlsx", sheets), {}),
        (annual().rename(columns=TYPED), {}),
        (annual().rename(columns={"revenue": "Takings"}), {"items": {"revenue": "Takings"}}),
        (in_dollars, {"unit": 1}),
        (derive_ratios(annual()), {}),
    ]:
        np.testing.assert_allclose(notches(model, table, **options), expected, atol=0.02)
    with pytest.raises(InputError, match=r"total_assets|Total assets"):
        notches(model, in_dollars)
    with pytest.raises(InputError, match=r"in EUR.*trained on USD"):
        notches(model, annual().assign(currency="EUR"))
    with pytest.raises(InputError, match=r"in CNY.*trained on USD"):
        notches(model, annual().rename(columns={"total_assets": "A001000000"}))


def test_a_model_of_quarters_scores_a_lone_quarter_as_one():
    years = make_statements(40, 3, 1).drop(columns=["defaulted", "sector"])
    years[FLOWS] /= 4
    shifts = (years["period_end"] - pd.offsets.QuarterEnd(n) for n in range(4))
    quarters = pd.concat([years.assign(period_end=ends) for ends in shifts], ignore_index=True)
    quarters[FLOWS] *= np.random.default_rng(0).uniform(0.9, 1.1, (len(quarters), 1))
    data = load_dataset(quarters, RatingTarget("rating"), firm="firm", date="period_end")
    fitted = creditrs.RatingModel("firm", "period_end", n_estimators=8, random_state=0)
    fitted.fit(data.frame, data.target).spec_ = data.spec
    history = quarters[quarters["firm"] == "F0001"].sort_values("period_end")
    lone = notches(fitted, history[:1])
    assert lone == notches(fitted, history[:1].assign(flow_months=3))
    assert lone == pytest.approx(notches(fitted, history)[0])
    assert lone != notches(fitted, history[:1].assign(flow_months=12))
    # Rows that are a year apart are years, whatever the model was trained on.
    np.testing.assert_allclose(notches(fitted, annual()), notches(fitted, derive_ratios(annual())))


def test_tripled_debt_worsens_the_grade(model):
    for table in (annual(), derive_ratios(annual())):
        scores = score_table(model, table, reasons=0, shocks={"debt": 2.0})
        worsening = scores["stressed_expected_notch"] - scores["expected_notch"]
        assert worsening.min() > 0 and worsening.mean() > 1
    by_hand = annual().assign(long_term_debt=3 * annual()["long_term_debt"])
    assert (notches(model, by_hand) > notches(model, annual())).all()


def test_a_statement_that_does_not_add_up_is_not_scored_in_silence(model, tmp_path):
    frame = annual().query("firm <= 'F0002'").reset_index(drop=True)
    frame.loc[frame.index[-1], "equity"] += frame["total_assets"].iloc[-1] / -4
    doubts = score_table(model, frame, reasons=0)["doubt"]
    assert doubts.dropna().to_dict() == {frame.index[-1]: "the balance sheet does not balance"}
    frame.to_csv(tmp_path / "new.csv", index=False)
    model.save(tmp_path / "model.creditrs")
    names = [str(tmp_path / name) for name in ("model.creditrs", "new.csv", "memos.html")]
    said = CliRunner().invoke(main, ["predict", *names[:2], "--out", names[2]]).output
    assert "does not balance" in " ".join(said.split())
    assert "Check the statement, since the balance" in (tmp_path / "memos.html").read_text("utf-8")


def test_a_saved_formula_is_never_run(model, tmp_path):
    tampered = copy.deepcopy(model)
    tampered.spec_.statements.define["net"] = "print('run')"
    tampered.save(tmp_path / "model.creditrs")
    with pytest.raises(InputError, match="not arithmetic"):
        creditrs.load(tmp_path / "model.creditrs")


@pytest.mark.parametrize("kind", ["rating", "change", "distress"])
def test_the_classic_scores_are_baselines(kind):
    items = ["total_assets", "current_assets", "current_liabilities", "total_liabilities"]
    items += ["retained_earnings", "ebitda", "depreciation", "net_income"]
    frame = derive_ratios(make_statements(60, 5)[["firm", "period_end", "rating", *items]])
    frame = frame[["firm", "period_end", "rating", "altman_z", "zmijewski", "roa"]]
    if kind == "distress":
        frame["rating"] = frame["rating"].str.strip("+-").isin(["BB", "B", "CCC"])
        frame = frame.rename(columns={"rating": "distressed"}).drop_duplicates("firm")
    if kind == "change":
        # A weak year costs a notch in the next.
        is_weak = frame["zmijewski"] > frame["zmijewski"].median()
        frame["rating"] = np.array(NOTCHES)[5 + is_weak.groupby(frame["firm"]).cumsum() - is_weak]
    study = getattr(creditrs, f"{kind}_study")
    result = study(frame, frame.columns[2], firm="firm", date="period_end", quick=True, n_jobs=1)
    metrics = result.metrics.groupby(["metric", "model"])["value"].mean()
    for name in ("altman-z", "zmijewski"):
        if kind == "rating":
            assert metrics["mean_class_error", name] < metrics["mean_class_error", "majority"]
        else:
            assert metrics["auc" if kind == "distress" else "downgrade_auc", name] > 0.65


def test_the_command_prints_the_mapping_and_the_balance(tmp_path):
    compustat().to_csv(tmp_path / "funda.csv", index=False)
    options = ["--define", "net=debt - cash", "--unit", "1e6", "--out", str(tmp_path / "r.parquet")]
    result = CliRunner().invoke(main, ["ratios", str(tmp_path / "funda.csv"), *options])
    assert result.exit_code == 0, result.output
    assert "'dltt'" in result.output and "balances in all" in result.output
    written, expected = pd.read_parquet(tmp_path / "r.parquet"), derive_ratios(annual())
    np.testing.assert_allclose(written["net"], 1e6 * (expected["debt"] - expected["cash"]))
