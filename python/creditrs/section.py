"""One section of a spec: facts about the files, the evidence for each, and open questions."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, Self

from creditrs.errors import Unanswered


def fact(meaning: str, default: Any = None, *, lasting: bool = False) -> Any:
    """Declare a field of a `Section`.

    Parameters
    ----------
    meaning : str
        One sentence for an analyst, which is written above the key in spec.toml.
    default : optional
        The value that means "not stated": None, or an empty dict or tuple.
    lasting : bool
        The fact belongs to the model, as the agency does, and so holds for files of any layout.
        Other facts describe the files, and are inferred anew for another layout.
    """
    metadata = {"meaning": meaning, "lasting": lasting}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Section:
    """The base of a spec's sections, which are frozen dataclasses of `fact` fields.

    A fact is plain data: text, a number, a truth value, or a tuple or dict of those. Its name is
    also its key in spec.toml and, if users can state it, the name of their argument.

    Attributes
    ----------
    evidence : dict
        Why each inferred fact was taken to be so, under its name, or under ``name.key`` for one
        entry of a dict. A fact without evidence was stated. Evidence without a fact says what
        holds in its absence.
    questions : dict
        What the files leave open, under the name of the fact that would settle it.
    """

    evidence: dict[str, str] = field(default_factory=dict, kw_only=True, compare=False)
    questions: dict[str, str] = field(default_factory=dict, kw_only=True, compare=False)

    @classmethod
    def declared(cls) -> dict[str, Field[Any]]:
        """Return the fields that are facts, by name."""
        return {each.name: each for each in fields(cls) if each.metadata}

    def facts(self) -> dict[str, Any]:
        """Return the facts that are stated or inferred."""
        blank = vars(type(self)())
        held = {name: getattr(self, name) for name in self.declared()}
        return {name: value for name, value in held.items() if value != blank[name]}

    def found(self, name: str, value: Any, evidence: str) -> Self:
        """Add an inferred fact, unless it is known already. ``name.key`` is an entry of a dict."""
        whole, _, key = name.partition(".")
        held = getattr(self, whole)
        if key in held if key else whole in self.facts():
            return self
        change = {whole: held | {key: value} if key else value}
        return replace(self, **change, evidence=self.evidence | {name: evidence})

    def asking(self, name: str, question: str) -> Self:
        """Leave a fact open. The question names the cause, and advises with `errors.setting`."""
        return replace(self, questions=self.questions | {name: question})

    def remarking(self, name: str, remark: str) -> Self:
        """Say what holds because a fact is not stated."""
        return replace(self, evidence=self.evidence | {name: remark})

    def answered(self) -> Self:
        """Return this section, or ask its open questions."""
        if self.questions:
            raise Unanswered.of(self.questions.values())
        return self

    def overruled(self, stated: Mapping[str, Any]) -> Self:
        """Put stated facts in the place of these. The entries of a dict add to those held."""
        changes, settled = dict(stated), set(stated)
        for name, value in stated.items():
            if isinstance(value, Mapping) and isinstance(held := getattr(self, name), dict):
                changes[name] = held | dict(value)
                settled |= {f"{name}.{key}" for key in value}
        evidence = {name: why for name, why in self.evidence.items() if name not in settled}
        return replace(self, **changes, evidence=evidence, questions={})

    def for_another_layout(self) -> Self:
        """Keep only the facts that belong to the model."""
        lasting = [name for name, each in self.declared().items() if each.metadata["lasting"]]
        evidence = {k: why for k, why in self.evidence.items() if k.partition(".")[0] in lasting}
        return type(self)(**{name: getattr(self, name) for name in lasting}, evidence=evidence)
