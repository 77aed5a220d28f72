"""What a user asked to have validated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from creditrs.models.base import CreditModel


@dataclass(frozen=True)
class Request:
    """The arguments of `validation_study`, with the models opened and named."""

    outcome: str | None
    models: Mapping[str, CreditModel]
    pds: Sequence[str]
    grades: Sequence[str]
    scores: Sequence[str]
    sector: str | None
    count: str | None
    horizon: int | None
    distressed: object
    healthy: object
    scale: Sequence[Any] | None
    master_scale: Any
    correlation: float
    check_units: bool | None
    limits: bool
