"""The record of the migration study: its tables, findings and report."""

from collections.abc import Iterator

import pandas as pd

from creditrs.report import wording as w
from creditrs.report.study import EXCLUDED, FINDINGS, SETTINGS, Headline, Kind, Section, Study
from creditrs.studies.migration import findings


def _scope(result: Study) -> Iterator[str]:
    settings = result.settings
    yield f"{w.counted(settings['rows'], 'row')} of {w.counted(settings['firms'], 'firm')}"
    yield " to ".join(w.day(pd.Timestamp(settings[end])) for end in ("first_date", "last_date"))


def _headlines(result: Study) -> Iterator[Headline]:
    within = f"within {w.counted(result.settings['horizon'], 'month')}"
    for fate, share in findings.fates(result).items():
        yield Headline(w.percent(share), str(fate), within)


MIGRATION = Kind(
    name="migration",
    title="Rating migration",
    package="creditrs.studies.migration",
    scope=_scope,
    findings=findings.find,
    sections=(
        FINDINGS,
        Section("matrices", "Migration matrices"),
        Section("default_rates", "Default rates"),
        Section("cohorts", "Year by year"),
        EXCLUDED,
        SETTINGS,
    ),
    headlines=_headlines,
)
