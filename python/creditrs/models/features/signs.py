"""The direction in which each input may move a model, and values for which it makes sense.

A sign alone is not enough. Debt/EBITDA turns negative with a loss, and return on equity rises with
debt, so such inputs are rewritten until more really is better, or worse, all along their range.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from creditrs.credit.ratios import Ratio, find_ratio
from creditrs.credit.ratios.market import is_negative_drawdown
from creditrs.errors import InputError, setting
from creditrs.models.features.schema import Schema
from creditrs.models.features.weakness import Weakness
from creditrs.reading.headers import named_column

Monotonic = Mapping[Any, int | str] | str | None

# Equity's share of the balance sheet, from each ratio that tells it, and the median above which
# that ratio must be in percent.
_EQUITY_SHARES: dict[str, tuple[Callable[[np.ndarray], np.ndarray], float]] = {
    "equity_at": (lambda share: share, 1.5),
    "equity_multiplier": (lambda multiple: 1 / np.maximum(multiple, 1), 50),
    "de_ratio": (lambda gearing: 1 / (1 + gearing), 20),
    "debt_equity": (lambda gearing: 1 / (1 + gearing), 20),
    "dltt_be": (lambda gearing: 1 / (1 + gearing), 20),
    "debt_assets": (lambda share: 1 - share, 1.5),
    "debt_at": (lambda share: 1 - share, 1.5),
    "debt_cap": (lambda share: 1 - share, 1.5),
    "debt_capital": (lambda share: 1 - share, 1.5),
    "capital_ratio": (lambda share: 1 - share, 1.5),
}
# Inputs that are negative when earnings or equity are, with the most telling first.
_EARNINGS_CLUES = ("ebitda", "opmbd", "debt_ebitda", "ebit", "opmad", "ebit_at", "roa", "npm")
_EQUITY_CLUES = ("equity", "equity_at", "de_ratio", "debt_equity", "equity_multiplier", "dltt_be")
# Beside one of these, a plain "leverage ratio" may be a bank's capital over its assets.
_BANK_CAPITAL = ("tier1", "cet1", "capital_adequacy")
# A column with this share of negative values was centred, and 0 means nothing in it.
CENTRED = 0.45
# A plain "leverage" may be any index, so it is left alone from this smaller share on.
_VAGUELY_CENTRED = 0.25


@dataclass(frozen=True)
class Signs:
    """Each input's sign, and the rewriting of values under which the signs make credit sense.

    Attributes
    ----------
    directions : ndarray
        For each input, +1 if more is never worse, -1 if more is never better, and 0 if it is free.
    neutral : ndarray
        Each number's training median, at which a gap without an estimate counts. NaN for text.
    negative_worst : ndarray
        The inputs in which a negative value ranks past the highest one.
    ambiguous : ndarray of shape (2, n)
        Each input that is negative for net cash as well as for a negative denominator, and the
        input that tells which, or -1.
    on_equity : ndarray
        The returns on equity. A profit is multiplied by equity's share of the balance sheet, which
        takes the leverage out of it, and any return on negative equity is the worst.
    gearing : list of (int, str, float)
        The inputs that tell that share, each with its ratio's name and its unit.
    ignored : ndarray
        The inputs that rise with leverage and cannot be cleared of it. They become 0.
    covers : ndarray
        The inputs in which 0 and less rank below every other value, since nothing is covered.
    weakness : Weakness or None
        Estimates the gaps of signed inputs. A model of release 0.2.0 has none.
    """

    directions: np.ndarray
    neutral: np.ndarray
    negative_worst: np.ndarray
    ambiguous: np.ndarray
    on_equity: np.ndarray
    gearing: list[tuple[int, str, float]]
    ignored: np.ndarray
    covers: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    weakness: Weakness | None = None

    @classmethod
    def fit(cls, monotonic: Monotonic, schema: Schema, values: np.ndarray) -> Self:
        """Settle the signs of a model's inputs, given its training `values`.

        `monotonic` is "auto" for the signs of the known ratios, a dict that adjusts those, or None
        for no signs. An input whose usual sign is freed or turned over is left as it is. In place
        of a sign, the dict may name the known ratio that a column holds.
        """
        choices = read_choices(monotonic, schema)
        known = {} if monotonic is None else _known_ratios(schema, choices)
        chosen = {j: sign for j, sign in choices.items() if isinstance(sign, int)}
        directions = np.zeros(len(schema.names), np.int64)
        for j, sign in ({j: usual_sign(ratio) for j, ratio in known.items()} | chosen).items():
            directions[j] = sign

        negative = (values < 0).sum(axis=0) / (~np.isnan(values)).sum(axis=0).clip(1)
        for j, ratio in known.items():
            if is_negative_drawdown(ratio, negative[j]) and j not in chosen:
                directions[j] = 1
        plain = {j: ratio for j, ratio in known.items() if not _is_centred(ratio, negative[j])}
        negative_worst = _positions(plain, lambda ratio: ratio.negative_is_worst)
        ambiguous = _positions(plain, lambda ratio: ratio.negative_is_ambiguous)
        clues = [_denominator_clue(known[j], plain) for j in ambiguous]
        neutral = _medians(_past_the_highest(values, negative_worst), directions)
        neutral[~schema.numeric] = np.nan

        gearing = [
            (j, ratio.name, 100.0 if neutral[j] > _EQUITY_SHARES[ratio.name][1] else 1.0)
            for j, ratio in plain.items()
            if ratio.name in _EQUITY_SHARES and 0 < neutral[j] < np.inf
        ]
        # Without gearing only a loss can count, and any other return or margin tells of that too.
        profits = any(r.sign and r.category in ("return", "margin") for r in known.values())
        usable = bool(gearing) or not profits
        two_faced = _positions(known, lambda ratio: ratio.two_faced)
        kept = np.array([directions[j] > 0 and (usable or j in chosen) for j in two_faced], bool)
        directions[two_faced[~kept]] = 0
        signs = cls(
            directions,
            neutral,
            negative_worst,
            np.array([ambiguous, clues], np.intp),
            two_faced[kept],
            gearing,
            two_faced[~kept],
            _positions(plain, lambda ratio: ratio.negative_is_nil),
        )
        # A return on equity keeps its sign only once its leverage is taken out, which comes later.
        ordered = directions.copy()
        ordered[two_faced] = 0
        return replace(signs, weakness=Weakness.fit(signs._in_order(values), ordered, known))

    def by_name(self, schema: Schema) -> dict[Any, int]:
        """Map each input that has a sign to it, as a model's `signs_` does."""
        return {schema.names[j]: int(self.directions[j]) for j in np.flatnonzero(self.directions)}

    def __call__(self, values: np.ndarray, earlier: np.ndarray | None = None) -> np.ndarray:
        """Rewrite rows x inputs. The worst case is infinite.

        Gaps stay, unless `earlier` repeats `values` with the firm's last known value in each gap
        that has one. Then they are all filled.
        """
        result = self._in_order(values)
        if earlier is not None and np.isnan(result).any():
            last = result if earlier is values else self._in_order(earlier)
            if self.weakness:
                # A value that cannot be told from net cash is no silence.
                np.copyto(result, self.neutral, where=np.isnan(result) & ~np.isnan(values))
                last = self.weakness.fill(result, last)
            result = np.where(np.isnan(last), self.neutral, last)
        if len(self.on_equity):
            result[:, self.on_equity] = self._without_leverage(result)
        result[:, self.ignored] = 0
        return result

    def _in_order(self, values: np.ndarray) -> np.ndarray:
        """Copy `values`, with each negative one in the place that its cause gives it."""
        result = _past_the_highest(values, self.negative_worst)
        result[:, self.covers] = np.where(
            values[:, self.covers] <= 0, -np.inf, values[:, self.covers]
        )
        for j, clue in self.ambiguous.T:
            denominator = values[:, clue] if clue >= 0 else np.full(len(values), np.nan)
            # Debt/EBITDA is 0 for a firm without debt, whose net cash is no bad sign.
            net_cash = np.where(denominator >= 0, values[:, j], np.nan)
            negative = np.where(denominator < 0, np.inf, net_cash)
            result[:, j] = np.where(values[:, j] < 0, negative, values[:, j])
        return result

    def _without_leverage(self, values: np.ndarray) -> np.ndarray:
        returns = values[:, self.on_equity]
        if not self.gearing:
            return np.minimum(returns, 0)
        share = np.ones(len(values))
        with np.errstate(all="ignore"):
            for j, name, unit in self.gearing:
                known = np.where(np.isnan(values[:, j]), self.neutral[j], values[:, j])
                share = np.minimum(share, _EQUITY_SHARES[name][0](known / unit))
            unlevered = np.minimum(returns, returns * share[:, None])
        return np.where(share[:, None] > 0, unlevered, -np.inf)


