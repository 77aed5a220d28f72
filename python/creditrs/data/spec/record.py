"""The spec: everything that is known of how a job's files become rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from creditrs.atomic import replacing
from creditrs.data.market import Market
from creditrs.data.prices.section import Prices
from creditrs.data.ratings.section import Ratings
from creditrs.data.spec.sections import Columns, Roles
from creditrs.data.spec.toml import as_key, read_sections, write_sections
from creditrs.data.statements.section import Statements
from creditrs.errors import InputError
from creditrs.reading.headers import hint
from creditrs.reading.options import ReadOptions
from creditrs.section import Section


@dataclass(frozen=True)
class Spec:
    """How files become rows: each fact with its evidence, and the questions that are still open.

    `infer_spec` returns one, a study keeps its own as ``spec``, and a saved model as ``spec_``.
    Pass it, or the path of its file, as ``spec=``. Printing it shows the TOML that `write` saves.

    Attributes
    ----------
    roles, reading, statements, ratings, market, prices, columns
        The sections. Each has its facts as attributes, with ``evidence`` and ``questions``.
    """

    roles: Roles = field(default_factory=Roles)
    reading: ReadOptions = field(default_factory=ReadOptions)
    statements: Statements = field(default_factory=Statements)
    ratings: Ratings = field(default_factory=Ratings)
    market: Market = field(default_factory=Market)
    prices: Prices = field(default_factory=Prices)
    columns: Columns = field(default_factory=Columns)

    @classmethod
    def stated(cls, spec: "SpecOrFile | None" = None, **options: Any) -> "Spec":
        """Gather what a user states: a spec or its file, overruled by those options not None."""
        if isinstance(spec, str | PathLike):
            spec = cls().overruled(**read_sections(Path(spec).expanduser(), SECTIONS))
        if not isinstance(spec, Spec | None):
            raise InputError(f"`spec` must be a spec or its path, not a {type(spec).__name__}.")
        spec = spec or cls()
        if spec.statements.items and False in (options.get("derive"), spec.statements.derive):
            # Without ratios, all that the spec says of items and of their columns is void.
            columns = replace(spec.columns, use={})
            spec = replace(spec, statements=Statements(derive=False), columns=columns)
        return spec.overruled(**options)

    @property
    def sections(self) -> dict[str, Section]:
        """The sections by name."""
        return dict(vars(self))

    @property
    def questions(self) -> dict[str, str]:
        """What the files leave open, under the key that would settle it."""
        return {key: text for each in vars(self).values() for key, text in each.questions.items()}

    def facts(self) -> dict[str, Any]:
        """Return all that is stated or inferred, by key."""
        return {key: fact for each in vars(self).values() for key, fact in each.facts().items()}

    def overruled(self, **options: Any) -> Self:
        """Put each option that is not None in the place of the fact of its name."""
        stated: dict[str, dict[str, Any]] = {name: {} for name in SECTIONS}
        for key, value in options.items():
            if key not in _HOMES:
                raise InputError(f"There is no option {key!r}. {hint(_HOMES, key, 'options')}")
            if value is not None:
                value, blank = _plain(value), SECTIONS[_HOMES[key]].declared()[key].default
                is_lone = blank == () and not isinstance(value, tuple)
                stated[_HOMES[key]][key] = (value,) if is_lone else value
        return replace(self, **{name: vars(self)[name].overruled(stated[name]) for name in stated})

    def for_another_layout(self) -> Self:
        """Keep only the facts that belong to the model, and none that describe its files."""
        return replace(self, **{name: s.for_another_layout() for name, s in vars(self).items()})

    def write(self, path: str | PathLike[str]) -> None:
        """Save the spec as commented TOML."""
        with replacing(path) as draft:
            draft.write_text(str(self), encoding="utf-8", errors="replace")

    def __str__(self) -> str:
        return write_sections(self.sections)

    def as_saved(self) -> dict[str, Any]:
        """Return the plain data that a model file holds: each section's facts and evidence."""
        return {name: s.facts() | {"evidence": s.evidence} for name, s in vars(self).items()}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Undo `as_saved`. A section or a fact that this release lacks is a KeyError."""
        for name, facts in saved.items():
            for key in facts.keys() - SECTIONS[name].declared().keys() - {"evidence"}:
                raise KeyError(key)
        return cls(**{name: SECTIONS[name](**facts) for name, facts in saved.items()})


SpecOrFile: TypeAlias = Spec | str | PathLike[str]
SECTIONS: dict[str, Any] = {each.name: each.type for each in fields(Spec)}
_HOMES = {key: name for name, kind in SECTIONS.items() for key in kind.declared()}


def advice_for_spec(mark: re.Match[str]) -> str:
    """Say where in a spec's file a setting goes. Anything that is no key of one stays as it is."""
    home = _HOMES.get(mark["name"])
    return mark[0] if home is None else f"{as_key(mark)} under [{home}] of a --spec file"


def _plain(value: Any) -> Any:
    """Turn an argument into what TOML and a model file can hold."""
    match value:
        case np.generic():
            return value.item()
        case None | str() | int() | float():
            return value
        case Mapping():
            return {_plain(key): _plain(each) for key, each in value.items()}
        case Iterable():
            return tuple(map(_plain, value))
    return str(value)
