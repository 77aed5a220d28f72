"""The rules that limit a model's grades, written as formulas when the model is fitted."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from creditrs.credit import floor
from creditrs.credit.formulas import Program, quoted
from creditrs.credit.ratios import Ratio, is_logarithm, items_behind
from creditrs.credit.shocks import item_label
from creditrs.models.features.signs import CENTRED
from creditrs.reading.headers import match_columns
from creditrs.reading.numbers import as_numbers

# The rules under which a firm is not rated, the first that holds giving the reason.
REFUSALS = ("too_small", "too_sparse")
# A firm is out of scope if it is this many times smaller than training's first percentile.
_SMALLER = 10
# The sizes that set the scope, the best first. Each counts only for a firm that lacks those before.
_SIZES = ("total_assets", "revenue", "market_value", "employees")
# An input is usual if this share of the training rows has it. A firm may lack the second share
# of those. Each gap leans to the bad side, so with more the grade would say little of the firm.
_USUAL, _MOST_MISSING = 0.8, 0.4
# A formula of the rules may name every input, and must still be quick to parse.
_LONGEST_FORMULA = 1_000_000
# A firm that is not rated is asked for so many figures by name.
_ASKED = 8


class Bounds(NamedTuple):
    """What the rules make of each row: its `floor` or NaN, and why it is not rated or ``""``."""

    floor: np.ndarray
    refusal: np.ndarray


class _Input(NamedTuple):
    """An input, the known ratio that it holds, and its training values without gaps."""

    name: Any
    ratio: Ratio | None
    values: np.ndarray
    is_usual: bool

    @property
    def is_plain(self) -> bool:
        """Whether it is the ratio itself, and neither its logarithm nor a standard score."""
        return not is_logarithm(self.name) and (self.values < 0).mean() <= CENTRED


@dataclass(frozen=True)
class Limits:
    """A model's rules. A saved model keeps their text, so later releases do not change its grades.

    Attributes
    ----------
    formulas : list of (str, str)
        Names and their formulas, in order, on the model's inputs and the standard items. Each rule
        holds where it has a value: ``floor_pd``, and the `REFUSALS`. A model may lack any of them.
    words : dict
        The sentence that says that each rule holds.
    usual : list
        The inputs that a firm is expected to give.
    """

    formulas: list[tuple[str, str]]
    words: dict[str, str]
    usual: list[Any]

    @classmethod
    def fit(
        cls, ratios: Mapping[Any, Ratio | None], values: np.ndarray, used: Collection[Any]
    ) -> Self:
        """Write the rules for the training `values` of a model's inputs.

        `ratios` gives the known ratio that each input holds. Only the lack of a `used` one counts.
        """
        known = np.isfinite(values)
        inputs = [
            _Input(name, ratio, column[is_known], is_known.mean() >= _USUAL)
            for (name, ratio), column, is_known in zip(
                ratios.items(), values.T, known.T, strict=True
            )
            if is_known.any()
        ]
        formulas, is_expected = _floor_formulas(inputs)
        words = {
            "floor_pd": "Floor: firms with such a loss, liabilities and liquidity fail more often "
            "than the model's grade allows."
        }
        if scope := _scope(inputs):
            formulas.append(("too_small", scope[0]))
            words["too_small"] = f"Not rated: too small for this model, which needs {scope[1]}."
        usual = [
            given.name
            for given in inputs
            if given.is_usual and given.name in used and not (given.ratio and given.ratio.is_priced)
        ]
        if tests := _tests_of_silence(usual, is_expected):
            formulas.append(("too_sparse", tests))
            words["too_sparse"] = "Not rated: too many figures are missing."
        return cls(formulas, words, usual)

    def define(self, program: Program) -> list[str]:
        """Add the rules to a program of inputs and items, and list those that it allows."""
        for name, formula in self.formulas:
            program.define(name, formula, _LONGEST_FORMULA)
        return [name for name in (*REFUSALS, "floor_pd") if name in self.words and name in program]

    def __call__(self, names: Sequence[Any], values: np.ndarray, frame: pd.DataFrame) -> Bounds:
        """Try rows x inputs. `frame` is their table, in which statement items may stand too."""
        program = Program(np.full(len(values), -1))
        for item, column in match_columns(frame.columns, floor.ITEMS_READ).items():
            if frame[column].dtype.kind in "fiu":
                program.add_column(item, as_numbers(frame[column]))
        for name, column in zip(names, values.T, strict=True):
            program.add_column(str(name), column)
        rules = self.define(program)
        found = dict(zip(rules, program.run(rules), strict=True))

        refusal = np.full(len(values), "", dtype=object)
        for rule in reversed(REFUSALS):
            if rule in found:
                refusal[~np.isnan(found[rule])] = self.words[rule]
        sparse = np.flatnonzero(refusal == self.words.get("too_sparse"))
        if len(sparse):
            inputs = pd.DataFrame(values[sparse], columns=list(names))
            refusal[sparse] += _requests(inputs[self.usual].isna(), frame.iloc[sparse])
        return Bounds(found.get("floor_pd", np.full(len(values), np.nan)), refusal)


def _floor_formulas(inputs: list[_Input]) -> tuple[list[tuple[str, str]], bool]:
    """Write the floor, and tell whether the usual inputs give it, so that every firm must."""
    readable: dict[str, _Input] = {}
    for given in inputs:
        if given.ratio and given.ratio.name in floor.LARGEST_SHARES and given.is_plain:
            readable.setdefault(given.ratio.name, given)
    if "ni_at" in readable:
        # Beside it, a return on assets is before interest, and would hide a withheld loss.
        readable.pop("roa", None)
    as_shares = {name: _as_share(given, name) for name, given in readable.items()}

    usual = {name for name, given in readable.items() if given.is_usual}
    charges = floor.UNKNOWN_CHARGES[usual.isdisjoint(["ni_at", "npm"])]
    formulas = [("floor_income", f"first(net_income, pretax_income - {charges} * total_assets)")]
    is_given = {}
    for figure, ways in floor.WAYS.items():
        reads = {way: [field for _, field, *_ in Formatter().parse(way) if field] for way in ways}
        open_ways = [way for way in ways if readable.keys() >= set(reads[way])]
        is_given[figure] = any(usual.intersection(reads[way]) for way in open_ways)
        written = [way.format(**as_shares) for way in open_ways]
        if figure == "floor_liquidity":
            written.append(str(floor.UNKNOWN_LIQUIDITY[not is_given[figure]]))
        formulas.append((figure, _first(written)))
    formulas += [("floor_loss", floor.LOSS), ("floor_pd", floor.floor_formula())]
    return formulas, is_given["floor_return"] and is_given["floor_gearing"]


def _as_share(given: _Input, ratio: str) -> str:
    """Write an input in a formula, in percent no longer."""
    is_percent = np.median(np.abs(given.values)) > floor.LARGEST_SHARES[ratio]
    return f"({quoted(given.name)} / 100)" if is_percent else quoted(given.name)


def _scope(inputs: list[_Input]) -> tuple[str, str] | None:
    """Write the test of a firm's size, and say what size it needs. None if the model has none."""
    shortfalls, needs = [], []
    sizes = {given.ratio.name: given for given in inputs[::-1] if given.ratio and given.is_usual}
    for given in (sizes[name] for name in _SIZES if name in sizes):
        small = float(np.quantile(given.values, 0.01))
        # A logarithm is taken to be natural, which for one to base 10 errs on the lenient side.
        least = small - math.log(_SMALLER) if is_logarithm(given.name) else small / _SMALLER
        if least > 0:
            least = float(f"{least:.3g}")
            shortfalls.append(f"{least!r} - {quoted(given.name)}")
            needs.append(f"{item_label(str(given.name))} of {least:,.12g}")
    if not shortfalls:
        return None
    return f"positive({_first(shortfalls)})", " or, failing that, ".join(needs)


