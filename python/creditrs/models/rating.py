"""The recommended rating model."""

from collections.abc import Mapping, Sequence
from typing import Any

from creditrs.models.ordered import Classes
from creditrs.models.rating_baselines import OrderedLogitModel


class RatingModel(OrderedLogitModel):
    """Predict ordered rating classes."""

    def __init__(
        self,
        firm: Any = None,
        date: Any = None,
        classes: Classes = 5,
        monotonic: Mapping[Any, int] | None = None,
        random_state: int | None = None,
        *,
        scale: Sequence[Any] | None = None,
        n_estimators: int = 300,
    ) -> None:
        super().__init__(firm, date, classes, scale, random_state)
        self.monotonic = monotonic
        self.n_estimators = n_estimators
