"""The watchlist: the firms that are current and still rated, by their chance of a downgrade."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from creditrs.credit.ratios.market import SHARE_RETURN
from creditrs.data.dataset import Dataset
from creditrs.data.panel import Panel
from creditrs.data.prices.quotes import QUOTED
from creditrs.data.ratings.coverage import mistyped_dates
from creditrs.models.change.base import ChangeClassifier
from creditrs.models.scoring.reasons import Reasons
from creditrs.models.scoring.sense import InputSense
from creditrs.models.scoring.source import name_column
from creditrs.reading.dates import add_months
from creditrs.studies.engine.sample import Sample

# A firm is current until its figures are this many months older than the table's latest, which
# leaves time to publish a yearly report. A table with longer gaps between rows allows one of those.
_CURRENT_MONTHS = 12
_REASONS = 3
_DEFAULT_GRADE = "D"


@dataclass(frozen=True)
class Watch:
    """What decides whether a firm is watched, taken from the whole table so that groups agree.

    Attributes
    ----------
    facts : DataFrame
        For each usable row: ``still_rated`` and, where they are known, ``name``, ``agency`` and
        ``last_rating``, the firm's at the end of a ratings file.
    end : Timestamp
        The date of the table's latest figures.
    months : int
        How much older a current firm's figures may be.
    prices : DataFrame or None
        Each row's signals as of the latest share price, and the date of that price.
    """

    facts: pd.DataFrame
    end: pd.Timestamp
    months: int
    horizon: int
    prices: pd.DataFrame | None

    @classmethod
    def of(cls, data: Dataset, changes: pd.DataFrame, agency: str | None, horizon: int) -> Self:
        """Gather the facts. `agency` names the table's column of agencies, if it has one."""
        name = name_column(data.table, [data.firm, data.target.name, agency, *data.inputs])
        facts = changes.filter(["still_rated", "last_rating"])
        for label, column in (("name", name), ("agency", agency)):
            if column is not None:
                facts = facts.assign(**{label: data.table[column]})
        dates, firms = data.frame[data.date], pd.factorize(data.frame[data.firm])[0]
        months = max(_CURRENT_MONTHS, Panel(firms, dates).usual_gap or 0)
        return cls(facts, dates[~mistyped_dates(dates)].max(), months, horizon, data.latest_prices)

    def lists(self, sample: Sample, model: ChangeClassifier) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the watchlist, and the other firms with the ``reason`` why each is not on it."""
        frame = sample.data.frame
        roles = {"firm": model.firm, "date": model.date, "rating": model.rating}
        rows = pd.DataFrame({label: frame[column] for label, column in roles.items()})
        rows = rows.join(self.facts).assign(row=frame.index).reset_index(drop=True)
        if "name" in rows:
            rows["name"] = rows["name"].groupby(sample.firms).ffill()
        rows["reason"] = self._why_not_watched(rows, sample.firms)

        eligible = rows["date"].where(rows["reason"] == "")
        latest = eligible == eligible.groupby(sample.firms).transform("max")
        others = rows[~np.isin(sample.firms, sample.firms[latest])]
        unwatched = others.drop_duplicates("firm", keep="last", ignore_index=True)
        shown = ["firm", "name", "date", "rating", "reason"]
        return self._ranked(rows[latest], frame, model), unwatched.filter(shown)

    def _why_not_watched(self, rows: pd.DataFrame, firms: np.ndarray) -> np.ndarray:
        """Give each row the reason why it cannot stand for its firm, or an empty text."""
        dates = rows["date"]
        is_last = dates == dates.groupby(firms).transform("max")
        in_default = is_last & (rows.get("last_rating", rows["rating"]) == _DEFAULT_GRADE)
        reasons = {
            "in default": np.isin(firms, firms[in_default & ~rows["still_rated"]]),
            "no longer rated": ~rows["still_rated"],
            "no recent figures": add_months(dates, self.months) < self.end,
            "a date far from all the others": dates > self.end,
        }
        return np.select(list(reasons.values()), list(reasons), "")

    def _ranked(
        self, latest: pd.DataFrame, frame: pd.DataFrame, model: ChangeClassifier
    ) -> pd.DataFrame:
        """Score the `latest` rows, whose index is their position in `frame`."""
        frame, wanted = _with_last_ratings(frame, latest, model)
        prices = pd.DataFrame() if self.prices is None else self.prices.loc[latest["row"]]
        frame = frame.reset_index(drop=True).copy()
        for name in prices.columns.intersection(model.inputs_):
            frame.loc[wanted, name] = prices[name].to_numpy()
        rows = model.read_rows(frame, check_units=False)
        table = latest.filter(["firm", "name", "date"]).reset_index(drop=True)
        table["rating"] = frame[model.rating].array[wanted]
        table[[f"p_{change}" for change in model.classes_]] = model.probabilities(rows, wanted)
        inputs = model.schema_.labelled(rows.values[wanted], frame.iloc[wanted])
        reasons = Reasons.of(InputSense(model), rows, inputs, wanted).in_words(_REASONS)
        table[list(reasons)] = reasons.to_numpy()
        table["stale"] = add_months(table["date"], self.horizon) < self.end
        table = table.join(prices.filter([QUOTED, SHARE_RETURN]).reset_index(drop=True))
        table = table.join(latest.filter(["row", "agency"]).reset_index(drop=True))

        table = table.sort_values("p_downgrade", ascending=False, kind="stable")
        table = table.drop_duplicates("firm", ignore_index=True)
        table.insert(0, "rank", table.index + 1)
        return table


def _with_last_ratings(
    frame: pd.DataFrame, latest: pd.DataFrame, model: ChangeClassifier
) -> tuple[pd.DataFrame, np.ndarray]:
    """Repeat a firm's latest figures a day later, if its rating has moved since they came out.

    Otherwise the list would warn of a downgrade that has happened. Also return the rows to score.
    """
    wanted = latest.index.to_numpy(copy=True)
    moved = (latest.get("last_rating", latest["rating"]) != latest["rating"]).to_numpy()
    if not moved.any():
        return frame, wanted
    repeats = frame.iloc[wanted[moved]].copy()
    repeats[model.date] += pd.Timedelta(days=1)
    repeats[model.rating] = latest["last_rating"].array[moved]
    wanted[moved] = len(frame) + np.arange(len(repeats))
    return pd.concat([frame, repeats], ignore_index=True), wanted


def unwatched_note(unwatched: pd.DataFrame) -> list[str]:
    """Say how many firms are not on the watchlist, and why, if there are any."""
    counts = unwatched["reason"].value_counts()
    reasons = "; ".join(f"{reason} ({count:,})" for reason, count in counts.items())
    return [f"Firms that are not on the watchlist: {reasons}."] if reasons else []
