"""The table of a firm's figures: amounts and ratios over the years, beside those of its peers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from creditrs.data import vendors
from creditrs.data.statements.section import Statements
from creditrs.models.medians import letter_groups, medians_by_group, sector_input
from creditrs.models.scoring.assessment import Assessment
from creditrs.reading.codes import as_codes
from creditrs.reading.headers import first_of
from creditrs.report.memos import figures

# These counts are what fits on one page.
_RATIOS, _LINES, _YEARS = 7, 12, 4
_AMOUNTS = {
    "revenue": "Revenue",
    "ebitda": "EBITDA",
    "net_income": "Net income",
    "debt": "Debt",
    "cash": "Cash",
    "equity": "Equity",
}
_UNITS = {1e9: "billions", 1e6: "millions", 1e3: "thousands"}
# A unit is used once the largest amount reaches this many of it, so that it keeps three digits.
_LEAST_IN_UNIT = 50
# An analyst looks for these first. Failing them, the model's main ratio of the category stands in.
_CUSTOMARY = {
    "leverage": ["debt_ebitda"],
    "coverage": ["intcov_ratio", "ocf_debt"],
    "margin": ["opmbd"],
    "liquidity": ["curr_ratio"],
}
# Two rows count as different years if they lie this far apart, allowing for 52-week years.
_YEAR = np.timedelta64(340, "D")


class Line(NamedTuple):
    """An amount or a ratio of a firm: its values over time, under the shocks, and its peers'."""

    label: str
    history: list[str]
    stressed: str
    medians: list[str]


class FirmFigures(NamedTuple):
    """A firm's table. `periods` head each line's history, and `peers` its medians."""

    periods: list[str]
    peers: list[str]
    peers_note: str
    money: str
    amounts: list[Line]
    ratios: list[Line]


def _unit_of_items(section: Statements) -> float | None:
    """Return what one unit of the prepared items is worth, if the file or the model says."""
    if section.unit is None and (section.sizes_in is None or section.is_derived):
        return section.amounts_in
    return section.sizes_in or 1.0


