"""`DistressModel` beside its peers on the same folds: `python benches/accuracy_distress.py [SEED]`.

Every model has its defaults, and the monotone LightGBM has the usual signs.
Figures are means over the folds; a firm, or a row with its copies, is never on both sides.
"""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline

from creditrs import DistressModel, datasets, derive_ratios, read_table
from creditrs.credit.ratios import RATIOS, find_ratio, why_no_input
from creditrs.estimators.ranks import PercentileRanker
from harness import optional, public_file

# Name, inputs, distress, and firms if there are any.
Case = tuple[str, pd.DataFrame, np.ndarray, Any]
OURS = {"Ours": "auto", "Ours, no signs": None}
MONOTONE = "Monotone LightGBM"


def peers(seed: int, columns: Iterable[Any] = ()) -> dict[str, Any]:
    lightgbm, xgboost = optional("lightgbm"), optional("xgboost")
    signs = [-ratio.sign if ratio else 0 for ratio in map(find_ratio, columns)]
    monotone = None
    if lightgbm and any(signs):
        monotone = lightgbm.LGBMClassifier(
            monotone_constraints=signs, verbose=-1, random_state=seed
        )
    return {
        "LightGBM": lightgbm and lightgbm.LGBMClassifier(verbose=-1, random_state=seed),
        MONOTONE: monotone,
        "XGBoost": xgboost and xgboost.XGBClassifier(random_state=seed),
        "Random forest": RandomForestClassifier(n_jobs=-1, random_state=seed),
        "Extra trees": ExtraTreesClassifier(n_jobs=-1, random_state=seed),
        "Logistic": make_pipeline(PercentileRanker(fill=0.5), LogisticRegression(max_iter=1000)),
    }


def public_cases(rng: np.random.Generator) -> Iterator[Case]:
    polish = read_table(public_file("polish_5year.arff"))
    failed = polish.pop("class").astype(int).to_numpy() == 1
    yield "Polish, whole", polish, failed, None
    for name, events, others, columns in [
        ("1:3", 410, 1230, 64),
        ("small", 50, 150, 64),
        ("rare", 40, 3000, 64),
        ("1:3, 10 ratios", 410, 1230, 10),
    ]:
        drawn = [rng.permutation(np.flatnonzero(failed == kind)) for kind in (True, False)]
        rows = np.r_[drawn[0][:events], drawn[1][:others]]
        inputs = polish.iloc[rows].sample(columns, axis=1, random_state=rng)
        yield f"Polish, {name}", inputs, failed[rows], None
    for name, firm in [("gewerc", "Symbol"), ("delwadia", "Ticker")]:
        table = pd.read_csv(public_file(f"ratings_{name}.csv"))
        inputs = table.select_dtypes("float").drop(columns="SIC Code", errors="ignore")
        junk = ~table["Rating"].str.match("A|BBB").to_numpy(bool)
        yield f"ratings_{name}, below BBB-", inputs, junk, table[firm]
    pima = pd.concat(pd.read_csv(public_file(f"pima_{part}.csv")) for part in ("train", "test"))
    yield "Pima", pima.iloc[:, 1:-1], pima["type"].to_numpy() == "Yes", None


def us_book_ratios() -> pd.DataFrame:
    """The ratios that a study takes from the US firms' statements, without market values."""
    table = pd.read_parquet(public_file("us_bankruptcies.parquet")).drop(columns="Market Value")
    failed, years = table.pop("bankrupt"), table.pop("year")
    table["date"] = pd.to_datetime(years.astype(str) + "-12-31")
    derived = derive_ratios(table, firm="firm", date="date", unit=1e6).dropna(axis=1, how="all")
    with_formulas = [name for name, ratio in RATIOS.items() if ratio.formula]
    inputs = [name for name in derived if name in with_formulas and not why_no_input(name)]
    return derived[["firm", "date", *inputs]].assign(distressed=failed)


