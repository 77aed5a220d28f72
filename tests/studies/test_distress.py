import numpy as np
import pandas as pd
import pytest

from creditrs import InputError, Isomap, distress_study
from creditrs.data.dataset import load_dataset
from creditrs.data.outcomes import DistressTarget
from creditrs.datasets import make_distress_sample
from creditrs.studies.distress.design import CONTENDERS
from creditrs.studies.distress.matching import matched
from creditrs.studies.engine.design import savable

MODELS = savable(CONTENDERS)
SAMPLE = make_distress_sample(200)


@pytest.fixture(scope="module")
def study():
    return distress_study(SAMPLE, "distressed", firm="firm", quick=True, base_rate=0.02)


def test_every_model_answers_once_for_every_firm(study):
    assert study.predictions.groupby("model")["row"].nunique().to_dict() == dict.fromkeys(
        [*MODELS, "no-signs"], 200
    )
    values = study.metrics.pivot(index="model", columns="metric", values="value")
    assert values["auc"].between(0.85, 0.99).all()
    assert values[["type_1_error", "type_2_error"]].max().max() < 0.3
    total = 0.25 * values["type_1_error"] + 0.75 * values["type_2_error"]
    assert np.allclose(values["total_error"], total)
    assert len(study.mcnemar) == 9 * 8


def test_only_the_saved_model_is_corrected_to_the_base_rate(study):
    assert study.predictions["p_distressed"].mean() == pytest.approx(0.25, abs=0.03)
    assert study.model.predict_proba(SAMPLE)[:, 1].mean() < 0.17


def test_details_and_report(study):
    models = study.details["models"].set_index("model")
    assert models.loc["isomap-rvm", "vectors"] < models.loc["isomap-svm", "vectors"] / 3
    assert models["C"].dropna().index.tolist() == ["isomap-svm"]
    assert study.details["residual_variance"]["chosen"].sum() == 1
    assert sorted(study.details["embedding"]["row"]) == sorted(study.data.frame.index)
    assert study.details["blend"]["share"].sum() == pytest.approx(1)
    assert "isomap-svm" in study.to_html()


def test_as_published_embeds_all_rows_once_and_takes_the_rarer_value(monkeypatch):
    embedded, paths = [], Isomap._path_lengths
    monkeypatch.setattr(
        Isomap, "_path_lengths", lambda *given: embedded.append(len(given[1])) or paths(*given)
    )
    frame = make_distress_sample()
    frame["group"] = 1 - frame.pop("distressed").astype(int)
    options = {"as_published": True, "quick": True, "model": "pca-rvm", "n_jobs": 1}
    result = distress_study(frame, "group", firm="firm", date="date", **options)
    assert result.settings["distressed"] == "0"
    assert result.folds[["split", "train_rows", "test_rows"]].to_numpy().tolist() == [
        ["random_rows", 320, 144]
    ]
    rows = result.predictions.query("model == 'isomap-rvm'")
    assert (rows["actual"] == "distressed").sum() == 36
    assert ((rows["predicted"] == "distressed") == (rows["p_distressed"] > 0.5)).all()
    # Once for the two Isomap models, and once for the charts.
    assert sorted(embedded) == [464, 464]
    assert result.model.reduction == "pca"


def test_held_out_rows_take_no_part_in_fitting(study):
    first = study.predictions.query("fold == 0")
    others = first["row"].unique()[1:]
    changed = SAMPLE.copy()
    changed.loc[others, "roa"] = changed.loc[others, "roa"] * -3
    again = distress_study(changed, "distressed", firm="firm", quick=True, base_rate=0.02, n_jobs=1)
    untouched = first.index[~first["row"].isin(others)]
    pd.testing.assert_frame_equal(again.predictions.loc[untouched], first.loc[untouched])


@pytest.fixture(scope="module")
def panel():
    firm, year = np.divmod(np.arange(1200), 6)
    return pd.DataFrame(
        {
            "firm": firm,
            "date": pd.to_datetime([f"{2008 + each}-12-31" for each in year]),
            "industry": np.array(["a", "b", "c"])[firm % 3],
            "roa": np.random.default_rng(0).normal(size=1200),
            "ST": (firm < 20) & (year >= 2 + firm % 4),
        }
    )


def test_matching_takes_ratios_two_years_early_and_three_like_firms(panel):
    data = load_dataset(panel, DistressTarget("ST", 24), firm="firm", date="date")
    sample = matched(data, panel["industry"], 3, seed=0)
    rows = panel.loc[sample.frame.index].assign(case=sample.target)
    assert rows["firm"].is_unique
    cases = rows[rows["case"]]
    assert cases["firm"].tolist() == list(range(20))
    assert (cases["date"].dt.year == 2008 + cases["firm"] % 4).all()
    assert (rows.groupby(["industry", "date"])["case"].mean() == 0.25).all()
    assert len(rows) + (sample.excluded["kind"] == "row").sum() == len(panel)
    with pytest.raises(InputError, match="coarser"):
        matched(data, panel["firm"], 3, seed=0)


def test_a_matched_study_corrects_to_the_rate_before_matching(panel):
    options = {"horizon": 24, "match": "industry", "quick": True, "as_published": True}
    result = distress_study(panel, "ST", firm="firm", date="date", model="logistic", **options)
    assert len(result.data.frame) == 80
    assert result.model.base_rate == pytest.approx(35 / 785)


@pytest.mark.parametrize(
    "bad", [{"model": "svm"}, {"match_ratio": 0}, {"base_rate": 5}, {"match": "x"}]
)
def test_bad_options_are_refused(bad):
    with pytest.raises(InputError):
        distress_study(SAMPLE, "distressed", **bad)