def _tests_of_silence(usual: list[Any], expects_floor: bool) -> str:
    """Write the test of too many gaps. One that keeps a loss-maker from its floor is too many."""
    tests = []
    if usual:
        allowed = round(_MOST_MISSING * len(usual))
        tests.append(f"positive(missing({', '.join(map(quoted, usual))}) - {allowed})")
    if expects_floor:
        tests.append("positive(missing(floor_return) + missing(floor_pd) - missing(floor_loss))")
    return _first(tests) if tests else ""


def _first(formulas: list[str]) -> str:
    return f"first({', '.join(formulas)})" if formulas[1:] else formulas[0]


def _requests(lacking: pd.DataFrame, frame: pd.DataFrame) -> np.ndarray:
    """Say what to ask each firm for: the items behind the inputs that it lacks, or those inputs."""
    behind = {name: items_behind(name) for name in lacking}
    items = list(dict.fromkeys(item for read in behind.values() for item in read))
    has_item = frame.reindex(columns=items).notna().to_numpy()
    has_statements = any(item in frame and item not in behind for item in items)
    requests = []
    for gaps, has in zip(lacking.to_numpy(), has_item, strict=True):
        asked = [str(name) for name in lacking.columns[gaps]]
        if has_statements:
            needed = {item for name in lacking.columns[gaps] for item in behind[name]}
            pairs = zip(items, has, strict=True)
            asked = [item_label(i) for i, known in pairs if i in needed and not known] or asked
        more = f" and {len(asked) - _ASKED} more" if asked[_ASKED:] else ""
        requests.append(f" Ask for {', '.join(asked[:_ASKED])}{more}." if asked else "")
    return np.array(requests, dtype=object)