@dataclass(frozen=True)
class FigureTables:
    """Makes the table of each firm of an assessment."""

    assessment: Assessment

    def of(self, row: int, drivers: list[int]) -> FirmFigures:
        """Lay out a firm's latest `row`, with the customary ratios and those of its `drivers`."""
        assessment, years = self.assessment, self._yearly_rows(row)
        dates, values = assessment.period_ends, assessment.rows.values[years]
        days = [pd.NaT if dates is None else pd.Timestamp(dates[year]) for year in years]
        periods = ["Value" if pd.isna(day) else f"{day:%b %Y}" for day in days]
        peers, note = self._peers(row)
        is_known = assessment.model.schema_.numeric & ~np.isnan(values).all(axis=0)
        # A size such as revenue is among the amounts already.
        is_known &= [not (r and r.name in self._items) for r in assessment.sense.ratios]
        wanted = dict.fromkeys([*self._key_ratios, *drivers, *self._by_influence])
        (money, amounts, write_amount), ratios = self._amounts(years), []
        for j in [j for j in wanted if is_known[j]][: min(_RATIOS, _LINES - len(amounts))]:
            as_input = partial(figures.value, assessment.sense, j)
            write = write_amount if write_amount and self._is_amount(j) else as_input
            history, medians = map(write, values[:, j]), (write(m[j]) for m in peers.values())
            stressed = write(self._stressed_ratio(row, j))
            ratios.append(Line(assessment.sense.label(j), [*history], stressed, [*medians]))
        return FirmFigures(periods, list(peers), note, money, amounts, ratios)

    def _yearly_rows(self, row: int) -> list[int]:
        """Pick a firm's latest row and those about a year apart before it, oldest first."""
        firms, dates, picked = self.assessment.by_firm.firms, self.assessment.period_ends, [row]
        if dates is None:
            return picked
        own = np.flatnonzero(firms == firms[row])
        while len(picked) < _YEARS:
            earlier = own[dates[own] <= dates[picked[0]] - _YEAR]
            if not len(earlier):
                break
            picked.insert(0, earlier[dates[earlier].argmax()])
        return picked

    @cached_property
    def _items(self) -> pd.DataFrame:
        frame, source = self.assessment.table.frame, self.assessment.source
        return frame[[item for item in _AMOUNTS if item in frame and source.has_item(item)]]

    def _is_amount(self, position: int) -> bool:
        """Tell an input that is an item, such as total assets, and so takes the table's unit."""
        name = self.assessment.model.inputs_[position]
        ratio = self.assessment.sense.ratios[position]
        is_size = ratio is not None and ratio.is_size and ratio.name == name
        return is_size and self.assessment.source.has_item(name)

    def _amounts(self, years: list[int]) -> tuple[str, list[Line], Callable[[float], str] | None]:
        """Return the currency and unit in words, a firm's main amounts, and what writes one so."""
        assessment, items = self.assessment, self._items
        if items.empty:
            return "", [], None
        stated = _unit_of_items(assessment.source.spec.statements)
        shocked = assessment.shocked_frame[items.columns].iloc[years[-1:]]
        amounts = pd.concat([items.iloc[years], shocked]).astype(float)
        largest = amounts.abs().max(axis=None) * (stated or 1)
        unit = next((size for size in _UNITS if stated and largest >= _LEAST_IN_UNIT * size), 1)
        currency = assessment.table.frame.iloc[years[-1]].get("currency")
        size = _UNITS.get(unit, "") if stated else "in the file's unit"
        money = (
            f"{currency} {size}"
            if pd.notna(currency)
            else f"{size or 'Amounts'} (no currency given)"
        )
        digits = 0 if largest >= 1000 * unit else 1

        def write(number: float) -> str:
            return figures.amount(number * (stated or 1) / unit, digits)

        cells = amounts.map(write)
        lines = [Line(_AMOUNTS[item], [*own[:-1]], own.iloc[-1], []) for item, own in cells.items()]
        return money.strip(), lines, write

    @cached_property
    def _by_influence(self) -> list[int]:
        """The inputs that the model uses, the weightiest first."""
        model = self.assessment.model
        used = set(getattr(model, "used_inputs", model.inputs_))
        order = np.argsort(-self.assessment.sense.influence, kind="stable").tolist()
        return [j for j in order if model.inputs_[j] in used]

    @cached_property
    def _key_ratios(self) -> list[int]:
        """The ratios that every page has: those shocked by name, and the customary ones."""
        ratios = {j: r for j in self._by_influence if (r := self.assessment.sense.ratios[j])}
        customary = []
        for category, usual in _CUSTOMARY.items():
            kin = [j for j, ratio in ratios.items() if ratio.category == category and ratio.sign]
            customary += [j for j in kin if ratios[j].name in usual] or kin[:1]
        return [*self.assessment.input_shocks, *customary]

    def _stressed_ratio(self, row: int, position: int) -> float:
        """Return an input under the shocks. One that seems to gain from harm means nothing."""
        assessment = self.assessment
        before, after = (
            r.values[row, position] for r in (assessment.rows, assessment.shocked_rows)
        )
        seems_better = assessment.sense.signs[position] * np.sign(after - before) > 0
        return np.inf if assessment.is_adverse and seems_better else after

    def _peers(self, row: int) -> tuple[dict[str, np.ndarray], str]:
        """Return the medians of a firm's sector and of the grades around its own, and a note."""
        model, decision = self.assessment.model, self.assessment.decision
        peers, note = {}, "On the right are the medians of training firms."
        sector = self._sectors.iloc[row]
        if sector in (trained := getattr(model, "sector_medians_", {})):
            peers["Sector"] = trained[sector]
            note = f"On the right are the medians of training firms, in {sector} and by grade."
        elif sector in self._sectors_here:
            peers["Sector"] = self._sectors_here[sector]
            note = f"On the right are the medians of {sector} in this file, and those of training."
        by_grade = getattr(model, "grade_medians_", {})
        if decision is not None and decision.notch[row] >= 0 and by_grade:
            labels, starts = letter_groups(self.assessment.graded.rating_classes_)
            own = np.searchsorted(starts, decision.notch[row], side="right") - 1
            nearest = sorted(by_grade, key=lambda label: abs(labels.index(label) - own))[:3]
            return peers | {label: by_grade[label] for label in labels if label in nearest}, note
        return peers | {"All firms": self.assessment.sense.quantiles[:, 50]}, note

    @cached_property
    def _sectors(self) -> pd.Series:
        """Each row's sector: as the model reads it, or else as the file has it."""
        assessment, frame = self.assessment, self.assessment.table.frame
        if (position := sector_input(assessment.model.schema_)) is not None:
            return as_codes(assessment.inputs.iloc[:, position])
        column = first_of(frame.columns, vendors.SECTORS)
        return pd.Series(np.nan, frame.index) if column is None else as_codes(frame[column])

    @cached_property
    def _sectors_here(self) -> dict[str, np.ndarray]:
        """The medians of each sector that has enough firms among those that are scored."""
        assessment, latest = self.assessment, self.assessment.latest
        values, sectors = assessment.rows.values[latest], self._sectors.iloc[latest].to_numpy()
        return medians_by_group(assessment.model.input_ratios, values, sectors, latest)