def usual_sign(ratio: Ratio) -> int:
    """Return a ratio's sign. A return on equity has one too, once its leverage is taken out."""
    return 1 if ratio.two_faced and ratio.category == "return" else ratio.sign


def read_choices(monotonic: Monotonic, schema: Schema) -> dict[int, int | Ratio]:
    """Check the signs and the ratios that the user gave, and key them by the input's position."""
    if monotonic is None or (isinstance(monotonic, str) and monotonic == "auto"):
        return {}
    if not isinstance(monotonic, Mapping):
        raise InputError(
            f"{setting('monotonic')} must be 'auto', None, or a map from columns to +1, -1 or 0, "
            "such as {'debt': -1}."
        )
    numeric = list(compress(schema.names, schema.numeric))
    choices: dict[int, int | Ratio] = {}
    for name, given in monotonic.items():
        column = named_column(
            numeric, name, f"in {setting('monotonic')}", "the model's numeric inputs"
        )
        ratio = find_ratio(given) if isinstance(given, str) else None
        if not ratio and given not in (-1, 0, 1):
            raise InputError(
                f"{setting('monotonic')} gives {given!r} for {name!r}. Give +1 if more is never "
                "worse, -1 if more is never better, 0 to leave it free, or the name of the ratio "
                "that it holds, such as 'Debt/EBITDA'."
            )
        choices[schema.names.index(column)] = ratio or int(given)
    return choices


