"""What scoring knows of a model's inputs: their signs, their weight, and which a firm can move."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from creditrs.credit.ratios import Ratio, find_ratio
from creditrs.credit.ratios.market import MARKET
from creditrs.data.market import SECTOR_TOTAL
from creditrs.models.base import CreditModel
from creditrs.models.profile import PERCENTS
from creditrs.models.rows import Rows
from creditrs.patterns import Pattern
from creditrs.reading.headers import words

# Advice and stress stay within these percentiles, since the last at each end is often an error.
LOWEST, HIGHEST = 1, 99
# Each input's influence is measured on so many made-up rows, which span its training values.
_PROBE_ROWS = 32
# The main inputs are the most influential few, if they have this share of the first's influence.
_MAIN_INPUTS, _MAIN_SHARE = 5, 0.2
# With fewer signed ratios than this, advice also moves the columns that are not recognised.
_ENOUGH_LEVERS = 3
# These sum up other ratios, or all past years, and cannot move on their own.
_SUMS = ("altman_z", "zmijewski", "re_at")
# A column of so few whole numbers is a code or a flag.
_FEW_CODES = 12
# A column that is still negative at this percentile was centred, and its sign means nothing.
_CENTRED_PERCENTILE = 45
# A header such as `sector`, `order_backlog` or `orderBacklog`.
_JOINED_WORDS = Pattern(r"[a-z]{3,}([_A-Z][a-z]+)*")
# Words for what describes a firm, its market or its rating, and is not for it to choose.
_GIVENS = Pattern(
    r"\b(shares?|shrs?|shrout|csho|eps|price|prc|employees|staff|age|year|date|id|code|sector|"
    r"industry|sic|naics|gics|gsector|country|region|state|agency|rating|exchange|gdp|inflation|"
    r"index|yield|spread|size|market)\b|股本|股数|每股|行业|年度"
)


@dataclass(frozen=True)
class InputSense:
    """Facts about each input of a model, in the order of `inputs_`."""

    model: CreditModel

    @cached_property
    def ratios(self) -> list[Ratio | None]:
        """The known ratio that each input holds."""
        return self.model.input_ratios

    @cached_property
    def quantiles(self) -> np.ndarray:
        """Inputs x 101: the training percentiles, which are NaN for text."""
        quantiles = np.full((len(self.ratios), len(PERCENTS)), np.nan)
        quantiles[self.model.schema_.numeric] = self.model.profile_.quantiles
        return quantiles

    @cached_property
    def signs(self) -> np.ndarray:
        """+1 where more is better, -1 where it is worse, else 0: the model's sign, or the usual."""
        own = getattr(self.model, "signs_", None) or {}
        usual = [ratio.sign if ratio else 0 for ratio in self.ratios]
        return np.array([*map(own.get, self.model.inputs_, usual)], int)

    @cached_property
    def negative_is_worst(self) -> np.ndarray:
        """A mask of the inputs that a negative denominator turns negative, as debt/EBITDA."""
        marked = np.array([bool(ratio and ratio.negative_is_worst) for ratio in self.ratios], bool)
        return marked & (self.signs < 0) & (self.quantiles[:, _CENTRED_PERCENTILE] >= 0)

    @cached_property
    def negative_is_ambiguous(self) -> np.ndarray:
        """A mask of the inputs that net cash turns negative too, as net debt/EBITDA."""
        marked = [bool(ratio and ratio.negative_is_ambiguous) for ratio in self.ratios]
        return np.array(marked, bool)

    @cached_property
    def grid(self) -> np.ndarray:
        """Inputs x 101: the value that advice gives each lever at each percentile."""
        grid = np.full(self.quantiles.shape, np.nan)
        for j in np.flatnonzero(self.levers):
            values = self.quantiles[j]
            # A negative value of such a ratio is nothing to aim for.
            if self.negative_is_worst[j] or (self.negative_is_ambiguous[j] and values[-1] > 0):
                values = values[values >= 0]
                values = values[PERCENTS * (len(values) - 1) // 100]
            # Rounded first, so that the value which is printed is the value which was tried.
            grid[j] = [float(f"{value:.4g}") for value in values]
        return grid

    def in_order(
        self, values: np.ndarray, inputs: np.ndarray | slice | int = slice(None)
    ) -> np.ndarray:
        """Put a negative value of such an input past its highest, so that signs hold throughout."""
        return np.where(self.negative_is_worst[inputs] & (values < 0), np.inf, values)

    @cached_property
    def influence(self) -> np.ndarray:
        """The mean size of each input's effect. It depends on the model, and not on a table."""
        schema, rng = self.model.schema_, np.random.default_rng(0)
        shares = np.tile((np.arange(_PROBE_ROWS) + 0.5) / _PROBE_ROWS, (len(schema.names), 1))
        shares = rng.permuted(shares, axis=1)
        numbers = np.take_along_axis(self.quantiles, (100 * shares).astype(int), axis=1)
        levels = np.floor(shares * np.c_[[len(texts or ()) for texts in schema.levels]])
        values = np.where(schema.numeric[:, None], numbers, levels).T
        probes = Rows(values, np.arange(_PROBE_ROWS), None, pd.RangeIndex(_PROBE_ROWS))
        return np.abs(self.model.effects(probes)).mean(axis=0)

    @property
    def main(self) -> np.ndarray:
        """The positions of the model's main inputs, the most influential first."""
        first = np.argsort(-self.influence, kind="stable")[:_MAIN_INPUTS]
        return first[self.influence[first] > _MAIN_SHARE * self.influence.max(initial=0)]

    @cached_property
    def levers(self) -> np.ndarray:
        """A mask of the inputs that advice may move.

        These are the ratios with a sign, but for size, `_SUMS`, returns that debt can raise, and
        the signals of share prices.
        """
        known = np.array([ratio is not None for ratio in self.ratios], bool)
        barred = np.array([bool(r and _is_no_lever(r)) for r in self.ratios], bool)
        series = (*(self.model.spec_.market.series if self.model.spec_ else ()), SECTOR_TOTAL)
        barred |= np.array([name in series for name in self.model.inputs_], bool)
        for j in np.flatnonzero(~known):
            barred[j] |= _is_given(self.model.inputs_[j], self.quantiles[j])
        usable = ~barred & (self.quantiles[:, 1] < self.quantiles[:, -2])
        signed = usable & (self.signs != 0)
        return signed if signed.sum() >= _ENOUGH_LEVERS else signed | (usable & ~known)

    def label(self, position: int) -> str:
        """Name an input for a reader. A header that is no bare code is the user's own wording."""
        name, ratio = str(self.model.inputs_[position]), self.ratios[position]
        if " " in name:
            return name
        if ratio is None:
            return words(name).capitalize() if _JOINED_WORDS.fullmatch(name) else name
        is_clear = name == ratio.name or (find_ratio(name) and self.ratios.count(ratio) == 1)
        return ratio.label if is_clear else f"{ratio.label} ({name})"


def _is_no_lever(ratio: Ratio) -> bool:
    return ratio.is_size or ratio.two_faced or ratio.name in _SUMS or ratio.category == MARKET


def _is_given(name: object, quantiles: np.ndarray) -> bool:
    """Tell a column that is no choice of the firm's, by its header or by its few whole values."""
    is_code = (quantiles == quantiles.round()).all() and len(np.unique(quantiles)) <= _FEW_CODES
    return bool(is_code or _GIVENS.search(words(name)))
