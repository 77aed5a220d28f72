"""A saved creditrs model as a candidate: its answers, and what it remembers of its development."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from creditrs.errors import InputError
from creditrs.judge.metrics import Metrics
from creditrs.judge.tables import summarise
from creditrs.models.base import CreditModel
from creditrs.models.development import fingerprints, rough_fingerprints
from creditrs.models.file.container import load
from creditrs.models.scoring.assessment import Assessment
from creditrs.studies.validation import verdicts
from creditrs.studies.validation.candidates import Candidate
from creditrs.studies.validation.discrimination import NORMAL_95, z_test
from creditrs.studies.validation.stability import shift
from creditrs.studies.validation.verdicts import ALL, LEVEL, Test

# The metrics that are compared with development, the preferred first: the study's name for each,
# ours, and +1 if more is better.
_COMPARED = (
    ("auc", "auc", 1),
    ("downgrade_auc", "auc", 1),
    ("mean_notch_error", "mean_notch_error", -1),
)


def open_model(model: Any) -> tuple[str, CreditModel]:
    """Return a name for the model, and the model, which may be given by the path of its file."""
    if isinstance(model, str | PathLike):
        return Path(model).stem, load(model)
    if not isinstance(model, CreditModel):
        raise InputError(
            f"`model` must be a creditrs model or its file, not a {type(model).__name__}. To judge "
            "any other model, put its answers in a column, and name that with `pd` or `score`."
        )
    return "model", model


def changed_since_training(name: str) -> str:
    """Give the reason for leaving out a training row whose figures have changed."""
    return f"{name} was trained on it, with slightly other figures"


def own_grades(model: CreditModel) -> list[Any] | None:
    """Return the grades of the internal scale that a model was trained on, if it was."""
    classes = getattr(model, "rating_classes_", None)
    return getattr(model, "scale_", None) if classes is None else classes.scale


def change_horizon(model: CreditModel) -> int | None:
    """Return the months that a model of rating changes looks ahead; None for any other model."""
    return getattr(model, "horizon", None)


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model that has scored the table.

    Attributes
    ----------
    assessment : Assessment
        Its results for every row, which includes those that serve only as history.
    """

    name: str
    assessment: Assessment

    def candidate(self, scale: list[Any], event: str | None) -> Candidate:
        """Read the model's answers. `scale` lists the grades that the actual ratings can have.

        A probability of another `event` than the one tested serves only to rank.
        """
        of_changes = change_horizon(self.assessment.model)
        own_event = verdicts.DOWNGRADE if of_changes else verdicts.DEFAULT
        answers = self._answers(scale)
        return answers if event == own_event else replace(answers, chances=None)

    def _answers(self, scale: list[Any]) -> Candidate:
        model, results = self.assessment.model, self.assessment.results
        if model.risk_outcome is not None:
            of_event = self.assessment.probabilities[:, model.risk_outcome]
            return Candidate(self.name, of_event, chances=of_event)
        grades = results[self.assessment.grade_column].array
        risk = results["expected_notch" if model.gives_notches else "expected_class"]
        chances = results["pd"].to_numpy() if "pd" in results else None
        on_scale = list(map(str, grades.categories)) == list(map(str, scale))
        notes = []
        if (master := self.assessment.master_scale) is not None and not scale:
            notes.append(f"The PD of {self.name} comes from {master.name} (`master_scale`).")
        notches = grades.codes.astype(np.intp) if on_scale else None
        return Candidate(self.name, risk.to_numpy(), True, chances, grades, notches, notes)

    def trained_on(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Mark the rows that the model learned from: unchanged, and changed since.

        The result is None if the model cannot tell.
        """
        model = self.assessment.model
        if model.fingerprints_ is None or model.rough_fingerprints_ is None:
            return None
        numbers = self.assessment.rows.values[:, model.schema_.numeric]
        same = np.isin(fingerprints(numbers), model.fingerprints_)
        rough = rough_fingerprints(numbers, self.assessment.by_firm.dates)
        return same, np.isin(rough, model.rough_fingerprints_).any(axis=1) & ~same

    def drift(self, rows: np.ndarray, n_firms: int) -> pd.DataFrame:
        """Compare the inputs of these rows with those of training."""
        return self.assessment.model.profile_.drift(self.assessment.inputs.iloc[rows], n_firms)

    def development(self, metrics: Metrics) -> pd.DataFrame:
        """Set the first metric that both have beside its value in development, in one row."""
        columns = ["metric", "split", "before", "now", "low", "high", "z", "p_value"]
        past = self.assessment.model.development_
        for theirs, ours, better in _COMPARED:
            if past is not None and theirs in past.metrics and ours in metrics:
                before, low_before, high_before = past.metrics[theirs]
                now, low, high, _ = summarise([metrics[ours]])[0]
                # Both figures are estimates, so both intervals count.
                error = np.hypot(high_before - low_before, high - low) / (2 * NORMAL_95)
                z, both_sides = z_test(better * (before - now), error)
                p_value = both_sides / 2 if z > 0 else 1 - both_sides / 2
                row = ours, past.split, before, now, low, high, z, p_value
                return pd.DataFrame([row], columns=columns)
        return pd.DataFrame(columns=columns)

    def development_tests(
        self, development: pd.DataFrame, undecided: str | None, rows: np.ndarray, n_firms: int
    ) -> Iterator[Test]:
        """Test whether the model does worse than it did, and whether its classes have shifted.

        `undecided` is the verdict to give in place of a pass, if the sample is too small for one.
        """
        for row in development.itertuples():
            verdict = verdicts.WORSE if row.p_value < LEVEL else undecided or verdicts.PASS
            yield Test("development", ALL, row.z, row.p_value, verdict)
        past = self.assessment.model.development_
        if past is not None:
            classes = self.assessment.results["predicted"].cat.codes.to_numpy()[rows]
            now = np.bincount(classes, minlength=len(past.predicted))
            yield Test("psi_development", ALL, *shift(past.predicted, now, n_firms))
