"""What the summary page says, and the lines that every firm's page shares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from creditrs.credit.shocks import item_label
from creditrs.data.excluded import skipped_rows
from creditrs.models.scoring import stress
from creditrs.models.scoring.assessment import Assessment
from creditrs.models.scoring.notes import FIRMS_FOR_DRIFT, basis_notes, shock_notes, stand_in_notes
from creditrs.report import wording
from creditrs.report.memos import figures
from creditrs.report.memos.decision import MainFigure
from creditrs.report.memos.firms import Memo, firm_memos


@dataclass(frozen=True)
class PortfolioSummary:
    """The firms of an assessment, taken together."""

    assessment: Assessment
    model_name: str

    @cached_property
    def memos(self) -> list[Memo]:
        """Each firm's page."""
        return firm_memos(self.assessment)

    @property
    def is_graded(self) -> bool:
        """Whether the model gives ratings, and not a chance of distress or of a change."""
        return "expected_class" in self.assessment.results

    @property
    def chance_name(self) -> str:
        """What the headline probability is the chance of. It is empty if there is none."""
        return figures.CHANCE_NAMES.get(figures.chance_column(self.assessment) or "", "")

    @property
    def chance_note(self) -> str:
        """How to read the chance of a change or of distress."""
        model = self.assessment.model
        if (months := getattr(model, "horizon", None)) is not None:
            return f"Within {wording.counted(months, 'month')}"
        if (cutoff := getattr(model, "cutoff_", None)) is not None:
            return f"A firm counts as distressed from {figures.chance(cutoff)}"
        return ""

    @property
    def unit(self) -> str:
        """The unit of the bars of reasons."""
        model = self.assessment.model
        if model.gives_notches:
            return "notches" if self.assessment.graded.rating_classes_.scale is None else "grades"
        return model.wording.unit

    @property
    def shocks(self) -> str:
        """The shocks in words, such as "EBITDA -20% and interest +30%"."""
        items, inputs = self.assessment.item_shocks, self.assessment.input_shocks
        named = {item_label(item): share for item, share in items.items()}
        named |= {self.assessment.sense.label(j): share for j, share in inputs.items()}
        return wording.listed(
            f"{name} {100 * share:+g}%".replace(" -", " \N{MINUS SIGN}")
            for name, share in named.items()
        )

    def median_grade(self, stressed: bool = False) -> str:
        """Return the final grade of the middle firm, among those that have one."""
        grades = self._grades(stressed).dropna().sort_values()
        return grades.iloc[len(grades) // 2] if len(grades) else figures.MISSING

    def mean_chance(self, stressed: bool = False) -> float:
        """Average the headline probability over the firms that have one."""
        return pd.Series([each.chance for each in self._headlines(stressed)], dtype=float).mean()

    def count_moved(self) -> int:
        """Count the firms whose final grade the shocks change."""
        return (self._grades(False).cat.codes != self._grades(True).cat.codes).sum()

    def counts(self) -> list[tuple[str, int, int]]:
        """Count the firms at each grade in their span, before the shocks and under them."""
        before, after = (self._grades(each).value_counts(sort=False) for each in (False, True))
        used = np.flatnonzero(before + after)
        rows = list(zip(before.index, before, after, strict=True))
        return rows[used[0] : used[-1] + 1] if len(used) else []

    def migration(self) -> tuple[list[str], list[Any]]:
        """Return the grades under the shocks, and the rows of the table of migration."""
        table = stress.migration(self._grades(False), self._grades(True))
        return list(table.columns[2:]), table.to_numpy().tolist()

    def _headlines(self, stressed: bool) -> list[MainFigure]:
        return [
            memo.stressed if stressed and memo.stressed else memo.headline for memo in self.memos
        ]

    def _grades(self, stressed: bool) -> pd.Series:
        """Return each firm's final grade, which is missing if it is not rated."""
        scale = self.assessment.results[self.assessment.grade_column].cat.categories
        labels = pd.Index(map(figures.outcome, scale))
        codes = labels.get_indexer([each.grade for each in self._headlines(stressed)])
        return pd.Series(pd.Categorical.from_codes(codes, labels, ordered=True))

    def notes(self) -> list[str]:
        """List what bears on the portfolio as a whole."""
        assessment = self.assessment
        notes = [*assessment.table.notes, *stand_in_notes(assessment), *shock_notes(assessment)]
        for reason, count in skipped_rows(assessment.table)["reason"].value_counts().items():
            notes.append(f"Left out, {wording.counted(count, 'row')}: {reason}.")
        if assessment.n_firms < FIRMS_FOR_DRIFT:
            return notes
        drift = assessment.drift()
        moved = drift["feature"][drift["drift"] == "large"].head(5)
        if labels := [assessment.sense.label(assessment.model.inputs_.index(n)) for n in moved]:
            notes.append(f"These firms differ from the training firms in {wording.listed(labels)}.")
        return notes

    @cached_property
    def basis(self) -> str:
        """Say which model and data gave the results, and what the model cannot claim."""
        model, name = self.assessment.model, self.assessment.table.name
        profile = model.profile_
        trained = f"trained on {wording.counted(profile.n_rows, 'row')}"
        if profile.n_firms:
            trained += f" of {wording.counted(profile.n_firms, 'firm')}"
        if profile.years:
            trained += f", {' to '.join(map(str, dict.fromkeys(profile.years)))}"
        parts = filter(None, [type(model).__name__, self.model_name, trained])
        sentences = [f"Model: {', '.join(parts)}.", *([f"Figures: {name}."] if name else [])]
        if (scale := self.assessment.master_scale) is not None:
            sentences.append(f"Default rates: {scale.name}.")
        if not getattr(model, "signs_", None) and self.assessment.sense.signs.any():
            sentences.append("The model has no signs, so a weak ratio may count as a merit.")
        return " ".join([*sentences, *basis_notes(self.assessment)])