def _known_ratios(schema: Schema, choices: dict[int, int | Ratio]) -> dict[int, Ratio]:
    """Recognise the numeric inputs, but for those that the user freed or gave another sign."""
    known = {}
    for j in np.flatnonzero(schema.numeric).tolist():
        choice = choices.get(j)
        if isinstance(choice, Ratio):
            known[j] = choice
        elif (ratio := find_ratio(schema.names[j])) and (
            choice is None or choice * usual_sign(ratio) > 0
        ):
            known[j] = ratio
    if any(ratio.name in _BANK_CAPITAL for ratio in known.values()):
        return {j: ratio for j, ratio in known.items() if ratio.name != "leverage" or j in choices}
    return known


def _is_centred(ratio: Ratio, negative_share: float) -> bool:
    """Tell a column of standard scores from the ratio itself, by how much of it is negative."""
    if not ratio.negative_is_ambiguous:
        return negative_share > CENTRED
    # Most firms may well have net cash.
    return not ratio.name.startswith("net") and negative_share > _VAGUELY_CENTRED


def _positions(ratios: dict[int, Ratio], holds: Callable[[Ratio], bool]) -> np.ndarray:
    return np.array([j for j, ratio in ratios.items() if holds(ratio)], np.intp)


def _denominator_clue(ratio: Ratio, inputs: dict[int, Ratio]) -> int:
    """Find the input that best shows whether a net debt ratio's denominator is negative."""
    names = _EQUITY_CLUES if ratio.name.endswith(("equity", "gearing")) else _EARNINGS_CLUES
    return next((j for name in names for j, other in inputs.items() if other.name == name), -1)


def _past_the_highest(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Copy `values`, with infinity for what is negative in these `columns`."""
    result, cells = np.array(values), values[:, columns]
    result[:, columns] = np.where(cells < 0, np.inf, cells)
    return result


def _medians(values: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Return each column's median, the worse of two middle values, or 0 if it is empty."""
    count = (~np.isnan(values)).sum(axis=0)
    middle = np.where(directions < 0, count, count - 1).clip(0) // 2
    return np.where(count, np.sort(values, axis=0)[middle, np.arange(len(middle))], 0)
