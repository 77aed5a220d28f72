"""Scorecards of each kind, each with awkward rows to score and what `predict` makes of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import creditrs
from creditrs.cli import main
from creditrs.datasets import make_distress_sample, make_rating_panel, make_statements

NAMES = ["=1+1", 'O\'Brien "& Sons"', "Robert'); DROP TABLE firms;--", "007"]


class Case(NamedTuple):
    path: Path
    firm: str
    rows: pd.DataFrame
    scores: pd.DataFrame

    def export(self, name):
        out = self.path.with_name(name)
        run = CliRunner().invoke(main, ["export", str(self.path), "--out", str(out)])
        assert run.exit_code == 0, run.output
        return out

    def assert_equals(self, found):
        """Compare an export's results, in the order of `rows`, with those of `predict`."""
        scores = self.scores
        np.testing.assert_array_equal(found["points"].astype(float), scores["points"].astype(float))
        chances = scores["pd" if "pd" in scores else "p_distressed"]
        np.testing.assert_allclose(found["pd"].astype(float), chances, rtol=1e-9)
        if "notch" in scores:
            assert (
                found["notch"].fillna("").tolist()
                == scores["notch"].astype(object).fillna("").tolist()
            )
            rules = [limit.partition(" Ask for")[0] for limit in scores["limit"]]
            assert found["limit"].fillna("").tolist() == rules


def spoiled(rows, firm):
    """Give each row a firm of its own, and many of them gaps, zeros, losses or a tiny size."""
    rng, rows = np.random.default_rng(0), rows.reset_index(drop=True)
    numbers = rows.select_dtypes("number").columns.drop([firm, "year"], errors="ignore")
    values = rows[numbers].to_numpy(float, copy=True)
    draws, kinds = rng.random(values.shape), np.arange(len(rows))[:, None] % 10
    values[(kinds == 1) & (draws < 0.15) | (kinds == 2) & (draws < 0.7)] = np.nan
    values[(kinds == 3) & (draws < 0.2)] = 0
    values *= np.where(kinds == 4, 1e-4, 1)
    rows[numbers] = values
    for column in numbers[
        numbers.str.contains("income|equity|npm|ebit|roa|Margin|Return", case=False)
    ]:
        rows.loc[5::10, column] = -rows[column].abs()
    rows[firm] = [*NAMES, *(f"firm {n}" for n in range(len(NAMES), len(rows)))]
    return rows


def make_case(folder, study, table, rows, firm, *target, **options):
    result = study(table, *target, firm=firm, model="scorecard", quick=True, **options)
    result.model.save(folder / "model.creditrs")
    rows = spoiled(rows, firm)
    scores = creditrs.score_table(result.model, rows, reasons=0, check_units=False)
    return Case(folder / "model.creditrs", firm, rows.loc[scores.index], scores)


def of_statements(folder):
    table = make_statements(60, 3)
    define = {"cash burn": "(capex - operating_cash_flow) / total_assets"}
    options = {"date": "period_end", "panel": {"define": define, "unit": 1e6}}
    return make_case(folder, creditrs.rating_study, table, table, "firm", "rating", **options)


def of_ratios(folder):
    table = make_rating_panel(90, 2).rename(columns={"intcov_ratio": 'It\'s "cover" * 2'})
    table["sector"] = table["sector"].astype(str) + "'s *"
    table.loc[::9, "debt_at"] = -1
    rows = table.assign(
        sector=np.resize([*table["sector"][:4].str.upper(), "new", None], len(table))
    )
    options = {"date": "date", "panel": {"missing": [-1]}}
    return make_case(folder, creditrs.rating_study, table, rows, "firm", "rating", **options)


def of_distress(folder):
    table = make_distress_sample(200)
    rows = table.drop(columns="distressed")
    return make_case(folder, creditrs.distress_study, table, rows, "firm", "distressed")


@pytest.fixture(scope="session", params=[of_statements, of_ratios, of_distress])
def case(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("export"))
