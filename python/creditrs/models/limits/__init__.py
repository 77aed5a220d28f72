"""The limits of a grade: a floor under the default probability, and the firms that get no grade."""

from creditrs.models.limits.answers import Answers, answer, floor_grades
from creditrs.models.limits.rules import Limits

__all__ = ["Answers", "Limits", "answer", "floor_grades"]
