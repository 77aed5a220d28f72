"""Print what the limits of a grade gain on real failures, and what they cost on rated firms.

A model of nyse_statements.csv and ratings_delwadia.csv, with only the items of the US file, scores
the firms of us_bankruptcies.parquet. Each firm's floor is fitted without its fifth of the firms.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

import fit_floor
from accuracy_data import Table, public_tables
from creditrs import RatingModel, derive_ratios, parse_ratings, rating_study
from creditrs.credit.floor import floor_formula
from creditrs.credit.items import MAIN_ITEMS
from creditrs.credit.ratios import RATIOS, why_no_input
from creditrs.credit.scales import NOTCHES
from creditrs.credit.shocks import shock_items
from creditrs.models.limits import answer
from harness import public_file

# A statement counts as public this long after its year's end, and as current for this long after.
LAG, CURRENT = pd.DateOffset(months=3), pd.Timedelta(days=456)
SEEDS, FOLDS = range(5), 5
ROLES = ["firm", "date"]
INVESTMENT_GRADE = NOTCHES.index("BBB-")
# Firms with more assets than this are within the range of the rated ones.
LARGE = 3e9
# A PD this much lower counts as a gain from silence.
GAIN = 0.05


def known_items(frame: Table) -> list[str]:
    return [item for item in MAIN_ITEMS if item in frame and frame[item].notna().any()]


def derived(statements: Table) -> Table:
    return derive_ratios(statements, firm="firm", date="date")


def nyse_items() -> Table:
    roles = {"Ticker Symbol": "firm", "Period Ending": "date"}
    frame = derive_ratios(
        public_file("nyse_statements.csv"), firm="Ticker Symbol", date="Period Ending"
    ).rename(columns=roles)
    return frame[[*ROLES, *known_items(frame)]].dropna(subset="date")


def us_items() -> Table:
    """Return the US firms that ever passed $300m, with the items that their file gives."""
    frame = fit_floor.us_firms()
    frame = frame.assign(date=pd.to_datetime(frame["year"].astype(str).str[:4] + "-12-31"))
    largest = frame.groupby("firm")["total_assets"].transform("max")
    given = [item for item in known_items(frame) if item not in ("equity", "market_value")]
    return frame.loc[largest > fit_floor.LEAST_ASSETS, [*ROLES, "bankrupt", *given]]


def rated(statements: Table) -> Table:
    """Give each rating the latest statement that was public by then."""
    ratings = dict(public_tables())["delwadia"][[*ROLES, "rating", "Rating Agency", "Sector"]]
    public = derived(statements).assign(date=lambda frame: frame["date"] + LAG)
    both = (
        part.astype({"date": "datetime64[s]", "firm": str}).sort_values("date", kind="stable")
        for part in (ratings, public)
    )
    rows = pd.merge_asof(*both, on="date", by="firm", tolerance=CURRENT)
    return rows[rows["total_assets"].notna()].reset_index(drop=True)


def ratios_in(rows: Table, every: bool = False) -> list[str]:
    """List the derived ratios and sizes that a study takes, or `every` one that 0.2.0 took."""
    names = [name for name in RATIOS if name in rows and rows[name].notna().any()]
    names = [name for name in names if RATIOS[name].formula]
    return [name for name in names if (_was_input(name) if every else not why_no_input(name))]


def _was_input(name: str) -> bool:
    return RATIOS[name].category != "debt profile" and not name.endswith("noncash")


def fitted(rows: Table, inputs: list[str]) -> RatingModel:
    model = RatingModel(*ROLES, random_state=0).fit(rows[[*ROLES, *inputs]], rows["rating"])
    model.check_units = False
    return model


def studied(statements: Table) -> RatingModel:
    """Return the model of a quick study, which takes one agency's rating after each statement."""
    table, ratings = (
        statements.rename(columns={"firm": "Ticker"}),
        public_file("ratings_delwadia.csv"),
    )
    model = rating_study(
        table, "Rating", ratings=ratings, firm="Ticker", date="date", quick=True
    ).model
    model.check_units = False
    return model


def notch_errors(rows: Table, inputs: list[str]) -> np.ndarray:
    """Return the mean error on unseen firms without limits and with, and the share not rated."""
    actual, found = parse_ratings(rows["rating"])["rating"].cat.codes.to_numpy(), []
    for seed in SEEDS:
        folds = GroupKFold(FOLDS, shuffle=True, random_state=seed)
        for train, test in folds.split(rows, None, rows["firm"]):
            answers = answer(fitted(rows.iloc[train], inputs), rows.iloc[test])
            errors = np.abs([answers.model_notch, answers.notch] - actual[test])
            found.append(np.c_[errors.T, ~answers.rated])
    every = np.vstack(found)
    return np.r_[every[every[:, 2] == 0, :2].mean(axis=0), every[:, 2].mean()]


def scored_with_unseen_floor(model: RatingModel, firms: Table) -> Table:
    """Score each fifth of the firms with a floor that was fitted on the other four."""
    shipped, every, parts = model.limits_, fit_floor.us_firms(), []
    for train, test in GroupKFold(FOLDS).split(every, None, every["firm"]):
        refitted = {"floor_pd": floor_formula(*fit_floor.fit(every.iloc[train]))}
        model.limits_ = replace(shipped, formulas=[*(dict(shipped.formulas) | refitted).items()])
        part = firms[firms["firm"].isin(every["firm"].iloc[test])]
        found = answer(model, part)
        columns = ("notch", "pd", "model_notch", "model_pd", "rated")
        parts.append(part.assign(**{name: getattr(found, name) for name in columns}))
    model.limits_ = shipped
    return pd.concat(parts)