def later_dates(seed: int) -> Iterator[str]:
    """Train on the US firms up to a year, and give the AUC of all later statements."""
    table = us_book_ratios()
    distressed, years = table.pop("distressed").to_numpy(bool), table["date"].dt.year.to_numpy()
    inputs = table.drop(columns=["firm", "date"])
    models = {
        label: DistressModel("firm", "date", None, seed, monotonic=m) for label, m in OURS.items()
    }
    models |= {name: peers(seed, inputs.columns)[name] for name in ("LightGBM", MONOTONE)}
    yield f"| Trained to | Later failures | {' | '.join(models)} |\n{'|---' * (len(models) + 2)}|"
    for year in (2008, 2011, 2014):
        train, cells = years <= year, []
        for label, model in models.items():
            rows = table if label in OURS else inputs.clip(-1e30, 1e30)
            chance = model.fit(rows[train], distressed[train]).predict_proba(rows[~train])[:, 1]
            cells.append(f"{roc_auc_score(distressed[~train], chance):.3f}")
        yield f"| {year} | {distressed[~train].sum()} | {' | '.join(cells)} |"


def other_cases(seed: int) -> Iterator[Case]:
    inputs, benign = load_breast_cancer(return_X_y=True, as_frame=True)
    yield "Wisconsin breast cancer", inputs, benign.to_numpy() == 0, None
    for name, firms, share in [("matched sample", 464, 0.25), ("rare events", 3000, 0.015)]:
        sample = datasets.make_distress_sample(firms, share, random_state=seed + 1)
        distressed = sample.pop("distressed").to_numpy() == 1
        yield f"Simulated {name}", sample.select_dtypes("number"), distressed, None
    panel = datasets.make_rating_panel(200, 16, random_state=seed + 1)
    weak = ~panel["rating"].astype(str).str.match("A|BB").to_numpy(bool)
    yield "Simulated panel, below BB-", panel.select_dtypes("number"), weak, panel["firm"]
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(400, 20))
    linear = values @ rng.normal(scale=0.5, size=20) + rng.logistic(size=400) > 2
    yield "Simulated, linear", pd.DataFrame(values), linear, None
    values, labels = make_classification(1000, n_informative=8, weights=[0.85], random_state=seed)
    yield "Simulated, clusters", pd.DataFrame(values), labels == 1, None


def compare(case: Case, seed: int) -> str:
    name, inputs, distressed, firms = case
    firms = pd.factorize(
        pd.util.hash_pandas_object(inputs, index=False) if firms is None else firms
    )[0]
    frame, values = inputs.assign(firm=firms), inputs.to_numpy(float).clip(-1e30, 1e30)
    models = {
        label: DistressModel("firm", random_state=seed, monotonic=monotonic)
        for label, monotonic in OURS.items()
    } | peers(seed, inputs.columns)
    folds = list(
        StratifiedGroupKFold(5, shuffle=True, random_state=seed).split(values, distressed, firms)
    )
    scores = {}
    for label, model in models.items():
        table, found = frame.iloc if label in OURS else values, []
        for train, test in folds if model is not None else ():
            chance = clone(model).fit(table[train], distressed[train]).predict_proba(table[test])
            found.append(
                [f(distressed[test], chance[:, 1]) for f in (roc_auc_score, brier_score_loss)]
            )
        scores[label] = np.mean(found, axis=0) if found else [np.nan, np.nan]
    auc, brier = (row for _, row in pd.DataFrame(scores).iterrows())
    of_peers, best_brier = auc.drop(list(OURS)), brier.drop(list(OURS)).min()
    cells = [name, f"{len(inputs):,}", f"{distressed.sum():,}"]
    cells += ["" if np.isnan(value) else f"{value:.3f}" for value in auc[[*OURS, MONOTONE]]]
    cells += [f"{of_peers.max():.3f} ({of_peers.idxmax()})"]
    cells += [f"{brier['Ours']:.4f}", f"{best_brier:.4f}"]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 2
    header = ["Data", "Rows", "Events", *OURS, MONOTONE, "Best peer"]
    header += ["Our Brier", "Best peer's Brier"]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    public = public_cases(np.random.default_rng(seed)) if public_file("") else []
    for case in [*other_cases(seed), *public]:
        print(compare(case, seed), flush=True)
    if public_file("us_bankruptcies.parquet") and optional("lightgbm"):
        print("", *later_dates(seed), sep="\n")