def print_failures(title: str, model: RatingModel, statements: Table) -> None:
    scores = scored_with_unseen_floor(model, derived(statements))
    scores = scores[scores["total_assets"] > fit_floor.LEAST_ASSETS]
    graded, failed = scores[scores["rated"]], scores[scores["bankrupt"] == 1]
    broke = graded[(graded["net_income"] < 0) & (graded["equity"] < 0)]
    print(f"\n{title}, on {len(scores):,} years of US firms, of which {len(failed)} failed")
    print(f"Rated: {scores['rated'].mean():.1%} (at least 90%)")
    known = graded.dropna(subset="zmijewski")
    print(f"Zmijewski's AUC: {roc_auc_score(known['bankrupt'], known['zmijewski']):.3f}")
    print(f"Loss-makers with negative equity that failed: {broke['bankrupt'].mean():.1%}")
    large = graded[graded["total_assets"] > LARGE]
    rates = large["model_pd"].mean(), large["bankrupt"].mean()
    print(f"Above ${LARGE / 1e9:g}bn, the mean own PD is {rates[0]:.2%}, and {rates[1]:.2%} failed")
    print("\n| Grades | AUC | Failures of investment grade | Mean PD, loss and negative equity |")
    print("|---|---|---|---|")
    for grades, prefix in (("The model's own", "model_"), ("With limits", "")):
        auc = roc_auc_score(graded["bankrupt"], graded[prefix + "pd"])
        kind = ((failed[prefix + "notch"] <= INVESTMENT_GRADE) & failed["rated"]).mean()
        print(f"| {grades} | {auc:.3f} | {kind:.1%} | {broke[prefix + 'pd'].mean():.1%} |")
    print("| Must reach | 0.84 | 18% | 6% |")


def default_chances(model: RatingModel, statements: Table) -> np.ndarray:
    """Return each row's PD, and NaN where it is not rated."""
    frame = derived(statements)
    found = answer(model, frame.reindex(columns=frame.columns.union(model.inputs_)))
    return np.where(found.rated, found.pd, np.nan)


def print_silence_and_bad_news(title: str, model: RatingModel, statements: Table) -> None:
    """Blank each item, in all years and in the last, and shock the firms."""
    before = default_chances(model, statements)
    is_last = ~statements["firm"].duplicated(keep="last").to_numpy()
    weak = is_last & (before >= np.nanquantile(before[is_last], 0.75))
    print(f"\n{title}: {np.mean(~np.isnan(before)):.1%} of rows are rated")
    for years, blanked in (("every year", np.ones_like(is_last)), ("the last year", is_last)):
        gains = {}
        for item in known_items(statements):
            hidden = statements.assign(**{item: statements[item].mask(blanked)})
            gains[item] = np.mean(default_chances(model, hidden)[weak] < (1 - GAIN) * before[weak])
        most = ", ".join(f"{i} {s:.1%}" for i, s in pd.Series(gains).nlargest(3).items())
        print(f"Of {weak.sum()} weak firms, those that gain by a blank in {years}: {most}")
    news = {"ebitda": -0.3, "cash": -0.8, "debt": 0.5}
    for item in news.keys() & known_items(statements):
        after = default_chances(model, shock_items(statements, {item: news[item]}))
        print(
            f"Rows that gain from {item} {news[item]:+.0%}: {np.mean(after < before * 0.999):.2%}"
        )


def print_costs(statements: Table) -> None:
    rows, given = rated(statements), ["Rating Agency", "Sector"]
    print("\n| Unseen rated firms | Own error, notches | With limits | Added | Not rated |")
    print("|---|---|---|---|---|")
    # The limits' cost includes that of the ratios which a study no longer takes.
    own = notch_errors(rows, [*given, *ratios_in(rows, every=True)])[0]
    cases = {"Statements": (own, *notch_errors(rows, [*given, *ratios_in(rows)])[1:])}
    for name, table in public_tables():
        cases[name] = notch_errors(table, list(table.columns.difference([*ROLES, "rating"])))
    for name, (own, limited, refused) in cases.items():
        print(f"| {name} | {own:.3f} | {limited:.3f} | {limited / own - 1:.1%} | {refused:.1%} |")


if __name__ == "__main__":
    if public_file("us_bankruptcies.parquet") is None:
        raise SystemExit("Set CREDITRS_DATA to measure the limits.")
    nyse, us = nyse_items(), us_items()
    of_both = nyse[[name for name in nyse if name in us]]
    few = rated(of_both)
    of_us_items = fitted(few, ["Rating Agency", *ratios_in(few)])
    print_failures("Every agency's ratings", of_us_items, us)
    print_failures("A quick study", studied(of_both), us.assign(Ticker=us["firm"]))
    print_silence_and_bad_news("US firms", of_us_items, us)
    full = rated(nyse)
    print_silence_and_bad_news("NYSE", fitted(full, ["Rating Agency", *ratios_in(full)]), nyse)
    print_costs(nyse)
